//! The section on columns that mix units.

use std::io;

use wikimill_model::EntityId;

use super::Page;
use super::markup::{Text, advice, share};
use crate::report::advice::Amounts;
use crate::report::probes::ColumnProbe;
use crate::report::scan::ColumnCounts;

const SHOWN_UNITS: usize = 20;

impl Page<'_> {
    fn advise_on_units(&mut self, probe: &ColumnProbe, counts: &ColumnCounts, commonest: EntityId) -> io::Result<()> {
        let amounts = Amounts::of(self.report.table, &probe.path);
        let (purpose, path) = if let Some(path) = amounts.in_standard_units().filter(|_| counts.unconverted == 0) {
            ("For all amounts in standard units".to_owned(), path)
        } else if let Some(path) = amounts.only_in(commonest) {
            (format!("For only the amounts in {}", self.report.entity(commonest)), path)
        } else if let Some(path) = amounts.units() {
            ("For the unit of each amount".to_owned(), path)
        } else {
            return Ok(());
        };
        writeln!(self.out, "<p>{purpose}, ask for the column {}</p>", advice(&path))
    }

    pub(super) fn units(&mut self) -> io::Result<()> {
        let lead = "Amounts in different units cannot be compared or summed.";
        self.heading("units", "Mixed units", lead)?;
        let columns: Vec<_> = self.columns().filter(|(_, counts)| counts.units.len() > 1).collect();
        if self.columns().all(|(probe, _)| probe.units.is_none()) {
            return self.not_checked("no column has quantities whose units the input gives");
        } else if columns.is_empty() {
            return self.say("None.");
        }
        for (probe, counts) in columns {
            let mut units: Vec<_> = counts.units.iter().collect();
            units.sort_by_key(|(_, values)| std::cmp::Reverse(values.count));
            let all = units.iter().map(|(_, values)| values.count).sum();
            writeln!(self.out, "<h3>{}: {} units</h3>", Text(&probe.name), units.len())?;
            self.advise_on_units(probe, counts, *units[0].0)?;
            writeln!(self.out, "<table>")?;
            for (&unit, values) in units.into_iter().take(SHOWN_UNITS) {
                write!(self.out, "<tr><th>{}{}", self.report.entity(unit), share(values.count, values.count, all))?;
                self.folded("rows", values, Some("Values"))?;
            }
            writeln!(self.out, "</table>")?;
        }
        Ok(())
    }
}
