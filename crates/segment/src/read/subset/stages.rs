//! The stages of an export. Each runs its jobs on every core, and gathers what they mention for the later ones.

use std::collections::BTreeSet;

use roaring::RoaringBitmap;
use wikimill_disk::IoContext;
use wikimill_model::site::Site;
use wikimill_model::{EntityId, StoredId, StoredKind, Term, Vocab};

use super::ClassEdges;
use super::job::Job;
use super::mentions::{Extent, Mentions, Named};
use crate::format::key::{subject_of_value, subject_value};
use crate::read::{Destination, Pair, Reader, Segment};
use crate::{Layers, Result};

const NODES_PER_JOB: usize = 2048;

pub(super) struct Export<'a, D> {
    layers: &'a Layers,
    /// This and `found` have an entry for each layer.
    selected: &'a [RoaringBitmap],
    extent: Extent,
    to: &'a mut D,
    found: Vec<Mentions>,
}

impl<'a, D: Destination> Export<'a, D> {
    pub fn new(layers: &'a Layers, selected: &'a [RoaringBitmap], extent: Extent, to: &'a mut D) -> Self {
        Self { layers, selected, extent, to, found: vec![Mentions::default(); selected.len()] }
    }

    pub fn entities(&mut self, with_header: bool) -> Result<(), D::Error> {
        self.run(0, with_header.then_some(Ok(())).into_iter(), |job, ()| {
            [Term::Vocab, Term::BetaVocab].into_iter().try_for_each(|namespace| job.node(namespace(Vocab::Dump)))
        })?;
        let selected = self.selected;
        (0..selected.len())
            .try_for_each(|layer| self.records(layer, &selected[layer], |job, record| job.record(record)))
    }

    /// What no entity of a layer leads to: articles about items that have no record, and RDF that is not Wikibase's.
    pub fn rest_of(&mut self, layer: usize) -> Result<(), D::Error> {
        let (layers, segment) = (self.layers, self.layers.segment(layer));
        let linked = &segment.sitelinks().link_items;
        self.run(layer, chunks(0..if layer == 0 { linked.count() } else { 0 }), |job, places| {
            for place in places {
                let item = EntityId::item(linked.get(place)? as u32);
                if segment.ordinal_of(item)?.is_none() && layers.layer_of(item)? == Some(layer) {
                    job.links(item)?;
                }
            }
            Ok(())
        })?;
        Ok(self.mention_unplaced_nodes(layer)?)
    }

    fn mention_unplaced_nodes(&mut self, layer: usize) -> Result<()> {
        let segment = self.layers.segment(layer);
        let (subjects, reader, mut spelling) = (&segment.node_subjects, segment.reader(), Vec::new());
        for kind in [StoredKind::Iri, StoredKind::Blank] {
            for index in subjects.lower_bound(subject_value(kind, 0))?..subjects.count() {
                let id = subject_of_value(subjects.get(index)?).at(segment.path())?;
                if id.kind != kind {
                    break;
                }
                let is_placed = match segment.dictionary().spell(Term::Stored(id), &mut spelling)? {
                    Term::Iri(iri) => match segment.namespaces().term(iri) {
                        Term::Property(_, number) => segment.ordinal_of(EntityId::property(number))?.is_some(),
                        named => named.vocab() == Some(Vocab::Dump) || segment.is_site_or_article(iri, &reader)?,
                    },
                    _ => false,
                };
                self.found[layer].nodes[kind as usize].extend((!is_placed).then_some(id.ordinal));
            }
        }
        Ok(())
    }

    /// Climbs from the classes mentioned so far, a level at a time.
    pub fn class_tree(&mut self, edges: &ClassEdges) -> Result<(), D::Error> {
        let (layers, mut climbed) = (self.layers, self.selected.to_vec());
        while !matches!(edges, ClassEdges::None) && self.found.iter().any(|found| !found.classes.is_empty()) {
            let mut level = vec![RoaringBitmap::new(); climbed.len()];
            for number in self.found.iter_mut().flat_map(|found| std::mem::take(&mut found.classes)) {
                if let Some((layer, ordinal)) = layers.find(layers.resolve(EntityId::item(number))?)? {
                    level[layer].extend(climbed[layer].insert(ordinal).then_some(ordinal));
                }
            }
            for (layer, classes) in level.iter().enumerate() {
                self.run(layer, chunks(classes.iter()), |job, classes| {
                    classes.into_iter().try_for_each(|ordinal| job.class_edges(ordinal, edges))
                })?;
            }
        }
        Ok(())
    }

