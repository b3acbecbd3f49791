//! Records what each row read, for deriving usage. It does nothing unless the plan is traced.

use wikimill_model::value::{DataValue, UNITLESS};
use wikimill_model::{EntityId, Lists, Span};
use wikimill_store::{ALL_LANGUAGES, Facts, TermKind, Wanted};

use crate::batch::Read;
use crate::plan::{Choice, Reading};
use crate::syntax::Step;

type Entry<'a> = (EntityId, Read<&'a str>);

/// The reads of one batch at one node, each with its row.
pub struct Trace<'a>(Option<Vec<(usize, Entry<'a>)>>);

impl<'a> Trace<'a> {
    pub fn new(is_on: bool) -> Self {
        Self(is_on.then(Vec::new))
    }

    pub fn bytes(&self) -> usize {
        self.0.as_ref().map_or(0, |reads| reads.len() * size_of::<Entry<'_>>())
    }

    /// What a step reads of the entities themselves.
    pub fn step(&mut self, ids: &[EntityId], choice: &'a Choice, wanted: &'a Wanted, facts: &Facts) {
        let Some(reads) = &mut self.0 else { return };
        for (row, &id) in ids.iter().enumerate() {
            let mut add = |read| reads.push((row, (id, read)));
            match (wanted, &choice.step.step) {
                (Wanted::Terms(kind, languages), _) => {
                    languages[..facts.languages_tried[row] as usize].iter().for_each(|tag| add(Read::Term(*kind, tag)));
                    if *kind == TermKind::Alias {
                        add(Read::Term(*kind, ALL_LANGUAGES));
                    }
                }
                (Wanted::Statements(wanted), _) => {
                    add(if wanted.needs_statements() { Read::Qualifiers } else { Read::Claims }(wanted.property));
                }
                (Wanted::Field(field), _) => add(Read::Field(*field)),
                (_, Step::Sitelink(site, _) | Step::Article(site, _)) => add(Read::Sitelink(&site.id)),
                _ => {}
            }
        }
        reads.extend(facts.merged_ids.iter().map(|&(row, id)| (row as usize, (id, Read::Redirect))));
    }

    pub fn claims(&mut self, row: usize, id: EntityId, properties: &[u32]) {
        self.0
            .iter_mut()
            .for_each(|reads| reads.extend(properties.iter().map(|&number| (row, (id, Read::Claims(number))))));
    }

    /// The unit of a quantity that is shown.
    #[inline]
    pub fn unit(&mut self, row: impl Fn() -> usize, reading: &Reading, value: &DataValue<Span>) {
        if let (Some(reads), DataValue::Quantity(quantity)) = (&mut self.0, value) {
            let unit = quantity.unit.filter(|&unit| unit != UNITLESS && reading.shows_whole_values());
            reads.extend(unit.map(|unit| (row(), (unit, Read::Unit))));
        }
    }

    /// All that the next node read for the entity in `slot`.
    #[inline]
    pub fn step_to(&mut self, row: impl Fn() -> usize, next: &Lists<Entry<'a>>, slot: u32) {
        if let Some(reads) = &mut self.0 {
            reads.extend(next.get(slot as usize).iter().map(|&entry| (row(), entry)));
        }
    }

    /// The row of each statement, which only tracing needs.
    pub fn rows_of_statements(&self, facts: &Facts) -> Vec<usize> {
        let mut rows = Vec::new();
        if self.0.is_some() {
            rows.resize(facts.values.members.len(), 0);
            facts.values.ranges().enumerate().for_each(|(row, statements)| rows[statements].fill(row));
        }
        rows
    }

    /// Appends a list of distinct reads for each row.
    pub fn finish(self, rows: usize, out: &mut Lists<Entry<'a>>) {
        let Some(mut reads) = self.0 else { return };
        reads.sort_unstable();
        reads.dedup();
        let mut reads = reads.into_iter().peekable();
        for row in 0..rows {
            out.members.extend(std::iter::from_fn(|| reads.next_if(|read| read.0 == row).map(|read| read.1)));
            out.end_list();
        }
    }
}
