//! An entity's own members: its page, its type, a lexeme's parts, and sitelinks.

use wikimill_model::site::Site;
use wikimill_model::{EntityId, EntityKind, Namespaces, Term, Vocab};
use wikimill_segment::Result;

use super::{Found, JsonWriter, Section};
use crate::json::Json;
use crate::{Reader, TermKind};

/// The wiki page that holds an entity.
#[derive(Default)]
pub struct PageInfo {
    /// Only JSON has it.
    pub id: Option<u64>,
    pub revision: Option<u64>,
    pub modified: Option<String>,
    /// How many statements, external ids and sitelinks it has.
    pub counts: [Option<u64>; 3],
}

/// The number of the namespace and the title of an entity's page on Wikidata.
pub fn page_of(id: EntityId) -> (u32, String) {
    let (namespace, prefix) = match id.root().kind() {
        EntityKind::Property => (120, "Property:"),
        EntityKind::Lexeme => (146, "Lexeme:"),
        EntityKind::Schema => (640, "EntitySchema:"),
        _ => (0, ""),
    };
    (namespace, [prefix, &String::from(id.root())].concat())
}

impl Reader<'_> {
    /// A form or sense is on its lexeme's page.
    pub fn page_info(&self, id: EntityId) -> Result<PageInfo> {
        let (Some(entity), mut page) = (self.layers.entity(id.root())?, PageInfo::default()) else {
            return Ok(PageInfo::default());
        };
        for triple @ [subject, predicate, object] in entity.head()? {
            page.revision = page.revision.max(wikimill_segment::read::page::revision_in(triple));
            match (subject, predicate.vocab(), object) {
                (Term::Data(_), Some(Vocab::PageId), Term::Integer(id)) => page.id = Some(id),
                (Term::Data(_), Some(Vocab::StatementCount), Term::Integer(count)) => page.counts[0] = Some(count),
                (Term::Data(_), Some(Vocab::IdentifierCount), Term::Integer(count)) => page.counts[1] = Some(count),
                (Term::Data(_), Some(Vocab::SitelinkCount), Term::Integer(count)) => page.counts[2] = Some(count),
                (Term::Data(_), Some(Vocab::DateModified), _) => {
                    page.modified = page.modified.take().max(object.lexical().map(String::from));
                }
                _ => {}
            }
        }
        Ok(page)
    }
}

impl<'a, 's> JsonWriter<'a, 's> {
    pub(super) fn whole(&mut self, found: &Found<'a, 's>, asked: EntityId, json: &mut Json<'_>) -> Result<()> {
        let id = found.id;
        json.open(b'{');
        if self.options.with_info && !self.is_rest() {
            self.info(id, json)?;
        }
        if asked != id {
            json.key("redirects").open(b'{').key("from").id(asked).key("to").id(id).close(b'}');
        }
        if self.options.with_type {
            json.key("type").text(id.kind().name());
        }
        if id.kind() == EntityKind::Property
            && self.options.with_datatype
            && let Some(datatype) = self.datatype(id.number())?
        {
            json.key(if self.is_rest() { "data_type" } else { "datatype" }).text(&datatype);
        }
        self.content(found, json)?;
        json.close(b'}');
        Ok(())
    }

    fn info(&self, id: EntityId, json: &mut Json<'_>) -> Result<()> {
        let page = self.reader.page_info(id)?;
        if let Some(page) = page.id {
            json.key("pageid").number(page);
        }
        // Another Wikibase has namespaces of its own.
        if self.store().namespaces().base == Namespaces::WIKIDATA {
            let (namespace, title) = page_of(id);
            json.key("ns").number(namespace).key("title").text(&title);
        }
        if let Some(revision) = page.revision {
            json.key("lastrevid").number(revision);
        }
        if let Some(modified) = page.modified {
            json.key("modified").text(&modified);
        }
        Ok(())
    }

