//! Some entities as a dump that stands alone, written on every core. A store with updates is exported the same way, with
//! all its live entities as the selection.

use std::collections::BTreeSet;
use std::io::Write;

use roaring::{RoaringBitmap, RoaringTreemap};
use wikimill_disk::{IoContext, Resources};
use wikimill_model::site::Site;
use wikimill_model::{EntityId, EntityKind, Family, StoredId, StoredKind, Term, Vocab};

use super::export::{Pack, Pieces, Put};
use super::{Pair, Reader, Segment, TermKind, TripleWriter};
use crate::format::key::{subject_of_value, subject_value};
use crate::format::posting::{INSTANCE_OF, SUBCLASS_OF};
use crate::{Declaration, Layers, Result};

/// A job's share of the stored pages, which become a megabyte or two of text.
const STORED_BYTES_PER_JOB: usize = 64 << 10;
const NODES_PER_JOB: usize = 2048;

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

/// What the exported triples mention of one layer, and what must be exported after them.
#[derive(Clone, Default)]
struct Mentions {
    /// Ordinals for each [`StoredKind`].
    nodes: [RoaringTreemap; 4],
    /// The same for the nodes that are done. Jobs leave it empty.
    written: [RoaringTreemap; 4],
    /// Ordinals of merged ids.
    redirects: RoaringBitmap,
    sites: RoaringBitmap,
    /// The numbers of the items that are values of P31 or P279.
    classes: RoaringBitmap,
    /// Ordinals of the entities whose labels are wanted.
    labelled: RoaringBitmap,
}

impl Mentions {
    fn add(&mut self, other: Self) {
        self.nodes.iter_mut().zip(other.nodes).for_each(|(all, more)| *all |= more);
        self.redirects |= other.redirects;
        self.sites |= other.sites;
        self.classes |= other.classes;
        self.labelled |= other.labelled;
    }
}

impl Layers {
    /// Writes every live triple once, and returns how many. See [`Segment::export`].
    pub fn export(&self, resources: &Resources, pack: Pack<'_>, out: &mut (dyn Write + Send)) -> Result<u64> {
        if self.are_several() {
            self.export_from(0, false, resources, pack, &mut |text| out.write_all(text))
        } else {
            self.base().export(resources, pack, out)
        }
    }

    /// Writes what is live in the layers from number `first` on, without the nodes that only replaced records use.
    pub fn export_from(
        &self,
        first: usize,
        with_notes: bool,
        resources: &Resources,
        pack: Pack<'_>,
        put: Put<'_>,
    ) -> Result<u64> {
        let live = |(layer, segment): (usize, &Segment)| {
            let mut ordinals = RoaringBitmap::new();
            ordinals.insert_range(if layer < first { 0..0 } else { segment.ordinals() });
            Ok(ordinals - self.replaced(layer)?)
        };
        let selected = self.segments().map(live).collect::<Result<Vec<_>>>()?;
        let declared = if first == 0 {
            Declaration::of(self.manifest(), None, || self.known_date())?
        } else {
            Declaration::default()
        };
        let mut pieces = Pieces::new(self.base(), resources, pack, put);
        pieces.with_notes = with_notes;
        pieces.declared(&declared, |pieces| {
            let mut export = Export::new(self, &selected, Extent::Whole, pieces);
            export.entities(first == 0)?;
            (first..selected.len()).rev().try_for_each(|layer| export.rest_of(layer))?;
            export.what_is_mentioned()
        })?;
        Ok(pieces.triples)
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
        let mut put = |text: &mut Vec<u8>| out.write_all(text);
        let mut pieces = Pieces::new(self.base(), resources, pack, &mut put);
        pieces.declared(&declared, |pieces| {
            let extent = if subset.with_labels { Extent::SubsetWithLabels } else { Extent::Subset };
            let mut export = Export::new(self, &selected, extent, pieces);
            export.entities(true)?;
            export.class_tree(&subset.class_edges)?;
            export.what_is_mentioned()
        })?;
        Ok(pieces.triples)
    }
}

