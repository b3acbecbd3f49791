//! The interner and triple buffer between every parser and the store's encoder.

use std::sync::Arc;

use crate::dropped::Dropped;
use crate::pool::{Pool, TextPool};
use crate::unclaimed::{Unclaimed, UnclaimedFinder};
use crate::{
    DateTime, Decimal, EntityId, InputFilter, Kind, Kinds, Namespaces, StatementId, StatementName, Tag, Term, TermId,
    Triple, Vocab, language,
};

/// A [`StatementId`] in 24 bytes: the owner's id, then the name. The spare top bits of the owner say which
/// [`StatementName`] variant it is, and whether the owner is in lower case.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct PackedStatement(u64, [u64; 2]);

const FORM_SHIFT: u32 = 56;

/// A buffer of a few thousand triples with their interned terms. Each thread clears and reuses its own, which is small
/// enough to stay in the CPU's cache.
#[derive(Default)]
pub struct Graph {
    namespaces: Arc<Namespaces>,
    filter: Option<Arc<InputFilter>>,
    input: u16,
    blank_scope: Option<u64>,
    seen: Kinds,
    last_kept_entity: Option<TermId>,
    dropped: Dropped,
    unclaimed: UnclaimedFinder,
    triples: Vec<Triple>,
    texts: TextPool,
    statements: Pool<PackedStatement>,
    references: Pool<[u8; 20]>,
    values: Pool<[u8; 16]>,
}

impl Graph {
    /// A graph for the input file with number `input`. Blank nodes of different inputs stay distinct.
    pub fn new(namespaces: &Namespaces, filter: &InputFilter, input: u16) -> Self {
        let filter = (*filter != InputFilter::default()).then(|| Arc::new(filter.clone()));
        Self { namespaces: Arc::new(namespaces.clone()), filter, input, ..Self::default() }
    }

    /// Adds `scope` to the labels of blank nodes, which keeps them apart from those of a store that the input joins.
    /// Wikibase's own labels are hashes of what they stand for, and stay.
    pub fn with_blank_scope(self, scope: Option<u64>) -> Self {
        Self { blank_scope: scope, ..self }
    }

    /// An empty graph with the same settings.
    pub fn empty_like(&self) -> Self {
        let (namespaces, filter) = (self.namespaces.clone(), self.filter.clone());
        Self { namespaces, filter, input: self.input, blank_scope: self.blank_scope, ..Self::default() }
    }

    pub fn namespaces(&self) -> &Namespaces {
        &self.namespaces
    }

    /// The input filter, or `None` if everything is kept.
    pub fn filter(&self) -> Option<&InputFilter> {
        self.filter.as_deref()
    }

    pub fn input(&self) -> u16 {
        self.input
    }

    /// The kinds of data that parsers offered, kept or not.
    pub fn seen(&self) -> Kinds {
        self.seen
    }

    pub fn dropped(&self) -> Dropped {
        self.dropped
    }

    /// Ends a chunk of input, and returns the claims that it seems to lack.
    pub fn take_unclaimed(&mut self) -> Unclaimed {
        std::mem::take(&mut self.unclaimed).finish()
    }

    /// Clears this graph, and trades places with `next`, which goes on with the same chunk of input.
    pub fn clear_and_continue_in(&mut self, next: &mut Self) {
        self.clear();
        std::mem::swap(&mut self.unclaimed, &mut next.unclaimed);
        std::mem::swap(self, next);
    }

    /// Whether `triple` says that a wiki page is `schema:about` an entity. That triple alone makes a sitelink.
    pub fn is_sitelink(&self, triple: &Triple) -> bool {
        triple.predicate == TermId::vocab(Vocab::About)
            && triple.object.tag() == Tag::Entity
            && matches!(self.term(triple.subject), Term::Iri(url) if crate::title::wiki_host_in_url(url).is_some())
    }

    /// Records that the input includes this kind of data, even if it has no such triple.
    pub fn mark_seen(&mut self, kind: Kind) {
        self.seen |= Kinds::of(kind);
    }

    pub fn triples(&self) -> &[Triple] {
        &self.triples
    }

    pub fn text_bytes(&self) -> usize {
        self.texts.bytes()
    }

    /// One more than the largest [`TermId::index`] with this tag.
    pub fn index_limit(&self, tag: Tag) -> usize {
        match tag {
            Tag::Statement => self.statements.len(),
            Tag::Reference => self.references.len(),
            Tag::Value => self.values.len(),
            _ => self.texts.len(),
        }
    }

    /// Removes all triples and terms. Ids that index the graph's tables become invalid.
    pub fn clear(&mut self) {
        self.seen = Kinds::NONE;
        self.dropped = Dropped::default();
        self.unclaimed.judge_statements();
        self.last_kept_entity = None;
        self.triples.clear();
        self.texts.clear();
        self.statements.clear();
        self.references.clear();
        self.values.clear();
    }

