//! Coordinates as dumps write them: `Point(lon lat)`, after `<globe>` unless that is Earth.

use super::Number;
use crate::EntityId;

pub const EARTH: EntityId = EntityId::item(2);

pub struct Point<'a> {
    /// Absent if its IRI names no entity.
    pub globe: Option<EntityId>,
    pub longitude: &'a str,
    pub latitude: &'a str,
}

impl<'a> Point<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let (globe, point) = match text.split_once("> ") {
            Some((iri, point)) => (iri.strip_prefix('<')?.parse().ok(), point),
            None => (Some(EARTH), text),
        };
        let (shape, numbers) = point.strip_suffix(')')?.split_once('(')?;
        let (longitude, latitude) = numbers.split_once(' ')?;
        let are_numbers = Number::parse(longitude).and(Number::parse(latitude)).is_some();
        (are_numbers && shape.eq_ignore_ascii_case("point")).then_some(Self { globe, longitude, latitude })
    }

    /// The way from a latitude and longitude along a great circle, on a sphere of Earth's mean radius.
    pub fn kilometres_from(&self, [latitude, longitude]: [f64; 2]) -> Option<f64> {
        const RADIUS: f64 = 6371.0088;
        let degrees = |text: &str| text.parse().ok().filter(|number: &f64| number.is_finite());
        let own_latitude = degrees(self.latitude)?;
        let haversine = |degrees: f64| (degrees.to_radians() / 2.0).sin().powi(2);
        let shrinking = latitude.to_radians().cos() * own_latitude.to_radians().cos();
        let angle = haversine(own_latitude - latitude) + shrinking * haversine(degrees(self.longitude)? - longitude);
        Some(2.0 * RADIUS * angle.clamp(0.0, 1.0).sqrt().asin())
    }
}
