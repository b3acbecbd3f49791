//! One thread's way into a store, with the blocks it decompressed last.

use std::cell::RefCell;
use std::rc::Rc;

use wikimill_disk::{IoContext, SymbolDecoder};
use wikimill_model::{EntityId, StoredId, StoredKind, Term, Vocab};

use super::page::{NodeBlock, Page};
use super::value_node::ValueNode;
use super::{Located, Pair, Segment, Sitelink};
use crate::columns::table::Columns;
use crate::format::key::subject_value;
use crate::{Layers, Result};

/// A page takes up to a few hundred kilobytes once all of it is decompressed, a node block a few.
const CACHED_PAGES: usize = 128;
const CACHED_NODE_BLOCKS: usize = 1024;
/// Years and small counts recur all through a dump, and their nodes lie scattered in the order of their hashes.
const CACHED_VALUE_NODES: usize = 1 << 15;
const CACHED_SYMBOL_TABLES: usize = 512;

/// A cache with one slot for each blob number modulo `SLOTS`. Slots are allocated on use, so a short-lived reader costs
/// little.
struct Cache<T, const SLOTS: usize>(RefCell<hashbrown::HashMap<u64, (u64, Rc<T>)>>);

impl<T, const SLOTS: usize> Cache<T, SLOTS> {
    fn new() -> Self {
        Self(RefCell::default())
    }

    #[inline]
    fn get(&self, number: u64, load: impl FnOnce() -> Result<T>) -> Result<Rc<T>> {
        let (mut slots, slot) = (self.0.borrow_mut(), number % SLOTS as u64);
        if let Some((_, value)) = slots.get(&slot).filter(|cached| cached.0 == number) {
            return Ok(value.clone());
        }
        let value = Rc::new(load()?);
        slots.insert(slot, (number, value.clone()));
        Ok(value)
    }
}

/// Reads entities and nodes. It is cheap to make; keep one per thread and batch to profit from its cache.
///
/// Entities lie in the order of the dump, not of their ids. To read many, sort them by [`Segment::record_of`].
pub struct Reader<'s> {
    store: &'s Segment,
    /// Present if other layers can say where a merged id leads.
    layers: Option<&'s Layers>,
    pages: Cache<Page<'s>, CACHED_PAGES>,
    node_blocks: Cache<NodeBlock<'s>, CACHED_NODE_BLOCKS>,
    value_nodes: Cache<ValueNode, CACHED_VALUE_NODES>,
    symbols: Cache<SymbolDecoder, CACHED_SYMBOL_TABLES>,
    /// What [`Self::ids_of`] gave last, and for which ordinals.
    listed: RefCell<(Vec<EntityId>, Vec<u32>)>,
}

