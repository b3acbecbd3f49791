//! The page: no scripts, and nothing to load.

mod classes;
mod markup;
mod units;

use std::io::{self, Write};

use markup::{Text, count, percent, share};
use wikimill_model::text::counted;

use crate::report::Report;
use crate::report::duplicates::Duplicates;
use crate::report::findings::Finding;
use crate::report::probes::{ColumnProbe, language_of};
use crate::report::scan::ColumnCounts;

/// Writes one page with all of `reports`.
pub fn write_html(reports: &[Report<'_>], out: &mut dyn Write) -> io::Result<()> {
    let titles: Vec<&str> = reports.iter().map(|report| &*report.title).collect();
    writeln!(
        out,
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Quality of {}</title>
<style>{}</style>"#,
        Text(&titles.join(", ")),
        include_str!("style.css")
    )?;
    for (number, report) in reports.iter().enumerate() {
        Page { report, out, number, rows: report.table.rows().entities.len() }.write()?;
    }
    writeln!(out, "<footer>Made by wikimill {}.</footer>", env!("CARGO_PKG_VERSION"))
}

/// The part of the page for one report.
struct Page<'a> {
    report: &'a Report<'a>,
    out: &'a mut dyn Write,
    /// The report's index on the page, which makes its anchors unique.
    number: usize,
    rows: u64,
}

impl<'a> Page<'a> {
    fn write(&mut self) -> io::Result<()> {
        self.head()?;
        self.overview()?;
        self.fill()?;
        self.classes()?;
        self.sitelinks()?;
        self.duplicates()?;
        self.several()?;
        self.units()?;
        writeln!(self.out, "</article>")
    }

