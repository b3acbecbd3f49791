//! Sends each part of a batch read to the structure that answers it best.

use wikimill_model::EntityId;
use wikimill_model::value::DataValue;

use super::{Access, Facts, Projection, SitelinkPart, StatementsWanted, Wanted, is_too_much};
use crate::columns::ColumnReader;
use crate::columns::row::ColumnName;
use crate::columns::table::property_column;
use crate::columns::terms::{field_column, term_columns};
use crate::format::stream::Fault;
use crate::read::Located;
use crate::{Reader, Result};

/// The rows for which something must still be read from the pages.
pub(super) enum RowsLeft {
    All,
    /// Ascending.
    Only(Vec<u32>),
}

impl RowsLeft {
    pub const NONE: Self = Self::Only(Vec::new());

    #[inline]
    pub fn contains(&self, row: u32) -> bool {
        match self {
            Self::All => true,
            Self::Only(rows) => rows.binary_search(&row).is_ok(),
        }
    }
}

impl Reader<'_> {
    /// Fills one of `facts` for each thing that the projection wants, with a row for each of `ids`. An id that the
    /// store lacks has no values, and a merged id is not followed.
    ///
    /// Returns `false` as soon as the values pass [`MAX_VALUES`](super::MAX_VALUES), so that the caller can ask for
    /// fewer entities.
    pub fn read(
        &self,
        ids: &[EntityId],
        projection: &Projection,
        access: Access,
        facts: &mut Vec<Facts>,
    ) -> Result<bool> {
        facts.resize_with(projection.wanted.len(), Facts::default);
        projection.wanted.iter().zip(&mut *facts).for_each(|(wanted, facts)| facts.reset(wanted, ids.len()));
        let needs_records = projection.wanted.iter().any(|wanted| !matches!(wanted, Wanted::Id | Wanted::Sitelink(..)));
        let (located, mut left) = (if needs_records { self.store().locate(ids)? } else { Vec::new() }, Vec::new());
        for (index, wanted) in projection.wanted.iter().enumerate() {
            let own = &mut facts[index];
            left.push(match wanted {
                Wanted::Id => {
                    own.values.members.extend(ids.iter().map(|&id| DataValue::Entity(id)));
                    own.values.one_each();
                    RowsLeft::NONE
                }
                Wanted::Sitelink(host, part) => self.read_sitelinks(ids, host, *part, own).map(|()| RowsLeft::NONE)?,
                Wanted::Field(field) if field_column(*field).is_none() => {
                    self.read_field(ids, &located, *field, own)?
                }
                Wanted::Terms(..) | Wanted::Statements(_) | Wanted::Field(_) => {
                    self.read_column(&located, wanted, own)?
                }
            });
            if is_too_much(facts) {
                return Ok(false);
            }
        }
        if left.iter().all(|left| matches!(left, RowsLeft::Only(rows) if rows.is_empty())) {
            return Ok(true);
        }
        self.read_pages(ids, &located, (projection, &left), access, facts)
    }

    fn read_column(&self, located: &[Located], wanted: &Wanted, facts: &mut Facts) -> Result<RowsLeft> {
        let Some(columns) = self.store().columns() else { return Ok(RowsLeft::All) };
        let mut read = || -> Result<RowsLeft, Fault> {
            let mut reader = ColumnReader::new(self, columns)?;
            match wanted {
                Wanted::Terms(kind, languages) if let Some(names) = term_columns(*kind, languages) => {
                    reader.terms(located, &names, facts)?
                }
                Wanted::Statements(wanted) if property_column(wanted.property).is_some() => {
                    reader.statements(ColumnName::Property(wanted.property), located, wanted, facts)?;
                }
                Wanted::Field(field) if let Some(name) = field_column(*field) => {
                    reader.statements(ColumnName::Terms(name), located, &StatementsWanted::default(), facts)?;
                }
                _ => return Ok(RowsLeft::All),
            }
            reader.for_pages.sort_unstable();
            Ok(RowsLeft::Only(reader.for_pages))
        };
        read().map_err(|fault| fault.at(columns.blocks.path()))
    }

    fn read_sitelinks(&self, ids: &[EntityId], host: &str, part: SitelinkPart, facts: &mut Facts) -> Result<()> {
        let (links, mut url) = (self.store().sitelinks(), Vec::new());
        let Some(site) = links.site(host) else { return Ok(()) };
        links.visit_on_site(ids, site, |row, sitelink| {
            let values = &mut facts.values.members;
            match part {
                SitelinkPart::Title => values.push(DataValue::Text(facts.text.push(sitelink.title()))),
                SitelinkPart::Url => {
                    url.clear();
                    sitelink.write_url(&mut url);
                    values.push(DataValue::Url(facts.text.push(simdutf8::basic::from_utf8(&url).unwrap_or_default())));
                }
                SitelinkPart::Badges => values.extend(sitelink.badges(self)?.into_iter().map(DataValue::Entity)),
            }
            facts.values.end_list_at(row);
            Ok(())
        })
    }
}