impl Segment {
    /// An ordinal, and for a lexeme those of its forms and senses, which come right after it.
    pub fn with_parts(&self, ordinal: u32) -> Result<std::ops::Range<u32>> {
        let (id, mut end) = (self.id_of(ordinal)?, ordinal + 1);
        while id.kind() == EntityKind::Lexeme && self.ordinals().contains(&end) && self.id_of(end)?.root() == id {
            end += 1;
        }
        Ok(ordinal..end)
    }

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

    /// Lists of records, each of about the same size. A huge entity's records are spread over several.
    pub fn jobs_in_storage_order(
        &self,
        ordinals: &RoaringBitmap,
    ) -> Result<impl Iterator<Item = Result<Vec<u64>>> + use<'_>> {
        let records: RoaringTreemap = ordinals.iter().map(|ordinal| self.record_of(ordinal)).collect::<Result<_>>()?;
        let (mut firsts, mut further) = (records.into_iter(), 0..0);
        let mut next_job = move || -> Result<Option<Vec<u64>>> {
            let (mut job, mut bytes) = (Vec::new(), 0);
            while bytes < STORED_BYTES_PER_JOB {
                let continued = further.next();
                let Some(record) = continued.or_else(|| firsts.next()) else { break };
                let (number, slot) = self.pages.locate(record)?;
                let page = self.page(number)?;
                let slots = page.slots;
                if continued.is_none() && slot + 1 == slots {
                    let pages = self.pages_continuing(page.record(slot).at(self.pages.path())?.owner, number)?;
                    further = record + 1..record + 1 + (pages.end - pages.start);
                }
                // The pages of a huge entity can compress to almost nothing, so each counts as a full job.
                bytes +=
                    continued.map_or(self.pages.get(number)?.len().div_ceil(slots.max(1)), |_| STORED_BYTES_PER_JOB);
                job.push(record);
            }
            Ok((!job.is_empty()).then_some(job))
        };
        Ok(std::iter::from_fn(move || next_job().transpose()))
    }
}

