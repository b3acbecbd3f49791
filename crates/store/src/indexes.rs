//! The questions that a store's indexes answer, and what each would cost.

use std::ops::RangeInclusive;

use roaring::{MultiOps, RoaringBitmap};
use wikimill_disk::{Resources, run_ordered};
use wikimill_model::EntityId;
use wikimill_model::value::{DataValue, GridCell, Point};
use wikimill_segment::columns::reverse::{TextKeys, indexes_text, item_key};
use wikimill_segment::columns::row::ColumnName;
use wikimill_segment::columns::table::property_column;
use wikimill_segment::columns::terms::{field_column, term_columns};
use wikimill_segment::format::posting::{INSTANCE_OF, SUBCLASS_OF};
use wikimill_segment::{
    Access, Detail, EntityField, Error, Posting, Projection, RankScope, Result, StatementsWanted, Table, TermKind,
    Wanted,
};

use crate::set::{EntitySet, bitmap_of};
use crate::store::Store;

/// A set of entities to get from an index. Deprecated statements count only where it says so.
#[derive(Clone, Debug)]
pub enum Lookup {
    /// Those with a statement of the property, "no value" included.
    Property(u32),
    /// Those with a statement of the property, even a deprecated one.
    Statements(u32),
    /// Those with a link to the site of this host.
    Site(String),
    /// Those that have one of these items as a value, or an id that was merged into one. Beyond [`RankScope::Best`],
    /// and except for P31 and P279, it may find too many.
    Items { property: u32, items: Vec<EntityId>, scope: RankScope },
    /// Those with a term in one of these languages.
    Terms(TermKind, Vec<String>),
    /// All those that have one of these texts, and now and then another.
    Texts(TextKind, Vec<String>),
    /// All those with an amount or a year in this range, and some others.
    Range(u32, RangeInclusive<f64>),
    /// The same for a number of sitelinks above 0, a revision, or the year of the last edit.
    FieldRange(EntityField, RangeInclusive<f64>),
    /// All those with a coordinate in one of these cells, and now and then another.
    Cells(u32, Vec<GridCell>),
}

#[derive(Clone, Copy, Debug)]
pub enum TextKind {
    /// Labels and aliases in any language.
    Names,
    Values(u32),
}

/// About how many entities something has, and how many bytes it takes to read them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Size {
    pub rows: u64,
    pub bytes: u64,
}

/// Where the indexes have the entities with some values, each place with the index of its value.
pub(crate) struct Places {
    pub keys: Vec<(u64, usize)>,
    pub postings: Vec<(Posting, usize)>,
    /// The values into which other ids were merged.
    pub with_merged_ids: Vec<usize>,
}

