//! The pieces of a page. Text reaches it only through [`Text`].

use std::fmt::{self, Display, Write};

use wikimill_model::EntityId;

use crate::report::Report;

/// Displays text with HTML escapes, for use in an element or in a quoted attribute.
pub struct Text<'a>(pub &'a str);

impl Display for Text<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '<' => out.write_str("&lt;"),
            '>' => out.write_str("&gt;"),
            '&' => out.write_str("&amp;"),
            '"' => out.write_str("&quot;"),
            '\'' => out.write_str("&#39;"),
            _ => out.write_char(character),
        })
    }
}

/// Formats a number with commas between thousands.
pub fn count(number: u64) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", count(number / 1000), number % 1000) }
}

/// Formats a percentage. It is never rounded to 0% or 100%.
pub fn percent(part: u64, whole: u64) -> String {
    match part {
        0 => "0%".to_owned(),
        _ if part == whole => "100%".to_owned(),
        _ if part * 1000 < whole => "&lt;0.1%".to_owned(),
        _ => format!("{:.1}%", (100.0 * part as f64 / whole as f64).min(99.9)),
    }
}

/// Three table cells: a bar, a count and a percentage. The first `own` of the `part` stand out.
pub fn share(part: u64, own: u64, whole: u64) -> String {
    bar(part, own, whole) + &percent(part, whole)
}

/// As [`share`], on a scale that ends at `most` and without the percentage.
pub fn ranked(part: u64, most: u64) -> String {
    bar(part, part, most)
}

fn bar(part: u64, own: u64, whole: u64) -> String {
    let piece = |class: &str, size: u64| match size {
        0 => String::new(),
        _ => format!(r#"<i class="{class}" style="width:{:.2}%"></i>"#, 100.0 * size as f64 / whole as f64),
    };
    let (bar, count) = (piece("own", own) + &piece("below", part - own), count(part));
    format!(r#"<td class="chart"><span class="bar">{bar}</span><td class="number">{count}<td class="number muted">"#)
}

/// Text to paste into the command. A click selects it.
pub fn advice(text: &str) -> String {
    format!(r#"<code class="advice">{}</code>"#, Text(text))
}

/// Links to `url` only if it is `http` or `https`, because a dump could hold a `javascript:` URL.
fn link(url: &str, content: impl Display) -> String {
    let is_web = url.starts_with("https://") || url.starts_with("http://");
    if is_web { format!(r#"<a href="{}">{content}</a>"#, Text(url)) } else { content.to_string() }
}

impl Report<'_> {
    /// The label and id, linked to the entity's page.
    pub(super) fn entity(&self, id: EntityId) -> String {
        let base =
            self.table.store().namespaces().base.replace("http://www.wikidata.org/", "https://www.wikidata.org/");
        let namespace = match id.kind() {
            wikimill_model::EntityKind::Item => "wiki",
            _ => "entity",
        };
        let label = self.names.labels.get(&id).map(|label| format!("<bdi>{}</bdi> ", Text(label))).unwrap_or_default();
        link(&format!("{base}{namespace}/{id}"), format_args!("{label}<small>{id}</small>"))
    }

    /// The title, linked to the article; nothing if there is none.
    pub(super) fn article(&self, id: EntityId) -> String {
        let article = self.names.articles.get(&id);
        article.map(|(title, url)| link(url, format_args!("<bdi>{}</bdi>", Text(title)))).unwrap_or_default()
    }

    /// Entities on one line, each with a small link to its article.
    pub(super) fn entities(&self, ids: impl Iterator<Item = EntityId>) -> String {
        let with_article = |id| {
            let article = self.names.articles.get(&id).map(|(_, url)| link(url, Text(&self.probes.site.id)));
            self.entity(id)
                + &article.map(|link| format!(r#" <small class="article">{link}</small>"#)).unwrap_or_default()
        };
        ids.map(with_article).collect::<Vec<_>>().join(", ")
    }
}
