//! One entity's data, decoded a kind at a time.

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

use wikimill_disk::IoContext;
use wikimill_model::value::DataValue;
use wikimill_model::{EntityId, Family, Term, Vocab};

use super::page::{Page, Record};
use super::{Node, Pair, Reader, Segment, Statement};
use crate::Result;
use crate::facts::{Decoder, Snak, denied};
use crate::format::record::Section;
use crate::format::stream::Fault;

/// Wikidata's largest entities go on in one further page at most.
const GIANT_PAGES: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TermKind {
    Label,
    Description,
    Alias,
}

/// A handle on an entity's record. Each method decompresses only the stream that it reads, once per page.
///
/// Values come in no promised order. Sitelinks are in [`Segment::sitelinks`](super::Segment::sitelinks).
pub struct Entity<'r, 's> {
    pub(super) reader: &'r Reader<'s>,
    pub(super) id: EntityId,
    pub(super) record: u64,
    pub(super) first: (Rc<Page<'s>>, usize),
    /// A huge entity goes on in slot 0 of further pages.
    pub(super) continued: Vec<Rc<Page<'s>>>,
    /// False for one page's piece of a huge entity, which is too little to derive claims from.
    pub(super) is_whole: bool,
    /// Where its stray statements are, in the order of their links in the head.
    pub(super) strays: OnceCell<Vec<Stray<'s>>>,
}

/// A statement whose name does not start with its entity's id is stored wherever that name belongs.
pub(super) enum Stray<'s> {
    /// It is a blank node, or its name starts with no entity's id.
    Node(Node<'s>),
    /// It is among the statements of another entity, whose records are in these pages and slots.
    InEntity(EntityId, Vec<(Rc<Page<'s>>, usize)>),
}

impl<'r, 's> Entity<'r, 's> {
    pub fn id(&self) -> EntityId {
        self.id
    }

    pub fn reader(&self) -> &'r Reader<'s> {
        self.reader
    }

    pub fn segment(&self) -> &Segment {
        self.reader.store()
    }

    /// Whether it is so far beyond Wikidata's largest that it should be read [in pieces](Self::each_piece).
    #[inline]
    pub(crate) fn is_giant(&self) -> bool {
        self.continued.len() >= GIANT_PAGES
    }

    /// Visits the entity, or a huge one a page at a time, so that only that page is held decompressed.
    pub fn each_piece<E: From<crate::Error>>(
        &self,
        mut visit: impl FnMut(&Entity<'_, '_>) -> Result<(), E>,
    ) -> Result<(), E> {
        if self.continued.is_empty() {
            return visit(self);
        }
        let mut records = (self.record..).take(1 + self.continued.len());
        records.try_for_each(|record| visit(&self.reader.store().reader().piece_in(self.id, record)?))
    }

    /// The page and slot of each of its records.
    #[inline]
    fn places(&self) -> impl Iterator<Item = (&Rc<Page<'s>>, usize)> {
        std::iter::once((&self.first.0, self.first.1)).chain(self.continued.iter().map(|page| (page, 0)))
    }

    #[inline]
    fn each_record<'a>(&'a self, mut read: impl FnMut(Record<'a>) -> Result<(), Fault>) -> Result<()> {
        self.places()
            .try_for_each(|(page, slot)| read(page.record_of(self.id, slot)))
            .map_err(|fault| fault.at(self.reader.store().pages.path()))
    }

    pub fn revision(&self) -> Result<Option<u64>> {
        let mut revision = None;
        self.each_record(|record| record.revision().map(|found| revision = revision.max(found)))?;
        Ok(revision)
    }

    /// The time of its last edit.
    pub fn modified(&self) -> Result<Option<Term<'_>>> {
        let mut latest: Option<Term<'_>> = None;
        self.each_record(|record| {
            record.head(|[_, predicate, time]| {
                if predicate.vocab() == Some(Vocab::DateModified)
                    && latest.is_none_or(|latest| latest.lexical() < time.lexical())
                {
                    latest = Some(time);
                }
                Ok(())
            })
        })?;
        Ok(latest)
    }

    /// The triples about `data:` and the entity that are neither terms, claims nor statements: its type, revision, date,
    /// a property's datatype, a lexeme's lemmas and forms.
    pub fn head(&self) -> Result<Vec<[Term<'_>; 3]>> {
        let mut triples = Vec::new();
        self.each_record(|record| {
            record.head(|triple| {
                triples.push(triple);
                Ok(())
            })
        })?;
        Ok(triples)
    }

    /// The first object of `predicate` in [`Self::head`].
    pub fn head_value(&self, predicate: Vocab) -> Result<Option<Term<'_>>> {
        Ok(self.head()?.into_iter().find(|triple| triple[1].vocab() == Some(predicate)).map(|triple| triple[2]))
    }

    /// A property's datatype as the ontology names it, such as `ExternalId`.
    pub fn datatype(&self) -> Result<Option<String>> {
        let Some(datatype) = self.head_value(Vocab::PropertyType)? else { return Ok(None) };
        Ok(self.segment().dictionary().iri(datatype)?.and_then(|iri| iri.rsplit('#').next().map(String::from)))
    }

    /// Visits language and text of the terms whose language is `wanted`. A label is an `rdfs:label`.
    #[inline]
    pub fn terms<'a>(
        &'a self,
        kind: TermKind,
        mut wanted: impl FnMut(&str) -> bool,
        mut visit: impl FnMut(&'a str, &'a str),
    ) -> Result<()> {
        let section = [Section::Labels, Section::Descriptions, Section::Aliases][kind as usize];
        self.each_record(|record| {
            record.terms(section, &mut wanted, |language, bits, text| {
                if bits & 1 == 1 {
                    visit(language, text);
                }
                Ok(())
            })
        })
    }