    fn columns(&self) -> impl Iterator<Item = (&'a ColumnProbe, &'a ColumnCounts)> + use<'a> {
        self.report.probes.columns.iter().zip(&self.report.counts.columns)
    }

    fn head(&mut self) -> io::Result<()> {
        let Report { title, table, notes, .. } = self.report;
        let manifest = table.store().manifest();
        let dumps = table.dump_names();
        let date =
            manifest.date().map(|date| format!(" of {}", date.split('T').next().unwrap_or(date))).unwrap_or_default();
        let partial = if manifest.is_partial() { ", which was cut short" } else { "" };
        let entities = if self.rows == 1 { "entity" } else { "entities" };
        writeln!(self.out, "<article><h1>Quality of {}</h1>", Text(title))?;
        writeln!(
            self.out,
            "<p><b>{}</b> {entities} from {}{}{partial}.",
            count(self.rows),
            Text(&dumps.join(", ")),
            Text(&date)
        )?;
        writeln!(self.out, "<pre>{}</pre>", Text(&table.request().to_string()))?;
        notes.iter().try_for_each(|note| writeln!(self.out, r#"<p class="note">{}"#, Text(note)))
    }

    fn overview(&mut self) -> io::Result<()> {
        let Report { probes, counts, duplicates, .. } = self.report;
        let of_sitelinks = |finding: &Finding| probes.sitelink.is_ok().then_some(finding.count);
        let compares_labels = probes.sitelink.as_ref().is_ok_and(|sitelink| sitelink.label.is_ok());
        let mixed = self.columns().filter(|(_, counts)| counts.units.len() > 1).count() as u64;
        let has_units = self.columns().any(|(probe, _)| probe.units.is_some());
        let tile = |anchor, name: &str, found| (anchor, name.to_owned(), found);
        let mut tiles = vec![
            tile("unlinked", "with no link", of_sitelinks(&counts.unlinked)),
            tile("redirects", "linked to a redirect", of_sitelinks(&counts.redirects)),
            tile("disagreeing", "whose label and title disagree", compares_labels.then_some(counts.disagreeing.count)),
        ];
        for ((name, _), shared) in probes.labels.iter().flatten().zip(duplicates) {
            tiles.push(tile("duplicates", &format!("with a shared <code>{}</code>", Text(name)), Some(shared.rows)));
        }
        tiles.extend(probes.labels.is_err().then(|| tile("duplicates", "with a shared label", None)));
        let several = self.columns().map(|(_, counts)| counts.several.count).sum();
        tiles.push(tile("several", "cells with several values", Some(several)));
        let mix = if mixed == 1 { "column mixes units" } else { "columns mix units" };
        tiles.push(tile("units", mix, has_units.then_some(mixed)));
        writeln!(self.out, "<nav>")?;
        for (anchor, name, found) in tiles {
            let class = if found.is_some_and(|found| found > 0) { "found" } else { "clear" };
            let figure = found.map_or("–".to_owned(), count);
            writeln!(self.out, r##"<a class="{class}" href="#{anchor}-{}"><b>{figure}</b> {name}</a>"##, self.number)?;
        }
        writeln!(self.out, "</nav>")
    }

    fn heading(&mut self, anchor: &str, title: &str, lead: &str) -> io::Result<()> {
        writeln!(self.out, r#"<h2 id="{anchor}-{}">{title}</h2><p class="muted">{lead}</p>"#, self.number)
    }

    fn say(&mut self, text: &str) -> io::Result<()> {
        writeln!(self.out, "<p>{}</p>", Text(text))
    }

    fn not_checked(&mut self, why: &str) -> io::Result<()> {
        writeln!(self.out, r#"<p class="note">Not checked: {}.</p>"#, Text(why))
    }

    /// Writes a table of a finding's samples. `detail` is the heading of a column for their details, if they have any.
    fn samples(&mut self, finding: &Finding, detail: Option<&str>) -> io::Result<()> {
        let has_articles = finding.ids().any(|id| self.report.names.articles.contains_key(&id));
        let article = if has_articles { format!("<th>{}", Text(&self.report.probes.site.id)) } else { String::new() };
        let detail = detail.map(|name| format!("<th>{}", Text(name)));
        writeln!(
            self.out,
            r#"<table class="samples"><tr><th>Entity{article}{}"#,
            detail.as_deref().unwrap_or_default()
        )?;
        for sample in &finding.samples {
            write!(self.out, "<tr><td>{}", self.report.entity(sample.id))?;
            if has_articles {
                write!(self.out, "<td>{}", self.report.article(sample.id))?;
            }
            if detail.is_some() {
                write!(self.out, "<td><bdi>{}</bdi>", Text(&sample.detail))?;
            }
        }
        writeln!(self.out, "</table>")
    }

    /// Writes a table cell with a `<details>` element that expands to the samples.
    fn folded(&mut self, summary: &str, finding: &Finding, detail: Option<&str>) -> io::Result<()> {
        write!(self.out, "<td>")?;
        if finding.count == 0 {
            return Ok(());
        }
        write!(self.out, "<details><summary>{summary}</summary>")?;
        self.samples(finding, detail)?;
        writeln!(self.out, "</details>")
    }

    fn fill(&mut self) -> io::Result<()> {
        self.heading("fill", "How full each column is", "The entities that have a value.")?;
        writeln!(self.out, "<table>")?;
        for (probe, ColumnCounts { empty, .. }) in self.columns() {
            let filled = self.rows - empty.count;
            write!(self.out, "<tr><th>{}{}", Text(&probe.name), share(filled, filled, self.rows))?;
            self.folded(&format!("{} empty", count(empty.count)), empty, None)?;
        }
        writeln!(self.out, "</table>")
    }

    fn sitelinks(&mut self) -> io::Result<()> {
        let Report { probes, counts, .. } = self.report;
        let (site, language) = (Text(&probes.site.id), language_of(&probes.site));
        let linked = probes.sitelink.as_ref().map(drop);
        let left_out = self.report.table.rows().without_key;
        let fate = if left_out > 0 { ", and were left out because that is the key" } else { "" };
        self.heading("unlinked", "Rows with no link", &format!("They have no article on {site}{fate}."))?;
        self.finding(linked, &counts.unlinked, self.rows + left_out, None)?;
        let lead = "Their link has a redirect badge, so the article that it leads to is usually about something wider.";
        self.heading("redirects", "Links to a redirect", lead)?;
        self.finding(linked, &counts.redirects, self.rows, None)?;
        let lead =
            format!("The title on {site} is not the label, case aside, nor the label before a bracket or a comma.");
        self.heading("disagreeing", "Label and title disagree", &lead)?;
        let compared = probes.sitelink.as_ref().and_then(|sitelink| sitelink.label.as_ref()).map(drop);
        self.finding(compared, &counts.disagreeing, self.rows, Some(&format!("label@{language}")))
    }

    fn finding(
        &mut self,
        checked: Result<(), &String>,
        finding: &Finding,
        among: u64,
        detail: Option<&str>,
    ) -> io::Result<()> {
        match checked {
            Err(why) => self.not_checked(why),
            Ok(()) if finding.count == 0 => self.say("None."),
            Ok(()) => {
                let first = if finding.count > finding.samples.len() as u64 { " The first:" } else { "" };
                let (found, share) = (count(finding.count), percent(finding.count, among));
                writeln!(self.out, "<p><b>{found}</b> of {} ({share}).{first}</p>", count(among))?;
                self.samples(finding, detail)
            }
        }
    }

    fn duplicates(&mut self) -> io::Result<()> {
        let Report { probes, duplicates, .. } = self.report;
        self.heading(
            "duplicates",
            "Duplicate labels",
            "Namesakes, or items that should be merged. A label is no key.",
        )?;
        match &probes.labels {
            Err(why) => self.not_checked(why),
            Ok(labels) => {
                labels.iter().zip(duplicates).try_for_each(|((name, _), found)| self.shared_labels(name, found))
            }
        }
    }

    fn shared_labels(&mut self, column: &str, duplicates: &Duplicates) -> io::Result<()> {
        writeln!(self.out, "<h3>{}</h3>", Text(column))?;
        let Some((_, Finding { count: most, .. })) = duplicates.commonest.first() else { return self.say("None.") };
        let (rows, labels) = (count(duplicates.rows), counted(duplicates.labels, "label"));
        writeln!(self.out, "<p><b>{rows}</b> rows share {labels}.</p><table>")?;
        for (label, holders) in &duplicates.commonest {
            write!(self.out, "<tr><th><bdi>{}</bdi>{}", Text(label), markup::ranked(holders.count, *most))?;
            self.folded("rows", holders, None)?;
        }
        writeln!(self.out, "</table>")
    }

    fn several(&mut self) -> io::Result<()> {
        let lead = "A list holds them all. With <code>:one</code>, the others were left out.";
        self.heading("several", "Cells with several values", lead)?;
        let columns: Vec<_> = self.columns().filter(|(_, counts)| counts.several.count > 0).collect();
        if columns.is_empty() {
            return self.say("None.");
        }
        writeln!(self.out, "<table>")?;
        for (probe, ColumnCounts { several, .. }) in columns {
            write!(self.out, "<tr><th>{}{}", Text(&probe.name), share(several.count, several.count, self.rows))?;
            self.folded(if probe.choices.is_some() { "one was kept" } else { "lists" }, several, Some("Values"))?;
        }
        writeln!(self.out, "</table>")
    }
}
