//! Answers a [`Lookup`] from the indexes of all layers, and says what that would cost.

use roaring::MultiOps;
use wikimill_disk::{Resources, run_ordered};
use wikimill_model::EntityId;
use wikimill_model::value::DataValue;
use wikimill_segment::columns::reverse::{indexes_text, item_key};
use wikimill_segment::columns::row::ColumnName;
use wikimill_segment::columns::table::{Columns, property_column};
use wikimill_segment::columns::terms::field_column;
use wikimill_segment::format::posting::SUBCLASS_OF;
use wikimill_segment::{
    Access, Detail, EntityField, Error, Posting, Projection, RankScope, Result, StatementsWanted, Table, TermKind,
    Wanted,
};

use crate::layer_index::LayerIndex;
use crate::lookup::Lookup;
use crate::set::{EntitySet, bitmap_of};
use crate::store::Store;

/// About how many entities something has, and how many bytes it takes to read them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Size {
    pub rows: u64,
    pub bytes: u64,
}

impl Store {
    /// Whether the store has an index for it. Without columns, only the bitmaps of properties, sites and classes are there.
    pub fn can_look_up(&self, lookup: &Lookup) -> Result<bool> {
        let has_columns = self.manifest().has_columns();
        Ok(match lookup {
            Lookup::Property(_) | Lookup::Site(_) => true,
            Lookup::Items { property, items, .. } => {
                Posting::of_class(*property, EntityId::item(1)).is_some()
                    || has_columns && items.iter().all(|&item| item_key(*property, item, true).is_some())
            }
            Lookup::Range(property, _) | Lookup::Statements(property) => {
                has_columns && property_column(*property).is_some()
            }
            Lookup::Cells(..) => has_columns,
            Lookup::Names(_) => self.has_names(),
            Lookup::FieldRange(EntityField::Sitelinks, range) => !range.contains(&0.0),
            Lookup::FieldRange(field, _) => has_columns && field_column(*field).is_some(),
            Lookup::Terms(kind, languages) => {
                has_columns
                    && self
                        .layers
                        .segments()
                        .all(|(_, segment)| LayerIndex(segment).term_columns(*kind, languages).is_some())
            }
            Lookup::Texts(property, _) => has_columns && indexes_text(self.datatype_of(*property)?.as_deref()),
        })
    }

    /// See [`Reader::datatype_of`](crate::Reader::datatype_of).
    pub fn datatype_of(&self, property: u32) -> Result<Option<String>> {
        self.reader().datatype_of(property)
    }

    /// Whether the store describes the property as one whose values are items.
    pub fn holds_items(&self, property: u32) -> Result<bool> {
        Ok(self.datatype_of(property)?.as_deref() == Some("WikibaseItem"))
    }

    /// The store must [be able to](Self::can_look_up).
    pub fn look_up(&self, lookup: &Lookup, resources: &Resources) -> Result<EntitySet> {
        match lookup {
            Lookup::Items { property, items, scope } => {
                let (mut jobs, mut sets) = (items.chunks(4096), Vec::new());
                let find = |(): &mut (), items| self.with_items(*property, items, *scope);
                let collect = |set| {
                    sets.push(set);
                    Ok::<(), Error>(())
                };
                run_ordered(resources.threads.min(jobs.len()), || Ok(jobs.next()), || (), find, collect)?;
                Ok(EntitySet::union(sets))
            }
            Lookup::Names(names) => self
                .gather(|segment| names.iter().map(|name| self.names(resources).ordinals_named(segment, name)).union()),
            _ => self.gather(|segment| LayerIndex(segment).look_up(lookup, resources.threads)),
        }
    }

