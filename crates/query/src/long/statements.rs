//! The rows of `--long statements`.

use std::cmp::{Ordering, Reverse};
use std::ops::Range;

use wikimill_model::{Arena, EntityId, Lists, Rank, Span};
use wikimill_store::{Decoder, Entity, Reader, Snak};

use super::Long;
use super::rows::{Limit, Row, index_of};
use super::values::Speller;
use crate::batch::Records;
use crate::{Batch, Result, Value};

struct Statement {
    main: Snak,
    /// Absent for a best value whose statement the input lacks.
    rank: Option<Rank>,
    /// Empty if it has none.
    id: Span,
    qualifiers: Range<usize>,
}

/// The statements of some entities.
#[derive(Default)]
struct Statements {
    /// A list for each entity.
    lists: Lists<Statement>,
    qualifiers: Vec<Snak>,
}

/// Fills `batch`, with each entity's statements in order of property, falling rank, value and id.
pub fn batch(
    (long, only_best): (&Long, bool),
    reader: &Reader<'_>,
    ids: &[EntityId],
    (batch, qualifiers): (Batch, Batch),
) -> Result<Option<Batch>> {
    let (limit, mut text, mut all) = (Limit::new(ids, batch.width()), Arena::default(), Statements::default());
    all.lists.reset(ids.len());
    let mut decoder = reader.decoder(&mut text);
    reader.visit(ids, |entity| {
        if !limit.is_passed(all.count(), decoder.text) {
            all.read(entity, (long, only_best), limit, &mut decoder)?;
            all.lists.end_list_at(index_of(ids, entity.id()));
        }
        Ok(())
    })?;
    if limit.is_passed(all.count(), &text) {
        return limit.exceeded();
    }
    Ok(Some(all.into_rows(ids, &text, batch, qualifiers)))
}

impl Statements {
    fn count(&self) -> usize {
        self.lists.members.len() + self.qualifiers.len()
    }

    fn read(
        &mut self,
        entity: &Entity<'_, '_>,
        (long, only_best): (&Long, bool),
        limit: Limit,
        decoder: &mut Decoder<'_>,
    ) -> wikimill_store::Result<()> {
        let mut with_statements = Vec::new();
        entity.statements(|statement| {
            let (property, start) = (statement.property(), self.qualifiers.len());
            if with_statements.last() != Some(&property) {
                with_statements.push(property);
            }
            let is_wanted = long.wants_property(property) && (statement.is_best() || !only_best);
            if !is_wanted || limit.is_passed(self.count(), decoder.text) {
                return Ok(());
            }
            let main = Snak { property, value: statement.value(decoder)? };
            self.qualifiers.append(&mut statement.qualifiers(decoder)?);
            let id = decoder.text.push(&statement.id().unwrap_or_default());
            let qualifiers = start..self.qualifiers.len();
            self.lists.members.push(Statement { main, rank: Some(statement.rank()), id, qualifiers });
            Ok(())
        })?;
        // A filtered dump, or a truthy one among the inputs, has only the best values of some properties.
        with_statements.sort_unstable();
        let is_bare = |property| long.wants_property(property) && with_statements.binary_search(&property).is_err();
        let bare = entity.best_values(is_bare, decoder)?.into_iter();
        self.lists.members.extend(bare.map(|main| Statement {
            main,
            rank: None,
            id: Span::default(),
            qualifiers: 0..0,
        }));
        Ok(())
    }

    fn into_rows(mut self, ids: &[EntityId], text: &Arena, mut batch: Batch, qualifiers: Batch) -> Batch {
        self.lists.update(|_, own| {
            let standing = |statement: &Statement| (statement.main.property, Reverse(statement.rank));
            own.sort_unstable_by(|a, b| {
                let by_value = standing(a).cmp(&standing(b)).then_with(|| order(&a.main, &b.main, text));
                by_value.then_with(|| text.get(a.id).cmp(text.get(b.id)))
            });
            own.len()
        });
        let (mut speller, mut records) = (Speller::new(text), Records { starts: vec![0], batch: qualifiers });
        batch.reserve(self.lists.members.len());
        for (&id, own) in ids.iter().zip(self.lists.iter()) {
            for Statement { main, rank, id: name, qualifiers } in own {
                let mut row = Row::append(&mut batch, id);
                row.entity(id)
                    .cell((!name.is_empty()).then(|| Value::Text(text.get(*name))))
                    .entity(EntityId::property(main.property))
                    .cell(rank.map(|rank| Value::Text(rank.name())));
                speller.push_with_parts(&main.value, &mut row);
                row.cell(None);

                let qualifiers = &mut self.qualifiers[qualifiers.clone()];
                qualifiers.sort_unstable_by(|a, b| order(a, b, text));
                for Snak { property, value } in &*qualifiers {
                    speller.push_with_parts(
                        value,
                        Row::append(&mut records.batch, id).entity(EntityId::property(*property)),
                    );
                }
                records.starts.push(records.batch.len());
            }
        }
        batch.tallies[0].without_precision = speller.without_precision;
        Batch { records: Some(records.into()), ..batch }
    }
}

fn order(a: &Snak, b: &Snak, text: &Arena) -> Ordering {
    let value = |snak: &Snak| snak.value.map(|span| text.get(span));
    a.property.cmp(&b.property).then_with(|| value(a).order(value(b)))
}
