//! An entity as a line of the JSON dump.

use super::escape::{Escapes, escape};
use super::names::content_hash;
use super::scalars::{Push, push_id};
use super::{Chunk, Writer};
use crate::entity::{Datatype, Entity, Id, Page, Rank, Snak, Statement, Term, Value, claims};
use crate::world::World;

const ITEM_IRI: &str = r#""http:\/\/www.wikidata.org\/entity\/Q"#;

/// What precedes every entity. The stream drops the first one's comma.
const SEPARATOR: &str = ",\n";

pub struct JsonWriter<'a> {
    pub world: &'a World,
    pub chunk: &'a mut Chunk,
}

impl Writer for JsonWriter<'_> {
    fn batch_header(&mut self, _: u32) {}

    fn redirect(&mut self, _: Page, _: Id) {}

    fn entity(&mut self, page: Page, entity: &Entity) {
        let line = Line { world: self.world, entity, id: page.id };
        line.write(page, self.chunk.bytes.str(SEPARATOR));
    }
}

struct Line<'a> {
    world: &'a World,
    entity: &'a Entity,
    id: Id,
}

fn datatype_name(datatype: Datatype) -> &'static str {
    match datatype {
        Datatype::Item => "wikibase-item",
        Datatype::Lexeme => "wikibase-lexeme",
        Datatype::String => "string",
        Datatype::ExternalId => "external-id",
        Datatype::Url => "url",
        Datatype::Media => "commonsMedia",
        Datatype::Monolingual => "monolingualtext",
        Datatype::Time => "time",
        Datatype::Quantity => "quantity",
        Datatype::Coordinate => "globe-coordinate",
    }
}

/// Writes the members of an array or object, with commas between them.
fn join<T>(out: &mut Vec<u8>, members: impl IntoIterator<Item = T>, mut write: impl FnMut(&mut Vec<u8>, T)) {
    for (position, member) in members.into_iter().enumerate() {
        if position > 0 {
            out.push(b',');
        }
        write(out, member);
    }
}

fn string<'a>(out: &'a mut Vec<u8>, text: &str) -> &'a mut Vec<u8> {
    escape(text, Escapes::Json, out.str("\""));
    out.str("\"")
}