    /// Visits predicate and object of the `wdt:` and `wdtn:` triples, and of `rdf:type wdno:`.
    ///
    /// Where a property has statements but no such triples, it visits those that Wikibase would have written.
    #[inline]
    pub fn claims<'a>(&'a self, visit: impl FnMut(Term<'a>, Term<'a>)) -> Result<()> {
        self.claims_and_implied(self.segment().manifest().has_implied_claims, visit)
    }

    /// As [`Self::claims`], but also derives the implied claims in a store of release 0.1.0, which does not record
    /// whether it has any. That is slower, and makes it comparable with a later conversion of the same dump.
    pub fn comparable_claims<'a>(&'a self, visit: impl FnMut(Term<'a>, Term<'a>)) -> Result<()> {
        let manifest = self.segment().manifest();
        self.claims_and_implied(manifest.has_implied_claims || manifest.newest_edit.is_none(), visit)
    }

    #[inline]
    fn claims_and_implied<'a>(&'a self, with_implied: bool, mut visit: impl FnMut(Term<'a>, Term<'a>)) -> Result<()> {
        self.stated_claims(&mut visit)?;
        if with_implied && self.is_whole {
            for (property, value) in self.implied_claims()? {
                match value {
                    Some(value) => visit(Term::Property(Family::Wdt, property), value),
                    None => visit(Vocab::Type.into(), Term::Property(Family::Wdno, property)),
                }
            }
        }
        Ok(())
    }

    #[inline]
    pub(super) fn stated_claims<'a>(&'a self, mut visit: impl FnMut(Term<'a>, Term<'a>)) -> Result<()> {
        self.each_record(|record| {
            record.claims(|predicate, object| {
                visit(predicate, object);
                Ok(())
            })
        })
    }

    /// Replaces the content of `snaks` by the best values of the `wanted` properties, in order of property. They are all
    /// that a truthy dump has of statements.
    pub fn best_values(
        &self,
        wanted: impl Fn(u32) -> bool,
        decoder: &mut Decoder<'_, '_>,
        snaks: &mut Vec<Snak>,
    ) -> Result<()> {
        snaks.clear();
        let mut outcome = Ok(());
        self.claims(|predicate, object| match (predicate, denied(&(predicate, object))) {
            (Term::Property(Family::Wdt, property), _) if outcome.is_ok() && wanted(property) => {
                match decoder.simple(object) {
                    Ok(value) => snaks.push(Snak { property, value }),
                    Err(error) => outcome = Err(error),
                }
            }
            (_, Some(property)) if wanted(property) => snaks.push(Snak { property, value: DataValue::NoValue }),
            _ => {}
        })?;
        snaks.sort_by_key(|snak| snak.property);
        outcome
    }

    /// Visits the statements of one property, or of all, as the input has them. Stops at the visitor's first error.
    ///
    /// To read values, use [`Self::ranked_statements`].
    pub fn statements<'a>(
        &'a self,
        only: Option<u32>,
        mut visit: impl FnMut(&Statement<'a, '_>) -> Result<()>,
    ) -> Result<()> {
        let mut visit = |statement: &Statement<'a, '_>| visit(statement).map_err(|error| Fault::Store(error.into()));
        self.each_record(|record| {
            record.statements(only, |found| if found.property == 0 { Ok(()) } else { visit(found) })
        })?;
        if !self.segment().manifest().has_stray_statements {
            return Ok(());
        }
        let links = self.stray_links()?;
        for (&(property, node), stray) in links.iter().zip(self.strays(&links)?) {
            let mut visit = |pairs: &[Pair<'a>]| visit(&Statement { node, property, pairs });
            let visited = match stray {
                _ if only.is_some_and(|only| only != property) => Ok(()),
                Stray::Node(found) => visit(&found.pairs()?),
                Stray::InEntity(owner, records) => records.iter().try_for_each(|(page, slot)| {
                    let record = page.record_of(*owner, *slot);
                    record.statements(None, |found| if found.node == node { visit(found.pairs) } else { Ok(()) })
                }),
            };
            visited.map_err(|fault| fault.at(self.segment().pages.path()))?;
        }
        Ok(())
    }

    /// The property and name of each stray statement.
    fn stray_links(&self) -> Result<Vec<(u32, Term<'_>)>> {
        let links = self.head()?.into_iter().filter_map(|triple| match triple {
            [Term::Entity(_), Term::Property(Family::P, property), node] => Some((property, node)),
            _ => None,
        });
        Ok(links.collect())
    }

    fn strays(&self, links: &[(u32, Term<'_>)]) -> Result<&[Stray<'s>]> {
        if let Some(strays) = self.strays.get() {
            return Ok(strays);
        }
        let locate = |&(_, node): &(u32, Term<'_>)| {
            let Some(owner) = node.owner() else { return self.reader.node(node).map(Stray::Node) };
            let mut records = Vec::new();
            if let Some(entity) = self.reader.entity(owner)? {
                records.extend(entity.places().map(|(page, slot)| (page.clone(), slot)));
            }
            Ok(Stray::InEntity(owner, records))
        };
        let strays = links.iter().map(locate).collect::<Result<_>>()?;
        Ok(self.strays.get_or_init(|| strays))
    }

    /// Visits every triple about the entity, its `data:` node and its statements, each once.
    pub fn triples<'a>(&'a self, mut visit: impl FnMut([Term<'a>; 3]) -> Result<()>) -> Result<()> {
        self.each_record(|record| record.triples(|triple| visit(triple).map_err(|error| Fault::Store(error.into()))))
    }
}

/// Only a page's slot 0 can continue a huge entity, so only there is the owner's `first_record` looked up.
#[inline]
fn starts_entity(record: u64, slot: usize, first_record: impl FnOnce() -> Result<Option<u64>>) -> Result<bool> {
    Ok(slot > 0 || first_record()? == Some(record))
}

impl Segment {
    pub(super) fn first_record_of(&self, id: EntityId) -> Result<Option<u64>> {
        self.ordinal_of(id)?.map(|ordinal| self.record_of(ordinal)).transpose()
    }
}

impl<'s> Reader<'s> {
    /// The entity with exactly this id: a merged id gives the redirect itself. See [`Segment::resolve`].
    pub fn entity(&self, id: EntityId) -> Result<Option<Entity<'_, 's>>> {
        self.store().first_record_of(id)?.map(|record| self.entity_in(id, record)).transpose()
    }

    /// The entity `id`, whose [`Segment::record_of`] the caller already has.
    pub fn entity_in(&self, id: EntityId, record: u64) -> Result<Entity<'_, 's>> {
        let (number, slot) = self.store().pages.locate(record)?;
        let mut entity = Entity { is_whole: true, ..self.piece_at(id, record, number, slot)? };
        if slot + 1 == entity.first.0.slots {
            let pages = self.store().pages_continuing(id, number)?;
            entity.continued = pages.map(|number| self.page(number)).collect::<Result<_>>()?;
        }
        Ok(entity)
    }

    /// The entity that starts in this record. `None` if the record only continues a huge one.
    pub fn entity_at(&self, record: u64) -> Result<Option<Entity<'_, 's>>> {
        let (store, (number, slot)) = (self.store(), self.store().pages.locate(record)?);
        let id = self.page(number)?.record(slot).at(store.pages.path())?.owner;
        let is_first = starts_entity(record, slot, || store.first_record_of(id))?;
        is_first.then(|| self.entity_in(id, record)).transpose()
    }

    /// Visits each entity that starts in these pages, with its ordinal. It keeps no page afterwards.
    pub(crate) fn visit_entities_of(
        &self,
        pages: Range<u64>,
        mut visit: impl FnMut(&Entity<'_, 's>, u32) -> Result<()>,
    ) -> Result<()> {
        let segment = self.store();
        let [mut entities, mut records] = [&segment.entities, &segment.records].map(|array| array.cursor());
        for number in pages {
            let page = self.page(number)?;
            for (slot, record) in (0..page.slots).zip(segment.pages.key(number)?..) {
                let id = page.record(slot).at(segment.pages.path())?.owner;
                let Some(ordinal) = entities.position(id.to_bits())? else { continue };
                if starts_entity(record, slot, || Ok(Some(records.get(ordinal)?)))? {
                    visit(&self.entity_in(id, record)?, ordinal as u32)?;
                }
            }
            self.forget_pages();
        }
        Ok(())
    }

    /// What one record holds of the entity `id`, which is all of it unless it is huge.
    pub(super) fn piece_in(&self, id: EntityId, record: u64) -> Result<Entity<'_, 's>> {
        let (number, slot) = self.store().pages.locate(record)?;
        self.piece_at(id, record, number, slot)
    }

    #[inline]
    fn piece_at(&self, id: EntityId, record: u64, page: u64, slot: usize) -> Result<Entity<'_, 's>> {
        let first = (self.page(page)?, slot);
        Ok(Entity { reader: self, id, record, first, continued: Vec::new(), is_whole: false, strays: OnceCell::new() })
    }
}
