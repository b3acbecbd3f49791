//! The page: no scripts, and nothing to load.

mod markup;

use std::io::{self, Write};

use markup::{Text, count, percent, share};

use crate::report::Report;
use crate::report::findings::Finding;
use crate::report::probes::{ColumnProbe, language_of};
use crate::report::scan::ColumnCounts;

const SHOWN_UNITS: usize = 20;

/// Deeper classes are indented no further; their path shows where they are.
const INDENTED_LEVELS: usize = 8;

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
        let Report { title, table, .. } = self.report;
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
        table
            .notes(&Default::default())
            .iter()
            .try_for_each(|note| writeln!(self.out, r#"<p class="note">{}"#, Text(note)))
    }

    fn overview(&mut self) -> io::Result<()> {
        let Report { probes, counts, duplicates, .. } = self.report;
        let of_sitelinks = |finding: &Finding| probes.sitelink.is_ok().then_some(finding.count);
        let compares_labels = probes.sitelink.as_ref().is_ok_and(|sitelink| sitelink.label.is_ok());
        let mixed = self.columns().filter(|(_, counts)| counts.units.len() > 1).count() as u64;
        let has_units = self.columns().any(|(probe, _)| probe.units.is_some());
        let tiles = [
            ("unlinked", "with no link", of_sitelinks(&counts.unlinked)),
            ("redirects", "linked to a redirect", of_sitelinks(&counts.redirects)),
            ("disagreeing", "whose label and title disagree", compares_labels.then_some(counts.disagreeing.count)),
            ("duplicates", "with a shared label", probes.label.is_ok().then_some(duplicates.rows)),
            (
                "several",
                "cells with several values",
                Some(self.columns().map(|(_, counts)| counts.several.count).sum()),
            ),
            ("units", if mixed == 1 { "column mixes units" } else { "columns mix units" }, has_units.then_some(mixed)),
        ];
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

    fn classes(&mut self) -> io::Result<()> {
        let report = self.report;
        let lead = "Each class stands under the one that it is a subclass of (P279), on its shortest path. \
            The dark part of a bar is the class's own instances, and the light part came through its subclasses. \
            An entity counts once, for its nearest class. Leave out a class that does not belong \
            with <code>--where 'not P31=Q…'</code>.";
        if report.class_shares.shown.is_empty() {
            return Ok(());
        }
        self.heading("classes", "Which classes brought in the rows", lead)?;
        writeln!(self.out, "<table>")?;
        for class_share in &report.class_shares.shown {
            let steps: Vec<String> = class_share.path.iter().map(|&class| report.entity(class)).collect();
            let (depth, class) = (steps.len() - 1, &steps[steps.len() - 1]);
            let (indent, mark) = (depth.min(INDENTED_LEVELS), if depth > 0 { "↳ " } else { "" });
            write!(
                self.out,
                r#"<tr><th style="padding-left:{indent}em">{mark}{class}{}<td>"#,
                share(class_share.total, class_share.direct, self.rows)
            )?;
            if class_share.direct > 0 {
                write!(self.out, "{}", report.entities(class_share.samples.iter().copied()))?;
            }
            if depth > 1 {
                write!(self.out, r#"<div class="path">Path: {}</div>"#, steps.join(" › "))?;
            }
        }
        writeln!(self.out, "</table>")?;
        let (shown, all) = (report.class_shares.shown.len(), report.class_shares.contributing);
        if shown < all {
            self.say(&format!("These are the {shown} largest of {} classes.", count(all as u64)))
        } else {
            Ok(())
        }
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
        if let Err(why) = &probes.label {
            return self.not_checked(why);
        }
        let Some((_, Finding { count: most, .. })) = duplicates.commonest.first() else { return self.say("None.") };
        let labels = if duplicates.labels == 1 { "label" } else { "labels" };
        writeln!(
            self.out,
            "<p><b>{}</b> rows share {} {labels}.</p><table>",
            count(duplicates.rows),
            count(duplicates.labels)
        )?;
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

    fn units(&mut self) -> io::Result<()> {
        let lead = "Amounts in different units cannot be compared or summed. <code>.si</code> gives them in one.";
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
            writeln!(self.out, "<h3>{}: {} units</h3><table>", Text(&probe.name), units.len())?;
            for (&unit, values) in units.into_iter().take(SHOWN_UNITS) {
                write!(self.out, "<tr><th>{}{}", self.report.entity(unit), share(values.count, values.count, all))?;
                self.folded("rows", values, Some("Values"))?;
            }
            writeln!(self.out, "</table>")?;
        }
        Ok(())
    }
}
