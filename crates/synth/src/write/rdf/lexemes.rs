//! The triples that only a lexeme has, with those of its forms and senses.

use super::RdfWriter;
use crate::entity::{Entity, Id, Term};
use crate::write::terms::*;

impl<const TURTLE: bool> RdfWriter<'_, TURTLE> {
    pub(super) fn lexeme(&mut self, id: Id, entity: &Entity) {
        self.out.about((WD, id)).say(Type, (ONTOLEX, "LexicalEntry"));
        self.labels_also_as((WIKIBASE, "lemma"), entity, &entity.labels);
        self.out.say((DCT, "language"), (WD, Id::Item(entity.grammar.language)));
        self.out.say((WIKIBASE, "lexicalCategory"), (WD, Id::Item(entity.grammar.category)));
        for part in &entity.parts {
            self.out.say((ONTOLEX, if let Id::Form(..) = part.id { "lexicalForm" } else { "sense" }), (WD, part.id));
        }
        for part in &entity.parts {
            let (own_class, class, predicate) = match part.id {
                Id::Form(..) => ("Form", "Form", (ONTOLEX, "representation")),
                _ => ("Sense", "LexicalSense", (SKOS, "definition")),
            };
            self.out.about((WD, part.id)).say(Type, (WIKIBASE, own_class));
            self.statements(part.id, entity, &entity.statements[part.statements.clone()]);
            self.out.about((WD, part.id)).say(Type, (ONTOLEX, class));
            self.labels_also_as(predicate, entity, &entity.part_terms[part.terms.clone()]);
            for &feature in &entity.features[part.features.clone()] {
                self.out.say((WIKIBASE, "grammaticalFeature"), (WD, Id::Item(feature)));
            }
        }
    }

    fn labels_also_as(&mut self, predicate: (Namespace, &str), entity: &Entity, terms: &[Term]) {
        for term in terms {
            let text = Literal(entity.str(term.text), term.language);
            self.out.say((RDFS, "label"), text).say(predicate, text);
        }
    }
}
