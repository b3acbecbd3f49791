//! What the triples of an export refer to, and so must follow them.

use roaring::{RoaringBitmap, RoaringTreemap};
use wikimill_model::{EntityId, Family, StoredKind, Term};

use crate::format::posting::{INSTANCE_OF, SUBCLASS_OF};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extent {
    Whole,
    Subset,
    SubsetWithLabels,
}

/// What the exported triples mention of one layer, and what must be exported after them.
#[derive(Clone, Default)]
pub(super) struct Mentions {
    /// Ordinals for each [`StoredKind`].
    pub nodes: [RoaringTreemap; 4],
    /// The same for the nodes that are done. Jobs leave it empty.
    pub written: [RoaringTreemap; 4],
    /// Ordinals of merged ids.
    pub redirects: RoaringBitmap,
    pub sites: RoaringBitmap,
    /// The numbers of the items that are values of P31 or P279.
    pub classes: RoaringBitmap,
    /// Ordinals of the entities whose labels are wanted.
    pub labelled: RoaringBitmap,
}

impl Mentions {
    pub fn add(&mut self, other: Self) {
        self.nodes.iter_mut().zip(other.nodes).for_each(|(all, more)| *all |= more);
        self.redirects |= other.redirects;
        self.sites |= other.sites;
        self.classes |= other.classes;
        self.labelled |= other.labelled;
    }
}

/// The entities among the objects of a subset, and the properties too if their labels are wanted.
pub(super) struct Named {
    pub ids: Vec<EntityId>,
    pub extent: Extent,
}

#[inline]
pub(super) fn note([_, predicate, object]: [Term<'_>; 3], found: &mut Mentions, named: &mut Named) {
    if named.extent == Extent::SubsetWithLabels
        && let (Term::Property(_, number), _) | (_, Term::Property(_, number)) = (predicate, object)
    {
        named.ids.push(EntityId::property(number));
    }
    match object {
        // Any other IRI is a value, such as a website, and not a part of the entity.
        Term::Stored(id) if id.kind != StoredKind::Iri || matches!(predicate, Term::Property(Family::P, _)) => {
            found.nodes[id.kind as usize].insert(id.ordinal);
        }
        Term::Entity(id) if named.extent != Extent::Whole => {
            named.ids.push(id);
            if let Term::Property(Family::Wdt | Family::Ps, INSTANCE_OF | SUBCLASS_OF) = predicate {
                found.classes.insert(id.number());
            }
        }
        _ => {}
    }
}
