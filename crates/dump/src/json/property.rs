//! The triples that define a property and its predicates.

use wikimill_model::Vocab::*;
use wikimill_model::{EntityId, Family, Term, TermId};

use super::entity::Mapper;

impl Mapper<'_, '_> {
    pub(super) fn property(&mut self, id: EntityId, datatype: &str) {
        let (subject, sibling) = (TermId::entity(id), |family| TermId::property(family, id.number()));
        let type_iri = self.graph.iri(&type_iri(datatype));
        self.add_id(subject, PropertyType, type_iri);

        // Wikibase leaves lexemes, forms and senses out of this list, though their values are IRIs too.
        let has_iri_values = matches!(
            datatype,
            "wikibase-item"
                | "wikibase-property"
                | "entity-schema"
                | "url"
                | "commonsMedia"
                | "geo-shape"
                | "tabular-data"
        );
        let simple = if has_iri_values { ObjectProperty } else { DatatypeProperty };
        let predicates = [
            (DirectClaim, Family::Wdt, simple),
            (Claim, Family::P, ObjectProperty),
            (StatementProperty, Family::Ps, simple),
            (StatementValue, Family::Psv, ObjectProperty),
            (Qualifier, Family::Pq, simple),
            (QualifierValue, Family::Pqv, ObjectProperty),
            (ReferenceProperty, Family::Pr, simple),
            (ReferenceValue, Family::Prv, ObjectProperty),
            (Novalue, Family::Wdno, Class),
        ];
        let normalized = [
            (
                DirectClaimNormalized,
                Family::Wdtn,
                if datatype == "quantity" { DatatypeProperty } else { ObjectProperty },
            ),
            (StatementValueNormalized, Family::Psn, ObjectProperty),
            (QualifierValueNormalized, Family::Pqn, ObjectProperty),
            (ReferenceValueNormalized, Family::Prn, ObjectProperty),
        ];
        let normalized = if matches!(datatype, "quantity" | "external-id") { &normalized[..] } else { &[] };
        for &(predicate, family, class) in predicates.iter().chain(normalized) {
            self.add_id(subject, predicate, sibling(family));
            self.add(sibling(family), Type, class);
        }

        let restriction = self.graph.blank(&self.cache.names.restriction(id));
        self.add_id(sibling(Family::Wdno), ComplementOf, restriction);
        self.add(restriction, Type, Restriction);
        self.add(restriction, OnProperty, Term::Property(Family::Wdt, id.number()));
        self.add(restriction, SomeValuesFrom, Thing);
    }
}

/// The IRI of a datatype: `external-id` gives `wikibase:ExternalId`.
fn type_iri(datatype: &str) -> String {
    let name = if datatype == "entity-schema" { "wikibase-entity-schema" } else { datatype };
    let mut iri = Item.iri().trim_end_matches("Item").to_owned();
    for mut word in name.split(|character: char| !character.is_ascii_alphanumeric()).map(str::chars) {
        iri.extend(word.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(word));
    }
    iri
}
