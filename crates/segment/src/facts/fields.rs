//! Reads the fields of entities: their type, number of sitelinks, datatype, revision and time of last edit.

use wikimill_model::value::DataValue;
use wikimill_model::{EntityId, EntityKind, Span};

use super::read::RowsLeft;
use super::{Decoder, EntityField, Facts};
use crate::read::Located;
use crate::{Entity, Reader, Result};

impl Reader<'_> {
    /// Reads a field that has no column, as far as that takes no page.
    pub(super) fn read_field(
        &self,
        ids: &[EntityId],
        located: &[Located],
        field: EntityField,
        facts: &mut Facts,
    ) -> Result<RowsLeft> {
        match field {
            EntityField::Sitelinks => self.store().sitelinks().visit_counts(ids, |count| facts.push_number(count))?,
            EntityField::Type => {
                facts.values.members.extend(ids.iter().map(|id| DataValue::Text(facts.text.push(id.kind().name()))));
            }
            EntityField::Datatype => {
                let rows = located.iter().map(|entity| entity.row);
                let mut rows = Vec::from_iter(rows.filter(|&row| ids[row as usize].kind() == EntityKind::Property));
                rows.sort_unstable();
                return Ok(RowsLeft::Only(rows));
            }
            EntityField::Revision | EntityField::Modified => return Ok(RowsLeft::All),
        }
        facts.values.one_each();
        Ok(RowsLeft::NONE)
    }
}

impl Entity<'_, '_> {
    /// A field that its page holds.
    pub(crate) fn field(&self, field: EntityField, decoder: &mut Decoder<'_, '_>) -> Result<Option<DataValue<Span>>> {
        Ok(match field {
            EntityField::Sitelinks | EntityField::Type => None,
            EntityField::Datatype => self.datatype()?.map(|name| DataValue::Text(decoder.text.push(&name))),
            EntityField::Revision => self.revision()?.map(|revision| super::number(revision, decoder.text)),
            EntityField::Modified => self.modified()?.map(|time| decoder.simple(time)).transpose()?,
        })
    }
}