impl Store {
    /// Whether the store has an index for it. Without columns, only the bitmaps of properties, sites and classes are there.
    pub fn can_look_up(&self, lookup: &Lookup) -> Result<bool> {
        let has_columns = self.segment.columns().is_some();
        Ok(match lookup {
            Lookup::Property(_) | Lookup::Site(_) => true,
            Lookup::Items { property, items, .. } => {
                Posting::of_class(*property, EntityId::item(1)).is_some()
                    || has_columns && items.iter().all(|&item| item_key(*property, item, true).is_some())
            }
            Lookup::Range(property, _) | Lookup::Statements(property) => {
                has_columns && property_column(*property).is_some()
            }
            Lookup::Texts(TextKind::Names, _) | Lookup::Cells(..) => has_columns,
            Lookup::FieldRange(EntityField::Sitelinks, range) => !range.contains(&0.0),
            Lookup::FieldRange(field, _) => has_columns && field_column(*field).is_some(),
            Lookup::Terms(kind, languages) => has_columns && term_columns(*kind, languages).is_some(),
            Lookup::Texts(TextKind::Values(property), _) => {
                has_columns && indexes_text(self.datatype_of(*property)?.as_deref())
            }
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
        let (mut sets, threads) = (Vec::new(), resources.threads);
        let collect = |set| {
            sets.push(set);
            Ok::<(), Error>(())
        };
        match lookup {
            Lookup::Property(property) => return self.with_property(*property),
            Lookup::Site(host) => {
                return self.site_posting(host).map_or(Ok(EntitySet::default()), |links| self.posting(links));
            }
            Lookup::Items { property, items, scope } => {
                let mut jobs = items.chunks(4096);
                let find = |(): &mut (), items| self.with_items(*property, items, *scope);
                run_ordered(threads.min(jobs.len()), || Ok(jobs.next()), || (), find, collect)?;
            }
            Lookup::Texts(kind, texts) => {
                let mut keys = Vec::from_iter(texts.iter().map(|text| self.text_key(*kind, text)));
                keys.push(self.text_key(*kind, TextKeys::NO_TEXT));
                if let TextKind::Values(property) = *kind {
                    let cells = texts.iter().filter_map(|text| Some(Point::parse(text)?.cell()));
                    keys.extend(cells.map(|cell| self.text_keys().cell_key(property, cell)));
                }
                sets.push(self.with_keys(keys)?);
            }
            Lookup::Cells(property, cells) => {
                sets.push(
                    self.with_keys(cells.iter().map(|&cell| self.text_keys().cell_key(*property, cell)).collect())?,
                );
            }
            Lookup::FieldRange(field, range) => match field_column(*field) {
                Some(name) => self.scan(&[ColumnName::Terms(name)], Some(range), threads, collect)?,
                None => return self.set_of(self.segment.sitelinks().items_with(range)?, drop),
            },
            Lookup::Range(property, range) => {
                self.scan(&[ColumnName::Property(*property)], Some(range), threads, collect)?
            }
            Lookup::Statements(property) => self.scan(&[ColumnName::Property(*property)], None, threads, collect)?,
            Lookup::Terms(kind, languages) => {
                let languages = term_columns(*kind, languages).unwrap_or_default();
                self.scan(
                    &Vec::from_iter(languages.iter().map(|language| ColumnName::Terms(language))),
                    None,
                    threads,
                    collect,
                )?;
            }
        }
        Ok(EntitySet(sets.union()))
    }

    /// What [`Self::look_up`] would find at most, roughly, and what it would read. It reads next to nothing itself.
    pub fn estimate(&self, lookup: &Lookup) -> Result<Size> {
        const SAMPLED: usize = 256;
        let of_key = |key: Option<u64>| -> Result<Size> {
            let rows = self.segment.columns().zip(key).map_or(Ok(0), |(columns, key)| columns.reverse.estimate(key))?;
            Ok(Size { rows, bytes: 1024 + 2 * rows })
        };
        let scaled = |sizes: Vec<Size>, count: usize| {
            let total =
                |part: fn(&Size) -> u64| sizes.iter().map(part).sum::<u64>() * count as u64 / sizes.len().max(1) as u64;
            Size { rows: total(|size| size.rows), bytes: total(|size| size.bytes) }
        };
        match lookup {
            Lookup::Property(property) => self.size_of_posting(Some(Posting::HasProperty(*property))),
            Lookup::Site(host) => self.size_of_posting(self.site_posting(host)),
            Lookup::Items { property, items, .. } => {
                let of_item = |&item| match Posting::of_class(*property, item) {
                    None => of_key(item_key(*property, item, true)),
                    posting => self.size_of_posting(posting),
                };
                let sample = items.iter().step_by(items.len() / SAMPLED + 1);
                Ok(scaled(sample.map(of_item).collect::<Result<_>>()?, items.len()))
            }
            Lookup::Texts(kind, texts) => {
                let sample = texts.iter().step_by(texts.len() / SAMPLED + 1);
                Ok(scaled(
                    sample.map(|text| of_key(Some(self.text_key(*kind, text)))).collect::<Result<_>>()?,
                    texts.len(),
                ))
            }
            Lookup::Cells(property, cells) => {
                let sample = cells.iter().step_by(cells.len() / SAMPLED + 1);
                let sizes = sample.map(|&cell| of_key(Some(self.text_keys().cell_key(*property, cell))));
                Ok(scaled(sizes.collect::<Result<_>>()?, cells.len()))
            }
            Lookup::FieldRange(field, _) => {
                let rows = self.manifest().counts.entities;
                Ok(Size { rows, bytes: self.estimate_read(&Wanted::Field(*field), rows)?.1 })
            }
            Lookup::Terms(kind, languages) => Ok(self.size_of_terms(*kind, languages)?.unwrap_or_default()),
            Lookup::Range(property, _) | Lookup::Statements(property) => {
                let rows = self.estimate(&Lookup::Property(*property))?.rows;
                let column = self.segment.columns().map(|columns| columns.size_of(ColumnName::Property(*property)));
                Ok(Size { rows, bytes: column.transpose()?.map_or(0, |size| size.bytes) })
            }
        }
    }

    /// Whether the property's quantities are known to share one unit. It looks only if that is quicker than reading the
    /// values of so many entities.
    pub fn has_one_unit(&self, property: u32, entities: u64) -> Result<bool> {
        let Some(columns) = self.segment.columns() else { return Ok(false) };
        Ok(columns.size_of(ColumnName::Property(property))?.most_rows < 16 * entities
            && columns.has_one_unit(property)?)
    }

    /// Whether the columns may be unable to answer a read.
    pub fn may_need_pages(&self, wanted: &Wanted) -> bool {
        match wanted {
            Wanted::Id | Wanted::Sitelink(..) | Wanted::Field(EntityField::Sitelinks | EntityField::Type) => false,
            _ if self.segment.columns().is_none() => true,
            Wanted::Terms(kind, languages) => term_columns(*kind, languages).is_none(),
            Wanted::Statements(wanted) => wanted.detail > Detail::Units || wanted.with_ids,
            Wanted::Field(_) => false,
        }
    }

    /// Which structure answers a read, and about how many bytes it takes for so many entities.
    pub fn estimate_read(&self, wanted: &Wanted, entities: u64) -> Result<(Table, u64)> {
        const CHUNK_BYTES: u64 = 16 << 10;
        let whole = |table| self.manifest().tables.get(&table).map_or(0, |file| file.file_bytes());
        let (table, bytes) = match (wanted, self.segment.columns()) {
            (Wanted::Id | Wanted::Field(EntityField::Type | EntityField::Datatype), _) => {
                (Table::Entities, whole(Table::Entities))
            }
            (Wanted::Sitelink(..), _) => (Table::Titles, whole(Table::Titles) + whole(Table::LinkTitles)),
            (Wanted::Field(EntityField::Sitelinks), _) => (Table::LinkStarts, whole(Table::LinkStarts)),
            (Wanted::Field(field), Some(columns)) if let Some(name) = field_column(*field) => {
                (Table::Columns, columns.size_of(ColumnName::Terms(name))?.bytes)
            }
            (Wanted::Statements(wanted), _) if wanted.with_ids => (Table::Pages, whole(Table::Pages)),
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

    /// Those of `set` that are [with the property](Self::with_property).
    pub fn with_property_among(&self, property: u32, set: &EntitySet) -> Result<EntitySet> {
        self.segment.posting_among(Posting::HasProperty(property), &set.0).map(EntitySet)
    }

    /// Those of `set` that have a link to the site of this host.
    pub fn linked_among(&self, host: &str, set: &EntitySet) -> Result<EntitySet> {
        let among = |links| self.segment.posting_among(links, &set.0).map(EntitySet);
        self.site_posting(host).map_or(Ok(EntitySet::default()), among)
    }

    /// Those whose P31 or P279 is one of `classes` or was merged into one. Deprecated statements never count.
    pub fn with_class(&self, property: u32, classes: &[EntityId], scope: RankScope) -> Result<EntitySet> {
        self.with_items(property, classes, scope).map(EntitySet)
    }

    /// The direct subclasses of some classes, each with its superclass's index, in order of that and then of id.
    pub fn subclasses(&self, classes: &[EntityId], scope: RankScope) -> Result<Vec<(usize, EntityId)>> {
        let mut found = Vec::new();
        self.visit_places(self.places_of(SUBCLASS_OF, classes, scope)?, |index, ordinal| found.push((index, ordinal)))?;
        found.sort_unstable();
        found.dedup();
        let ids = self.segment.ids_of(found.iter().map(|&(_, ordinal)| ordinal));
        found.iter().zip(ids).map(|(&(index, _), id)| Ok((index, id?))).collect()
    }

    /// Visits the index of each place's value with the ordinal of each entity there. An entity comes again if it also
    /// has the value under a merged id, or in a statement that is not the best.
    pub(crate) fn visit_places(&self, places: Places, mut visit: impl FnMut(usize, u32)) -> Result<()> {
        for (posting, index) in places.postings {
            self.segment.posting(posting)?.iter().for_each(|ordinal| visit(index, ordinal));
        }
        self.visit_keys(places.keys, visit)
    }

    pub(crate) fn visit_keys(&self, mut keys: Vec<(u64, usize)>, mut visit: impl FnMut(usize, u32)) -> Result<()> {
        let Some(columns) = self.segment.columns() else { return Ok(()) };
        keys.sort_unstable();
        let runs = Vec::from_iter(keys.chunk_by(|a, b| a.0 == b.0));
        columns.reverse.look_up(&Vec::from_iter(runs.iter().map(|run| run[0].0)), |at, ordinal| {
            runs[at].iter().for_each(|&(_, index)| visit(index, ordinal));
        })
    }

    /// Visits the items that some entity has as a value of the property, perhaps twice, and merged ids as they are.
    /// The store must [be able to](Self::can_look_up) look items up for it.
    pub fn visit_values(&self, property: u32, scope: RankScope, mut visit: impl FnMut(EntityId)) -> Result<()> {
        for is_best in [true, false].into_iter().filter(|&is_best| is_best || scope != RankScope::Best) {
            match (property, is_best, self.segment.columns()) {
                (INSTANCE_OF, true, _) => self.segment.visit_posting_operands(Posting::InstanceOf, &mut visit)?,
                (INSTANCE_OF, false, _) => {
                    self.segment.visit_posting_operands(Posting::OutrankedInstanceOf, &mut visit)?
                }
                (SUBCLASS_OF, true, _) => self.segment.visit_posting_operands(Posting::SubclassOf, &mut visit)?,
                (SUBCLASS_OF, false, _) => {
                    self.segment.visit_posting_operands(Posting::OutrankedSubclassOf, &mut visit)?
                }
                (_, _, Some(columns)) => columns.reverse.visit_items(property, is_best, &mut visit)?,
                (_, _, None) => {}
            }
        }
        Ok(())
    }

    /// Whether [`Self::holders_of`] can answer for this property: it was indexed by name, or holds external ids or URLs.
    pub fn finds_holders(&self, property: u32) -> Result<bool> {
        const SAMPLED: u64 = 16;
        if self.manifest().index.properties.contains(&property) {
            return Ok(true);
        }
        if self.segment.columns().is_none() {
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
        if let Some(index) =
            self.segment.external_ids().filter(|_| self.manifest().index.properties.contains(&property))
        {
            return index.holders(property, value, found);
        }
        let candidates = EntitySet(self.with_keys(vec![self.text_key(TextKind::Values(property), value)])?);
        let candidates = self.ids(&candidates).collect::<Result<Vec<_>>>()?;
        self.reader().read_in_pieces(&candidates, &best_values(property), Access::Random, |ids, facts| {
            let has_it = |values: &[_]| values.iter().any(|&own| facts[0].value(own).literal() == Some(value));
            found
                .extend(ids.iter().zip(facts[0].values.iter()).filter(|(_, values)| has_it(values)).map(|(&id, _)| id));
        })
    }

    /// For each of `names`, in order of id, all entities that have it as a label or an alias, and now and then another.
    /// The store must [be able to](Self::can_look_up) look up names.
    pub fn candidates_named(&self, names: &[&str]) -> Result<Vec<Vec<EntityId>>> {
        let key_of = |name: &&str| self.text_key(TextKind::Names, name);
        let mut keys = Vec::from_iter(names.iter().map(key_of));
        keys.sort_unstable();
        keys.dedup();
        let mut ordinals = vec![Vec::new(); keys.len()];
        if let Some(columns) = self.segment.columns() {
            columns.reverse.look_up(&keys, |index, ordinal| ordinals[index].push(ordinal))?;
        }
        let of_name = |name| ordinals[keys.partition_point(|&key| key < key_of(name))].iter();
        names.iter().map(|name| of_name(name).map(|&ordinal| self.segment.id_of(ordinal)).collect()).collect()
    }

    fn scan(
        &self,
        names: &[ColumnName<'_>],
        range: Option<&RangeInclusive<f64>>,
        threads: usize,
        collect: impl FnMut(RoaringBitmap) -> Result<()> + Send,
    ) -> Result<()> {
        let (Some(columns), mut jobs) = (self.segment.columns(), Vec::new()) else { return Ok(()) };
        names.iter().try_for_each(|&name| columns.scan_jobs(name).map(|some| jobs.extend(some)))?;
        let scan = |(): &mut (), blocks| Ok(bitmap_of(&columns.scan(blocks, range)?));
        let mut jobs = jobs.into_iter();
        run_ordered(threads.min(jobs.len()), || Ok(jobs.next()), || (), scan, collect)
    }

    /// The columns of a chain of languages together. `None` if some of these terms are only in the pages.
    fn size_of_terms(&self, kind: TermKind, languages: &[String]) -> Result<Option<Size>> {
        let Some((columns, names)) = self.segment.columns().zip(term_columns(kind, languages)) else { return Ok(None) };
        let mut size = Size::default();
        for name in &names {
            let column = columns.size_of(ColumnName::Terms(name))?;
            size = Size { rows: size.rows + column.most_rows, bytes: size.bytes + column.bytes };
        }
        Ok(Some(size))
    }

    fn site_posting(&self, host: &str) -> Option<Posting> {
        self.segment.sitelinks().site(host).map(Posting::LinksTo)
    }

    fn size_of_posting(&self, posting: Option<Posting>) -> Result<Size> {
        let bytes = posting.map_or(Ok(0), |posting| self.segment.posting_bytes(posting))?;
        Ok(Size { rows: posting.map_or(Ok(0), |posting| self.segment.posting_len(posting))?, bytes })
    }

    fn text_key(&self, kind: TextKind, text: &str) -> u64 {
        let property = if let TextKind::Values(property) = kind { property } else { TextKeys::NAMES };
        self.text_keys().key(property, text)
    }

    fn text_keys(&self) -> TextKeys {
        TextKeys::new(self.segment.ordinals().end.into())
    }

    pub(crate) fn with_items(&self, property: u32, items: &[EntityId], scope: RankScope) -> Result<RoaringBitmap> {
        let Places { keys, postings, .. } = self.places_of(property, items, scope)?;
        let bitmaps = postings.into_iter().map(|(posting, _)| self.segment.posting(posting));
        Ok(bitmaps.union()? | self.with_keys(keys.into_iter().map(|(key, _)| key).collect())?)
    }

    pub(crate) fn places_of(&self, property: u32, values: &[EntityId], scope: RankScope) -> Result<Places> {
        let (mut keys, mut postings) = (Vec::with_capacity(values.len()), Vec::new());
        // The reverse index leaves P31 to the bitmaps.
        let has_keys = property != INSTANCE_OF && self.segment.columns().is_some();
        let names = self.with_all_merged_ids(values)?;
        let mut with_merged_ids = Vec::from_iter(names[values.len()..].iter().map(|&(_, index)| index));
        with_merged_ids.dedup();
        for (name, index) in names {
            match item_key(property, name, true).filter(|_| has_keys) {
                Some(key) => keys.push((key, index)),
                None => postings.extend(Posting::of_class(property, name).zip(Some(index))),
            }
            match Posting::of_outranked_class(property, name) {
                _ if scope == RankScope::Best => {}
                Some(outranked) => postings.push((outranked, index)),
                None => keys.extend(item_key(property, name, false).zip(Some(index))),
            }
        }
        let mut are_there = self.segment.has_postings(postings.iter().map(|&(posting, _)| posting))?.into_iter();
        postings.retain(|_| are_there.next() == Some(true));
        Ok(Places { keys, postings, with_merged_ids })
    }

    fn with_keys(&self, mut keys: Vec<u64>) -> Result<RoaringBitmap> {
        let Some(columns) = self.segment.columns().filter(|_| !keys.is_empty()) else {
            return Ok(RoaringBitmap::new());
        };
        let (mut ordinals, mut found) = (Vec::new(), RoaringBitmap::new());
        let mut flush = |ordinals: &mut Vec<u32>| {
            ordinals.sort_unstable();
            ordinals.dedup();
            found |= bitmap_of(ordinals);
            ordinals.clear();
        };
        keys.sort_unstable();
        keys.dedup();
        columns.reverse.look_up(&keys, |_, ordinal| {
            ordinals.push(ordinal);
            if ordinals.len() == 1 << 20 {
                flush(&mut ordinals);
            }
        })?;
        flush(&mut ordinals);
        Ok(found)
    }
}

fn best_values(property: u32) -> Projection {
    vec![Wanted::Statements(StatementsWanted { property, ..Default::default() })].into()
}
