//! The subscription index, which maps an entity to the wikis that use it.
//!
//! It is derived from the wikis' own tables and committed with them. As in an LSM tree, it has levels of growing size.
//! So rebuilding one wiki does not rewrite the entries of all others, and a look-up reads only a few levels.

use std::collections::BTreeSet;

use wikimill_disk::IoContext;
use wikimill_model::{EntityId, EntityKind};

use crate::catalog::{Catalog, IndexLevel, TABLES, WikiFiles};
use crate::snapshot::{Tables, lazily};
use crate::table::{FIRST_TITLE_KEY, Lookup, LookupBuilder, WorkDirectory, entity_key, entity_of_key, part_keys};
use crate::{Result, Snapshot, Wiki};

impl Snapshot {
    /// The wikis with a page that uses `entity`, in ascending order.
    pub fn subscribers(&self, entity: EntityId) -> Result<Vec<&str>> {
        let mut names = Vec::new();
        for wiki in self.candidates(entity)? {
            if wiki.uses(entity)? {
                names.push(wiki.name());
            }
        }
        Ok(names)
    }

    /// Every wiki that uses `entity` or has a page connected to it, in ascending order. It may include a few others.
    /// The cost grows with the result, and with the logarithm of the number of wikis.
    pub fn candidates(&self, entity: EntityId) -> Result<Vec<Wiki<'_>>> {
        let key = entity_key(entity);
        let mut names: Vec<&str> = self.overlay.wikis_mentioning(key).map(|changed| &*changed.name).collect();
        for level in self.levels() {
            let (members, index) = level?;
            let member = |number: u32| members.get(number as usize)?.as_deref();
            match index {
                Some(index) => index.find(key, |number| names.extend(member(number)))?,
                None => names.extend(member(0)),
            }
        }
        names.sort_unstable();
        names.dedup();
        Ok(names.into_iter().filter_map(|name| self.find_wiki(name)).collect())
    }

    /// Every form and sense of the lexeme that some page uses. It may include a few that are no longer used.
    pub fn used_parts(&self, lexeme: EntityId) -> Result<BTreeSet<EntityId>> {
        let mut parts = BTreeSet::new();
        let mut add = |key| entity_of_key(key).map(|part| _ = parts.insert(part)).at(&self.generation.directory);
        for keys in part_keys(lexeme.number()).into_iter().filter(|_| lexeme.kind() == EntityKind::Lexeme) {
            self.overlay.parts_mentioned(&keys).try_for_each(&mut add)?;
            for level in self.levels() {
                let (members, index) = level?;
                if let Some(index) = index {
                    index.0.keys_in(keys.clone(), &mut add)?;
                } else if let [Some(name)] = members
                    && let Some(usage) = self.wiki_or_empty(name).tables.usage()?
                {
                    usage.keys_in(keys.clone(), &mut add)?;
                }
            }
        }
        Ok(parts)
    }

    /// Each level's members and index.
    fn levels(&self) -> impl Iterator<Item = Result<(&[Option<String>], Option<&Lookup>)>> {
        let generation = &*self.generation;
        generation.catalog.levels.iter().zip(&generation.levels).map(|(level, cell)| {
            let open = |file| Lookup::open(&generation.directory.join(TABLES), file);
            Ok((&level.members[..], lazily(cell, level.index.as_ref(), open)?))
        })
    }
}

/// About how many entries a wiki adds to a level. The constant makes tiny wikis weigh the same, so that they share a
/// level.
fn weight(files: &WikiFiles) -> u64 {
    let connected: u64 = [&files.properties, &files.facts].into_iter().flatten().map(|table| table.rows).sum();
    files.usage.as_ref().map_or(0, |usage| usage.entities) + connected + 1000
}

/// Moves the `rebuilt` wikis into a new level, together with every level that is not much larger than it.
pub(crate) fn merge_levels(
    catalog: &mut Catalog,
    rebuilt: &BTreeSet<String>,
    work_directory: &WorkDirectory,
) -> Result<()> {
    let Catalog { wikis, levels, .. } = catalog;
    for member in levels.iter_mut().flat_map(|level| &mut level.members) {
        member.take_if(|name| rebuilt.contains(name));
    }
    let weight_of = |members: &[Option<String>]| -> u64 {
        members.iter().flatten().filter_map(|name| wikis.get(name)).map(weight).sum()
    };
    levels.sort_by_cached_key(|level| std::cmp::Reverse(weight_of(&level.members)));
    let mut members: Vec<_> = rebuilt.iter().cloned().map(Some).collect();
    while let Some(level) = levels.pop_if(|level| weight_of(&level.members) <= 2 * weight_of(&members)) {
        members.extend(level.members.into_iter().filter(Option::is_some));
    }
    let mut index = None;
    if members.len() > 1 {
        let mut builder = LookupBuilder::new(work_directory);
        for (number, name) in (0..).zip(members.iter().flatten()) {
            let tables = Tables::new(work_directory.directory.clone(), wikis.get(name).cloned().unwrap_or_default());
            for_each_entity(&tables, |key| builder.push(key, number))?;
        }
        index = Some(builder.finish("subscriptions")?);
    }
    levels.push(IndexLevel { members, index });
    Ok(())
}

/// Visits the key of each entity that the tables use or connect, some more than once.
fn for_each_entity(tables: &Tables, mut visit: impl FnMut(u64) -> wikimill_disk::Result<()>) -> Result<()> {
    if let Some(usage) = tables.usage()? {
        usage.keys_in(0..FIRST_TITLE_KEY, &mut visit)?;
    }
    for table in [tables.properties()?, tables.facts()?].into_iter().flatten() {
        table.lookup.0.keys_in(0..FIRST_TITLE_KEY, &mut visit)?;
    }
    Ok(())
}
