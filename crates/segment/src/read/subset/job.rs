//! One thread's share of an export: the triples of some records or nodes.

use roaring::RoaringBitmap;
use wikimill_model::{EntityId, EntityKind, Family, Term, Vocab};

use super::ClassEdges;
use super::mentions::{Extent, Mentions, Named, note};
use crate::format::posting::SUBCLASS_OF;
use crate::read::{Pair, Reader, TermKind, TripleSink};
use crate::{Layers, Result};

/// A subject with more triples is given in several runs.
const PAIRS_PER_RUN: usize = 4096;

pub(super) struct Job<'a, 'r, S> {
    pub layers: &'a Layers,
    pub layer: usize,
    pub reader: &'a Reader<'r>,
    pub selected: &'a [RoaringBitmap],
    pub sink: &'a mut S,
    pub found: Vec<Mentions>,
    pub named: Named,
}

impl<S: TripleSink> Job<'_, '_, S> {
    fn write<'t>(&mut self, subject: Term<'t>, pairs: &[Pair<'t>]) -> Result<()> {
        pairs.chunks(PAIRS_PER_RUN).try_for_each(|pairs| {
            let triples = pairs.iter().map(|&(predicate, object)| [subject, predicate, object]);
            let noted = triples.inspect(|&triple| note(triple, &mut self.found[self.layer], &mut self.named));
            self.reader.store().give(noted, self.sink)
        })
    }

    pub fn node(&mut self, subject: Term<'_>) -> Result<()> {
        self.write(subject, &self.reader.node(subject)?.pairs()?)
    }

    fn is_selected(&self, id: EntityId) -> Result<bool> {
        Ok(self.layers.find(id)?.is_some_and(|(layer, ordinal)| self.selected[layer].contains(ordinal)))
    }

    /// Returns whether the merged id is new to this job.
    fn mention_redirect(&mut self, id: EntityId) -> Result<bool> {
        Ok(self.layers.find(id)?.is_some_and(|(layer, ordinal)| self.found[layer].redirects.insert(ordinal)))
    }

    /// Writes one record of a selected entity. The entity's sitelinks and predicates go with its first record.
    pub fn record(&mut self, record: u64) -> Result<()> {
        let store = self.reader.store();
        let id = self.reader.id_in(record)?;
        self.entity(id, record)?;
        if store.manifest().has_stray_statements {
            self.stray_statements(id, record)?;
        }
        if store.first_record_of(id)? != Some(record) {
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

    pub fn entity(&mut self, id: EntityId, record: u64) -> Result<()> {
        let (entity, Self { sink, found, named, reader, layer, .. }) = (self.reader.piece_in(id, record)?, self);
        let mut write = sink.start_run(reader.store())?;
        entity.triples(|triple| {
            note(triple, &mut found[*layer], named);
            write(triple).map_err(|fault| fault.at(reader.store().path()))
        })
    }

    pub fn labels(&mut self, record: u64) -> Result<()> {
        let (id, mut labels) = (self.reader.id_in(record)?, Vec::new());
        let entity = self.reader.piece_in(id, record)?;
        entity.terms(TermKind::Label, |_| true, |language, text| labels.push(Term::Tagged(text, language)))?;
        self.reader
            .store()
            .give(labels.into_iter().map(|label| [Term::Entity(id), Vocab::Label.into(), label]), self.sink)
    }

    pub fn class_edges(&mut self, ordinal: u32, edges: &ClassEdges) -> Result<()> {
        let store = self.reader.store();
        let class = self.reader.entity_in(store.id_of(ordinal)?, store.record_of(ordinal)?)?;
        let (subject, direct) = (Term::Entity(class.id()), Term::Property(Family::Wdt, SUBCLASS_OF));
        let mut superclasses = Vec::new();
        class.claims(|predicate, object| superclasses.extend(object.entity().filter(|_| predicate == direct)))?;
        for superclass in superclasses {
            if edges.may_lead_to(self.layers.resolve(superclass)?) {
                self.write(subject, &[(direct, Term::Entity(superclass))])?;
            }
        }
        if !matches!(edges, ClassEdges::AllRanks) {
            return Ok(());
        }
        class.statements(Some(SUBCLASS_OF), |statement| {
            self.write(subject, &[(Term::Property(Family::P, SUBCLASS_OF), statement.node)])?;
            let is_wanted = |(predicate, _): &&Pair<'_>| {
                matches!(predicate, Term::Property(Family::Ps, _))
                    || matches!(predicate.vocab(), Some(Vocab::Type | Vocab::Rank))
            };
            self.write(statement.node, &Vec::from_iter(statement.pairs.iter().filter(is_wanted).copied()))
        })
    }

    /// Writes the entity's statements that are stored with another entity, unless that one is exported too.
    fn stray_statements(&mut self, id: EntityId, record: u64) -> Result<()> {
        self.reader.piece_in(id, record)?.statements(None, |statement| match statement.node.owner() {
            Some(owner) if !self.is_selected(owner)? => self.write(statement.node, statement.pairs),
            _ => Ok(()),
        })
    }

    /// An article that several items claim is described once, and is about only those that are selected.
    pub fn links(&mut self, item: EntityId) -> Result<()> {
        let store = self.reader.store();
        let links = store.sitelinks();
        for link in links.sitelinks(links.titles_of(item)?) {
            let link = link?;
            let mut holder = links.item_of(link.number)?;
            if self.layers.are_several() && (holder != item || self.layers.is_contested(link.host, link.title())?) {
                holder = self.layers.item_of(link.host, link.title())?.unwrap_or(item);
            }
            let describes = holder == item || !self.is_selected(holder)?;
            if !(describes && store.give_sitelink(&link, item, self.sink)?) {
                self.write(Term::Iri(&link.url()), &[(Vocab::About.into(), Term::Entity(item))])?;
            }
            if describes && link.is_described()? {
                let url = link.url();
                let node = self.reader.node(Term::Iri(&url))?;
                let mut pairs = node.pairs()?;
                pairs.retain(|pair| pair.0.vocab() != Some(Vocab::About));
                self.write(Term::Iri(&url), &pairs)?;
            }
            self.found[self.layer].sites.insert(link.site.into());
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Vec<Mentions>> {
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
