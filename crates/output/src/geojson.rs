//! Tables as GeoJSON (RFC 7946): a feature for each row, with all its columns as properties.

use std::io::Write;

use wikimill_model::text::counted;
use wikimill_model::value::{EARTH, Point};
use wikimill_query::syntax::{Path, ValuePart};
use wikimill_query::{Batch, Control, Error, Field, LongKind, Table, Value, scalar};

use crate::text::{Objects, write_json_cell};
use crate::{Result, Written, metadata};

/// The columns that give a row its points.
#[derive(Clone, Copy)]
enum Source {
    Points(usize),
    /// The value of a long table, in the rows whose type is `coordinate`.
    Typed {
        kind: usize,
        value: usize,
    },
    Degrees {
        longitude: usize,
        latitude: usize,
    },
}

impl Source {
    /// The first column of coordinates, or else the first `.lat` with the `.lon` of the same path.
    fn of(table: &Table) -> Option<Self> {
        let fields = table.fields();
        if let Some(long) = &table.request().long {
            let named = |name: &str| fields.iter().position(|field| field.name == name);
            let has_values = matches!(long.kind, LongKind::Claims | LongKind::Statements);
            return has_values.then_some(Self::Typed { kind: named("type")?, value: named("value")? });
        }
        // The members of two lists are sorted apart, and so do not pair up.
        let whole = |field: &Field, part| -> Option<Path> {
            let path = field.path.as_ref().filter(|path| path.part() == Some(part) && !field.is_list)?;
            Some(Path { cast: None, ..path.with_part(ValuePart::Value) })
        };
        let pair = |(latitude, field)| {
            let path = whole(field, ValuePart::Latitude)?;
            let longitude =
                fields.iter().position(|other| whole(other, ValuePart::Longitude).as_ref() == Some(&path))?;
            Some(Self::Degrees { longitude, latitude })
        };
        fields
            .iter()
            .position(|field| field.holds_points)
            .map(Self::Points)
            .or_else(|| fields.iter().enumerate().find_map(pair))
    }

    /// Visits the position of each of a row's points, or `None` for one that is not on Earth.
    fn visit(self, batch: &Batch, row: usize, mut visit: impl FnMut(Option<[f64; 2]>)) {
        let column = match self {
            Self::Points(column) => column,
            Self::Typed { kind, value } if batch.cell(row, kind).next() == Some(Value::Text("coordinate")) => value,
            Self::Typed { .. } => return,
            Self::Degrees { longitude, latitude } => {
                let mut both = batch.cell(row, longitude).zip(batch.cell(row, latitude));
                return both.next().into_iter().for_each(|(x, y)| visit(x.text().zip(y.text()).and_then(position)));
            }
        };
        for member in batch.cell(row, column) {
            let point = member.text().and_then(Point::parse).filter(|point| point.globe == Some(EARTH));
            visit(point.and_then(|point| position((point.longitude, point.latitude))));
        }
    }
}

/// Wikibase allows longitudes up to 360° either way, and GeoJSON only up to 180°.
fn position((longitude, latitude): (&str, &str)) -> Option<[f64; 2]> {
    let (longitude, latitude) = (scalar::float(Value::Number(longitude))?, scalar::float(Value::Number(latitude))?);
    let longitude = if longitude.abs() > 180.0 { (longitude + 180.0).rem_euclid(360.0) - 180.0 } else { longitude };
    (latitude.abs() <= 90.0).then_some([longitude, latitude])
}

/// Streams a table to `out` as one feature collection, with a feature on each line.
pub fn write(table: &Table, control: &Control<'_>, out: &mut (dyn Write + Send)) -> Result<Written> {
    let source = Source::of(table).ok_or_else(|| {
        let advice =
            "add a column such as P625, or both P625:one.lat and P625:one.lon, or write --long claims or statements";
        crate::Error::Refused(format!("GeoJSON needs coordinates, and this table has none; {advice}"))
    })?;
    let (objects, key) = (Objects::new(table.fields())?, table.fields().iter().position(|field| field.is_key));
    let entries =
        serde_json::Map::from_iter(metadata(table).into_iter().map(|(name, value)| (name.into(), value.into())));
    // The start waits for the first rows, so that a table that fails at once prints nothing.
    let mut start =
        Some(format!(r#"{{"type":"FeatureCollection","wikimill":{},"features":["#, serde_json::Value::Object(entries)));
    let mut elsewhere = 0;
    let summary = table.stream(
        control,
        |batch| features(&batch, source, &objects, key),
        |(features, count)| {
            elsewhere += count;
            let before = start.take().unwrap_or_else(|| ",".to_owned());
            out.write_all(before.as_bytes()).and_then(|()| out.write_all(&features)).map_err(Error::Output)
        },
    )?;
    writeln!(out, "{}\n]}}", start.unwrap_or_default()).map_err(Error::Output)?;
    let note = format!("{} left out of the geometry: not on Earth", counted(elsewhere, "point"));
    Ok(Written { summary, notes: Vec::from_iter((elsewhere > 0).then_some(note)) })
}

/// The features with commas between them, and how many points are not on Earth.
fn features(batch: &Batch, source: Source, objects: &Objects<'_>, key: Option<usize>) -> Result<(Vec<u8>, u64), Error> {
    let (mut out, mut positions, mut elsewhere) = (objects.buffer_for(batch), Vec::new(), 0);
    for row in 0..batch.len() {
        out.extend((row > 0).then_some(b','));
        out.extend_from_slice(b"\n{\"type\":\"Feature\",");
        if let Some(key) = key {
            out.extend_from_slice(b"\"id\":");
            write_json_cell(batch.cell(row, key), false, &mut out)?;
            out.push(b',');
        }
        positions.clear();
        source.visit(batch, row, |position| match position {
            Some(position) => positions.push(position),
            None => elsewhere += 1,
        });
        out.extend_from_slice(b"\"geometry\":");
        write_geometry(&positions, &mut out).map_err(|error| Error::Output(error.into()))?;
        out.extend_from_slice(b",\"properties\":");
        objects.write(batch, row, &mut out)?;
        out.push(b'}');
    }
    Ok((out, elsewhere))
}

fn write_geometry(positions: &[[f64; 2]], out: &mut Vec<u8>) -> serde_json::Result<()> {
    match positions {
        [] => return serde_json::to_writer(out, &()),
        [only] => {
            out.extend_from_slice(br#"{"type":"Point","coordinates":"#);
            serde_json::to_writer(&mut *out, only)?;
        }
        several => {
            out.extend_from_slice(br#"{"type":"MultiPoint","coordinates":"#);
            serde_json::to_writer(&mut *out, several)?;
        }
    }
    out.push(b'}');
    Ok(())
}
