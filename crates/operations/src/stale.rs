//! Notices turned around: a row for each stale page, with the reasons in words.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::Arc;

use hashbrown::HashMap;
use serde::Deserialize;
use wikimill_model::EntityId;
use wikimill_model::site::Site;
use wikimill_query::{Batch, Field, ListedRows, Table, Type, Value};
use wikimill_usage::{Aspect, Code, Snapshot};

use crate::using_pages::page_url;

/// A notice, as it is printed or queued.
#[derive(Deserialize)]
pub(crate) struct StoredNotice {
    wiki: String,
    pub entity: EntityId,
    pub pages: Vec<u32>,
    #[serde(default)]
    pub titles: Vec<Option<String>>,
    pub aspects: Vec<Aspect>,
    #[serde(default)]
    usages: BTreeMap<Aspect, Vec<u32>>,
    action: String,
}

fn in_words(aspect: Aspect) -> String {
    let name = match aspect.code() {
        Code::Label => "label",
        Code::Description => "description",
        Code::Aliases => "aliases",
        Code::Claims | Code::FullClaims if aspect.is_bare() => "statements",
        Code::Claims | Code::FullClaims => return aspect.modifier().to_owned(),
        Code::Sitelinks | Code::Title => "sitelinks",
        Code::Other | Code::Everything => "changed",
    };
    if aspect.is_bare() { name.to_owned() } else { format!("{name}@{}", aspect.modifier()) }
}

/// Takes notices as JSON lines. It keeps 16 bytes for each reason of each page.
#[derive(Default)]
pub struct StalePages {
    /// The start of a line that is still being written.
    line: Vec<u8>,
    /// Each page, with an entity and the number of what happened to that.
    by_wiki: BTreeMap<String, Vec<(u32, EntityId, u32)>>,
    numbers: HashMap<String, u32>,
}

impl StalePages {
    fn add(&mut self, notice: StoredNotice) {
        let mut number_of = |words: String| {
            let next = self.numbers.len() as u32;
            *self.numbers.entry(words).or_insert(next)
        };
        let (entity, pages) = (notice.entity, self.by_wiki.entry(notice.wiki).or_default());
        let whole = match &*notice.action {
            "add" => Some("created"),
            "remove" => Some("deleted or merged"),
            "restore" => Some("restored"),
            _ => notice.aspects.is_empty().then_some("sitelinks"),
        };
        if let Some(number) = whole.map(|words| number_of(words.into())) {
            return pages.extend(notice.pages.iter().map(|&page| (page, entity, number)));
        }
        // Where all pages hold the same key, the notice does not name it.
        let all = notice.usages.is_empty().then_some((Aspect::bare(Code::Everything), notice.pages));
        for (held, holders) in notice.usages.into_iter().chain(all) {
            let mut changed = Vec::from_iter(notice.aspects.iter().copied().filter(|changed| held.overlaps(changed)));
            changed.extend(changed.is_empty().then_some(held));
            for number in changed.into_iter().map(|aspect| number_of(in_words(aspect))) {
                pages.extend(holders.iter().map(|&page| (page, entity, number)));
            }
        }
    }

    /// In order of wiki and page id, and only of the wikis that are `wanted`.
    pub fn into_table(self, snapshot: Arc<Snapshot>, wanted: impl Fn(&str) -> bool) -> Table {
        let mut words = vec![String::new(); self.numbers.len()];
        self.numbers.into_iter().for_each(|(text, number)| words[number as usize] = text);
        let mut rows = Rows { snapshot, words, wikis: Vec::new(), starts: Vec::new() };
        for (name, mut reasons) in self.by_wiki.into_iter().filter(|(name, _)| wanted(name)) {
            reasons.sort_unstable_by_key(|&(page, entity, number)| (page, entity, &rows.words[number as usize]));
            reasons.dedup();
            let starts = (0..reasons.len()).filter(|&at| at == 0 || reasons[at - 1].0 != reasons[at].0);
            rows.starts.extend(starts.map(|at| (rows.wikis.len(), at)));
            rows.wikis.push(WikiRows { site: Site::from_id(&name), name, reasons });
        }
        let text = |name| Field::new(name, Type::Text);
        let reasons = Field { is_list: true, ..text("reasons") };
        Table::listed(vec![text("wiki"), Field::new("page", Type::Integer), text("title"), text("url"), reasons], rows)
    }
}

impl Write for StalePages {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.line.extend_from_slice(piece);
            if piece.ends_with(b"\n") {
                let notice = serde_json::from_slice(&self.line)?;
                self.add(notice);
                self.line.clear();
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct WikiRows {
    name: String,
    /// Only Wikimedia's wikis have a known address.
    site: Option<Site>,
    reasons: Vec<(u32, EntityId, u32)>,
}

struct Rows {
    snapshot: Arc<Snapshot>,
    words: Vec<String>,
    wikis: Vec<WikiRows>,
    /// For each row, its wiki and its first reason there.
    starts: Vec<(usize, usize)>,
}

impl ListedRows for Rows {
    fn count(&self) -> usize {
        self.starts.len()
    }

    fn push(&self, row: usize, batch: &mut Batch) -> wikimill_query::Result<EntityId> {
        let (WikiRows { name, site, reasons }, start) = (&self.wikis[self.starts[row].0], self.starts[row].1);
        let (wiki, (page, entity, _)) = (self.snapshot.wiki_or_empty(name), reasons[start]);
        let (title, id) =
            (wiki.title(page)?.map(|title| title.prefixed), (!wiki.is_made_up(page)?).then(|| page.to_string()));
        let url = page_url(site.as_ref(), page, title.as_deref());
        let own = reasons[start..].iter().take_while(|reason| reason.0 == page);
        let own = Vec::from_iter(own.map(|&(_, entity, number)| format!("{entity} {}", self.words[number as usize])));
        batch.push_cell(0, [Value::Text(&**name)]);
        batch.push_cell(1, id.as_deref().map(Value::Number));
        batch.push_cell(2, title.as_deref().map(Value::Text));
        batch.push_cell(3, url.as_deref().map(Value::Text));
        batch.push_cell(4, own.iter().map(|reason| Value::Text(&**reason)));
        Ok(entity)
    }
}
