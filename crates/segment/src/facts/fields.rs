//! The fields of an entity that its page holds: its datatype, revision and time of last edit.

use wikimill_model::Span;
use wikimill_model::value::DataValue;

use super::{Decoder, EntityField};
use crate::{Entity, Result};

impl Entity<'_, '_> {
    pub(crate) fn field(&self, field: EntityField, decoder: &mut Decoder<'_, '_>) -> Result<Option<DataValue<Span>>> {
        Ok(match field {
            EntityField::Sitelinks | EntityField::Type => None,
            EntityField::Datatype => self.datatype()?.map(|name| DataValue::Text(decoder.text.push(&name))),
            EntityField::Revision => self.revision()?.map(|revision| super::number(revision, decoder.text)),
            EntityField::Modified => self.modified()?.map(|time| decoder.simple(time)).transpose()?,
        })
    }
}
