//! Coordinates as dumps write them: `Point(lon lat)`, after `<globe>` unless that is Earth.

use super::Number;
use crate::EntityId;

pub const EARTH: EntityId = EntityId::item(2);

/// Earth's mean radius in kilometres.
const RADIUS: f64 = 6371.0088;

/// A degree of latitude by a degree of longitude, numbered from the south and then eastwards from Greenwich.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GridCell(pub u32);

impl GridCell {
    /// For the points whose latitude lies beyond a pole, or whose longitude is more than a full turn.
    const OFF_THE_GRID: Self = Self(181 * 360);

    fn at(latitude: i64, longitude: i64) -> Self {
        Self(((latitude + 90) * 360 + longitude.rem_euclid(360)) as u32)
    }

    /// Some cells that together hold every point within so many kilometres of a latitude and longitude.
    pub fn around([latitude, longitude]: [f64; 2], kilometres: f64) -> Vec<Self> {
        let reach = (kilometres.max(0.0) / RADIUS).to_degrees().min(180.0) + 1e-4;
        let width = match latitude.abs() + reach {
            90.0.. => 180.0,
            _ => (reach.to_radians().sin() / latitude.to_radians().cos()).asin().to_degrees(),
        };
        let span = |middle: f64, half: f64| (middle - half).floor() as i64..=(middle + half).floor() as i64;
        let rows = span(latitude, reach).filter(|row| row.abs() <= 90);
        let cells = rows.flat_map(|row| span(longitude, width).take(360).map(move |column| Self::at(row, column)));
        cells.chain([Self::OFF_THE_GRID]).collect()
    }
}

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

    /// Latitude and longitude.
    pub fn degrees(&self) -> Option<[f64; 2]> {
        let number = |text: &str| text.parse().ok().filter(|number: &f64| number.is_finite());
        Some([number(self.latitude)?, number(self.longitude)?])
    }

    pub fn cell(&self) -> GridCell {
        let on_the_grid =
            self.degrees().filter(|&[latitude, longitude]| latitude.abs() <= 90.0 && longitude.abs() <= 360.0);
        on_the_grid.map_or(GridCell::OFF_THE_GRID, |[latitude, longitude]| {
            GridCell::at(latitude.floor() as i64, longitude.floor() as i64)
        })
    }

    /// The way from a latitude and longitude along a great circle, on a sphere of Earth's mean radius.
    pub fn kilometres_from(&self, [latitude, longitude]: [f64; 2]) -> Option<f64> {
        let [own_latitude, own_longitude] = self.degrees()?;
        let haversine = |degrees: f64| (degrees.to_radians() / 2.0).sin().powi(2);
        let shrinking = latitude.to_radians().cos() * own_latitude.to_radians().cos();
        let angle = haversine(own_latitude - latitude) + shrinking * haversine(own_longitude - longitude);
        Some(2.0 * RADIUS * angle.clamp(0.0, 1.0).sqrt().asin())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cells_around_a_place_hold_every_point_within_reach() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let centre = [rng.f64() * 180.0 - 90.0, rng.f64() * 360.0 - 180.0];
            let spread = [0.5, 5.0, 40.0][rng.usize(..3)];
            let [latitude, longitude] = centre.map(|degrees| degrees + (rng.f64() - 0.5) * spread);
            let text = format!("Point({longitude:.6} {latitude:.6})");
            let point = Point::parse(&text).unwrap();
            let cells = GridCell::around(centre, point.kilometres_from(centre).unwrap());
            assert!(cells.contains(&point.cell()), "{text} from {centre:?}");
        }
        assert_eq!(GridCell::around([59.5, 10.5], 20.0), [GridCell(149 * 360 + 10), GridCell::OFF_THE_GRID]);
    }
}
