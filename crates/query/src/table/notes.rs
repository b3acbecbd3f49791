//! What the user should know about a table besides its cells.

use wikimill_store::TermKind;

use super::{Summary, Table};
use crate::batch::{ABSENT_ENTITY, Tally};
use crate::plan::Field;
use crate::syntax::{Path, Step, ValuePart};

#[derive(Default)]
struct Notes(Vec<String>);

impl Notes {
    fn add(&mut self, note: String) {
        if !self.0.contains(&note) {
            self.0.push(note);
        }
    }

    /// Adds "3 rows left out", unless the number is 0.
    fn count(&mut self, number: u64, thing: &str, rest: &str) {
        if number > 0 {
            self.add(format!("{number} {thing}{} {rest}", if number == 1 { "" } else { "s" }));
        }
    }
}

impl Table {
    /// What the user should know about a stream of this table, a line each.
    pub fn notes(&self, summary: &Summary) -> Vec<String> {
        let (rows, mut notes) = (self.rows(), Notes::default());
        self.current().plan.notices().iter().chain(&rows.notices).for_each(|notice| notes.add(notice.clone()));
        if let Some(long) = &self.long {
            long.notices.iter().for_each(|notice| notes.add(notice.clone()));
            let imprecise = summary.tallies.iter().map(|tally| tally.without_precision).sum();
            notes.count(imprecise, "date", "shown as written: precision unknown");
        }
        let key = self.request.selection.key.as_ref().map_or("", |site| &site.id);
        notes.count(rows.without_key, "row", &format!("left out for having no {key} link"));
        notes.count(
            rows.key_conflicts,
            "row",
            &format!("left out in a conflict: a newer item has the same {key} link"),
        );
        let unknown: Vec<String> = rows.unknown_ids.iter().take(5).map(|id| id.to_string()).collect();
        let more = if rows.unknown_ids.len() > unknown.len() as u64 { ", ..." } else { "" };
        notes.count(rows.unknown_ids.len(), "listed id", &format!("not found: {}{more}", unknown.join(", ")));
        for (Field { name, path, .. }, tally) in self.fields.iter().zip(&summary.tallies) {
            path.iter().for_each(|path| self.note_column(name, path, tally, summary.rows, &mut notes));
        }
        notes.count(summary.replaced_nuls, "NUL", "written as U+FFFD, as PostgreSQL takes none; JSON keeps them");
        let guarded = "given a leading apostrophe so as not to run as a formula (see --verbatim)";
        notes.count(summary.guarded_cells, "cell", guarded);
        let could_have_key = !key.is_empty() && self.request.explode.is_none() && !self.current().plan.is_traced;
        if could_have_key && !self.fields.iter().any(|field| field.is_key) {
            notes.add(format!("no primary key is declared, as {key} is not among the columns; add it"));
        }
        notes.0
    }

    fn note_column(&self, name: &str, path: &Path, tally: &Tally, rows: u64, notes: &mut Notes) {
        let why = match path.part() {
            Some(ValuePart::Latitude | ValuePart::Longitude | ValuePart::Distance(_)) => "not on Earth",
            Some(ValuePart::Si) => "no conversion to standard units",
            Some(ValuePart::Year) => "known only to the decade, the century or less",
            _ => "no such part",
        };
        notes.count(tally.without_part, "value", &format!("left out of {name}: {why}"));
        notes.count(tally.without_precision, "date", &format!("in {name} shown as written: precision unknown"));
        let guessed = format!("in {name} took the first of several values: no qualifiers for :one to go by");
        notes.count(tally.without_qualifiers, "cell", &guessed);
        notes.count(tally.with_unknown, "cell", &format!("in {name} with an unknown value, which is not shown"));
        notes.count(tally.absent_entities, "value", &format!("left out of {name}: {ABSENT_ENTITY}"));
        // The columns that show the same statements give the same note, which is added once.
        let mut steps = path.steps.iter().filter_map(|step| Some((step.step.property()?.number, step.step.view()?)));
        if let Some((number, _)) = steps.clone().find(|(_, view)| view.qualifier.is_some()).or(steps.next_back()) {
            let advice = format!("of P{number} left out for being below the best rank; add :all to include those");
            notes.count(tally.outranked, "statement", &advice);
        }
        if let Step::Term(TermKind::Label, only) = path.last_step()
            && rows > 0
            && tally.members + tally.absent_entities == 0
        {
            let tried = self.request.languages.chain(only.as_deref()).join(" or ");
            notes.add(format!("{name} is empty in every row: no label in {tried}; codes look like en, de or zh-hans"));
        }
    }
}