    /// What [`Self::look_up`] would find at most, roughly, and what it would read. It reads next to nothing itself.
    pub fn estimate(&self, lookup: &Lookup) -> Result<Size> {
        const SAMPLED: usize = 256;
        let of_key = |key: Option<u64>| -> Result<Size> {
            let rows =
                self.layers.base().columns().zip(key).map_or(Ok(0), |(columns, key)| columns.reverse.estimate(key))?;
            Ok(Size { rows, bytes: 1024 + 2 * rows })
        };
        let scaled = |sizes: Vec<Size>, count: usize| {
            let total =
                |part: fn(&Size) -> u64| sizes.iter().map(part).sum::<u64>() * count as u64 / sizes.len().max(1) as u64;
            Size { rows: total(|size| size.rows), bytes: total(|size| size.bytes) }
        };
        match lookup {
            Lookup::Property(property) => self.size_of_posting(Some(Posting::HasProperty(*property))),
            Lookup::Site(host) => self.size_of_posting(self.base_index().site_posting(host)),
            Lookup::Items { property, items, .. } => {
                let of_item = |&item| match Posting::of_class(*property, item) {
                    None => of_key(item_key(*property, item, true)),
                    posting => self.size_of_posting(posting),
                };
                let sample = items.iter().step_by(items.len() / SAMPLED + 1);
                Ok(scaled(sample.map(of_item).collect::<Result<_>>()?, items.len()))
            }
            Lookup::Texts(property, texts) => {
                let (sample, keys) = (texts.iter().step_by(texts.len() / SAMPLED + 1), self.base_index().text_keys());
                Ok(scaled(
                    sample.map(|text| of_key(Some(keys.key(*property, text)))).collect::<Result<_>>()?,
                    texts.len(),
                ))
            }
            Lookup::Names(names) => {
                let (sample, resources) = (names.iter().step_by(names.len() / SAMPLED + 1), Resources::default());
                let sizes = sample.map(|name| {
                    self.names(&resources).estimate(name).map(|rows| Size { rows, bytes: 1024 + 4 * rows })
                });
                Ok(scaled(sizes.collect::<Result<_>>()?, names.len()))
            }
            Lookup::Cells(property, cells) => {
                let sample = cells.iter().step_by(cells.len() / SAMPLED + 1);
                let sizes = sample.map(|&cell| of_key(Some(self.base_index().text_keys().cell_key(*property, cell))));
                Ok(scaled(sizes.collect::<Result<_>>()?, cells.len()))
            }
            Lookup::FieldRange(field, _) => {
                let rows = self.manifest().counts.entities;
                Ok(Size { rows, bytes: self.estimate_read(&Wanted::Field(*field), rows)?.1 })
            }
            Lookup::Terms(kind, languages) => Ok(self.size_of_terms(*kind, languages)?.unwrap_or_default()),
            Lookup::Range(property, _) | Lookup::Statements(property) => {
                let rows = self.estimate(&Lookup::Property(*property))?.rows;
                let column =
                    self.layers.base().columns().map(|columns| columns.size_of(ColumnName::Property(*property)));
                Ok(Size { rows, bytes: column.transpose()?.map_or(0, |size| size.bytes) })
            }
        }
    }

    /// Whether the property's quantities are known to share one unit, in all these stores. It looks only if
    /// that is quicker than reading the values of so many entities.
    pub fn have_one_unit(stores: &[&Self], property: u32, entities: u64) -> Result<bool> {
        let mut unit = None;
        for (_, segment) in stores.iter().flat_map(|store| store.layers.segments()) {
            let Some(columns) = segment.columns() else { return Ok(false) };
            if !is_quick_to_scan(columns, property, entities)? || !columns.has_one_unit(property, &mut unit)? {
                return Ok(false);
            }
        }
        Ok(unit.is_some())
    }

    /// Entities whose amounts of a property may be no whole numbers. It is a hint, which leaves out updates. `None` if
    /// finding them takes longer than reading the values of so many `entities`.
    pub fn with_fractions(&self, property: u32, entities: u64) -> Result<Option<EntitySet>> {
        let Some(columns) = self.layers.base().columns() else { return Ok(None) };
        let is_quick = is_quick_to_scan(columns, property, entities)?;
        Ok(is_quick.then(|| columns.rows_with_fractions(property)).transpose()?.map(|rows| bitmap_of(&rows).into()))
    }

    /// Whether the columns may be unable to answer a read.
    pub fn may_need_pages(&self, wanted: &Wanted) -> bool {
        match wanted {
            Wanted::Id | Wanted::Sitelink(..) | Wanted::Field(EntityField::Sitelinks | EntityField::Type) => false,
            _ if self.layers.base().columns().is_none() => true,
            Wanted::Terms(kind, languages) => self.base_index().term_columns(*kind, languages).is_none(),
            Wanted::Statements(wanted) => wanted.detail > Detail::Units || wanted.with_ids,
            Wanted::Field(_) => false,
        }
    }

