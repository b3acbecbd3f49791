//! Labels that several rows share, found by sorting so that any number of rows fits in memory.

use wikimill_disk::Sorted;
use wikimill_model::EntityId;
use wikimill_query::Result;

use crate::report::findings::{Finding, shortened};

const SHOWN_LABELS: usize = 12;

/// No UTF-8 has this byte, so it keeps a label's records apart from those of a longer label.
const END_OF_LABEL: u8 = 0xff;

/// `column` counts only the columns of labels.
pub fn record<'a>(column: usize, label: &str, id: EntityId, buffer: &'a mut Vec<u8>) -> &'a [u8] {
    buffer.clear();
    buffer.extend_from_slice(&(column as u32).to_be_bytes());
    buffer.extend_from_slice(label.as_bytes());
    buffer.push(END_OF_LABEL);
    buffer.extend_from_slice(&id.to_bits().to_be_bytes());
    buffer
}

fn parse(record: &[u8]) -> Option<(usize, &[u8], EntityId)> {
    let (column, rest) = record.split_first_chunk()?;
    let (rest, id) = rest.split_last_chunk()?;
    Some((
        u32::from_be_bytes(*column) as usize,
        rest.strip_suffix(&[END_OF_LABEL])?,
        EntityId::from_bits(u64::from_be_bytes(*id))?,
    ))
}

#[derive(Default)]
pub struct Duplicates {
    pub labels: u64,
    pub rows: u64,
    /// The labels that the most rows share, in descending order.
    pub commonest: Vec<(String, Finding)>,
}

impl Duplicates {
    /// Those within each of so many columns.
    pub fn find(mut records: Sorted, columns: usize) -> Result<Vec<Self>> {
        (0..columns).map(|column| Self::in_column(&mut records, column)).collect()
    }

    fn in_column(records: &mut Sorted, column: usize) -> Result<Self> {
        let (mut found, mut label, mut holders) = (Self::default(), Vec::new(), Finding::default());
        while let Some((_, next, id)) = records.peek().and_then(parse).filter(|record| record.0 == column) {
            if next != label {
                found.end_label(&label, &mut holders);
                next.clone_into(&mut label);
            }
            holders.add(id);
            records.advance()?;
        }
        found.end_label(&label, &mut holders);
        Ok(found)
    }

    fn end_label(&mut self, label: &[u8], holders: &mut Finding) {
        if holders.count > 1 {
            self.labels += 1;
            self.rows += holders.count;
            let place = self.commonest.partition_point(|(_, known)| known.count >= holders.count);
            if place < SHOWN_LABELS {
                self.commonest.insert(place, (shortened(&String::from_utf8_lossy(label)), holders.clone()));
                self.commonest.truncate(SHOWN_LABELS);
            }
        }
        holders.count = 0;
        holders.samples.clear();
    }

    pub fn ids(&self) -> impl Iterator<Item = EntityId> {
        self.commonest.iter().flat_map(|(_, holders)| holders.ids())
    }
}
