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
}
