//! Statements, in the order in which they are stored.

use std::ops::Range;

use wikimill_model::order::group_in_order;
use wikimill_model::{EntityId, Family, Rank, StatementId, StatementName, Term, Vocab, note};
use wikimill_segment::{Pair, Result, Statement};

use super::snak::{Role, Source};
use super::{Found, JsonWriter};
use crate::json::Json;

/// A statement's property, and where its JSON is.
type Span = (u32, Range<usize>);

fn objects<'t>(pairs: &[Pair<'t>], predicate: Vocab) -> impl Iterator<Item = Term<'t>> {
    pairs.iter().filter(move |pair| pair.0.vocab() == Some(predicate)).map(|pair| pair.1)
}

/// What the notes of one kind say of the reference at `position`.
fn note_on(pairs: &[Pair<'_>], predicate: Vocab, position: usize) -> Option<u64> {
    objects(pairs, predicate).find_map(|object| match object {
        Term::Integer(number) if note::split(number).0 == position => Some(note::split(number).1),
        _ => None,
    })
}

/// Appends the statement's id, if it has one.
fn write_id(statement: &Statement<'_, '_>, out: &mut Vec<u8>) {
    match (objects(statement.pairs, Vocab::ExactId).next(), statement.node) {
        (Some(Term::Text(id)), _) => out.extend_from_slice(id.as_bytes()),
        // This is how a conversion names a statement that has no id.
        (_, Term::Statement(StatementId { name: StatementName::Text(name), .. })) if name.starts_with("unnamed-") => {}
        (_, Term::Statement(id)) => id.write(b'$', out),
        _ => {}
    }
}

impl<'a, 's> JsonWriter<'a, 's> {
    pub(super) fn claims(&mut self, found: &Found<'a, 's>, json: &mut Json<'_>) -> Result<()> {
        let mut spans = self.spell_statements(found)?;
        group_in_order(&mut spans, |span| span.0);
        json.open(b'{');
        for spans in spans.chunk_by(|a, b| a.0 == b.0) {
            json.property_key(spans[0].0).open(b'[');
            spans.iter().for_each(|(_, span)| _ = json.raw(&self.statements[span.clone()]));
            json.close(b']');
        }
        json.close(b'}');
        Ok(())
    }

    /// Fills `self.statements` with those that pass the filter.
    pub(super) fn spell_statements(&mut self, found: &Found<'a, 's>) -> Result<Vec<Span>> {
        let (mut text, mut spans) = (std::mem::take(&mut self.statements), Vec::with_capacity(32));
        let (entity, filter, source) = (found.entity()?, &self.options.statements, Source::of(found));
        let (mut properties, mut id) = (Vec::with_capacity(32), Vec::with_capacity(64));
        // Only a filtered dump lacks ranks or main snaks, and working those out takes a second pass.
        for are_ranks_stated in [true, false] {
            let mut is_complete = true;
            text.clear();
            spans.clear();
            properties.clear();
            let mut spell = |statement: &Statement<'_, '_>, rank| {
                properties.push(statement.property);
                id.clear();
                write_id(statement, &mut id);
                if filter.rank.is_none_or(|wanted| wanted == rank)
                    && filter.id.as_ref().is_none_or(|wanted| wanted.as_bytes().eq_ignore_ascii_case(&id))
                {
                    let start = Json(&mut text).start();
                    self.one(source, statement, (&String::from_utf8_lossy(&id), Some(rank)), &mut Json(&mut text))?;
                    spans.push((statement.property, start..text.len()));
                }
                Ok(())
            };
            if are_ranks_stated {
                entity.statements(filter.property, |statement| match statement.stated_rank() {
                    Some(rank) if is_complete && statement.main_snak().is_some() => spell(statement, rank),
                    _ => {
                        is_complete = false;
                        Ok(())
                    }
                })?;
            } else {
                entity.ranked_statements(filter.property, |statement, standing| spell(statement, standing.rank))?;
            }
            if is_complete {
                break;
            }
        }
        if filter.rank.is_none() && filter.id.is_none() {
            properties.sort_unstable();
            for (property, pair) in best_values(found, filter.property, &properties)? {
                let start = Json(&mut text).start();
                let statement = Statement { node: Vocab::Statement.into(), property, pairs: &[pair] };
                self.one(source, &statement, ("", None), &mut Json(&mut text))?;
                spans.push((property, start..text.len()));
            }
        }
        self.statements = text;
        Ok(spans)
    }

    fn one(
        &mut self,
        source: Source<'a, 's>,
        statement: &Statement<'_, '_>,
        (id, rank): (&str, Option<Rank>),
        json: &mut Json<'_>,
    ) -> Result<()> {
        json.open(b'{');
        if self.is_rest() {
            self.main_snak(source, statement, json)?;
        } else {
            self.main_snak(source, statement, json.key("mainsnak").open(b'{'))?;
            json.close(b'}').key("type").text("statement");
        }
        if self.options.with_qualifiers {
            self.qualifiers(source, statement, json)?;
        }
        if !id.is_empty() {
            json.key("id").text(id);
        }
        if let Some(rank) = rank {
            json.key("rank").text(rank.name());
        }
        if self.options.with_references {
            self.references(source, statement.pairs, json)?;
        }
        json.close(b'}');
        Ok(())
    }

    fn qualifiers(&mut self, source: Source<'a, 's>, statement: &Statement<'_, '_>, json: &mut Json<'_>) -> Result<()> {
        // RDF writes "no value" the same way for a qualifier as for the main snak.
        let role = Role::Qualifier { main_denial: statement.value().is_none().then_some(statement.property) };
        if !self.is_rest() && !statement.pairs.iter().any(|pair| role.property_of(pair).is_some()) {
            return Ok(());
        }
        json.key("qualifiers").open(if self.is_rest() { b'[' } else { b'{' });
        let groups = self.snak_groups(source, statement.pairs, role, json)?;
        self.end_snaks("qualifiers-order", groups.iter().map(|group| group.0), json);
        Ok(())
    }

    /// Closes a list of snaks, which the Action dialect follows with the order of their properties.
    fn end_snaks(&self, order_key: &str, properties: impl Iterator<Item = u32>, json: &mut Json<'_>) {
        if !self.is_rest() {
            json.close(b'}').key(order_key).open(b'[');
            properties.for_each(|property| _ = json.id(EntityId::property(property)));
        }
        json.close(b']');
    }

    fn references(&mut self, source: Source<'a, 's>, pairs: &[Pair<'_>], json: &mut Json<'_>) -> Result<()> {
        let (mut names, mut listed) = (objects(pairs, Vocab::WasDerivedFrom).peekable(), Vec::new());
        if !self.is_rest() && names.peek().is_none() {
            return Ok(());
        }
        json.key("references").open(b'[');
        for position in 0.. {
            let is_noted = position < note::MAX_REFERENCES;
            let on = |predicate| note_on(pairs, predicate, position).filter(|_| is_noted);
            let repeated = on(Vocab::RepeatedReference).and_then(|first| listed.get(first as usize).copied());
            let Some(name) = repeated.or_else(|| names.next()) else { break };
            listed.push(name);
            let reference = self.reference(source, name)?;
            let mut groups = Vec::from_iter(&reference.groups);
            if let Some(order) = on(Vocab::SnakOrder) {
                note::apply_snak_order(order, &mut groups, |group| group.0);
            }
            json.open(b'{');
            if let Some(hash) = &reference.hash {
                json.key("hash").hex(hash);
            }
            if self.is_rest() {
                json.key("parts").open(b'[')
            } else {
                json.key("snaks").open(b'{')
            };
            groups.iter().for_each(|(_, span)| _ = json.raw(&reference.text[span.clone()]));
            self.end_snaks("snaks-order", groups.iter().map(|group| group.0), json);
            json.close(b'}');
        }
        json.close(b']');
        Ok(())
    }
}

/// The claims of the properties that are not among the sorted `with_statements`, each as a statement's main pair. They
/// are all that a truthy dump has.
fn best_values<'t>(
    found: &'t Found<'_, '_>,
    only: Option<u32>,
    with_statements: &[u32],
) -> Result<Vec<(u32, Pair<'t>)>> {
    let mut values = Vec::new();
    found.entity()?.claims(|predicate, object| {
        let (property, predicate) = match (predicate, object) {
            (Term::Property(Family::Wdt, property), _) => (property, Term::Property(Family::Ps, property)),
            (Term::Vocab(Vocab::Type), Term::Property(Family::Wdno, property)) => (property, predicate),
            _ => return,
        };
        if only.is_none_or(|only| only == property) && with_statements.binary_search(&property).is_err() {
            values.push((property, (predicate, object)));
        }
    })?;
    Ok(values)
}