    fn content(&mut self, found: &Found<'a, 's>, json: &mut Json<'_>) -> Result<()> {
        let id = found.id;
        json.key("id").id(id);
        if id.root().kind() == EntityKind::Lexeme {
            return self.lexical(found, json);
        }
        let is_shown = |section: &Section| *section != Section::Sitelinks || id.kind() == EntityKind::Item;
        Section::ALL.into_iter().filter(is_shown).try_for_each(|section| self.keyed_member(found, section, json))
    }

    fn keyed_member(&mut self, found: &Found<'a, 's>, section: Section, json: &mut Json<'_>) -> Result<()> {
        if !self.options.sections.contains(&section) || !section.is_in(self.store().manifest()) {
            return Ok(());
        }
        self.member(found, section, json.key(section.name(self.options.dialect)))
    }

    pub(super) fn member(&mut self, found: &Found<'a, 's>, section: Section, json: &mut Json<'_>) -> Result<()> {
        match section {
            Section::Labels => self.terms(found, TermKind::Label, json),
            Section::Descriptions => self.terms(found, TermKind::Description, json),
            Section::Aliases => self.terms(found, TermKind::Alias, json),
            Section::Claims => self.claims(found, json),
            Section::Sitelinks => self.sitelinks(found, json),
        }
    }

    /// The members of a lexeme, a form or a sense. Wikibase never narrows their texts by language.
    fn lexical(&mut self, found: &Found<'a, 's>, json: &mut Json<'_>) -> Result<()> {
        let (kind, head) = (found.id.kind(), found.entity()?.head()?);
        let objects = |predicate| head.iter().filter(move |it| it[1].vocab() == Some(predicate)).map(|it| it[2]);
        let (name, predicate) = match kind {
            EntityKind::Form => ("representations", Vocab::Representation),
            EntityKind::Sense => ("glosses", Vocab::Definition),
            _ => ("lemmas", Vocab::Lemma),
        };
        let tagged = |term| if let Term::Tagged(text, tag) = term { Some((tag, text)) } else { None };
        self.one_for_each_language(objects(predicate).filter_map(tagged).collect(), json.key(name));
        for (name, predicate) in [("lexicalCategory", Vocab::LexicalCategory), ("language", Vocab::Language)] {
            if let Some(id) = objects(predicate).find_map(Term::entity) {
                json.key(name).id(id);
            }
        }
        if kind == EntityKind::Form {
            let features = Vec::from_iter(objects(Vocab::GrammaticalFeature).filter_map(Term::entity));
            json.key("grammaticalFeatures").ids(&features);
        }
        self.keyed_member(found, Section::Claims, json)?;
        for (name, predicate) in [("forms", Vocab::LexicalForm), ("senses", Vocab::HasSense)] {
            if kind != EntityKind::Lexeme {
                break;
            }
            json.key(name).open(b'[');
            for id in objects(predicate).filter_map(Term::entity).filter(|id| id.kind().is_part()) {
                if let Some(part) = self.find(id)? {
                    self.content(&part, json.open(b'{'))?;
                    json.close(b'}');
                }
            }
            json.close(b']');
        }
        Ok(())
    }

    fn sitelinks(&self, found: &Found<'a, 's>, json: &mut Json<'_>) -> Result<()> {
        let (store, mut previous_host, mut url) = (self.store(), None, Vec::new());
        let sites = self.options.hosts.as_ref().map(|hosts| hosts.iter().filter_map(|host| store.site(host)).collect());
        json.open(b'{');
        for link in store.sitelinks_among(found.id, sites)? {
            let link = link?;
            if previous_host.replace(link.host()) == Some(link.host()) {
                continue;
            }
            let site = Site::from_host(link.host());
            let site = site.as_ref().map_or(link.host(), |site| &site.id);
            json.key(site).open(b'{');
            if !self.is_rest() {
                json.key("site").text(site);
            }
            json.key("title").text(link.title());
            json.key("badges").ids(&link.0.stated_badges(found.reader)?);
            if self.options.with_urls {
                url.clear();
                link.write_url(&mut url);
                json.key("url").text(&String::from_utf8_lossy(&url));
            }
            json.close(b'}');
        }
        json.close(b'}');
        Ok(())
    }
}