impl Line<'_> {
    fn write(&self, page: Page, out: &mut Vec<u8>) {
        let (kind, place) = match self.id {
            Id::Item(_) => ("item", r#","ns":0,"title":""#),
            Id::Property(_) => ("property", r#","ns":120,"title":"Property:"#),
            _ => ("lexeme", r#","ns":146,"title":"Lexeme:"#),
        };
        out.str(r#"{"type":""#).str(kind);
        if let Id::Property(number) = self.id {
            out.str(r#"","datatype":""#).str(self.datatype(number));
        }
        push_id(self.id, out.str(r#"","id":""#));
        match self.id {
            Id::Lexeme(_) => self.lexeme(out.str("\"")),
            _ => self.item_or_property(out.str("\"")),
        }
        push_id(self.id, out.str(r#","pageid":"#).number(page.number).str(place));
        out.str(r#"","lastrevid":"#).number(page.revision);
        out.str(r#","modified":""#).timestamp(page.modified, page.second_of_day).str("\"}");
    }

    fn item_or_property(&self, out: &mut Vec<u8>) {
        let entity = self.entity;
        self.terms(out, "labels", &entity.labels);
        self.terms(out, "descriptions", &entity.descriptions);
        join(out.str(r#","aliases":{"#), entity.aliases.chunk_by(|a, b| a.language == b.language), |out, aliases| {
            join(out.str("\"").str(aliases[0].language).str("\":["), aliases, |out, alias| self.term(out, alias));
            out.str("]");
        });
        self.claims(out.str("}"), &entity.statements);
        if let Id::Item(_) = self.id {
            join(out.str(r#","sitelinks":{"#), &entity.sitelinks, |out, link| {
                let site = &self.world.languages.wikis[link.site].site.id;
                out.str("\"").str(site).str(r#"":{"site":""#).str(site).str(r#"","title":"#);
                string(out, entity.str(link.title)).str(r#","badges":["#);
                join(out, link.badge, |out, badge| _ = out.str("\"Q").number(badge).str("\""));
                out.str("]}");
            });
            out.str("}");
        }
    }

    fn lexeme(&self, out: &mut Vec<u8>) {
        let entity = self.entity;
        self.terms(out, "lemmas", &entity.labels);
        out.str(r#","lexicalCategory":"Q"#).number(entity.grammar.category);
        out.str(r#"","language":"Q"#).number(entity.grammar.language).str("\"");
        self.claims(out, entity.own_statements());
        let (forms, senses) =
            entity.parts.split_at(entity.parts.partition_point(|part| matches!(part.id, Id::Form(..))));
        for (key, terms, parts) in [("forms", "representations", forms), ("senses", "glosses", senses)] {
            join(out.str(",\"").str(key).str("\":["), parts, |out, part| {
                push_id(part.id, out.str(r#"{"id":""#));
                self.terms(out.str("\""), terms, &entity.part_terms[part.terms.clone()]);
                if let Id::Form(..) = part.id {
                    out.str(r#","grammaticalFeatures":["#);
                    join(out, &entity.features[part.features.clone()], |out, &item| {
                        _ = out.str("\"Q").number(item).str("\"")
                    });
                    out.str("]");
                }
                Self { id: part.id, ..*self }.claims(out, &entity.statements[part.statements.clone()]);
                out.str("}");
            });
            out.str("]");
        }
    }

    fn terms(&self, out: &mut Vec<u8>, key: &str, terms: &[Term]) {
        out.str(",\"").str(key).str("\":{");
        join(out, terms, |out, term| self.term(out.str("\"").str(term.language).str("\":"), term));
        out.str("}");
    }

    fn claims(&self, out: &mut Vec<u8>, all: &[Statement]) {
        join(out.str(r#","claims":{"#), claims(all), |out, (statements, _)| {
            out.str("\"P").number(statements[0].main.property).str("\":[");
            join(out, statements, |out, statement| self.statement(out, statement));
            out.str("]");
        });
        out.str("}");
    }

    fn datatype(&self, property: u32) -> &'static str {
        datatype_name(self.world.properties.get(property).datatype)
    }

    fn term(&self, out: &mut Vec<u8>, term: &Term) {
        string(out.str(r#"{"language":""#).str(term.language).str(r#"","value":"#), self.entity.str(term.text))
            .str("}");
    }

    fn statement(&self, out: &mut Vec<u8>, statement: &Statement) {
        self.snak(out.str(r#"{"mainsnak":"#), statement.main, false);
        out.str(r#","type":"statement""#);
        if !statement.qualifiers.is_empty() {
            self.snaks(out, "qualifiers", self.entity.qualifiers(statement), true);
        }
        out.str(r#","id":""#).statement_id(self.id, "$", statement.guid).str(match statement.rank {
            Rank::Deprecated => r#"","rank":"deprecated""#,
            Rank::Normal => r#"","rank":"normal""#,
            Rank::Preferred => r#"","rank":"preferred""#,
        });
        if !statement.references.is_empty() {
            join(out.str(r#","references":["#), self.entity.references_of(statement), |out, reference| {
                out.str(r#"{"hash":""#).hex(&reference.hash).str("\"");
                self.snaks(out, "snaks", &self.entity.snaks[reference.snaks.clone()], false);
                out.str("}");
            });
            out.str("]");
        }
        out.str("}");
    }

    /// The members `key` and `key-order`.
    fn snaks(&self, out: &mut Vec<u8>, key: &str, snaks: &[Snak], with_hashes: bool) {
        join(out.str(",\"").str(key).str("\":{"), snaks, |out, &snak| {
            self.snak(out.str("\"P").number(snak.property).str("\":["), snak, with_hashes);
            out.str("]");
        });
        out.str("},\"").str(key).str("-order\":[");
        join(out, snaks, |out, snak| _ = out.str("\"P").number(snak.property).str("\""));
        out.str("]");
    }

    fn snak(&self, out: &mut Vec<u8>, snak: Snak, with_hash: bool) {
        let kind = match snak.value {
            Value::Unknown => "somevalue",
            Value::Absent => "novalue",
            _ => "value",
        };
        out.str(r#"{"snaktype":""#).str(kind).str(r#"","property":"P"#).number(snak.property).str("\"");
        if with_hash {
            out.str(r#","hash":""#).hex(&content_hash(self.entity, &[snak])).str("\"");
        }
        self.datavalue(out, snak.value);
        out.str(r#","datatype":""#).str(self.datatype(snak.property)).str("\"}");
    }

    fn datavalue(&self, out: &mut Vec<u8>, value: Value) {
        const OPENING: &str = r#","datavalue":{"value":"#;
        match value {
            Value::Unknown | Value::Absent => out,
            Value::Item(number) => {
                out.str(OPENING).str(r#"{"entity-type":"item","numeric-id":"#).number(number);
                out.str(r#","id":"Q"#).number(number).str(r#""},"type":"wikibase-entityid"}"#)
            }
            Value::Lexeme(number) => {
                out.str(OPENING).str(r#"{"entity-type":"lexeme","numeric-id":"#).number(number);
                out.str(r#","id":"L"#).number(number).str(r#""},"type":"wikibase-entityid"}"#)
            }
            Value::Text(text) => string(out.str(OPENING), self.entity.str(text)).str(r#","type":"string"}"#),
            Value::Monolingual(term) => {
                string(out.str(OPENING).str(r#"{"text":"#), self.entity.str(term.text));
                out.str(r#","language":""#).str(term.language).str(r#""},"type":"monolingualtext"}"#)
            }
            Value::Time(time) => {
                out.str(OPENING).str(r#"{"time":""#).stored_time(time);
                out.str(r#"","timezone":0,"before":0,"after":0,"precision":"#).number(time.precision());
                out.str(r#","calendarmodel":"#).str(ITEM_IRI).number(time.calendar()).str(r#""},"type":"time"}"#)
            }
            Value::Quantity(quantity) => {
                out.str(OPENING).str(r#"{"amount":""#).amount(quantity.amount).str(r#"","unit":"#);
                match quantity.unit {
                    Some(unit) => out.str(ITEM_IRI).number(unit),
                    None => out.str("\"1"),
                };
                if let Some([upper, lower]) = quantity.bounds() {
                    out.str(r#"","upperBound":""#).amount(upper).str(r#"","lowerBound":""#).amount(lower);
                }
                out.str(r#""},"type":"quantity"}"#)
            }
            Value::Coordinate(point) => {
                out.str(OPENING).str(r#"{"latitude":"#).decimal(point.latitude);
                out.str(r#","longitude":"#).decimal(point.longitude).str(r#","altitude":null,"precision":"#);
                out.extend(point.precision.unwrap_or("null").bytes().map(|byte| byte.to_ascii_lowercase()));
                out.str(r#","globe":"#).str(ITEM_IRI).number(point.globe).str(r#""},"type":"globecoordinate"}"#)
            }
        };
    }
}