    /// Which structure answers a read, and about how many bytes it takes for so many entities.
    pub fn estimate_read(&self, wanted: &Wanted, entities: u64) -> Result<(Table, u64)> {
        const CHUNK_BYTES: u64 = 16 << 10;
        let whole = |table| self.manifest().tables.get(&table).map_or(0, |file| file.file_bytes());
        let (table, bytes) = match (wanted, self.layers.base().columns()) {
            (Wanted::Id | Wanted::Field(EntityField::Type | EntityField::Datatype), _) => {
                (Table::Entities, whole(Table::Entities))
            }
            (Wanted::Sitelink(..), _) => (Table::Titles, whole(Table::Titles) + whole(Table::LinkTitles)),
            (Wanted::Field(EntityField::Sitelinks), _) => (Table::LinkStarts, whole(Table::LinkStarts)),
            (Wanted::Field(field), Some(columns)) if let Some(name) = field_column(*field) => {
                (Table::Columns, columns.size_of(ColumnName::Terms(name))?.bytes)
            }
            (Wanted::Statements(wanted), columns)
                if wanted.with_ids && !columns.map_or(Ok(false), |columns| columns.has_ids(wanted.property))? =>
            {
                (Table::Pages, whole(Table::Pages))
            }
            (Wanted::Statements(wanted), Some(columns))
                if wanted.detail <= Detail::Units || self.datatype_of(wanted.property)?.as_deref() == Some("Time") =>
            {
                (Table::Columns, columns.size_of(ColumnName::Property(wanted.property))?.bytes)
            }
            (Wanted::Terms(kind, languages), _) if let Some(size) = self.size_of_terms(*kind, languages)? => {
                (Table::Columns, size.bytes)
            }
            _ => (Table::Pages, whole(Table::Pages)),
        };
        Ok((table, bytes.min(entities.saturating_mul(2 * CHUNK_BYTES))))
    }

    /// Those with a statement of the property that is not deprecated, "no value" included.
    pub fn with_property(&self, property: u32) -> Result<EntitySet> {
        self.posting(Posting::HasProperty(property))
    }

    /// No more than so many are [with the property](Self::with_property). It decodes no bitmap.
    pub fn most_with_property(&self, property: u32) -> Result<u64> {
        self.layers.segments().map(|(_, segment)| segment.posting_len(Posting::HasProperty(property))).sum()
    }

    /// Those of `set` that are [with the property](Self::with_property).
    pub fn with_property_among(&self, property: u32, set: &EntitySet) -> Result<EntitySet> {
        self.posting_among(set, |_| Some(Posting::HasProperty(property)))
    }

    /// Those of `set` that have a link to the site of this host.
    pub fn linked_among(&self, host: &str, set: &EntitySet) -> Result<EntitySet> {
        self.posting_among(set, |segment| LayerIndex(segment).site_posting(host))
    }

    /// Those whose value of the property is one of `items` or was merged into one. Deprecated statements never count.
    pub fn with_items(&self, property: u32, items: &[EntityId], scope: RankScope) -> Result<EntitySet> {
        let names = self.with_all_merged_ids(items)?;
        self.gather(|segment| LayerIndex(segment).places_of(property, &names, scope)?.ordinals())
    }

    /// The direct subclasses of some classes, each with its superclass's index, in order of that and then of id.
    pub fn subclasses(&self, classes: &[EntityId], scope: RankScope) -> Result<Vec<(usize, EntityId)>> {
        Ok(self.pairs_of(SUBCLASS_OF, classes, scope, usize::MAX)?.expect("there is no limit"))
    }

    /// The index of each of `values` with each entity that has it, ascending. `None` if they are more than about `most`.
    pub(crate) fn pairs_of(
        &self,
        property: u32,
        values: &[EntityId],
        scope: RankScope,
        most: usize,
    ) -> Result<Option<Vec<(usize, EntityId)>>> {
        let (names, mut pairs) = (self.with_all_merged_ids(values)?, Vec::new());
        for (layer, segment) in self.layers.segments() {
            let (places, replaced, mut found) =
                (LayerIndex(segment).places_of(property, &names, scope)?, self.layers.replaced(layer)?, Vec::new());
            let sizes = places.postings.iter().map(|&(posting, _)| segment.posting_len(posting));
            if most < usize::MAX && sizes.sum::<Result<u64>>()?.saturating_sub(replaced.len()) > most as u64 {
                return Ok(None);
            }
            places.visit(|index, ordinal| {
                found.extend((found.len() <= most && !replaced.contains(ordinal)).then_some((ordinal, index)))
            })?;
            if pairs.len() + found.len() > most {
                return Ok(None);
            }
            found.sort_unstable();
            for (&(_, index), id) in found.iter().zip(segment.ids_of(found.iter().map(|&(ordinal, _)| ordinal))) {
                pairs.push((index, id?));
            }
        }
        pairs.sort_unstable();
        pairs.dedup();
        Ok(Some(pairs))
    }