    /// Drops the triples after the first `count`, so that a parser can undo a partly read entity.
    pub fn truncate(&mut self, count: usize) {
        self.triples.truncate(count);
        self.last_kept_entity = None;
    }

    /// Interns an unescaped IRI.
    #[inline]
    pub fn iri(&mut self, iri: &str) -> TermId {
        self.intern(self.namespaces.term(iri))
    }

    /// Interns a blank node of this graph's input.
    pub fn blank(&mut self, label: &str) -> TermId {
        let is_hash = || label.len() == 32 && label.bytes().all(|byte| byte.is_ascii_hexdigit());
        let scoped = self.blank_scope.filter(|_| !is_hash()).map(|scope| format!("{label}-{scope:016x}"));
        self.intern(Term::Blank(self.input, scoped.as_deref().unwrap_or(label)))
    }

    /// # Panics
    /// On [`Term::Stored`], which means something only in its store.
    #[inline(always)]
    pub fn intern(&mut self, term: Term<'_>) -> TermId {
        let (tag, payload) = match term {
            Term::Vocab(vocab) => return TermId::vocab(vocab),
            Term::Entity(id) => return TermId::entity(id),
            Term::Data(id) => return TermId::data(id),
            Term::Property(family, number) => return TermId::property(family, number),
            Term::BetaVocab(vocab) => (Tag::BetaVocab, vocab as u64),
            Term::Statement(id) => (Tag::Statement, self.intern_statement(id).into()),
            Term::Reference(hash) => (Tag::Reference, self.references.intern(hash).into()),
            Term::Value(hash) => (Tag::Value, self.values.intern(hash).into()),
            Term::Integer(value) => (Tag::Integer, value),
            Term::Decimal(value) => (Tag::Decimal, value.to_bits()),
            Term::DateTime(value) => (Tag::DateTime, value.to_bits()),
            Term::Iri(iri) => (Tag::Iri, self.intern_text(iri)),
            Term::Text(text) => (Tag::Text, self.intern_text(text)),
            Term::Blank(input, label) => (Tag::Blank, u64::from(input) << 32 | self.intern_text(label)),
            Term::Typed(text, datatype) => (Tag::Typed, self.intern_text(datatype) << 32 | self.intern_text(text)),
            Term::Tagged(text, tag) => {
                let code =
                    language::code(tag).map_or_else(|| u64::from(language::CODES) + self.intern_text(tag), u64::from);
                (Tag::Tagged, code << 32 | self.intern_text(text))
            }
            Term::Stored(_) => panic!("a stored id cannot be interned without its store"),
        };
        TermId::new(tag, payload)
    }

    #[inline]
    fn intern_text(&mut self, text: &str) -> u64 {
        self.texts.intern(text).into()
    }

    fn intern_statement(&mut self, id: StatementId<'_>) -> u32 {
        let (form, name) = match id.name {
            StatementName::LowerUuid(uuid) => (0, u128::from_le_bytes(uuid)),
            StatementName::UpperUuid(uuid) => (2, u128::from_le_bytes(uuid)),
            StatementName::Text(text) => (4, self.intern_text(text).into()),
        };
        let owner = id.owner.to_bits() | (form | u64::from(id.lower_case_owner)) << FORM_SHIFT;
        self.statements.intern(PackedStatement(owner, [name as u64, (name >> 64) as u64]))
    }

