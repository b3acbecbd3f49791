//! Some entities as a dump that stands alone, written on every core.

use std::io::Write;

use roaring::{RoaringBitmap, RoaringTreemap};
use wikimill_disk::{IoContext, Resources};
use wikimill_model::{EntityId, EntityKind, Family, StoredId, StoredKind, Term, Vocab};

use super::export::{Pack, Pieces};
use super::{Pair, Reader, Segment, TermKind, TripleWriter};
use crate::format::posting::{INSTANCE_OF, SUBCLASS_OF};
use crate::{Declaration, Posting, Result};

/// A job's share of the stored pages, which become a megabyte or two of text.
const STORED_BYTES_PER_JOB: usize = 64 << 10;
const NODES_PER_JOB: usize = 2048;

/// The entities to export, and how they were chosen.
pub struct Subset<'a> {
    pub ordinals: &'a RoaringBitmap,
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

/// The nodes, redirects, sites and classes that the exported triples mention, and that must be exported after them.
#[derive(Default)]
struct Mentions {
    /// Ordinals for each [`StoredKind`].
    nodes: [RoaringTreemap; 4],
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

impl Segment {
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
        let mut declared = Declaration::of(self, Some(&subset.selection))?;
        declared.class_edges = !matches!(subset.class_edges, ClassEdges::None);
        declared.labels = subset.with_labels;
        let mut pieces = Pieces::new(self, resources, pack, out);
        pieces.declared(&declared, |pieces| self.write_subset(subset, pieces))?;
        Ok(pieces.triples)
    }

    fn write_subset(&self, subset: &Subset<'_>, pieces: &mut Pieces<'_>) -> Result<()> {
        let selected = self.with_parts(subset.ordinals)?;
        let mut export =
            Export { selected: &selected, with_labels: subset.with_labels, pieces, found: Mentions::default() };
        export.run([Ok(())].into_iter(), |job, ()| {
            [Term::Vocab, Term::BetaVocab].into_iter().try_for_each(|namespace| job.node(namespace(Vocab::Dump)))
        })?;
        export.run(self.jobs_in_storage_order(&selected)?, |job, records| {
            records.into_iter().try_for_each(|record| job.record(record))
        })?;

        export.class_tree(&subset.class_edges)?;

        // References name values, and values their normalised forms.
        let mut written: [RoaringTreemap; 4] = Default::default();
        while let Some(index) = export.found.nodes.iter().position(|nodes| !nodes.is_empty()) {
            let fresh = std::mem::take(&mut export.found.nodes[index]) - &written[index];
            let node = |ordinal| Term::Stored(StoredId { kind: StoredKind::ALL[index], ordinal });
            export.run(chunks(fresh.iter()), |job, ordinals| {
                ordinals.into_iter().try_for_each(|ordinal| job.node(node(ordinal)))
            })?;
            written[index] |= fresh;
        }

        let Mentions { redirects, sites, labelled, .. } = std::mem::take(&mut export.found);
        export.run(self.jobs_in_storage_order(&(redirects - &selected))?, |job, records| {
            records.into_iter().try_for_each(|record| job.entity(self.id_in(record)?, record))
        })?;
        export.run(chunks(sites.iter()), |job, sites| {
            let mut hosts = sites.into_iter().map(|site| &self.manifest().sites[site as usize].host);
            hosts.try_for_each(|host| job.node(Term::Iri(&format!("https://{host}/"))))
        })?;
        export.run(self.jobs_in_storage_order(&(labelled - &selected))?, |job, records| {
            records.into_iter().try_for_each(|record| job.labels(record))
        })
    }

    /// A lexeme's forms and senses have the ordinals right after its own.
    fn with_parts(&self, ordinals: &RoaringBitmap) -> Result<RoaringBitmap> {
        let mut all = ordinals.clone();
        for ordinal in ordinals {
            let id = self.id_of(ordinal)?;
            let mut next = ordinal + 1;
            while id.kind() == EntityKind::Lexeme && self.ordinals().contains(&next) && self.id_of(next)?.root() == id {
                all.insert(next);
                next += 1;
            }
        }
        Ok(all)
    }

    fn id_in(&self, record: u64) -> Result<EntityId> {
        let (number, slot) = self.pages.locate(record)?;
        Ok(self.page(number)?.record(slot).at(self.pages.path())?.owner)
    }

