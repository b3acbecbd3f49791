//! An entity's triples, in the order in which Wikibase writes them.

mod lexemes;
mod values;

use wikimill_model::title::write_article_url;

use super::names::{Namer, restriction};
use super::scalars::Push;
use super::terms::*;
use super::triples::Triples;
use super::{Chunk, Writer};
use crate::entity::{Datatype, Entity, Id, Page, Rank, Statement, Time, claims};
use crate::random::scramble;
use crate::world::World;
use values::{Node, SnakRole, key};

pub struct RdfWriter<'a, const TURTLE: bool> {
    world: &'a World,
    truthy: bool,
    out: Triples<'a, TURTLE>,
    namer: Namer,
    /// The value nodes that the current entity has mentioned.
    nodes: Vec<Node>,
    /// A term that is written several times.
    spelled: Vec<u8>,
}

fn date_time(date: Time, second_of_day: u32) -> impl Spell {
    Typed(With(move |out| out.timestamp(date, second_of_day)), XSD, "dateTime")
}

impl<const TURTLE: bool> Writer for RdfWriter<'_, TURTLE> {
    fn batch_header(&mut self, number: u32) {
        if TURTLE {
            for Namespace { prefix, iri } in NAMESPACES {
                self.out.chunk.bytes.str("@prefix ").str(prefix).str(" <").str(iri).str("> .\n");
            }
        }
        let second = 23 * 3600 + number * 67;
        let began = date_time(Time { year: 2025, month: 1, day: 6 + second / 86_400 }, second % 86_400);
        self.out.about((WIKIBASE, "Dump")).say(Type, (SCHEMA, "Dataset")).say(Type, (OWL, "Ontology"));
        self.out.say((CC, "license"), Iri("http://creativecommons.org/publicdomain/zero/1.0/"));
        self.out.say((SCHEMA, "softwareVersion"), Literal("1.0.0", "")).say((SCHEMA, "dateModified"), began);
        self.out.say((OWL, "imports"), Iri("http://wikiba.se/ontology-1.0.owl")).close();
    }

    fn entity(&mut self, page: Page, entity: &Entity) {
        let id = page.id;
        self.page(page);
        if !self.truthy {
            self.counts(id, entity);
        }
        let class = match id {
            Id::Item(_) => "Item",
            Id::Property(_) => "Property",
            _ => "Lexeme",
        };
        self.out.about((WD, id)).say(Type, (WIKIBASE, class));
        if !self.truthy {
            self.sitelinks(id, entity);
        }
        self.statements(id, entity, entity.own_statements());
        match id {
            Id::Lexeme(_) => self.lexeme(id, entity),
            _ => self.terms(id, entity),
        }
        if let Id::Property(number) = id {
            self.definition(number);
        }
        if !self.truthy {
            self.value_and_reference_nodes(entity);
        }
        self.out.close();
    }

    fn redirect(&mut self, page: Page, target: Id) {
        self.page(page);
        self.out.about((WD, page.id)).say((OWL, "sameAs"), (WD, target)).close();
    }
}

impl<'a, const TURTLE: bool> RdfWriter<'a, TURTLE> {
    pub fn new(world: &'a World, truthy: bool, chunk: &'a mut Chunk) -> Self {
        let out = Triples::new(chunk);
        Self { world, truthy, out, namer: Namer::default(), nodes: Vec::new(), spelled: Vec::new() }
    }

    fn page(&mut self, page: Page) {
        self.out.about((DATA, page.id)).say(Type, (SCHEMA, "Dataset")).say((SCHEMA, "about"), (WD, page.id));
        self.out.say((SCHEMA, "version"), integer(page.revision));
        self.out.say((SCHEMA, "dateModified"), date_time(page.modified, page.second_of_day));
    }

    fn counts(&mut self, id: Id, entity: &Entity) {
        self.out.say((WIKIBASE, "statements"), integer(entity.statements.len()));
        if let Id::Item(_) = id {
            let properties = entity.statements.iter().map(|each| self.world.properties.get(each.main.property));
            let identifiers = properties.filter(|property| property.datatype == Datatype::ExternalId).count();
            self.out.say((WIKIBASE, "sitelinks"), integer(entity.sitelinks.len()));
            self.out.say((WIKIBASE, "identifiers"), integer(identifiers));
        }
    }

    fn sitelinks(&mut self, id: Id, entity: &Entity) {
        for link in &entity.sitelinks {
            let (site, title) = (&self.world.languages.wikis[link.site].site, entity.str(link.title));
            let home = || Iri(With(|out| out.str("https://").str(&site.host).str("/")));
            self.out.about(Iri(With(|out| {
                write_article_url(&site.host, title, out);
                out
            })));
            self.out.say(Type, (SCHEMA, "Article")).say((SCHEMA, "about"), (WD, id));
            self.out.say((SCHEMA, "inLanguage"), Literal(&site.language, "")).say((SCHEMA, "isPartOf"), home());
            self.out.say((SCHEMA, "name"), Literal(title, &site.language));
            if let Some(badge) = link.badge {
                self.out.say((WIKIBASE, "badge"), (WD, Id::Item(badge)));
            }
            self.out.once_per_batch(scramble(link.site as u64 + 1), |out| {
                out.about(home()).say((WIKIBASE, "wikiGroup"), Literal(&site.group, ""));
            });
        }
    }

    fn statements(&mut self, id: Id, entity: &Entity, all: &[Statement]) {
        self.out.about((WD, id));
        for (statements, best) in claims(all) {
            for statement in statements.iter().filter(|statement| statement.rank == best) {
                self.snak(entity, statement.main, SnakRole::Truthy, Some((id, statement.guid)));
            }
        }
        if !self.truthy {
            for (statements, best) in claims(all) {
                statements.iter().for_each(|statement| self.statement(id, entity, statement, best));
            }
        }
    }

