//! The pass over a table's entities.

use std::collections::BTreeMap;

use wikimill_disk::{Records, Sorter};
use wikimill_model::EntityId;
use wikimill_model::site::Site;
use wikimill_model::value::UNITLESS;
use wikimill_query::{Batch, Cell, Control, Error, Result, Selection, Table};

use crate::report::duplicates;
use crate::report::findings::{Finding, SAMPLES};
use crate::report::probes::{ColumnProbe, Probes, SitelinkProbe};

/// "Sitelink to redirect" and "intentional sitelink to redirect".
const REDIRECT_BADGES: [EntityId; 2] = [EntityId::item(70_893_996), EntityId::item(70_894_304)];

const SHOWN_MEMBERS: usize = 6;

#[derive(Default)]
pub struct Counts {
    pub columns: Vec<ColumnCounts>,
    pub unlinked: Finding,
    pub redirects: Finding,
    pub disagreeing: Finding,
}

#[derive(Clone, Default)]
pub struct ColumnCounts {
    pub empty: Finding,
    pub several: Finding,
    /// Values by their unit.
    pub units: BTreeMap<EntityId, Finding>,
    /// Cells that would be empty in standard units, as amounts of money are.
    pub unconverted: u64,
}

impl Counts {
    fn extend(&mut self, later: Self) {
        for (column, later) in self.columns.iter_mut().zip(later.columns) {
            column.empty.extend(later.empty);
            column.several.extend(later.several);
            column.unconverted += later.unconverted;
            later.units.into_iter().for_each(|(unit, later)| column.units.entry(unit).or_default().extend(later));
        }
        self.unlinked.extend(later.unlinked);
        self.redirects.extend(later.redirects);
        self.disagreeing.extend(later.disagreeing);
    }

    /// Every entity that the page may name.
    pub fn ids(&self) -> impl Iterator<Item = EntityId> {
        let in_columns =
            self.columns.iter().flat_map(|column| column.units.values().chain([&column.empty, &column.several]));
        let samples = in_columns.chain([&self.unlinked, &self.redirects, &self.disagreeing]).flat_map(Finding::ids);
        samples.chain(self.columns.iter().flat_map(|column| column.units.keys().copied()))
    }

    fn check_sitelinks(&mut self, batch: &Batch, sitelink: &SitelinkProbe) {
        for (row, &id) in batch.ids().iter().enumerate() {
            let Some(title) = text_in(batch.cell(row, sitelink.title)) else {
                self.unlinked.add(id);
                continue;
            };
            if batch
                .cell(row, sitelink.badges)
                .any(|badge| badge.entity().is_some_and(|badge| REDIRECT_BADGES.contains(&badge)))
            {
                self.redirects.add(id);
            }
            let label = sitelink.label.as_ref().ok().and_then(|&label| text_in(batch.cell(row, label)));
            if let Some(label) = label.filter(|label| !agree(label, title)) {
                self.disagreeing.add_with(id, || label.to_owned());
            }
        }
    }
}

/// Counts everything but duplicate labels, whose records go to `labels`.
pub fn scan(table: &Table, probes: &Probes, labels: &Sorter, control: &Control<'_>) -> Result<Counts> {
    let count = |batch: Batch| {
        let mut counts = Counts {
            columns: probes.columns.iter().map(|probe| count_column(&batch, probe)).collect(),
            ..Counts::default()
        };
        probes.sitelink.iter().for_each(|sitelink| counts.check_sitelinks(&batch, sitelink));
        let (mut records, mut record) = (Records::default(), Vec::new());
        for (number, &(_, column)) in probes.labels.iter().flatten().enumerate() {
            for (label, id) in
                batch.column(column).zip(batch.ids()).filter_map(|(cell, &id)| Some((text_in(cell)?, id)))
            {
                records.push(duplicates::record(number, label, id, &mut record));
            }
        }
        Ok((counts, records))
    };
    let mut all = Counts { columns: vec![ColumnCounts::default(); probes.columns.len()], ..Counts::default() };
    let mut writer = labels.writer();
    table.probe(&table.rows().entities, &probes.plan, "report", control, count, |(counts, records)| {
        all.extend(counts);
        records.iter().try_for_each(|record| writer.push(record)).map_err(Error::from)
    })?;
    Ok(all)
}

/// The entities that got no row because they have no sitelink to `site`, which is the key. The table only counts them,
/// so the selection is run again without the key to find samples.
pub fn without_key(table: &Table, site: &Site, control: &Control<'_>) -> Result<Finding> {
    let (store, request, rows) = (table.store(), table.request(), table.rows());
    if rows.without_key == 0 {
        return Ok(Finding::default());
    }
    let limit = Some(rows.entities.len() + rows.key_conflicts + rows.without_key);
    let selected =
        Selection { key: None, limit, ..request.selection.clone() }.rows(store, &request.languages, control)?;
    let mut first = Finding::default();
    for id in
        store.ids(&(selected.entities.clone() - &store.linked_among(&site.host, &selected.entities)?)).take(SAMPLES)
    {
        first.add(id?);
    }
    Ok(Finding { count: rows.without_key, ..first })
}

fn count_column(batch: &Batch, probe: &ColumnProbe) -> ColumnCounts {
    let mut counts = ColumnCounts::default();
    for (row, &id) in batch.ids().iter().enumerate() {
        let cell = batch.cell(row, probe.cell);
        if cell.is_empty() {
            counts.empty.add(id);
        }
        let choices = batch.cell(row, probe.choices.unwrap_or(probe.cell));
        if choices.len() > 1 {
            counts.several.add_with(id, || match probe.choices {
                Some(_) if !cell.is_empty() => format!("kept {} of {}", listed(cell.clone()), listed(choices)),
                _ => listed(choices),
            });
        }
        let is_unconverted = probe.standard.is_some_and(|standard| batch.cell(row, standard).is_empty());
        counts.unconverted += u64::from(is_unconverted && !cell.is_empty());
        for unit in probe.units.iter().flat_map(|&units| batch.cell(row, units)) {
            counts.units.entry(unit.entity().unwrap_or(UNITLESS)).or_default().add_with(id, || listed(cell.clone()));
        }
    }
    counts
}

pub fn text_in(mut cell: Cell<'_>) -> Option<&str> {
    cell.next()?.text()
}

fn listed(cell: Cell<'_>) -> String {
    let more = cell.len().saturating_sub(SHOWN_MEMBERS);
    let members = cell.take(SHOWN_MEMBERS).map(|member| member.to_string());
    members.chain((more > 0).then(|| format!("{more} more"))).collect::<Vec<_>>().join(" | ")
}

/// Whether the title is the label, ignoring case and a disambiguation as in `Mercury (planet)` or `Paris, Texas`.
fn agree(label: &str, title: &str) -> bool {
    let mut rest = title.chars().flat_map(char::to_lowercase);
    let starts_with_label = label.chars().flat_map(char::to_lowercase).all(|character| rest.next() == Some(character));
    starts_with_label
        && matches!((rest.next(), rest.next()), (None, _) | (Some(' '), Some('(')) | (Some(','), Some(' ')))
}

#[cfg(test)]
mod tests {
    use super::agree;

    #[test]
    fn qualifiers_and_case_are_no_disagreement() {
        for (label, title) in [("école", "École"), ("Mercury", "Mercury (planet)"), ("Paris", "Paris, Texas")] {
            assert!(agree(label, title), "{title}");
        }
        for (label, title) in [("New York", "New York City"), ("Paris, Texas", "Paris"), ("Kiev", "Kyiv")] {
            assert!(!agree(label, title), "{title}");
        }
    }
}