    /// The term that `id` stands for.
    #[inline(always)]
    pub fn term(&self, id: TermId) -> Term<'_> {
        let (payload, index) = (id.payload(), id.index());
        let high = (payload >> 32) as u32;
        match id.tag() {
            Tag::Vocab => Term::Vocab(Vocab::ALL[index]),
            Tag::BetaVocab => Term::BetaVocab(Vocab::ALL[index]),
            Tag::Property => {
                id.as_property().map(|(family, number)| Term::Property(family, number)).expect("tagged so")
            }
            Tag::Entity => Term::Entity(entity_in(payload)),
            Tag::Data => Term::Data(entity_in(payload)),
            Tag::Statement => Term::Statement(self.statement(index)),
            Tag::Reference => Term::Reference(self.references.get(index)),
            Tag::Value => Term::Value(self.values.get(index)),
            Tag::Iri => Term::Iri(self.texts.get(index)),
            Tag::Blank => Term::Blank(high as u16, self.texts.get(index)),
            Tag::Integer => Term::Integer(payload),
            Tag::Decimal => Term::Decimal(Decimal::from_bits(payload)),
            Tag::DateTime => Term::DateTime(DateTime::from_bits(payload)),
            Tag::Text => Term::Text(self.texts.get(index)),
            Tag::Typed => Term::Typed(self.texts.get(index), self.texts.get(high as usize)),
            Tag::Tagged => Term::Tagged(self.texts.get(index), self.language(id)),
        }
    }

    #[inline(always)]
    fn language(&self, tagged: TermId) -> &str {
        let code = (tagged.payload() >> 32) as u32;
        language::tag(code).unwrap_or_else(|| self.texts.get((code - language::CODES) as usize))
    }

    #[inline(always)]
    fn statement(&self, index: usize) -> StatementId<'_> {
        let PackedStatement(owner, [low, high]) = self.statements.get(index);
        let uuid = (u128::from(high) << 64 | u128::from(low)).to_le_bytes();
        let name = match owner >> FORM_SHIFT >> 1 {
            0 => StatementName::LowerUuid(uuid),
            1 => StatementName::UpperUuid(uuid),
            _ => StatementName::Text(self.texts.get(low as usize)),
        };
        StatementId { owner: entity_in(owner), lower_case_owner: owner >> FORM_SHIFT & 1 == 1, name }
    }

    /// The entity whose record holds the triples with this subject.
    #[inline]
    pub fn owner(&self, subject: TermId) -> Option<EntityId> {
        match subject.tag() {
            Tag::Entity | Tag::Data => Some(entity_in(subject.payload())),
            Tag::Statement => Some(entity_in(self.statements.get(subject.index()).0)),
            _ => None,
        }
    }

    /// Whether the filter may keep a triple with this subject and predicate. If not, a parser can skip the object.
    #[inline(always)]
    pub fn admits(&mut self, subject: TermId, predicate: TermId) -> bool {
        self.seen |= Kinds::implied_by(predicate);
        let Some(filter) = &self.filter else { return true };
        let is_kept = filter.admits(subject, predicate, || self.texts.get(subject.index()))
            || self.may_be_only_triple(subject)
            || self.unclaimed.wants(filter, subject, predicate);
        if !is_kept {
            self.dropped.note(subject, predicate);
        }
        is_kept
    }

    /// Whether [`InputFilter::every_entity`] applies: `subject` is an entity of which no triple has been kept yet.
    #[inline]
    pub fn may_be_only_triple(&self, subject: TermId) -> bool {
        subject.tag() == Tag::Entity
            && self.last_kept_entity != Some(subject)
            && self.filter.as_ref().is_some_and(|filter| filter.every_entity)
    }

    /// Adds a triple if the filter keeps it.
    #[inline]
    pub fn push(&mut self, subject: TermId, predicate: TermId, object: TermId) {
        if self.admits(subject, predicate) {
            self.push_admitted(subject, predicate, object);
        }
    }

    /// As [`Self::push`], for a caller that has already checked [`Self::admits`].
    #[inline(always)]
    pub fn push_admitted(&mut self, subject: TermId, predicate: TermId, object: TermId) {
        let triple = Triple { subject, predicate, object };
        if let Some(filter) = &self.filter {
            let mut is_kept = filter.admits_object(triple, || self.language(object));
            if self.unclaimed.wants(filter, subject, predicate) {
                self.triples.extend(self.unclaimed.note(triple));
                is_kept &= filter.admits(subject, predicate, || self.texts.get(subject.index()));
            }
            if !is_kept && !self.may_be_only_triple(subject) {
                return;
            }
            if subject.tag() == Tag::Entity {
                self.last_kept_entity = Some(subject);
                self.unclaimed.note_claim(triple);
            }
        }
        self.triples.push(triple);
    }

    /// Whether [notes](crate::note) are kept. A store that is made for one table has no use for them.
    #[inline]
    pub fn keeps_notes(&self) -> bool {
        self.filter.as_ref().is_none_or(|filter| !filter.every_entity)
    }

    /// Adds a [note](crate::note), if notes and data of that subject's kind are kept.
    #[inline]
    pub fn note(&mut self, subject: TermId, predicate: Vocab, object: Term<'_>) {
        let predicate = TermId::vocab(predicate);
        if self.keeps_notes() && self.filter.as_ref().is_none_or(|filter| filter.admits(subject, predicate, || "")) {
            let object = self.intern(object);
            self.triples.push(Triple { subject, predicate, object });
        }
    }

    /// Of the triples after the first `count`, moves those about `subject` to the front. Both groups keep their order.
    pub fn bring_together(&mut self, count: usize, subject: TermId) {
        self.triples[count..].sort_by_key(|triple| triple.subject != subject);
    }

    /// Copies a triple from another graph, without filtering it again.
    pub fn copy_from(&mut self, other: &Self, triple: Triple) {
        // Not `map`: the compiler may leave its closure as a call for each term.
        let subject = self.intern(other.term(triple.subject));
        let predicate = self.intern(other.term(triple.predicate));
        let object = self.intern(other.term(triple.object));
        self.triples.push(Triple { subject, predicate, object });
    }

    /// Interns and adds a triple.
    pub fn add(&mut self, subject: Term<'_>, predicate: Term<'_>, object: Term<'_>) {
        let [subject, predicate, object] = [subject, predicate, object].map(|term| self.intern(term));
        self.push(subject, predicate, object);
    }
}

#[inline]
fn entity_in(bits: u64) -> EntityId {
    EntityId::from_bits(bits & ((1 << FORM_SHIFT) - 1)).expect("term ids are made from valid entity ids")
}
