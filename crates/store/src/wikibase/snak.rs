//! Snaks: which of a subject's triples make one, and its JSON.

use std::borrow::Cow;
use std::ops::Range;

use sha1::{Digest, Sha1};
use wikimill_model::order::group_in_order;
use wikimill_model::{EntityId, Family, Term, Vocab, php};
use wikimill_segment::{Pair, Reader, Result, Statement};

use super::value::Value;
use super::{Found, JsonWriter};
use crate::json::Json;

/// The layer whose nodes and dictionary some triples refer to.
#[derive(Clone, Copy)]
pub struct Source<'a, 's> {
    pub reader: &'a Reader<'s>,
    pub layer: usize,
}

impl<'a, 's> Source<'a, 's> {
    pub fn of(found: &Found<'a, 's>) -> Self {
        Self { reader: found.reader, layer: found.layer }
    }
}

#[derive(Clone, Copy)]
pub enum Role {
    /// `main_denial` is the property whose "no value" is the main snak's.
    Qualifier {
        main_denial: Option<u32>,
    },
    Reference,
}

impl Role {
    /// The property of the snak that the pair belongs to, if that has this role.
    #[inline]
    pub fn property_of(self, pair: &Pair<'_>) -> Option<u32> {
        match (self, *pair) {
            (Self::Qualifier { .. }, (Term::Property(Family::Pq | Family::Pqv, property), _))
            | (Self::Reference, (Term::Property(Family::Pr | Family::Prv, property), _)) => Some(property),
            (_, (Term::Vocab(Vocab::Type), Term::Property(Family::Wdno, property))) => Some(property)
                .filter(|_| !matches!(self, Self::Qualifier { main_denial } if main_denial == Some(property))),
            _ => None,
        }
    }
}

#[derive(Clone, Copy)]
enum Snak<'v> {
    Value(&'v Value<'v>),
    Unknown,
    None,
}

/// A property, and where the JSON of its snaks is.
pub type Group = (u32, Range<usize>);

/// The note on the snak at this place: 0 for the main one, and else from 1 within its property.
fn exact_value<'t>(pairs: &[Pair<'t>], property: u32, place: usize) -> Option<&'t str> {
    pairs.iter().find_map(|pair| {
        let (Term::Vocab(Vocab::ExactValue), Term::Text(note)) = *pair else { return None };
        let (noted_property, (noted_place, text)) =
            note.split_once(' ').and_then(|it| Some((it.0, it.1.split_once(' ')?)))?;
        (noted_property.parse() == Ok(property) && noted_place.parse() == Ok(place)).then_some(text)
    })
}

impl<'a, 's> JsonWriter<'a, 's> {
    /// Appends the members of the main snak to an open object.
    pub(super) fn main_snak(
        &mut self,
        source: Source<'a, 's>,
        statement: &Statement<'_, '_>,
        json: &mut Json<'_>,
    ) -> Result<()> {
        let (property, exact) = (statement.property, exact_value(statement.pairs, statement.property, 0));
        let node =
            statement.objects(Family::Psv, property).next().map(|name| self.value_node(source, name)).transpose()?;
        match (node.as_deref(), statement.value()) {
            (Some(Some(value)), _) => self.noted_snak(property, value, exact, json),
            (_, Some(term)) => self.simple_snak(source, property, term, exact, json),
            (_, None) => self.snak(property, Snak::None, json),
        }
    }