    fn statement(&mut self, id: Id, entity: &Entity, statement: &Statement, best: Rank) {
        self.spelled.clear();
        (WDS, With(|out| out.statement_id(id, "-", statement.guid))).spell::<TURTLE>(&mut self.spelled);
        self.out.about((WD, id)).say((P, Id::Property(statement.main.property)), &self.spelled[..]);
        self.out.about(&self.spelled[..]).say(Type, (WIKIBASE, "Statement"));
        if statement.rank == best {
            self.out.say(Type, (WIKIBASE, "BestRank"));
        }
        let rank = match statement.rank {
            Rank::Deprecated => "DeprecatedRank",
            Rank::Normal => "NormalRank",
            Rank::Preferred => "PreferredRank",
        };
        self.out.say((WIKIBASE, "rank"), (WIKIBASE, rank));
        self.snak(entity, statement.main, SnakRole::Main, Some((id, statement.guid)));
        for &qualifier in entity.qualifiers(statement) {
            self.snak(entity, qualifier, SnakRole::Qualifier, Some((id, statement.guid)));
        }
        for reference in entity.references_of(statement) {
            self.out.say((PROV, "wasDerivedFrom"), (WDREF, reference.hash));
        }
    }

    fn terms(&mut self, id: Id, entity: &Entity) {
        self.out.about((WD, id));
        for label in &entity.labels {
            self.spelled.clear();
            Literal(entity.str(label.text), label.language).spell::<TURTLE>(&mut self.spelled);
            let label = &self.spelled[..];
            self.out.say((RDFS, "label"), label).say((SKOS, "prefLabel"), label).say((SCHEMA, "name"), label);
        }
        for description in &entity.descriptions {
            self.out.say((SCHEMA, "description"), Literal(entity.str(description.text), description.language));
        }
        for alias in &entity.aliases {
            self.out.say((SKOS, "altLabel"), Literal(entity.str(alias.text), alias.language));
        }
    }

    fn value_and_reference_nodes(&mut self, entity: &Entity) {
        // The references' own values come before the references.
        for reference in &entity.references {
            if !self.out.chunk.hashes.contains(&key(&reference.hash)) {
                entity.snaks[reference.snaks.clone()].iter().for_each(|snak| _ = self.mention(snak.value));
            }
        }
        self.value_nodes();
        for reference in &entity.references {
            if let Some(start) = self.out.open_shared(key(&reference.hash)) {
                self.out.about((WDREF, reference.hash)).say(Type, (WIKIBASE, "Reference"));
                for &snak in &entity.snaks[reference.snaks.clone()] {
                    self.snak(entity, snak, SnakRole::Reference, None);
                }
                self.out.close_shared(key(&reference.hash), start);
            }
        }
        self.nodes.clear();
    }

    /// The triples that tie a property to its predicates.
    fn definition(&mut self, number: u32) {
        let (id, datatype) = (Id::Property(number), self.world.properties.get(number).datatype);
        let (name, simple_kind) = match datatype {
            Datatype::Item => ("WikibaseItem", "ObjectProperty"),
            // Wikibase declares it so, though its values are IRIs.
            Datatype::Lexeme => ("WikibaseLexeme", "DatatypeProperty"),
            Datatype::Url => ("Url", "ObjectProperty"),
            Datatype::Media => ("CommonsMedia", "ObjectProperty"),
            Datatype::String => ("String", "DatatypeProperty"),
            Datatype::ExternalId => ("ExternalId", "DatatypeProperty"),
            Datatype::Monolingual => ("Monolingualtext", "DatatypeProperty"),
            Datatype::Time => ("Time", "DatatypeProperty"),
            Datatype::Quantity => ("Quantity", "DatatypeProperty"),
            Datatype::Coordinate => ("GlobeCoordinate", "DatatypeProperty"),
        };
        let links = [
            ("directClaim", WDT),
            ("claim", P),
            ("statementProperty", PS),
            ("statementValue", PSV),
            ("qualifier", PQ),
            ("qualifierValue", PQV),
            ("reference", PR),
            ("referenceValue", PRV),
            ("novalue", WDNO),
            ("directClaimNormalized", WDTN),
            ("statementValueNormalized", PSN),
            ("qualifierValueNormalized", PQN),
            ("referenceValueNormalized", PRN),
        ];
        let normalised = matches!(datatype, Datatype::ExternalId | Datatype::Quantity);
        let out = &mut self.out;
        out.say((WIKIBASE, "propertyType"), Iri(With(|out| out.str(WIKIBASE.iri).str(name))));
        for &(link, namespace) in &links[..if normalised { 13 } else { 9 }] {
            out.say((WIKIBASE, link), (namespace, id));
        }
        let mut declare = |namespaces: &[Namespace], kind| {
            namespaces.iter().for_each(|&namespace| _ = out.about((namespace, id)).say(Type, (OWL, kind)));
        };
        declare(&[P, PSV, PQV, PRV], "ObjectProperty");
        declare(&[WDT, PS, PQ, PR], simple_kind);
        if normalised {
            declare(&[PSN, PQN, PRN], "ObjectProperty");
            declare(&[WDTN], if datatype == Datatype::Quantity { simple_kind } else { "ObjectProperty" });
        }
        out.about((WDNO, id)).say(Type, (OWL, "Class")).say((OWL, "complementOf"), Blank(restriction(number)));
        out.about(Blank(restriction(number))).say(Type, (OWL, "Restriction"));
        out.say((OWL, "onProperty"), (WDT, id)).say((OWL, "someValuesFrom"), (OWL, "Thing"));
    }
}
