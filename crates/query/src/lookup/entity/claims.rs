//! Statements with their ranks, qualifiers and references.

use std::cmp::Reverse;

use wikimill_model::{Arena, EntityId};
use wikimill_store::{Decoder, Entity, Json, Snak, Statement};

use super::value::value_fields;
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
        // Storage order depends on the dump's, so it is not shown.
        spans.sort_by(|a, b| {
            (a.0, a.1, a.2).cmp(&(b.0, b.1, b.2)).then_with(|| json[a.3.clone()].cmp(&json[b.3.clone()]))
        });
        // A truthy or filtered dump has only the best values of a property.
        let lacks_statements = |property| spans.binary_search_by_key(&property, |span| span.0).is_err();
        let mut best_values = entity.best_values(lacks_statements, &mut decoder)?;
        sort_snaks(&mut best_values, decoder.text);
        let mut best_values = &best_values[..];

        self.json.key("claims").open(b'{');
        for statements in spans.chunk_by(|a, b| a.0 == b.0) {
            let property = statements[0].0;
            let (earlier, later) = best_values.split_at(best_values.partition_point(|snak| snak.property < property));
            snak_lists(&mut self.json, earlier, decoder.text);
            best_values = later;
            self.json.property_key(property).open(b'[');
            for (.., span) in statements {
                self.json.open(b'{').0.extend_from_slice(&json[span.start + 1..span.end]);
            }
            self.json.close(b']');
        }
        snak_lists(&mut self.json, best_values, decoder.text);
        self.json.close(b'}');
        Ok(())
    }

    /// Returns the number by which its main value sorts: entities by id, ahead of everything else.
    fn statement(
        &self,
        statement: Statement<'_, '_>,
        decoder: &mut Decoder<'_>,
        json: &mut Json<'_>,
    ) -> wikimill_store::Result<u64> {
        let main = statement.value(decoder)?;
        value_fields(json.open(b'{'), main.map(|span| decoder.text.get(span)));
        json.key("rank").text(statement.rank().name());
        if let Some(id) = statement.id() {
            json.key("id").text(&id);
        }
        let qualifiers = if self.filter.shows(Part::Qualifiers) { statement.qualifiers(decoder)? } else { Vec::new() };
        if !qualifiers.is_empty() {
            write_snaks(json.key("qualifiers"), qualifiers, decoder.text);
        }
        let references = if self.filter.shows(Part::References) { statement.references(decoder)? } else { Vec::new() };
        if !references.is_empty() {
            json.key("references").open(b'[');
            references.into_iter().for_each(|snaks| write_snaks(json, snaks, decoder.text));
            json.close(b']');
        }
        json.close(b'}');
        Ok(main.entity().map_or(u64::MAX, EntityId::to_bits))
    }
}

fn sort_snaks(snaks: &mut [Snak], text: &Arena) {
    let value = |snak: &Snak| snak.value.map(|span| text.get(span));
    snaks.sort_by(|a, b| a.property.cmp(&b.property).then_with(|| value(a).order(value(b))));
}

/// An object with a list of values for each property.
fn write_snaks(json: &mut Json<'_>, mut snaks: Vec<Snak>, text: &Arena) {
    sort_snaks(&mut snaks, text);
    snak_lists(json.open(b'{'), &snaks, text);
    json.close(b'}');
}

/// The members of such an object, from sorted snaks.
fn snak_lists(json: &mut Json<'_>, snaks: &[Snak], text: &Arena) {
    for snaks in snaks.chunk_by(|a, b| a.property == b.property) {
        json.property_key(snaks[0].property).open(b'[');
        for snak in snaks {
            value_fields(json.open(b'{'), snak.value.map(|span| text.get(span)));
            json.close(b'}');
        }
        json.close(b']');
    }
}
