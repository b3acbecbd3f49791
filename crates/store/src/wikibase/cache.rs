//! What the writers of one store share, because nearly every entity needs it: datatypes, common values and references.

use std::sync::{Arc, Mutex, OnceLock};

use wikimill_disk::lock;
use wikimill_segment::Result;

use super::snak::Group;
use super::value::Value;

/// Slots are allocated so many at a time, so that writing one entity costs little.
const GROUP: usize = 128;

struct Slots<T, const GROUPS: usize>([OnceLock<Box<[T; GROUP]>>; GROUPS]);

impl<T, const GROUPS: usize> Default for Slots<T, GROUPS> {
    fn default() -> Self {
        Self([const { OnceLock::new() }; GROUPS])
    }
}

impl<T: Default, const GROUPS: usize> Slots<T, GROUPS> {
    #[inline]
    fn get(&self, index: usize) -> Option<&T> {
        let group = self.0.get(index / GROUP)?.get_or_init(|| Box::new(std::array::from_fn(|_| T::default())));
        Some(&group[index % GROUP])
    }
}

type Slot<T> = Mutex<Option<(u64, Arc<T>)>>;

/// Has one slot for each key modulo its size.
pub struct Nodes<T>(Slots<Slot<T>, NODE_GROUPS>);

/// With at most [`MAX_CACHED_BYTES`] each, references take 32 MB at worst, and about 10 MB on Wikidata.
const NODE_GROUPS: usize = 128;
pub const MAX_CACHED_BYTES: usize = 2048;

impl<T> Default for Nodes<T> {
    fn default() -> Self {
        Self(Slots::default())
    }
}

impl<T> Nodes<T> {
    /// `make` also says whether what it made may be kept.
    #[inline]
    pub fn get(&self, key: u64, make: impl FnOnce() -> Result<(T, bool)>) -> Result<Arc<T>> {
        let slot = self.0.get(key as usize % (NODE_GROUPS * GROUP)).expect("the index is a remainder");
        if let Some((_, known)) = lock(slot).as_ref().filter(|(known, _)| *known == key) {
            return Ok(known.clone());
        }
        let (made, may_keep) = make().map(|(made, may_keep)| (Arc::new(made), may_keep))?;
        if may_keep {
            *lock(slot) = Some((key, made.clone()));
        }
        Ok(made)
    }
}

/// The JSON of a reference's snaks.
pub struct Reference {
    pub hash: Option<[u8; 20]>,
    pub groups: Vec<Group>,
    pub text: Vec<u8>,
}

#[derive(Default)]
pub struct Caches {
    datatypes: Slots<OnceLock<Option<Box<str>>>, 512>,
    pub(super) values: Nodes<Option<Value<'static>>>,
    /// For each dialect.
    pub(super) references: [Nodes<Reference>; 2],
}

impl Caches {
    /// `None` for a property whose number is too large to be cached.
    #[inline]
    pub(super) fn datatype(&self, property: u32) -> Option<&OnceLock<Option<Box<str>>>> {
        self.datatypes.get(property as usize)
    }
}