impl<'s> Reader<'s> {
    pub fn store(&self) -> &'s Segment {
        self.store
    }

    pub(crate) fn within(self, layers: &'s Layers) -> Self {
        Self { layers: layers.are_several().then_some(layers), ..self }
    }

    /// The entity that `id` stands for today.
    #[inline]
    pub fn resolve(&self, id: EntityId) -> Result<EntityId> {
        self.layers.map_or_else(|| self.store.resolve(id), |layers| layers.resolve(id))
    }

    /// The ids of some ascending ordinals. A read of just these ids then need not look them up again.
    pub fn ids_of(&self, ordinals: Vec<u32>) -> Result<Vec<EntityId>> {
        let mut ids = Vec::with_capacity(ordinals.len());
        for id in self.store.ids_of(ordinals.iter().copied()) {
            ids.push(id?);
        }
        self.listed.replace((ids.clone(), ordinals));
        Ok(ids)
    }

    pub(crate) fn locate(&self, ids: &[EntityId]) -> Result<Vec<Located>> {
        let (listed, ordinals) = &*self.listed.borrow();
        if listed == ids {
            return Ok(ordinals
                .iter()
                .enumerate()
                .map(|(row, &ordinal)| Located { ordinal, row: row as u32 })
                .collect());
        }
        self.store.locate(ids)
    }

    pub(crate) fn symbols(&self, columns: &Columns, number: u64) -> Result<Rc<SymbolDecoder>> {
        let table = &columns.symbols;
        self.symbols.get(number, || Ok(SymbolDecoder::parse(table.get(number)?).at(table.path())?))
    }

    /// Frees the decompressed pages, which a scan will not need again.
    pub(crate) fn forget_pages(&self) {
        self.pages.0.borrow_mut().clear();
    }

    /// Frees the pages before the one with this record, so that their memory serves again while it is in the cache.
    pub fn forget_pages_before(&self, record: u64) -> Result<()> {
        let (first, _) = self.store.pages.locate(record)?;
        self.pages.0.borrow_mut().retain(|_, (number, _)| *number >= first);
        Ok(())
    }

    /// The entity that has this record.
    pub(super) fn id_in(&self, record: u64) -> Result<EntityId> {
        let (number, slot) = self.store.pages.locate(record)?;
        Ok(self.page(number)?.record(slot).at(self.store.pages.path())?.owner)
    }

    /// Frees the decompressed pages and blocks of nodes, for a caller that goes on to a distant entity.
    pub fn forget_blocks(&self) {
        self.forget_pages();
        self.node_blocks.0.borrow_mut().clear();
    }

    pub(crate) fn page(&self, number: u64) -> Result<Rc<Page<'s>>> {
        self.pages.get(number, || self.store.page(number))
    }

    /// A number that tells an [`Extractor`](crate::columns::extract::Extractor) all it needs of a value node. Nodes lie
    /// in the order of their hashes, so reading them once in order is far quicker than as the statements name them.
    pub fn summary_of(&self, ordinal: u64) -> Result<u64> {
        let node = self.node(Term::Stored(StoredId { kind: StoredKind::Value, ordinal }))?;
        Ok(ValueNode::parse(node.pairs()?, self.store.dictionary())?.summary().to_bits())
    }

    pub(crate) fn value_node(&self, name: Term<'_>) -> Result<Rc<ValueNode>> {
        let read = || ValueNode::parse(self.node(name)?.pairs()?, self.store.dictionary());
        match name {
            Term::Stored(StoredId { kind: StoredKind::Value, ordinal }) => self.value_nodes.get(ordinal, read),
            _ => read().map(Rc::new),
        }
    }

    /// What the store says about a subject that no entity owns: a reference, a value node, a blank node or any other IRI.
    /// Of an article it has only what [`Sitelink`] does not imply.
    pub fn node(&self, subject: Term<'_>) -> Result<Node<'s>> {
        let mut node = Node { store: self.store, places: Vec::new() };
        let Some(id) = self.store.dictionary().find(subject)? else { return Ok(node) };
        let (subjects, value) = (&self.store.node_subjects, subject_value(id.kind, id.ordinal));
        for index in self.store.first_node_of(id)?..subjects.count() {
            if subjects.get(index)? != value {
                break;
            }
            let (number, slot) = self.store.nodes.locate(index)?;
            node.places.push((self.node_blocks.get(number, || self.store.node_block(number))?, slot));
        }
        Ok(node)
    }
}

/// A handle on the triples of a subject that no entity owns.
pub struct Node<'s> {
    store: &'s Segment,
    places: Vec<(Rc<NodeBlock<'s>>, usize)>,
}

impl Node<'_> {
    /// Empty if the store has nothing about the subject.
    pub fn pairs(&self) -> Result<Vec<Pair<'_>>> {
        let mut pairs = Vec::with_capacity(8);
        for (block, slot) in &self.places {
            let collect = |predicate, object| {
                pairs.push((predicate, object));
                Ok(())
            };
            block.pairs(*slot, collect).map_err(|fault| fault.at(self.store.nodes.path()))?;
        }
        Ok(pairs)
    }
}

impl Segment {
    /// Where the nodes of this subject start, or would.
    fn first_node_of(&self, id: StoredId) -> Result<u64> {
        let (subjects, value) = (&self.node_subjects, subject_value(id.kind, id.ordinal));
        // In a whole dump each reference and then each value has one node, which saves the search.
        let guess =
            id.ordinal.saturating_add(if id.kind == StoredKind::Value { self.manifest().counts.references } else { 0 });
        let is_right =
            (1..subjects.count()).contains(&guess) && subjects.get(guess)? == value && subjects.get(guess - 1)? < value;
        Ok(if is_right { guess } else { subjects.lower_bound(value)? })
    }

    pub fn reader(&self) -> Reader<'_> {
        Reader {
            store: self,
            layers: None,
            pages: Cache::new(),
            node_blocks: Cache::new(),
            value_nodes: Cache::new(),
            symbols: Cache::new(),
            listed: RefCell::default(),
        }
    }
}

impl Sitelink<'_> {
    /// In ascending order.
    pub fn badges(&self, reader: &Reader<'_>) -> Result<Vec<EntityId>> {
        let mut badges = self.stated_badges(reader)?;
        badges.sort_unstable();
        Ok(badges)
    }

    /// In the order of the input.
    pub fn stated_badges(&self, reader: &Reader<'_>) -> Result<Vec<EntityId>> {
        if !self.is_described()? {
            return Ok(Vec::new());
        }
        let node = reader.node(Term::Iri(&self.url()))?;
        let badges = node.pairs()?.into_iter().filter(|pair| pair.0.vocab() == Some(Vocab::Badge));
        Ok(badges.filter_map(|pair| pair.1.entity()).collect())
    }
}
