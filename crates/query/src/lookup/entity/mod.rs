//! An entity as one JSON object. `docs/lookups.md` describes its fields.

mod backlinks;
mod captions;
mod claims;
mod filter;
mod sheet;
mod value;

pub use backlinks::{Backlink, Backlinks, backlinks};
pub use captions::{Caption, Captions, captions, fallback_chain, languages_in};
pub use filter::{EntityFilter, EntityFormat, Part};
pub use sheet::fact_sheet;
use wikimill_model::site::Site;
use wikimill_model::{EntityId, EntityKind};
use wikimill_store::wikibase::JsonWriter;
use wikimill_store::{Entity, Json, Lexical, Reader, TermKind};

use crate::Result;

/// Appends the entity, or the one that it was merged into, to `out`, which is empty or ends a line.
///
/// Returns `false` and appends nothing if the store has no such entity.
pub fn write_entity(reader: &Reader<'_>, id: EntityId, filter: &EntityFilter, out: &mut Vec<u8>) -> Result<bool> {
    let target = reader.store().resolve(id)?;
    let is_stub = reader.store().is_stub(target)?;
    let Some(entity) = reader.entity(target)?.filter(|_| !is_stub) else { return Ok(false) };
    if let Some(options) = &filter.wikibase {
        JsonWriter::new(reader, options).entity(target, id, out)?;
        return Ok(true);
    }
    let mut writer = Writer { reader, filter, json: Json(out) };
    writer.entity(&entity, id).map(|()| true)
}

struct Writer<'a, 's> {
    reader: &'a Reader<'s>,
    filter: &'a EntityFilter,
    json: Json<'a>,
}

impl Writer<'_, '_> {
    fn entity(&mut self, entity: &Entity<'_, '_>, asked: EntityId) -> Result<()> {
        let id = entity.id();
        self.json.open(b'{').key("id").id(id).key("type").text(id.kind().name());
        if asked != id {
            self.json.key("redirected_from").id(asked);
        }
        if let Some(revision) = entity.revision()? {
            self.json.key("revision").value(revision);
        }
        if let Some(modified) = entity.modified()? {
            self.json.key("modified").text(&modified);
        }
        if let Some(datatype) = entity.datatype()? {
            self.json.key("datatype").text(&datatype);
        }
        if id.root().kind() == EntityKind::Lexeme {
            self.lexical_facts(entity.lexical()?);
        } else {
            self.terms(entity)?;
        }
        if self.filter.shows(Part::Claims) {
            self.claims(entity)?;
        }
        if id.kind() == EntityKind::Lexeme {
            self.forms_and_senses(entity.lexical()?)?;
        }
        if id.kind() == EntityKind::Item && self.filter.shows(Part::Sitelinks) {
            self.sitelinks(id)?;
        }
        self.json.close(b'}');
        Ok(())
    }

    fn terms(&mut self, entity: &Entity<'_, '_>) -> Result<()> {
        let mut terms = Vec::new();
        for (part, kind) in [
            (Part::Labels, TermKind::Label),
            (Part::Descriptions, TermKind::Description),
            (Part::Aliases, TermKind::Alias),
        ] {
            if self.filter.shows(part) {
                terms.clear();
                entity.terms(kind, |tag| self.filter.shows_language(tag), |tag, text| terms.push((tag, text)))?;
                self.by_language(part.name(), &mut terms, part == Part::Aliases);
            }
        }
        Ok(())
    }

    /// Without `as_lists`, the smallest text of each language, as in a table.
    fn by_language(&mut self, name: &str, terms: &mut [(&str, &str)], as_lists: bool) {
        terms.sort();
        self.json.key(name).open(b'{');
        for texts in terms.chunk_by(|a, b| a.0 == b.0) {
            self.json.key(texts[0].0);
            if as_lists {
                self.json.open(b'[');
                texts.iter().for_each(|(_, text)| _ = self.json.text(text));
                self.json.close(b']');
            } else {
                self.json.text(texts[0].1);
            }
        }
        self.json.close(b'}');
    }

    fn lexical_facts(&mut self, mut lexical: Lexical<'_>) {
        // A word is in the language that it is in; only what explains it is filtered.
        lexical.glosses.retain(|(tag, _)| self.filter.shows_language(tag));
        for (name, mut terms, part) in [
            ("lemmas", lexical.lemmas, Part::Labels),
            ("representations", lexical.representations, Part::Labels),
            ("glosses", lexical.glosses, Part::Descriptions),
        ] {
            if self.filter.shows(part) && !terms.is_empty() {
                self.by_language(name, &mut terms, false);
            }
        }
        for (name, id) in [("language", lexical.language), ("lexical_category", lexical.category)] {
            if let Some(id) = id {
                self.json.key(name).id(id);
            }
        }
        if !lexical.grammatical_features.is_empty() {
            self.json.key("grammatical_features").ids(&lexical.grammatical_features);
        }
    }

    fn forms_and_senses(&mut self, lexical: Lexical<'_>) -> Result<()> {
        for (name, ids) in [("forms", lexical.forms), ("senses", lexical.senses)] {
            self.json.key(name).open(b'[');
            for id in ids.into_iter().filter(|id| id.kind().is_part()) {
                if let Some(part) = self.reader.entity(id)? {
                    self.entity(&part, id)?;
                }
            }
            self.json.close(b']');
        }
        Ok(())
    }

    fn sitelinks(&mut self, item: EntityId) -> Result<()> {
        let mut previous_host = None;
        self.json.key("sitelinks").open(b'{');
        for link in self.reader.store().sitelinks_of(item)? {
            let link = link?;
            if previous_host.replace(link.host()) == Some(link.host()) {
                continue;
            }
            let site = Site::from_host(link.host());
            self.json.key(site.as_ref().map_or(link.host(), |site| &site.id)).open(b'{');
            self.json.key("title").text(link.title()).key("url").text(&link.url());
            self.json.key("badges").ids(&link.badges(self.reader)?).close(b'}');
        }
        self.json.close(b'}');
        Ok(())
    }
}

/// Fails unless the store has the entity that `id` stands for.
pub fn require_entity(store: &wikimill_store::Store, id: EntityId) -> Result<()> {
    let target = store.resolve(id)?;
    if store.is_stub(target)? {
        let store = store.path().display();
        return Err(crate::Error::Unknown(format!("{store} only mentions {id}, which is outside its subset")));
    }
    if store.knows(target)? {
        return Ok(());
    }
    let hint = match store.manifest().lacks(wikimill_store::REDIRECTS) && store.manifest().updates.is_none() {
        true => "; if it was merged, use an RDF dump, since JSON dumps have no redirects",
        false => "",
    };
    Err(crate::Error::Unknown(format!("{} has no entity {id}{hint}", store.path().display())))
}
