//! Statements with their ranks, qualifiers and references.

use std::cmp::Reverse;

use wikimill_model::{Arena, EntityId};
use wikimill_store::{Decoder, Entity, Snak, Statement};

use super::json::Json;
use super::{Part, Writer};
use crate::Result;

impl Writer<'_, '_> {
    pub(super) fn claims(&mut self, entity: &Entity<'_, '_>) -> Result<()> {
        let (mut json, mut spans, mut text) = (Vec::with_capacity(4096), Vec::new(), Arena::default());
        let mut decoder = self.reader.decoder(&mut text);
        if self.filter.has_statements {
            entity.statements(|statement| {
                json.push(b'\n');
                let start = json.len();
                decoder.text.clear();
                let order = self.statement(statement, &mut decoder, &mut Json(&mut json))?;
                spans.push((statement.property(), Reverse(statement.rank()), order, start..json.len()));
                Ok(())
            })?;
        }
        self.json.key("claims");
        if spans.is_empty() {
            // A store can unite a full dump with a truthy one, whose entities have only their best values.
            self.json.snaks(entity.best_values(&mut decoder)?, decoder.text);
            return Ok(());
        }
        // Storage order depends on the dump's, so it is not shown.
        spans.sort_by(|a, b| {
            (a.0, a.1, a.2).cmp(&(b.0, b.1, b.2)).then_with(|| json[a.3.clone()].cmp(&json[b.3.clone()]))
        });
        self.json.open(b'{');
        for statements in spans.chunk_by(|a, b| a.0 == b.0) {
            self.json.property_key(statements[0].0).open(b'[');
            for (.., span) in statements {
                self.json.open(b'{').0.extend_from_slice(&json[span.start + 1..span.end]);
            }
            self.json.close(b']');
        }
        self.json.close(b'}');
        Ok(())
    }

    /// Returns the number by which its main value sorts: entities by id, ahead of everything else.
    fn statement(
        &self,
        statement: Statement<'_>,
        decoder: &mut Decoder<'_, '_>,
        json: &mut Json<'_>,
    ) -> wikimill_store::Result<u64> {
        let main = statement.value(decoder)?;
        json.open(b'{').value_fields(main.map(|span| decoder.text.get(span)));
        json.key("rank").text(statement.rank().name());
        if let Some(id) = statement.id() {
            json.key("id").text(&id);
        }
        let qualifiers = if self.filter.shows(Part::Qualifiers) { statement.qualifiers(decoder)? } else { Vec::new() };
        if !qualifiers.is_empty() {
            json.key("qualifiers").snaks(qualifiers, decoder.text);
        }
        let references = if self.filter.shows(Part::References) { statement.references(decoder)? } else { Vec::new() };
        if !references.is_empty() {
            json.key("references").open(b'[');
            references.into_iter().for_each(|snaks| json.snaks(snaks, decoder.text));
            json.close(b']');
        }
        json.close(b'}');
        Ok(main.entity().map_or(u64::MAX, EntityId::to_bits))
    }
}

impl Json<'_> {
    /// An object with a list of values for each property.
    fn snaks(&mut self, mut snaks: Vec<Snak>, text: &Arena) {
        let value = |snak: &Snak| snak.value.map(|span| text.get(span));
        snaks.sort_by(|a, b| a.property.cmp(&b.property).then_with(|| value(a).order(value(b))));
        self.open(b'{');
        for snaks in snaks.chunk_by(|a, b| a.property == b.property) {
            self.property_key(snaks[0].property).open(b'[');
            for snak in snaks {
                self.open(b'{').value_fields(value(snak));
                self.close(b'}');
            }
            self.close(b']');
        }
        self.close(b'}');
    }
}
