//! From a JSON document to its entities, and from each entity to its own triples.

use wikimill_model::Vocab::{self, *};
use wikimill_model::{DECLARATIONS, EntityId, EntityKind, Family, Graph, Kind, Term, TermId};

use super::names::NodeNames;
use super::simplified::{SIMPLIFIED, is_flattened, is_simplified};
use super::sites::Sites;
use super::tape::Json;
use super::value::{entity_id, tagged};

/// The size of the cache of reference and value nodes already written. After a collision, a node is written again.
const NODE_SLOTS: usize = 1 << 14;

/// The caches and buffers that a [`Mapper`] keeps from one entity to the next.
#[derive(Default)]
pub(super) struct MapperCache {
    written: Vec<u128>,
    /// The same for the properties whose datatype is noted.
    pub typed: Vec<u32>,
    /// The references of the statement that is being mapped.
    pub references: Vec<TermId>,
    pub sites: Sites,
    pub names: NodeNames,
    pub text: String,
    pub rejects_whole_entities: bool,
}

impl MapperCache {
    pub fn forget_nodes(&mut self) {
        self.written.clear();
        self.typed.clear();
        self.sites.forget_groups();
    }

    /// Whether the node with this hash still has to be written. JSON repeats a node at every use, but like the RDF dump
    /// we write it about once.
    pub fn is_new(&mut self, hash: &[u8; 16]) -> bool {
        self.written.resize(NODE_SLOTS, 0);
        let hash = u128::from_le_bytes(*hash);
        hash == 0 || std::mem::replace(&mut self.written[hash as usize % NODE_SLOTS], hash) != hash
    }
}

/// Turns one JSON document into triples.
pub(super) struct Mapper<'a, 'j> {
    pub graph: &'a mut Graph,
    pub cache: &'a mut MapperCache,
    /// The JSON values that were rejected, each with the reason.
    pub rejects: Vec<(Json<'j>, String)>,
    owner: Option<EntityId>,
}

/// The counts for an entity's `wikibase:statements` and `wikibase:identifiers` triples.
#[derive(Default)]
pub(super) struct Counts {
    pub statements: u64,
    pub identifiers: u64,
}

/// Some tools put an entity's claims under the key that MediaInfo entities and the REST API use.
#[inline]
fn or_statements<'j>(claims: Json<'j>, entity: Json<'j>) -> Json<'j> {
    if claims.exists() { claims } else { entity.get("statements") }
}

impl<'a, 'j> Mapper<'a, 'j> {
    pub fn new(graph: &'a mut Graph, cache: &'a mut MapperCache) -> Self {
        Self { graph, cache, rejects: Vec::new(), owner: None }
    }

    #[inline(always)]
    pub fn add<'t>(&mut self, subject: TermId, predicate: Vocab, object: impl Into<Term<'t>>) {
        let object = self.graph.intern(object.into());
        self.add_id(subject, predicate, object);
    }

    #[inline(always)]
    pub fn add_id(&mut self, subject: TermId, predicate: Vocab, object: TermId) {
        self.graph.push(subject, TermId::vocab(predicate), object);
    }

    #[cold]
    pub fn reject(&mut self, part: Json<'j>, what: &str, reason: &str) {
        let owner = self.owner.map_or_else(String::new, |id| format!(" of {id}"));
        self.rejects.push((part, format!("{what}{owner} has {reason}")));
    }

