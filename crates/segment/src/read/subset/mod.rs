//! Some entities as a dump that stands alone, written on every core. A store with updates is exported the same way, with
//! all its live entities as the selection.

mod job;
mod mentions;
mod records;
mod stages;

use std::io::Write;

use roaring::RoaringBitmap;
use wikimill_disk::Resources;
use wikimill_model::EntityId;

use self::mentions::Extent;
use self::stages::Export;
use super::export::{Pack, Text};
use super::{Destination, Segment};
use crate::{Declaration, Layers, Result};

/// The entities to export, and how they were chosen.
pub struct Subset<'a> {
    /// For each layer, ordinals of live records.
    pub ordinals: &'a [RoaringBitmap],
    /// The selection in words. Two subsets can be compared if these are equal.
    pub selection: String,
    pub class_edges: ClassEdges,
    /// Also write the labels of the entities and properties that it mentions.
    pub with_labels: bool,
}

/// Which P279 edges above its entities and their classes a subset has.
pub enum ClassEdges {
    None,
    /// The best-rank edges that lead to one of these items, by number.
    Within(RoaringBitmap),
    /// The best-rank edges.
    Best,
    /// Those, and the statements of every rank.
    AllRanks,
}

impl ClassEdges {
    /// Whether an edge to this class is kept. Its id must not be a merged one.
    pub fn may_lead_to(&self, class: EntityId) -> bool {
        match self {
            Self::None => false,
            Self::Within(classes) => classes.contains(class.number()),
            Self::Best | Self::AllRanks => true,
        }
    }
}

impl Layers {
    /// Writes every live triple once, and returns how many. See [`Segment::export`].
    pub fn export(&self, resources: &Resources, pack: Pack<'_>, out: &mut (dyn Write + Send)) -> Result<u64> {
        if !self.are_several() {
            return self.base().export(resources, pack, out);
        }
        Text::new(resources, pack, out)
            .declared(self.base(), &self.declaration_from(0)?, |text| self.give_live(0, text))
    }

    /// What a dump of the layers from number `first` on says of itself.
    pub fn declaration_from(&self, first: usize) -> Result<Declaration> {
        if first == 0 { Declaration::of(self.manifest(), None, || self.known_date()) } else { Ok(Default::default()) }
    }

    /// Gives what is live in the layers from number `first` on, without the nodes that only replaced records use.
    pub fn give_live<D: Destination>(&self, first: usize, to: &mut D) -> Result<(), D::Error> {
        let live = |(layer, segment): (usize, &Segment)| {
            let mut ordinals = RoaringBitmap::new();
            ordinals.insert_range(if layer < first { 0..0 } else { segment.ordinals() });
            Ok(ordinals - self.replaced(layer)?)
        };
        let selected = self.segments().map(live).collect::<Result<Vec<_>>>()?;
        let mut export = Export::new(self, &selected, Extent::Whole, to);
        export.entities(first == 0)?;
        (first..selected.len()).rev().try_for_each(|layer| export.rest_of(layer))?;
        export.what_is_mentioned()
    }

    /// Writes a subset, and returns the number of triples. `pack` is as in [`Segment::export`].
    ///
    /// After the dump's header, each entity comes with its statements and sitelinks, and a lexeme with its forms and
    /// senses. Then follow, once each, the edges of the class tree, all the references and value nodes that the
    /// entities use, and the merged ids that they name or that point at them. The labels of other entities come last.
    pub fn export_subset(
        &self,
        subset: &Subset<'_>,
        resources: &Resources,
        pack: Pack<'_>,
        out: &mut (dyn Write + Send),
    ) -> Result<u64> {
        let mut declared = Declaration::of(self.manifest(), Some(&subset.selection), || self.known_date())?;
        declared.class_edges = !matches!(subset.class_edges, ClassEdges::None);
        declared.labels = subset.with_labels;
        let mut selected = subset.ordinals.to_vec();
        for (layer, segment) in self.segments() {
            for ordinal in &subset.ordinals[layer] {
                selected[layer].extend(segment.with_parts(ordinal)?.skip(1));
            }
        }
        Text::new(resources, pack, out).declared(self.base(), &declared, |text| {
            let extent = if subset.with_labels { Extent::SubsetWithLabels } else { Extent::Subset };
            let mut export = Export::new(self, &selected, extent, text);
            export.entities(true)?;
            export.class_tree(&subset.class_edges)?;
            export.what_is_mentioned()
        })
    }
}