    /// Appends the snaks in one role to an open object or list, by property.
    pub(super) fn snak_groups(
        &mut self,
        source: Source<'a, 's>,
        pairs: &[Pair<'_>],
        role: Role,
        json: &mut Json<'_>,
    ) -> Result<Vec<Group>> {
        let mut own = Vec::from_iter(pairs.iter().filter_map(|pair| Some((role.property_of(pair)?, pair))));
        group_in_order(&mut own, |member| member.0);
        let (mut groups, mut nodes) = (Vec::new(), Vec::new());
        let has_notes = pairs.iter().any(|pair| pair.0 == Vocab::ExactValue.into());
        for members in own.chunk_by(|a, b| a.0 == b.0) {
            let (property, start, mut place) = (members[0].0, json.start(), 0);
            nodes.clear();
            for &(_, &(predicate, object)) in members {
                let is_node = matches!(predicate, Term::Property(Family::Pqv | Family::Prv, _));
                nodes.push(is_node.then(|| self.value_node(source, object)).transpose()?);
            }
            // A node says all that the literal beside it does.
            let has_nodes = nodes.iter().flatten().any(|node| node.is_some());
            if !self.is_rest() {
                json.property_key(property).open(b'[');
            }
            for (&(_, &(predicate, object)), node) in members.iter().zip(&nodes) {
                let is_literal =
                    matches!(object, Term::Decimal(_) | Term::DateTime(_) | Term::Typed(..) | Term::Text(_));
                if node.as_deref().map_or(has_nodes && is_literal, Option::is_none) {
                    continue;
                }
                place += 1;
                let exact = has_notes.then(|| exact_value(pairs, property, place)).flatten();
                json.open(b'{');
                match node.as_deref() {
                    Some(Some(value)) => self.noted_snak(property, value, exact, json)?,
                    _ if predicate == Vocab::Type.into() => self.snak(property, Snak::None, json)?,
                    _ => self.simple_snak(source, property, object, exact, json)?,
                }
                json.close(b'}');
            }
            if !self.is_rest() {
                json.close(b']');
            }
            groups.extend((json.0.len() > start).then_some((property, start..json.0.len())));
        }
        Ok(groups)
    }

    fn simple_snak(
        &mut self,
        source: Source<'a, 's>,
        property: u32,
        term: Term<'_>,
        exact: Option<&str>,
        json: &mut Json<'_>,
    ) -> Result<()> {
        let datatype = self.datatype(property)?;
        match Value::of_term(term, datatype.as_deref(), source.reader.store().dictionary())? {
            Some(value) => self.noted_snak(property, &value, exact, json),
            None => self.snak(property, Snak::Unknown, json),
        }
    }

    #[inline]
    fn noted_snak(&mut self, property: u32, value: &Value<'_>, exact: Option<&str>, json: &mut Json<'_>) -> Result<()> {
        let exact = exact.and_then(|note| value.as_noted(note));
        self.snak(property, Snak::Value(exact.as_ref().unwrap_or(value)), json)
    }

    /// Appends a snak's members to an open object.
    fn snak(&mut self, property: u32, snak: Snak<'_>, json: &mut Json<'_>) -> Result<()> {
        let (kind, value) = match snak {
            Snak::Value(value) => ("value", Some(value)),
            Snak::Unknown => ("somevalue", None),
            Snak::None => ("novalue", None),
        };
        let (id, datatype) = (EntityId::property(property), self.datatype(property)?);
        let datatype = datatype.as_deref().or_else(|| value?.datatype());
        if self.is_rest() {
            json.key("property").open(b'{').key("id").id(id).key("data_type").value(datatype).close(b'}');
            json.key("value").open(b'{').key("type").text(kind);
            value.inspect(|value| value.write_content(json.key("content")));
            json.close(b'}');
            return Ok(());
        }
        json.key("snaktype").text(kind).key("property").id(id);
        if let Some(Value::Schema { hash: Some(hash), .. }) = value {
            json.key("hash").text(hash);
        } else if let Some(hash) = self.hash(id, snak) {
            json.key("hash").hex(&hash);
        }
        value.inspect(|value| value.write_datavalue(json.key("datavalue")));
        if let Some(datatype) = datatype {
            json.key("datatype").text(datatype);
        }
        Ok(())
    }

    /// `None` if part of the value is not known.
    fn hash(&mut self, property: EntityId, snak: Snak<'_>) -> Option<[u8; 20]> {
        let (out, mut is_whole) = (&mut self.serialised, true);
        out.clear();
        match snak {
            Snak::Value(value) => php::object(out, "Wikibase\\DataModel\\Snak\\PropertyValueSnak", |out| {
                out.push_str("a:2:{i:0;");
                php::property(out, property.number());
                out.push_str("i:1;");
                is_whole = value.serialise(out);
                out.push('}');
            }),
            Snak::Unknown => php::snak_without_value(out, "Some", property),
            Snak::None => php::snak_without_value(out, "No", property),
        }
        is_whole.then(|| Sha1::digest(out).into())
    }

    /// A property's datatype as JSON spells it: from the property itself, or else as the snaks of a JSON input stated it.
    #[inline]
    pub fn datatype(&self, property: u32) -> Result<Option<Cow<'s, str>>> {
        let Some(slot) = self.store().json_caches().datatype(property) else {
            return Ok(self.read_datatype(property)?.map(Cow::Owned));
        };
        let known = match slot.get() {
            Some(known) => known,
            None => self.read_datatype(property).map(|read| slot.get_or_init(|| read.map(String::into)))?,
        };
        Ok(known.as_deref().map(Cow::Borrowed))
    }

    #[cold]
    fn read_datatype(&self, property: u32) -> Result<Option<String>> {
        if let Some(name) = self.reader.datatype_of(property)? {
            return Ok(Some(json_datatype(&name)));
        }
        for (layer, _) in self.store().layers.segments().rev() {
            let node = self.reader.layers.of_layer(layer).node(Term::Property(Family::Wdt, property))?;
            if let Some((_, Term::Text(name))) = node.pairs()?.iter().find(|pair| pair.0 == Vocab::SnakDatatype.into())
            {
                return Ok(Some((*name).to_owned()));
            }
        }
        Ok(None)
    }
}

/// From the ontology's name: `ExternalId` gives `external-id`.
fn json_datatype(name: &str) -> String {
    let mut words = String::new();
    for (at, letter) in name.char_indices() {
        words.extend((at > 0 && letter.is_ascii_uppercase()).then_some('-'));
        words.push(letter.to_ascii_lowercase());
    }
    match &*words {
        "commons-media" => "commonsMedia".into(),
        "local-media" => "localMedia".into(),
        "wikibase-entity-schema" => "entity-schema".into(),
        _ => words,
    }
}
