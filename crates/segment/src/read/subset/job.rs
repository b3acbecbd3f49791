//! One thread's share of an export: the triples of some records or nodes.

use roaring::RoaringBitmap;
use wikimill_model::{EntityId, EntityKind, Family, Term, Vocab};

use super::ClassEdges;
use super::mentions::{Extent, Mentions, Named, note};
use crate::format::posting::SUBCLASS_OF;
use crate::read::{Pair, Reader, TermKind, TripleWriter};
use crate::{Layers, Result};

pub(super) struct Job<'a, 'r, 's> {
    pub layers: &'a Layers,
    pub layer: usize,
    pub reader: &'a Reader<'r>,
    pub selected: &'a [RoaringBitmap],
    pub writer: &'a mut TripleWriter<'s>,
    pub found: Vec<Mentions>,
    pub named: Named,
}

impl Job<'_, '_, '_> {
    fn write(&mut self, triple: [Term<'_>; 3]) -> Result<()> {
        note(triple, &mut self.found[self.layer], &mut self.named);
        self.writer.write(triple)
    }

    pub fn node(&mut self, subject: Term<'_>) -> Result<()> {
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
        let (entity, Self { writer, found, named, reader, layer, .. }) = (self.reader.piece_in(id, record)?, self);
        let mut write = writer.write_run();
        entity.triples(|triple| {
            note(triple, &mut found[*layer], named);
            write(triple).map_err(|fault| fault.at(reader.store().path()))
        })
    }

    pub fn labels(&mut self, record: u64) -> Result<()> {
        let (id, mut labels) = (self.reader.id_in(record)?, Vec::new());
        let entity = self.reader.piece_in(id, record)?;
        entity.terms(TermKind::Label, |_| true, |language, text| labels.push(Term::Tagged(text, language)))?;
        labels.into_iter().try_for_each(|label| self.writer.write([Term::Entity(id), Vocab::Label.into(), label]))
    }

    pub fn class_edges(&mut self, ordinal: u32, edges: &ClassEdges) -> Result<()> {
        let store = self.reader.store();
        let class = self.reader.entity_in(store.id_of(ordinal)?, store.record_of(ordinal)?)?;
        let (subject, direct) = (Term::Entity(class.id()), Term::Property(Family::Wdt, SUBCLASS_OF));
        let mut superclasses = Vec::new();
        class.claims(|predicate, object| superclasses.extend(object.entity().filter(|_| predicate == direct)))?;
        for superclass in superclasses {
            if edges.may_lead_to(self.layers.resolve(superclass)?) {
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
    pub fn links(&mut self, item: EntityId) -> Result<()> {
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