fn chunks<T>(mut items: impl Iterator<Item = T>) -> impl Iterator<Item = Result<Vec<T>>> {
    std::iter::from_fn(move || {
        Some(items.by_ref().take(NODES_PER_JOB).collect::<Vec<_>>()).filter(|chunk| !chunk.is_empty()).map(Ok)
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Extent {
    Whole,
    Subset,
    SubsetWithLabels,
}

struct Export<'a, 'p> {
    layers: &'p Layers,
    /// This and `found` have an entry for each layer.
    selected: &'a [RoaringBitmap],
    extent: Extent,
    pieces: &'a mut Pieces<'p>,
    found: Vec<Mentions>,
}

impl<'a, 'p> Export<'a, 'p> {
    fn new(layers: &'p Layers, selected: &'a [RoaringBitmap], extent: Extent, pieces: &'a mut Pieces<'p>) -> Self {
        Self { layers, selected, extent, pieces, found: vec![Mentions::default(); selected.len()] }
    }

    fn entities(&mut self, with_header: bool) -> Result<()> {
        self.run(0, with_header.then_some(Ok(())).into_iter(), |job, ()| {
            [Term::Vocab, Term::BetaVocab].into_iter().try_for_each(|namespace| job.node(namespace(Vocab::Dump)))
        })?;
        let selected = self.selected;
        (0..selected.len())
            .try_for_each(|layer| self.records(layer, &selected[layer], |job, record| job.record(record)))
    }

    /// What no entity of a layer leads to: articles about items that have no record, and RDF that is not Wikibase's.
    fn rest_of(&mut self, layer: usize) -> Result<()> {
        let (layers, segment) = (self.layers, self.layers.segment(layer));
        let (linked, subjects) = (&segment.sitelinks().link_items, &segment.node_subjects);
        self.run(layer, chunks(0..if layer == 0 { linked.count() } else { 0 }), |job, places| {
            for place in places {
                let item = EntityId::item(linked.get(place)? as u32);
                if segment.ordinal_of(item)?.is_none() && layers.layer_of(item)? == Some(layer) {
                    job.links(item)?;
                }
            }
            Ok(())
        })?;
        let (reader, mut spelling) = (segment.reader(), Vec::new());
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
    fn class_tree(&mut self, edges: &ClassEdges) -> Result<()> {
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

    fn what_is_mentioned(&mut self) -> Result<()> {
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
    fn nodes(&mut self, layer: usize) -> Result<()> {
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
        write: impl Fn(&mut Job<'_, '_, '_>, u64) -> Result<()> + Sync,
    ) -> Result<()> {
        let jobs = self.layers.segment(layer).jobs_in_storage_order(ordinals)?;
        self.run(layer, jobs, |job, records| records.into_iter().try_for_each(|record| write(job, record)))
    }

    fn run<J>(
        &mut self,
        layer: usize,
        jobs: impl Iterator<Item = Result<J>> + Send,
        work: impl Fn(&mut Job<'_, '_, '_>, J) -> Result<()> + Sync,
    ) -> Result<()> {
        let Self { layers, selected, extent, .. } = *self;
        let spell = |writer: &mut TripleWriter<'_>, piece| {
            let (reader, found) = (&layers.reader_of(layer), vec![Mentions::default(); selected.len()]);
            let mut job =
                Job { layers, layer, reader, selected, writer, found, named: Named { ids: Vec::new(), extent } };
            work(&mut job, piece)?;
            job.finish()
        };
        self.pieces.store = layers.segment(layer);
        self.pieces.run(jobs, spell, |found| self.found.iter_mut().zip(found).for_each(|(all, more)| all.add(more)))
    }
}

struct Job<'a, 'r, 's> {
    layers: &'a Layers,
    layer: usize,
    reader: &'a Reader<'r>,
    selected: &'a [RoaringBitmap],
    writer: &'a mut TripleWriter<'s>,
    found: Vec<Mentions>,
    named: Named,
}

/// The entities among the objects of a subset, and the properties too if their labels are wanted.
struct Named {
    ids: Vec<EntityId>,
    extent: Extent,
}

impl Job<'_, '_, '_> {
    fn write(&mut self, triple: [Term<'_>; 3]) -> Result<()> {
        note(triple, &mut self.found[self.layer], &mut self.named);
        self.writer.write(triple)
    }

    fn node(&mut self, subject: Term<'_>) -> Result<()> {
        let node = self.reader.node(subject)?;
        node.pairs()?.into_iter().try_for_each(|(predicate, object)| self.write([subject, predicate, object]))
    }

    fn is_selected(&self, id: EntityId) -> Result<bool> {
        Ok(self.layers.find(id)?.is_some_and(|(layer, ordinal)| self.selected[layer].contains(ordinal)))
    }

    /// Returns whether the merged id is new to this job.
    fn mention_redirect(&mut self, id: EntityId) -> Result<bool> {
        Ok(self.layers.find(id)?.is_some_and(|(layer, ordinal)| self.found[layer].redirects.insert(ordinal)))
    }

    /// Writes one record of a selected entity. The entity's sitelinks and predicates go with its first record.
    fn record(&mut self, record: u64) -> Result<()> {
        let store = self.reader.store();
        let id = self.reader.id_in(record)?;
        self.entity(id, record)?;
        if store.manifest().has_stray_statements {
            self.stray_statements(id, record)?;
        }
        if store.ordinal_of(id)?.map(|ordinal| store.record_of(ordinal)).transpose()? != Some(record) {
            return Ok(());
        }
        self.links(id)?;
        if id.kind() == EntityKind::Property {
            Family::ALL.into_iter().try_for_each(|family| self.node(Term::Property(family, id.number())))?;
        }
        let mut targets = Vec::from_iter((self.named.extent != Extent::Whole).then_some(id));
        while let Some(target) = targets.pop() {
            for merged in self.layers.redirects_to(target)? {
                targets.extend(self.mention_redirect(merged)?.then_some(merged));
            }
        }
        Ok(())
    }

    fn entity(&mut self, id: EntityId, record: u64) -> Result<()> {
        let (entity, Self { writer, found, named, reader, layer, .. }) = (self.reader.piece_in(id, record)?, self);
        let mut write = writer.write_run();
        entity.triples(|triple| {
            note(triple, &mut found[*layer], named);
            write(triple).map_err(|fault| fault.at(reader.store().path()))
        })
    }

    fn labels(&mut self, record: u64) -> Result<()> {
        let (id, mut labels) = (self.reader.id_in(record)?, Vec::new());
        let entity = self.reader.piece_in(id, record)?;
        entity.terms(TermKind::Label, |_| true, |language, text| labels.push(Term::Tagged(text, language)))?;
        labels.into_iter().try_for_each(|label| self.writer.write([Term::Entity(id), Vocab::Label.into(), label]))
    }

    fn class_edges(&mut self, ordinal: u32, edges: &ClassEdges) -> Result<()> {
        let store = self.reader.store();
        let class = self.reader.entity_in(store.id_of(ordinal)?, store.record_of(ordinal)?)?;
        let (subject, direct) = (Term::Entity(class.id()), Term::Property(Family::Wdt, SUBCLASS_OF));
        let mut superclasses = Vec::new();
        class.claims(|predicate, object| superclasses.extend(object.entity().filter(|_| predicate == direct)))?;
        for superclass in superclasses {
            if !matches!(edges, ClassEdges::Within(classes) if !classes.contains(self.layers.resolve(superclass)?.number()))
            {
                self.write([subject, direct, Term::Entity(superclass)])?;
            }
        }
        if !matches!(edges, ClassEdges::AllRanks) {
            return Ok(());
        }
        class.statements(Some(SUBCLASS_OF), |statement| {
            self.write([subject, Term::Property(Family::P, SUBCLASS_OF), statement.node])?;
            let is_wanted = |(predicate, _): &&Pair<'_>| {
                matches!(predicate, Term::Property(Family::Ps, _))
                    || matches!(predicate.vocab(), Some(Vocab::Type | Vocab::Rank))
            };
            statement
                .pairs
                .iter()
                .filter(is_wanted)
                .try_for_each(|&(predicate, object)| self.write([statement.node, predicate, object]))
        })
    }

    /// Writes the entity's statements that are stored with another entity, unless that one is exported too.
    fn stray_statements(&mut self, id: EntityId, record: u64) -> Result<()> {
        self.reader.piece_in(id, record)?.statements(None, |statement| match statement.node.owner() {
            Some(owner) if !self.is_selected(owner)? => statement
                .pairs
                .iter()
                .try_for_each(|&(predicate, object)| self.write([statement.node, predicate, object])),
            _ => Ok(()),
        })
    }

    /// An article that several items claim is described once, and is about only those that are selected.
    fn links(&mut self, item: EntityId) -> Result<()> {
        let links = self.reader.store().sitelinks();
        for number in links.titles_of(item)? {
            let link = links.sitelink(number?)?;
            let holder = match self.layers.are_several() {
                true => self.layers.item_of(link.host, link.title())?.unwrap_or(item),
                false => links.item_of(link.number)?,
            };
            let describes = holder == item || !self.is_selected(holder)?;
            if !(describes && self.writer.write_sitelink_to(&link, item)?) {
                self.writer.write([Term::Iri(&link.url()), Vocab::About.into(), Term::Entity(item)])?;
            }
            if describes && link.is_described()? {
                let url = link.url();
                let node = self.reader.node(Term::Iri(&url))?;
                for (predicate, object) in node.pairs()?.into_iter().filter(|pair| pair.0.vocab() != Some(Vocab::About))
                {
                    self.write([Term::Iri(&url), predicate, object])?;
                }
            }
            self.found[self.layer].sites.insert(link.site.into());
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Vec<Mentions>> {
        let mut ids = std::mem::take(&mut self.named.ids);
        ids.sort_unstable();
        ids.dedup();
        for mut id in ids {
            if self.named.extent == Extent::SubsetWithLabels
                && let Some((layer, ordinal)) = self.layers.find(self.layers.resolve(id)?)?
            {
                self.found[layer].labelled.insert(ordinal);
            }
            while let Some(target) = self.layers.redirect_of(id)?
                && self.mention_redirect(id)?
            {
                id = target;
            }
        }
        Ok(self.found)
    }
}

#[inline]
fn note([_, predicate, object]: [Term<'_>; 3], found: &mut Mentions, named: &mut Named) {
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
