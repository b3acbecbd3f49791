//! Sends each part of a batch read to the structure that answers it best.

use wikimill_model::value::DataValue;
use wikimill_model::{EntityId, EntityKind};

use super::{Access, EntityField, Facts, Projection, SitelinkPart, StatementsWanted, Wanted, is_too_much};
use crate::columns::ColumnReader;
use crate::columns::row::ColumnName;
use crate::columns::table::property_column;
use crate::columns::terms::field_column;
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

/// The entities of a batch that one layer speaks for, and their rows.
#[derive(Clone, Copy)]
pub(crate) struct Part<'a> {
    pub ids: &'a [EntityId],
    pub rows: &'a [u32],
}

impl Projection {
    /// Makes the empty facts of a batch, and fills those that follow from the ids alone.
    pub(crate) fn start(&self, ids: &[EntityId], facts: &mut Vec<Facts>) {
        facts.resize_with(self.wanted.len(), Facts::default);
        for (wanted, facts) in self.wanted.iter().zip(facts) {
            facts.reset(wanted, ids.len());
            match wanted {
                Wanted::Id => facts.values.members.extend(ids.iter().map(|&id| DataValue::Entity(id))),
                Wanted::Field(EntityField::Type) => {
                    facts
                        .values
                        .members
                        .extend(ids.iter().map(|id| DataValue::Text(facts.text.push(id.kind().name()))));
                }
                _ => continue,
            }
            facts.values.one_each();
        }
    }
}

impl Reader<'_> {
    /// Adds to `facts` the rows of `part`, or else of all `ids`. Returns `false` as soon as the values are too many.
    pub(crate) fn read(
        &self,
        ids: &[EntityId],
        part: Option<Part<'_>>,
        projection: &Projection,
        access: Access,
        facts: &mut [Facts],
    ) -> Result<bool> {
        let own_ids = part.map_or(ids, |part| part.ids);
        let row_of = |index: usize| part.map_or(index, |part| part.rows[index] as usize);
        let needs_records = projection.wanted.iter().any(|wanted| !matches!(wanted, Wanted::Id | Wanted::Sitelink(..)));
        let (mut located, mut left) = (if needs_records { self.locate(own_ids)? } else { Vec::new() }, Vec::new());
        part.iter().for_each(|part| located.iter_mut().for_each(|entity| entity.row = part.rows[entity.row as usize]));
        for (index, wanted) in projection.wanted.iter().enumerate() {
            let own = &mut facts[index];
            left.push(match wanted {
                Wanted::Id | Wanted::Field(EntityField::Type) => RowsLeft::NONE,
                Wanted::Sitelink(host, part) => {
                    self.read_sitelinks(own_ids, row_of, (host, *part), own).map(|()| RowsLeft::NONE)?
                }
                Wanted::Field(EntityField::Sitelinks) => {
                    let add = |index, count| {
                        own.push_number(count);
                        own.values.end_list_at(row_of(index));
                    };
                    self.store().sitelinks().visit_counts(own_ids, add).map(|()| RowsLeft::NONE)?
                }
                Wanted::Field(EntityField::Datatype) => {
                    let rows = located.iter().map(|entity| entity.row);
                    let mut rows = Vec::from_iter(rows.filter(|&row| ids[row as usize].kind() == EntityKind::Property));
                    rows.sort_unstable();
                    RowsLeft::Only(rows)
                }
                Wanted::Terms(..) | Wanted::Statements(_) | Wanted::Field(_) => {
                    self.read_column((&located, ids), wanted, own)?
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

    fn read_column(&self, rows: (&[Located], &[EntityId]), wanted: &Wanted, facts: &mut Facts) -> Result<RowsLeft> {
        let Some(columns) = self.store().columns() else { return Ok(RowsLeft::All) };
        let contents = &self.store().manifest().column_contents;
        let mut read = || -> Result<RowsLeft, Fault> {
            let mut reader = ColumnReader::new(self, columns)?;
            match wanted {
                Wanted::Terms(kind, languages) if let Some(names) = contents.term_columns(*kind, languages) => {
                    reader.terms(rows.0, &names, facts)?
                }
                Wanted::Statements(wanted) if property_column(wanted.property).is_some() => {
                    reader.statements(ColumnName::Property(wanted.property), rows, wanted, facts)?;
                }
                Wanted::Field(field) if let Some(name) = field_column(*field) => {
                    reader.statements(ColumnName::Terms(name), rows, &StatementsWanted::default(), facts)?;
                }
                _ => return Ok(RowsLeft::All),
            }
            reader.for_pages.sort_unstable();
            Ok(RowsLeft::Only(reader.for_pages))
        };
        read().map_err(|fault| fault.at(columns.blocks.path()))
    }

    fn read_sitelinks(
        &self,
        ids: &[EntityId],
        row_of: impl Fn(usize) -> usize,
        (host, part): (&str, SitelinkPart),
        facts: &mut Facts,
    ) -> Result<()> {
        let (links, mut url) = (self.store().sitelinks(), Vec::new());
        let Some(site) = links.site(host) else { return Ok(()) };
        links.visit_on_site(ids, site, |index, sitelink| {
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
            facts.values.end_list_at(row_of(index));
            Ok(())
        })
    }
}