    /// Visits the items that some entity has as a value of the property, or had before an update. Merged ids come as
    /// they are, and any may come twice. The store must [be able to](Self::can_look_up) look items up for it.
    pub fn visit_values(&self, property: u32, scope: RankScope, mut visit: impl FnMut(EntityId)) -> Result<()> {
        self.layers
            .segments()
            .try_for_each(|(_, segment)| LayerIndex(segment).visit_values(property, scope, &mut visit))
    }

    /// Whether [`Self::holders_of`] can answer for this property: it was indexed by name, or holds external ids or URLs.
    pub fn finds_holders(&self, property: u32) -> Result<bool> {
        const SAMPLED: u64 = 16;
        if self.manifest().index.properties.contains(&property) {
            return Ok(true);
        }
        if self.layers.base().columns().is_none() {
            return Ok(false);
        }
        if let Some(datatype) = self.datatype_of(property)? {
            return Ok(indexes_text(Some(&datatype)));
        }
        // Where the dump does not describe the property, only its values show that it holds items or numbers.
        let (reader, mut facts) = (self.reader(), Vec::new());
        let sample = self.ids(&self.with_property(property)?.take_first(SAMPLED)).collect::<Result<Vec<_>>>()?;
        reader.read(&sample, &best_values(property), Access::Random, &mut facts)?;
        let is_no_text =
            |value: &_| matches!(value, DataValue::Entity(_) | DataValue::Quantity(_) | DataValue::Time(_));
        let values = &facts[0].values.members;
        Ok(!values.is_empty() && !values.iter().any(is_no_text))
    }

    /// Appends, in order of id, the entities that have exactly this external id as a best value.
    pub fn holders_of(&self, property: u32, value: &str, found: &mut Vec<EntityId>) -> Result<()> {
        if self.manifest().index.properties.contains(&property) {
            let (start, mut own) = (found.len(), Vec::new());
            for (layer, segment) in self.layers.segments() {
                segment.external_ids().map_or(Ok(()), |index| index.holders(property, value, &mut own))?;
                for id in own.drain(..) {
                    found.extend((self.layers.layer_of(id)? == Some(layer)).then_some(id));
                }
            }
            found[start..].sort_unstable();
            return Ok(());
        }
        let candidates = self.gather(|segment| {
            let index = LayerIndex(segment);
            index.with_keys(vec![index.text_keys().key(property, value)])
        })?;
        let candidates = self.ids(&candidates).collect::<Result<Vec<_>>>()?;
        self.reader().read_in_pieces(&candidates, &best_values(property), Access::Random, |ids, facts| {
            let has_it = |values: &[_]| values.iter().any(|&own| facts[0].value(own).literal() == Some(value));
            found
                .extend(ids.iter().zip(facts[0].values.iter()).filter(|(_, values)| has_it(values)).map(|(&id, _)| id));
        })
    }

    /// Estimates go by the base, which holds nearly everything.
    fn base_index(&self) -> LayerIndex<'_> {
        LayerIndex(self.layers.base())
    }

    /// The columns of a chain of languages together. `None` if some of these terms are only in the pages.
    fn size_of_terms(&self, kind: TermKind, languages: &[String]) -> Result<Option<Size>> {
        let Some((columns, names)) = self.layers.base().columns().zip(self.base_index().term_columns(kind, languages))
        else {
            return Ok(None);
        };
        let mut size = Size::default();
        for name in &names {
            let column = columns.size_of(ColumnName::Terms(name))?;
            size = Size { rows: size.rows + column.most_rows, bytes: size.bytes + column.bytes };
        }
        Ok(Some(size))
    }

    fn size_of_posting(&self, posting: Option<Posting>) -> Result<Size> {
        let bytes = posting.map_or(Ok(0), |posting| self.layers.base().posting_bytes(posting))?;
        Ok(Size { rows: posting.map_or(Ok(0), |posting| self.layers.base().posting_len(posting))?, bytes })
    }
}

fn best_values(property: u32) -> Projection {
    vec![Wanted::Statements(StatementsWanted { property, ..Default::default() })].into()
}

/// Whether a scan of a property's column is quicker than reading the values of so many entities.
fn is_quick_to_scan(columns: &Columns, property: u32, entities: u64) -> Result<bool> {
    Ok(columns.size_of(ColumnName::Property(property))?.most_rows < 16 * entities)
}
