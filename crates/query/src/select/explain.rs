//! What a request would read, in plain words.

use bytesize::ByteSize;
use wikimill_model::text::counted;
use wikimill_store::{Lookup, Store, Table, TermKind, Wanted};

use super::Selection;
use super::classes::Closure;
use super::filter::{Filter, Test};
use crate::plan::{Origin, ReverseCount};
use crate::{Control, Languages, Plan, Result};

/// The lines so far, and about how many bytes they read.
struct Explanation<'a> {
    store: &'a Store,
    lines: Vec<String>,
    bytes: u64,
}

impl Selection {
    /// Says which index each condition uses, where the plan's columns come from, and about how many rows and bytes to
    /// expect. It walks the class tree, and evaluates nothing.
    pub fn explain(
        &self,
        store: &Store,
        plan: &Plan,
        languages: &Languages,
        control: &Control<'_>,
    ) -> Result<Vec<String>> {
        self.check_classes(&[store], languages)?;
        let filter = Filter::new(store, &self.condition()?, self.context(languages), &mut Vec::new())?;
        let mut rows = store.manifest().counts.entities;
        let mut explanation = Explanation { store, lines: vec![format!("Rows, from {rows} entities:")], bytes: 0 };
        if let Some(ids) = &self.ids {
            rows = rows.min(ids.len());
            explanation.lines.push(format!("  --ids: {} listed", ids.len()));
        }
        if !self.classes.is_empty() {
            let closure = Closure::new(store, &self.classes, self.ranks, control)?;
            let size = store.estimate(&closure.lookup())?;
            rows = rows.min(size.rows);
            let classes = match closure.classes.len() {
                1 => "1 class".to_owned(),
                several => format!("{several} classes"),
            };
            let what = format!("--class: the class tree gives {classes}, with");
            explanation.add(1, format!("{what} about {}", counted(size.rows, "row")), size.bytes);
        }
        rows = explanation.filter(&filter, 1, rows)?.min(self.limit.unwrap_or(u64::MAX));
        explanation.lines.push(format!("Columns, for up to about {}:", counted(rows, "row")));
        explanation.reads(plan, 1, rows)?;
        let (read, whole) = (ByteSize(explanation.bytes), ByteSize(store.manifest().bytes()));
        explanation.lines.push(format!("In all, it reads about {read} of the store's {whole}."));
        if !store.manifest().has_columns() {
            explanation.lines.push("This store has only pages. `wikimill index` adds columns and indexes.".to_owned());
        }
        Ok(explanation.lines)
    }
}

impl Explanation<'_> {
    fn add(&mut self, depth: usize, text: String, bytes: u64) {
        self.bytes += bytes;
        self.lines.push(format!("{}{text}, {}", "  ".repeat(depth), ByteSize(bytes)));
    }

    /// Returns about how many of `rows` are left at most.
    fn filter(&mut self, filter: &Filter, depth: usize, rows: u64) -> Result<u64> {
        let mut heading = |text: &str| self.lines.push(format!("{}{text}", "  ".repeat(depth)));
        match filter {
            Filter::Test(test) => self.test(test, depth, rows),
            Filter::Not(inner) => {
                heading("not:");
                self.filter(inner, depth + 1, rows).map(|_| rows)
            }
            Filter::All(parts) => {
                let is_nested = depth > 1 && parts.len() > 1;
                is_nested.then(|| heading("all of:"));
                parts.iter().try_fold(rows, |rows, part| self.filter(part, depth + usize::from(is_nested), rows))
            }
            Filter::Any(parts) => {
                heading("any of:");
                Ok(parts.iter().map(|part| self.filter(part, depth + 1, rows)).sum::<Result<u64>>()?.min(rows))
            }
        }
    }

    fn test(&mut self, test: &Test, depth: usize, rows: u64) -> Result<u64> {
        let Some(source) = test.source_for(self.store, rows) else {
            self.lines.push(format!(
                "{}{}: tested on each of about {}, from",
                "  ".repeat(depth),
                test.text,
                counted(rows, "row")
            ));
            return self.reads(&test.plan, depth + 1, rows).map(|()| rows);
        };
        let rows = rows.min(source.size.rows);
        self.add(depth, format!("{}: {source}, up to about {}", test.text, counted(rows, "row")), source.size.bytes);
        if !source.is_exact() {
            self.lines.push(format!("{}each is then tested, from", "  ".repeat(depth + 1)));
            self.reads(&test.plan, depth + 2, rows)?;
        }
        Ok(rows)
    }

    fn reads(&mut self, plan: &Plan, depth: usize, rows: u64) -> Result<()> {
        let choices = plan
            .nodes
            .iter()
            .flat_map(|node| node.choices.iter().zip(&node.projection.wanted).zip(std::iter::repeat(node)));
        for ((choice, wanted), node) in choices {
            let whose = if node.follows_step { ", after a step" } else { "" };
            match &choice.origin {
                Origin::Read => {}
                // Their own nodes say what they read.
                Origin::Count(_) | Origin::Closure(_) => continue,
                Origin::Article(_) => {
                    self.lines.push(format!(
                        "{}{}{whose}: the wiki's own tables",
                        "  ".repeat(depth),
                        choice.step.place.text()
                    ));
                    continue;
                }
                Origin::Reverse(holders) | Origin::ReverseCount(ReverseCount { holders, .. }) => {
                    let property = holders.wanted.property;
                    let (place, bytes) = match holders.unindexed_entities(self.store)? {
                        0 => ("index", (2 * self.store.estimate(&Lookup::Property(property))?.rows).min(rows << 10)),
                        all => (
                            "one pass over all that have it",
                            self.store.estimate_read(&Wanted::Statements(holders.wanted.clone()), all)?.1,
                        ),
                    };
                    self.add(depth, format!("P{property} backwards{whose}: {place}"), bytes);
                    continue;
                }
            }
            let what = match wanted {
                Wanted::Id => "ids".to_owned(),
                Wanted::Terms(kind, languages) => {
                    let kind = match kind {
                        TermKind::Label => "labels",
                        TermKind::Description => "descriptions",
                        TermKind::Alias => "aliases",
                    };
                    format!("{kind} in {}", languages.join(" or "))
                }
                Wanted::Field(field) => field.name().to_owned(),
                Wanted::Sitelink(host, _) => format!("links to {host}"),
                Wanted::Statements(wanted) => format!("P{}", wanted.property),
            };
            let (table, bytes) = self.store.estimate_read(wanted, rows)?;
            let place = match table {
                Table::Columns => "column",
                Table::Pages => "the entities' pages",
                _ => "index",
            };
            self.add(depth, format!("{what}{whose}: {place}"), bytes);
        }
        Ok(())
    }
}
