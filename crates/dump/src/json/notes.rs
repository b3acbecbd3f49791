//! [Notes](wikimill_model::note) on snaks and references, from which their JSON can be written again.

use std::fmt::Write;

use wikimill_model::Vocab::*;
use wikimill_model::note::{self, MAX_ORDERED, MAX_REFERENCES};
use wikimill_model::{EntityId, EntityKind, Family, Term, TermId};

use super::entity::Mapper;
use super::statement::in_order;
use super::tape::Json;
use super::value::{Coordinate, PhpFloat, Value};
use super::value_triples::is_escaped_in_url;

/// More than Wikidata has properties. After a collision, a datatype is noted again.
const DATATYPE_SLOTS: usize = 1 << 14;

impl<'j> Mapper<'_, 'j> {
    /// A snak states its datatype, whereas RDF leaves that to the property, which an excerpt may lack.
    #[inline]
    pub(super) fn note_datatype(&mut self, property: EntityId, datatype: Option<&str>) {
        let (Some(datatype), number) = (datatype, property.number()) else { return };
        self.cache.typed.resize(DATATYPE_SLOTS, 0);
        if std::mem::replace(&mut self.cache.typed[number as usize % DATATYPE_SLOTS], number) != number {
            self.graph.note(TermId::property(Family::Wdt, number), SnakDatatype, Term::Text(datatype));
        }
    }

    pub(super) fn note_reference(&mut self, statement: TermId, reference: TermId, snaks: Json<'j>, order: Json<'j>) {
        let position = self.cache.references.len();
        if position == MAX_REFERENCES || !self.graph.keeps_notes() {
            return;
        }
        if let Some(first) = self.cache.references.iter().position(|&earlier| earlier == reference) {
            self.graph.note(statement, RepeatedReference, Term::Integer(note::of_reference(position, first as u64)));
        }
        self.cache.references.push(reference);
        let (mut properties, mut count) = ([0; MAX_ORDERED + 1], 0);
        in_order(snaks.members(), order, |key, _| {
            if let (Some(slot), Some(property)) = (properties.get_mut(count), EntityId::parse(key.as_bytes())) {
                (*slot, count) = (property.number(), count + 1);
            }
        });
        if let Some(order) = note::snak_order(position, &properties[..count]) {
            self.graph.note(statement, SnakOrder, Term::Integer(order));
        }
    }

    /// Notes what RDF loses of a value, if anything. `place` is 0 for a main snak, and else counts from 1 within the
    /// property.
    #[inline]
    pub(super) fn note_exact_value(&mut self, subject: TermId, at: (EntityId, usize), value: &Value, snak: Json<'_>) {
        let is_trimmed = |text: &str| stated_text(snak).is_some_and(|stated| stated.len() != text.len());
        let is_changed = match value {
            Value::Term(Term::Text(text)) => is_trimmed(text),
            Value::Url(url) => url.bytes().any(is_escaped_in_url) || is_trimmed(url),
            Value::Term(Term::Entity(id)) => id.kind() == EntityKind::Schema,
            Value::Time(time) => !time.is_plain(),
            Value::Coordinate(Coordinate { latitude, longitude, precision, .. }) => {
                let is_rounded = |degrees: &PhpFloat| format!("{:.13e}", degrees.0).parse() != Ok(degrees.0);
                [latitude, longitude].into_iter().chain(precision).any(is_rounded)
            }
            _ => false,
        };
        if is_changed {
            self.put_exact_value(subject, at, value, snak);
        }
    }

    #[cold]
    fn put_exact_value(&mut self, subject: TermId, (property, place): (EntityId, usize), value: &Value, snak: Json) {
        let mut text = format!("{} {place} ", property.number());
        match value {
            Value::Time(time) => {
                time.write_stored(&mut text);
                let _ = write!(text, " {} {}", time.before, time.after);
            }
            Value::Coordinate(Coordinate { latitude, longitude, precision, .. }) => {
                let _ = write!(text, "{} {}", latitude.0, longitude.0);
                precision.inspect(|precision| _ = write!(text, " {}", precision.0));
            }
            // How Wikibase hashes such a snak is not known.
            Value::Term(Term::Entity(_)) => match snak.get("hash").text() {
                Some(hash) => text.push_str(hash),
                None => return,
            },
            _ => text.extend(stated_text(snak)),
        }
        self.graph.note(subject, ExactValue, Term::Text(&text));
    }
}

fn stated_text(snak: Json<'_>) -> Option<&str> {
    snak.get("datavalue").get("value").text()
}
