//! The places in a table, thinned out for a plot.

use serde::Serialize;
use wikimill_model::EntityId;
use wikimill_model::value::{EARTH, Point};
use wikimill_query::syntax::ValuePart;
use wikimill_query::{Batch, Field};

const MOST_SHOWN: usize = 4000;

#[derive(Clone, Copy, Debug)]
enum Source {
    Points(usize),
    Parts { latitude: usize, longitude: usize },
}

/// The first place on Earth of each row.
#[derive(Clone, Debug, Serialize)]
pub struct Points {
    /// How many rows have one.
    pub count: u64,
    /// An entity, a latitude and a longitude, for every `stride`th of those rows.
    pub shown: Vec<(EntityId, f64, f64)>,
    #[serde(skip)]
    stride: u64,
    #[serde(skip)]
    source: Source,
}

impl Points {
    /// `None` unless there is a column of coordinates, or one of latitudes and one of longitudes.
    pub(super) fn among(fields: &[Field]) -> Option<Self> {
        let part = |part, long_name: &str| {
            fields
                .iter()
                .position(|field| field.path.as_ref().map_or(field.name == long_name, |it| it.part() == Some(part)))
        };
        let source = match fields.iter().position(|field| field.holds_points) {
            Some(column) => Source::Points(column),
            None => Source::Parts {
                latitude: part(ValuePart::Latitude, "lat")?,
                longitude: part(ValuePart::Longitude, "lon")?,
            },
        };
        Some(Self { count: 0, shown: Vec::new(), stride: 1, source })
    }

    pub(super) fn add(&mut self, batch: &Batch) {
        for (row, &id) in batch.ids().iter().enumerate() {
            let Some((latitude, longitude)) = self.place(batch, row) else { continue };
            if self.count.is_multiple_of(self.stride) {
                self.shown.push((id, latitude, longitude));
            }
            self.count += 1;
            if self.shown.len() > MOST_SHOWN {
                self.shown = self.shown.iter().copied().step_by(2).collect();
                self.stride *= 2;
            }
        }
    }

    fn place(&self, batch: &Batch, row: usize) -> Option<(f64, f64)> {
        let texts = |column| batch.cell(row, column).filter_map(|member| member.text());
        let (latitude, longitude) = match self.source {
            Source::Points(column) => {
                let point = texts(column).filter_map(Point::parse).find(|point| point.globe == Some(EARTH))?;
                (point.latitude, point.longitude)
            }
            // The members of two lists are not paired.
            Source::Parts { latitude, longitude } if batch.cell(row, latitude).len() == 1 => {
                (texts(latitude).next()?, texts(longitude).next()?)
            }
            Source::Parts { .. } => return None,
        };
        let degrees = |text: &str, most: f64| text.parse().ok().filter(|degrees: &f64| degrees.abs() <= most);
        Some((degrees(latitude, 90.0)?, degrees(longitude, 360.0)?))
    }
}