    /// Lists of records, each of about the same size. A huge entity's records are spread over several.
    fn jobs_in_storage_order(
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
                let slots = self.page(number)?.slots;
                if continued.is_none() && slot + 1 == slots {
                    let pages = self.pages_continuing(self.id_in(record)?, number)?;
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

struct Export<'a, 'p> {
    selected: &'a RoaringBitmap,
    with_labels: bool,
    pieces: &'a mut Pieces<'p>,
    found: Mentions,
}

impl Export<'_, '_> {
    /// Climbs from the classes mentioned so far, a level at a time.
    fn class_tree(&mut self, edges: &ClassEdges) -> Result<()> {
        let (store, mut climbed) = (self.pieces.store, RoaringBitmap::new());
        while !matches!(edges, ClassEdges::None) && !self.found.classes.is_empty() {
            let mut level = RoaringBitmap::new();
            for number in std::mem::take(&mut self.found.classes) {
                level.extend(store.ordinal_of(store.resolve(EntityId::item(number))?)?);
            }
            level = level - &climbed - self.selected;
            self.run(chunks(level.iter()), |job, classes| {
                classes.into_iter().try_for_each(|ordinal| job.class_edges(ordinal, edges))
            })?;
            climbed |= level;
        }
        Ok(())
    }

    fn run<J>(
        &mut self,
        jobs: impl Iterator<Item = Result<J>> + Send,
        work: impl Fn(&mut Job<'_, '_, '_>, J) -> Result<()> + Sync,
    ) -> Result<()> {
        let (store, selected, with_labels) = (self.pieces.store, self.selected, self.with_labels);
        let spell = |writer: &mut TripleWriter<'_>, piece| {
            let reader = store.reader();
            let mut job = Job {
                reader: &reader,
                selected,
                writer,
                found: Mentions::default(),
                named: Named { ids: Vec::new(), with_labels },
            };
            work(&mut job, piece)?;
            job.finish()
        };
        self.pieces.run(jobs, spell, |found| self.found.add(found))
    }
}

struct Job<'a, 'r, 's> {
    reader: &'a Reader<'r>,
    selected: &'a RoaringBitmap,
    writer: &'a mut TripleWriter<'s>,
    found: Mentions,
    named: Named,
}

/// The entities among the objects, and the properties too if their labels are wanted.
struct Named {
    ids: Vec<EntityId>,
    with_labels: bool,
}

impl Job<'_, '_, '_> {
    fn write(&mut self, triple: [Term<'_>; 3]) -> Result<()> {
        note(triple, &mut self.found, &mut self.named);
        self.writer.write(triple)
    }

    fn node(&mut self, subject: Term<'_>) -> Result<()> {
        let node = self.reader.node(subject)?;
        node.pairs()?.into_iter().try_for_each(|(predicate, object)| self.write([subject, predicate, object]))
    }

    fn is_selected(&self, id: EntityId) -> Result<bool> {
        Ok(self.reader.store().ordinal_of(id)?.is_some_and(|ordinal| self.selected.contains(ordinal)))
    }

    /// Writes one record of a selected entity. The entity's sitelinks and predicates go with its first record.
    fn record(&mut self, record: u64) -> Result<()> {
        let store = self.reader.store();
        let id = store.id_in(record)?;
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
        let mut targets = vec![id];
        while let Some(target) = targets.pop() {
            for ordinal in store.posting(Posting::RedirectsTo(target))? {
                if self.found.redirects.insert(ordinal) {
                    targets.push(store.id_of(ordinal)?);
                }
            }
        }
        Ok(())
    }

    fn entity(&mut self, id: EntityId, record: u64) -> Result<()> {
        let (entity, Self { writer, found, named, reader, .. }) = (self.reader.piece_in(id, record)?, self);
        let mut write = writer.write_run();
        entity.triples(|triple| {
            note(triple, found, named);
            write(triple).map_err(|fault| fault.at(reader.store().path()))
        })
    }

    fn labels(&mut self, record: u64) -> Result<()> {
        let (id, mut labels) = (self.reader.store().id_in(record)?, Vec::new());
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
            if !matches!(edges, ClassEdges::Within(classes) if !classes.contains(store.resolve(superclass)?.number())) {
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
            let holder = links.item_of(link.number)?;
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
            self.found.sites.insert(link.site.into());
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Mentions> {
        let store = self.reader.store();
        self.named.ids.sort_unstable();
        self.named.ids.dedup();
        for mut id in self.named.ids {
            if self.named.with_labels {
                self.found.labelled.extend(store.ordinal_of(store.resolve(id)?)?);
            }
            while let Some(target) = store.redirect_of(id)? {
                if !store.ordinal_of(id)?.is_some_and(|ordinal| self.found.redirects.insert(ordinal)) {
                    break;
                }
                id = target;
            }
        }
        Ok(self.found)
    }
}

#[inline]
fn note([_, predicate, object]: [Term<'_>; 3], found: &mut Mentions, named: &mut Named) {
    if named.with_labels
        && let (Term::Property(_, number), _) | (_, Term::Property(_, number)) = (predicate, object)
    {
        named.ids.push(EntityId::property(number));
    }
    match object {
        // Any other IRI is a value, such as a website, and not a part of the entity.
        Term::Stored(id) if id.kind != StoredKind::Iri || matches!(predicate, Term::Property(Family::P, _)) => {
            found.nodes[id.kind as usize].insert(id.ordinal);
        }
        Term::Entity(id) => {
            named.ids.push(id);
            if let Term::Property(Family::Wdt | Family::Ps, INSTANCE_OF | SUBCLASS_OF) = predicate {
                found.classes.insert(id.number());
            }
        }
        _ => {}
    }
}
