//! One entity's data, decoded a kind at a time.

use std::cell::OnceCell;
use std::rc::Rc;

use wikimill_model::{EntityId, Family, Term, Vocab};

use super::page::{Page, Record};
use super::{Node, Pair, Reader, Segment, Statement};
use crate::Result;
use crate::facts::{Decoder, Snak, SnakRole};
use crate::format::record::Section;
use crate::format::stream::Fault;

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
    /// Its statements may imply claims. A piece of a huge entity cannot tell.
    pub(super) may_imply_claims: bool,
    /// Holds the nodes that implied claims borrow their values from.
    pub(super) unowned_statements: OnceCell<Vec<(u32, Node<'s>)>>,
}

impl Entity<'_, '_> {
    pub fn id(&self) -> EntityId {
        self.id
    }

    pub fn segment(&self) -> &Segment {
        self.reader.store()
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

    #[inline]
    pub(super) fn each_record<'a>(&'a self, mut read: impl FnMut(Record<'a>) -> Result<(), Fault>) -> Result<()> {
        let places = std::iter::once((&self.first.0, self.first.1)).chain(self.continued.iter().map(|page| (page, 0)));
        places
            .into_iter()
            .try_for_each(|(page, slot)| read(page.record_of(self.id, slot)))
            .map_err(|fault| fault.at(self.reader.store().pages.path()))
    }

    pub fn revision(&self) -> Result<Option<u64>> {
        let mut revision = None;
        self.each_record(|record| record.revision().map(|found| revision = revision.max(found)))?;
        Ok(revision)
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
    pub fn claims<'a>(&'a self, mut visit: impl FnMut(Term<'a>, Term<'a>)) -> Result<()> {
        self.stated_claims(&mut visit)?;
        if self.may_imply_claims {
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

    /// The best values of every property, which are all that a truthy dump has of statements.
    pub fn best_values(&self, decoder: &mut Decoder<'_, '_>) -> Result<Vec<Snak>> {
        let mut pairs = Vec::new();
        self.claims(|predicate, object| pairs.push((predicate, object)))?;
        decoder.snaks(&pairs, SnakRole::Direct)
    }

    /// Visits the statements of one property, or of all. Stops at the visitor's first error.
    pub fn statements(&self, only: Option<u32>, mut visit: impl FnMut(&Statement<'_, '_>) -> Result<()>) -> Result<()> {
        let mut visit = |statement: &Statement<'_, '_>| visit(statement).map_err(|error| Fault::Store(error.into()));
        self.each_record(|record| {
            record.statements(only, |found| if found.property == 0 { Ok(()) } else { visit(found) })
        })?;
        if !self.reader.store().manifest().has_stray_statements {
            return Ok(());
        }
        self.each_record(|record| {
            record.head(|triple| match triple {
                [Term::Entity(_), Term::Property(Family::P, property), node]
                    if only.is_none_or(|only| only == property) =>
                {
                    self.stray_statement(node, |pairs| visit(&Statement { node, property, pairs }))
                }
                _ => Ok(()),
            })
        })
    }

    /// A statement whose name does not start with this entity's id is stored wherever that name belongs.
    fn stray_statement(
        &self,
        node: Term<'_>,
        mut visit: impl FnMut(&[Pair<'_>]) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let boxed = |error| Fault::Store(Box::new(error));
        let Some(owner) = node.owner() else {
            return visit(&self.reader.node(node).map_err(boxed)?.pairs().map_err(boxed)?);
        };
        let Some(owner) = self.reader.entity(owner).map_err(boxed)? else { return Ok(()) };
        let each = |record: Record<'_>| {
            record.statements(None, |found| if found.node == node { visit(found.pairs) } else { Ok(()) })
        };
        owner.each_record(each).map_err(boxed)
    }

    /// Visits every triple about the entity, its `data:` node and its statements, each once.
    pub fn triples<'a>(&'a self, mut visit: impl FnMut([Term<'a>; 3]) -> Result<()>) -> Result<()> {
        self.each_record(|record| record.triples(|triple| visit(triple).map_err(|error| Fault::Store(error.into()))))
    }
}