    pub fn what_is_mentioned(&mut self) -> Result<(), D::Error> {
        let (layers, selected, mut hosts) = (self.layers, self.selected, BTreeSet::new());
        layers.segments().rev().try_for_each(|(layer, _)| self.nodes(layer))?;
        for (layer, segment) in layers.segments() {
            let Mentions { redirects, sites, labelled, .. } = std::mem::take(&mut self.found[layer]);
            self.records(layer, &(redirects - &selected[layer]), |job, record| {
                job.entity(job.reader.id_in(record)?, record)
            })?;
            let own_hosts = sites.iter().map(|site| &segment.manifest().sites[site as usize].host);
            let new_hosts = Vec::from_iter(own_hosts.filter(|&host| hosts.insert(host)));
            self.run(layer, chunks(new_hosts.into_iter()), |job, hosts| {
                hosts.into_iter().try_for_each(|host| job.node(Term::Iri(&format!("https://{host}/"))))
            })?;
            self.records(layer, &(labelled - &selected[layer]), |job, record| job.labels(record))?;
        }
        Ok(())
    }

    /// Writes the mentioned nodes of a layer, except those that a newer layer has written under the same name.
    fn nodes(&mut self, layer: usize) -> Result<(), D::Error> {
        let layers = self.layers;
        let newer = Vec::from_iter(
            layers
                .segments()
                .zip(&self.found)
                .skip(layer + 1)
                .map(|((_, segment), found)| (segment, found.written.clone())),
        );
        let is_written = |node: Term<'_>, spelling: &mut Vec<u8>| -> Result<bool> {
            for (segment, written) in &newer {
                let same = segment.dictionary().find(layers.segment(layer).dictionary().spell(node, spelling)?)?;
                if same.is_some_and(|same| written[same.kind as usize].contains(same.ordinal)) {
                    return Ok(true);
                }
            }
            Ok(false)
        };
        // References name values, and values their normalised forms.
        while let Some(index) = self.found[layer].nodes.iter().position(|nodes| !nodes.is_empty()) {
            let fresh = std::mem::take(&mut self.found[layer].nodes[index]) - &self.found[layer].written[index];
            self.run(layer, chunks(fresh.iter()), |job, ordinals| {
                let mut spelling = Vec::new();
                for node in
                    ordinals.into_iter().map(|ordinal| Term::Stored(StoredId { kind: StoredKind::ALL[index], ordinal }))
                {
                    if !is_written(node, &mut spelling)? {
                        job.node(node)?;
                    }
                }
                Ok(())
            })?;
            self.found[layer].written[index] |= fresh;
        }
        Ok(())
    }

    fn records(
        &mut self,
        layer: usize,
        ordinals: &RoaringBitmap,
        write: impl Fn(&mut Job<'_, '_, D::Sink>, u64) -> Result<()> + Sync,
    ) -> Result<(), D::Error> {
        let jobs = self.layers.segment(layer).jobs_in_storage_order(ordinals, D::STORED_BYTES_PER_JOB)?;
        self.run(layer, jobs, |job, records| {
            records
                .into_iter()
                .try_for_each(|record| job.reader.forget_pages_before(record).and_then(|()| write(job, record)))
        })
    }

    fn run<J>(
        &mut self,
        layer: usize,
        jobs: impl Iterator<Item = Result<J>> + Send,
        work: impl Fn(&mut Job<'_, '_, D::Sink>, J) -> Result<()> + Sync,
    ) -> Result<(), D::Error> {
        let Self { layers, selected, extent, .. } = *self;
        let give = |sink: &mut D::Sink, piece| {
            let (reader, found) = (&layers.reader_of(layer), vec![Mentions::default(); selected.len()]);
            let mut job =
                Job { layers, layer, reader, selected, sink, found, named: Named { ids: Vec::new(), extent } };
            work(&mut job, piece)?;
            job.finish()
        };
        self.to.run(jobs, give, |found| self.found.iter_mut().zip(found).for_each(|(all, more)| all.add(more)))
    }
}

impl Segment {
    /// Whether an export writes what is said about this IRI together with the sitelinks.
    fn is_site_or_article(&self, iri: &str, reader: &Reader<'_>) -> Result<bool> {
        let Some((host, path)) = iri.strip_prefix("https://").and_then(|rest| rest.split_once('/')) else {
            return Ok(false);
        };
        let is_about_an_item =
            |(predicate, object): &Pair<'_>| predicate.vocab() == Some(Vocab::About) && object.entity().is_some();
        // A superseded revision can leave its site behind without any sitelink to it.
        if path.is_empty() && Site::from_host(host).is_some() {
            return Ok(true);
        }
        Ok(self.sitelinks().site(host).is_some()
            && (path.is_empty()
                || self.sitelinks().find_url(iri)?.is_some()
                || reader.node(Term::Iri(iri))?.pairs()?.iter().any(is_about_an_item)))
    }
}

fn chunks<T>(mut items: impl Iterator<Item = T>) -> impl Iterator<Item = Result<Vec<T>>> {
    std::iter::from_fn(move || {
        Some(items.by_ref().take(NODES_PER_JOB).collect::<Vec<_>>()).filter(|chunk| !chunk.is_empty()).map(Ok)
    })
}