    /// The members of a list or map. Any other value is rejected, with `what` as its description.
    #[inline]
    pub fn members(
        &mut self,
        json: Json<'j>,
        what: &str,
    ) -> impl Iterator<Item = (&'j str, Json<'j>)> + Clone + use<'j> {
        if !json.is_collection() && json.exists() {
            self.reject(json, what, "the wrong JSON type");
        }
        json.members()
    }

    /// Maps an entity, or the entities in a reply of `Special:EntityData` or the API.
    pub fn document(&mut self, document: Json<'j>) {
        let [id, entities, entity, error, target] = document.pick(["id", "entities", "entity", "error", "redirect"]);
        if !id.exists() && target.exists() {
            self.redirect(document, entity, target);
        } else if !id.exists() && entities.is_collection() {
            entities.values().for_each(|entity| self.entity(entity));
        } else if !id.exists() && error.exists() {
            self.reject(document, "this API reply", "an error in place of entities");
        } else {
            self.entity(if !id.exists() && entity.exists() { entity } else { document });
        }
    }

    /// A merged id as Wikibase stores it: `{"entity":"Q5","redirect":"Q6"}`.
    fn redirect(&mut self, json: Json<'j>, source: Json<'j>, target: Json<'j>) {
        self.owner = None;
        let Some((source, target)) =
            entity_id(source).zip(entity_id(target)).filter(|(source, target)| source != target)
        else {
            return self.reject(json, "this redirect", "no two different ids as its \"entity\" and \"redirect\"");
        };
        if let Some(revision) = json.get("lastrevid").integer() {
            self.add_id(TermId::data(source), About, TermId::entity(source));
            self.integer(TermId::data(source), Version, revision);
        }
        self.add(TermId::entity(source), SameAs, Term::Entity(target));
    }

    /// What an exported subset says about itself becomes the triples that it has in RDF.
    #[cold]
    fn declaration(&mut self, json: Json<'j>) {
        let halves = |pair: Json<'j>| pair.values().next().zip(pair.values().nth(1));
        for (name, text) in json.get("declares").values().filter_map(halves) {
            if let Some((name, text)) = name.text().zip(text.text()) {
                let predicate = self.graph.intern(Term::Iri(&format!("{DECLARATIONS}{name}")));
                let text = self.graph.intern(Term::Text(text));
                self.graph.push(TermId::vocab(Dump), predicate, text);
            }
        }
        for (class, superclass) in json.get("subclassOf").values().filter_map(halves) {
            if let Some((class, superclass)) = entity_id(class).zip(entity_id(superclass)) {
                let subclass_of = self.graph.intern(Term::Property(Family::Wdt, 279));
                self.graph.push(TermId::entity(class), subclass_of, TermId::entity(superclass));
            }
        }
    }

    fn entity(&mut self, json: Json<'j>) {
        let (rejects, triples) = (self.rejects.len(), self.graph.triples().len());
        self.entity_triples(json);
        if self.rejects.len() > rejects && is_simplified(json) || self.owner.is_some() && is_flattened(json) {
            self.graph.truncate(triples);
            self.cache.forget_nodes();
            self.rejects.truncate(rejects);
            self.rejects.push((json, SIMPLIFIED.to_owned()));
        } else if self.rejects.len() > rejects && self.cache.rejects_whole_entities {
            self.graph.truncate(triples);
            // Its nodes have gone with it.
            self.cache.forget_nodes();
            self.rejects.truncate(rejects + 1);
            self.rejects[rejects].0 = json;
        }
    }

    fn entity_triples(&mut self, json: Json<'j>) {
        self.owner = None;
        let [id, missing, redirect, revision, modified, claims, sitelinks, page, declaration] = json.pick([
            "id",
            "missing",
            "redirects",
            "lastrevid",
            "modified",
            "claims",
            "sitelinks",
            "pageid",
            "wikimill",
        ]);
        if missing.exists() {
            // An update has taken its deletions out by now. In an API reply, the id may just be a double redirect.
            if self.cache.rejects_whole_entities {
                self.reject(json, "this missing entity", "no line of its own, which a deletion needs");
            }
            return;
        }
        let claims = or_statements(claims, json);
        let Some(id) = entity_id(id).filter(|id| !matches!(id.kind(), EntityKind::Schema | EntityKind::MediaInfo))
        else {
            return self.reject(json, "this value", "no \"id\" of an item, property or lexeme");
        };
        self.owner = Some(id);
        if id.kind().is_part() {
            self.part(id, json);
            return;
        }
        if declaration.exists() {
            self.declaration(declaration);
        }
        let (data, subject) = (TermId::data(id), TermId::entity(id));
        self.add(data, Type, Dataset);
        self.add_id(data, About, subject);
        match revision.integer() {
            Some(revision) => self.integer(data, Version, revision),
            None if revision.exists() => self.reject(revision, "the lastrevid", "no whole number"),
            None => {}
        }
        if let Some(modified) = modified.text() {
            self.add(data, DateModified, Term::typed(modified, XsdDateTime.iri()));
        }
        if let Some(page) = page.integer().and_then(|page| u32::try_from(page).ok()) {
            self.graph.note(data, PageId, Term::Integer(page.into()));
        }
        // `wbgetentities` adds `redirects` when it followed one. Linking dates the redirect by the revision above.
        if let Some(from) = entity_id(redirect.get("from")) {
            self.add(TermId::entity(from), SameAs, Term::Entity(id));
        }
        let is_item = id.kind() == EntityKind::Item;
        self.add(
            subject,
            Type,
            if is_item {
                Item
            } else if id.kind() == EntityKind::Property {
                Property
            } else {
                Lexeme
            },
        );
        let sitelink_count = self.sitelinks(subject, sitelinks);
        let mut counts = self.statements(id, claims);
        if id.kind() == EntityKind::Lexeme {
            counts.statements += self.lexeme(id, json);
        } else {
            let [labels, descriptions, aliases, datatype] =
                json.pick(["labels", "descriptions", "aliases", "datatype"]);
            if labels.exists() {
                self.graph.mark_seen(Kind::Terms);
            }
            self.terms(subject, labels, &[Label, PrefLabel, Name]);
            self.terms(subject, descriptions, &[Description]);
            self.terms(subject, aliases, &[AltLabel]);
            if let (false, Some(datatype)) = (is_item, datatype.text()) {
                self.property(id, datatype);
            }
        }
        // A reply may be limited to some keys, and a count of 0 would then be false.
        for (predicate, count, known) in [
            (StatementCount, counts.statements, claims.exists()),
            (IdentifierCount, counts.identifiers, claims.exists() && is_item),
            (SitelinkCount, sitelink_count, sitelinks.exists() && is_item),
        ] {
            if known {
                self.add(data, predicate, Term::Integer(count));
            }
        }
    }

    pub fn integer(&mut self, subject: TermId, predicate: Vocab, value: i64) {
        self.add(subject, predicate, Term::typed(itoa::Buffer::new().format(value), XsdInteger.iri()));
    }

    /// Maps an object from language to term, or from language to a list of terms.
    fn terms(&mut self, subject: TermId, terms: Json<'j>, predicates: &[Vocab]) {
        for (key, terms) in self.members(terms, "a list of terms") {
            if terms.is_collection() && !terms.is_object() {
                terms.values().for_each(|term| self.term(subject, key, term, predicates));
            } else {
                self.term(subject, key, terms, predicates);
            }
        }
    }

    #[inline]
    fn term(&mut self, subject: TermId, key: &'j str, term: Json<'j>, predicates: &[Vocab]) {
        let [language, value, transliterated] = term.pick(["language", "value", "source-language"]);
        match tagged(value, language.text().or(Some(key))) {
            // The API's language fallback transliterated this term, so it is not stored in Wikidata.
            _ if transliterated.exists() => {}
            // A filter would drop it under each of its predicates. Those of a lexeme's terms are not all filtered.
            Ok(Term::Tagged(_, language))
                if matches!(predicates, [.., Name | Description | AltLabel])
                    && self.graph.filter().is_some_and(|filter| {
                        !filter.kinds.contains(Kind::Terms) || !filter.keeps_language(language)
                    }) =>
            {
                self.graph.mark_seen(Kind::Terms)
            }
            Ok(text) => {
                let text = self.graph.intern(text);
                predicates.iter().for_each(|&predicate| self.add_id(subject, predicate, text));
            }
            // Old dumps give some lists as maps from "0", "1" and so on.
            Err(_) if term.is_object() && !value.exists() && term.values().all(|term| term.get("value").exists()) => {
                term.values().for_each(|term| self.term(subject, key, term, predicates));
            }
            Err(reason) => self.reject(term, "a term", reason),
        }
    }

    pub fn add_entity(&mut self, subject: TermId, predicate: Vocab, json: Json<'j>) {
        match entity_id(json) {
            Some(id) => self.add(subject, predicate, Term::Entity(id)),
            None if json.exists() => self.reject(json, "a link to an entity", "no valid id"),
            None => {}
        }
    }

    /// Maps a lexeme. Returns the number of statements on its forms and senses.
    fn lexeme(&mut self, id: EntityId, json: Json<'j>) -> u64 {
        let subject = TermId::entity(id);
        let [lemmas, language, category, forms, senses] =
            json.pick(["lemmas", "language", "lexicalCategory", "forms", "senses"]);
        self.add(subject, Type, LexicalEntry);
        self.terms(subject, lemmas, &[Label, Lemma]);
        self.add_entity(subject, Language, language);
        self.add_entity(subject, LexicalCategory, category);
        let mut statements = 0;
        for (parts, predicate, kind) in [(forms, LexicalForm, EntityKind::Form), (senses, HasSense, EntityKind::Sense)]
        {
            for (_, part) in self.members(parts, "a list of forms or senses") {
                match entity_id(part.get("id")).filter(|id| id.kind() == kind) {
                    Some(id) => {
                        self.add(subject, predicate, Term::Entity(id));
                        statements += self.part(id, part);
                    }
                    None => self.reject(part, "a form or sense", "no valid id"),
                }
            }
        }
        statements
    }

    /// Maps a form or sense. Returns the number of its statements.
    fn part(&mut self, id: EntityId, json: Json<'j>) -> u64 {
        let subject = TermId::entity(id);
        let [representations, features, glosses, claims] =
            json.pick(["representations", "grammaticalFeatures", "glosses", "claims"]);
        for class in if id.kind() == EntityKind::Form { [Form, OntolexForm] } else { [Sense, LexicalSense] } {
            self.add(subject, Type, class);
        }
        self.terms(subject, representations, &[Label, Representation]);
        self.terms(subject, glosses, &[Label, Definition]);
        for (_, feature) in self.members(features, "a list of features") {
            self.add_entity(subject, GrammaticalFeature, feature);
        }
        self.statements(id, or_statements(claims, json)).statements
    }
}
