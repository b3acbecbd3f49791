//! The sets of entities that a store keeps as bitmaps, and the flags of a title.

use wikimill_model::EntityId;

/// A set of entities that the store keeps as a roaring bitmap of their ordinals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Posting {
    /// Every entity that is the subject of a triple, redirects aside: the rows of a table.
    Entities,
    /// Those with a best-rank claim, "no value" included, for this property.
    HasProperty(u32),
    /// Those with this best-rank P31.
    InstanceOf(EntityId),
    /// Those with this best-rank P279.
    SubclassOf(EntityId),
    /// Those with this P31 in a statement that is neither best nor deprecated.
    OutrankedInstanceOf(EntityId),
    /// The same for P279.
    OutrankedSubclassOf(EntityId),
    /// The merged ids that point straight at this entity.
    RedirectsTo(EntityId),
    /// Those with a link to the site of this number.
    LinksTo(u16),
    /// Those with a record that has statements of some property and no claim of it.
    MayImplyClaims,
}

pub const INSTANCE_OF: u32 = 31;
pub const SUBCLASS_OF: u32 = 279;

const KIND_SHIFT: u32 = 56;

impl Posting {
    /// The bitmap for a best-rank value of this property, if the property is P31 or P279.
    #[inline]
    pub fn of_class(property: u32, class: EntityId) -> Option<Self> {
        match property {
            INSTANCE_OF => Some(Self::InstanceOf(class)),
            SUBCLASS_OF => Some(Self::SubclassOf(class)),
            _ => None,
        }
    }

    /// As [`Self::of_class`], for a statement that is neither best nor deprecated.
    pub fn of_outranked_class(property: u32, class: EntityId) -> Option<Self> {
        match property {
            INSTANCE_OF => Some(Self::OutrankedInstanceOf(class)),
            SUBCLASS_OF => Some(Self::OutrankedSubclassOf(class)),
            _ => None,
        }
    }

    pub fn key(self) -> u64 {
        let (kind, operand) = match self {
            Self::Entities => (0, 0),
            Self::HasProperty(number) => (1, number.into()),
            Self::InstanceOf(class) => (2, class.to_bits()),
            Self::SubclassOf(class) => (3, class.to_bits()),
            Self::OutrankedInstanceOf(class) => (4, class.to_bits()),
            Self::OutrankedSubclassOf(class) => (5, class.to_bits()),
            Self::RedirectsTo(target) => (6, target.to_bits()),
            Self::LinksTo(site) => (7, site.into()),
            Self::MayImplyClaims => (8, 0),
        };
        kind << KIND_SHIFT | operand
    }

    pub fn keys_of_kind(kind: fn(EntityId) -> Self) -> std::ops::Range<u64> {
        let number = kind(EntityId::item(1)).key() >> KIND_SHIFT;
        number << KIND_SHIFT..(number + 1) << KIND_SHIFT
    }

    /// The target, if `key` is that of [`Self::RedirectsTo`].
    pub fn redirect_target(key: u64) -> Option<u64> {
        (key >> KIND_SHIFT == 6).then_some(key & ((1 << KIND_SHIFT) - 1))
    }
}

/// The bits of a value in `title-flags`. The number of the article's language stands above them.
pub mod title_flags {
    /// The article's five usual triples follow from site, title, item and language, and are stored nowhere else.
    pub const IMPLIED: u64 = 1;
    /// The article is also a subject in `nodes`, for badges or because it is irregular.
    pub const DESCRIBED: u64 = 2;
    pub const LANGUAGE_SHIFT: u32 = 2;
    pub const IMPLIED_TRIPLES: u64 = 5;
}
