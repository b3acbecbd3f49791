//! One entity's triples, sorted into kinds and written to a slot of each stream.

use wikimill_disk::bytes::{put_prefixed, put_varint, put_zigzag};
use wikimill_model::order::{drop_repeats, group_in_order};
use wikimill_model::{DateTime, EntityId, Family, Graph, StatementName, Tag, Term, TermId, Triple, Vocab, language};

use crate::Posting;
use crate::format::posting::{INSTANCE_OF, SUBCLASS_OF};
use crate::format::record::statement_flags::{BEST, FORM_SHIFT, RANK_MASK, RANKS, REPEATS_CLAIM, TYPED};
use crate::format::record::{CLAIM_OBJECT, SECTIONS, Section, language_marks, term_predicates};
use crate::format::stream::StreamWriter;
use crate::format::term::{Context, TermSink, put_entity, put_term, statement_form};

pub type IdPair = (TermId, TermId);

const TYPE: TermId = TermId::vocab(Vocab::Type);
const RANK: TermId = TermId::vocab(Vocab::Rank);
const STATEMENT: TermId = TermId::vocab(Vocab::Statement);
const BEST_RANK: TermId = TermId::vocab(Vocab::BestRank);
const LABEL: TermId = TermId::vocab(Vocab::Label);
const PREF_LABEL: TermId = TermId::vocab(Vocab::PrefLabel);
const NAME: TermId = TermId::vocab(Vocab::Name);
const DESCRIPTION: TermId = TermId::vocab(Vocab::Description);
const ALT_LABEL: TermId = TermId::vocab(Vocab::AltLabel);

struct Draft {
    id: TermId,
    /// The property that links the entity to it, or 0.
    property: u32,
    flags: u8,
    /// The index of the claim with the same value. Like `pairs`, it is set when the record is written.
    claim: Option<usize>,
    pairs: std::ops::Range<usize>,
}

impl Draft {
    fn rank(&self) -> Option<Vocab> {
        RANKS.get(usize::from(self.flags & RANK_MASK).wrapping_sub(1)).copied()
    }

    fn is_deprecated(&self) -> bool {
        self.rank() == Some(Vocab::DeprecatedRank)
    }
}

/// Collects triples of one owner in any order and with repeats. Statements, their triples, aliases and the like keep
/// the order in which they came, which is the only place where RDF has Wikibase's.
#[derive(Default)]
pub struct RecordBuilder {
    data: Vec<IdPair>,
    other: Vec<IdPair>,
    /// Labels, descriptions and aliases: the literal, and a bit for each of its predicates.
    terms: [Vec<(TermId, u8)>; 3],
    claims: Vec<IdPair>,
    statements: Vec<Draft>,
    /// For each statement of the graph, one more than its place in `statements`, or 0.
    places: Vec<u32>,
    statement_pairs: Vec<(u32, IdPair)>,
    is_subject: bool,
    /// Some entity links to a statement that cannot be in its record, such as one named after another entity.
    pub has_stray_statements: bool,
    /// The latest `schema:dateModified` of any record.
    pub newest_edit: Option<DateTime>,
}

impl RecordBuilder {
    #[inline]
    pub fn add(&mut self, graph: &Graph, owner: EntityId, Triple { subject, predicate, object }: Triple) {
        match subject.tag() {
            Tag::Statement => self.add_to_statement(subject, predicate, object),
            Tag::Data => self.data.push((predicate, object)),
            _ => {
                self.is_subject = true;
                self.add_to_entity(graph, owner, predicate, object);
            }
        }
    }

    #[inline]
    fn add_to_entity(&mut self, graph: &Graph, owner: EntityId, predicate: TermId, object: TermId) {
        if object.tag() == Tag::Tagged {
            let [labels, descriptions, aliases] = &mut self.terms;
            match predicate {
                DESCRIPTION => return descriptions.push((object, 1)),
                ALT_LABEL => return aliases.push((object, 1)),
                LABEL | PREF_LABEL | NAME => {
                    let bit = 1 << (u8::from(predicate == PREF_LABEL) + 2 * u8::from(predicate == NAME));
                    return match labels.last_mut() {
                        Some((last, bits)) if *last == object => *bits |= bit,
                        _ => labels.push((object, bit)),
                    };
                }
                _ => {}
            }
        }
        match predicate.as_property() {
            Some((Family::Wdt | Family::Wdtn, _)) => return self.claims.push((predicate, object)),
            Some((Family::P, number)) if object.tag() == Tag::Statement && graph.owner(object) == Some(owner) => {
                let place = self.place_of(object);
                let draft = &mut self.statements[place as usize];
                if draft.property == 0 || draft.property == number {
                    draft.property = number;
                    return;
                }
            }
            None if predicate == TYPE && matches!(object.as_property(), Some((Family::Wdno, _))) => {
                return self.claims.push((predicate, object));
            }
            _ => {}
        }
        self.has_stray_statements |= matches!(predicate.as_property(), Some((Family::P, _)));
        self.other.push((predicate, object));
    }

    #[inline]
    fn add_to_statement(&mut self, statement: TermId, predicate: TermId, object: TermId) {
        let place = self.place_of(statement);
        let flags = &mut self.statements[place as usize].flags;
        match (predicate, object) {
            (TYPE, STATEMENT) => return *flags |= TYPED,
            (TYPE, BEST_RANK) => return *flags |= BEST,
            (RANK, _) => {
                if let Some(rank) = RANKS.iter().position(|&rank| TermId::vocab(rank) == object)
                    && [0, rank as u8 + 1].contains(&(*flags & RANK_MASK))
                {
                    return *flags |= rank as u8 + 1;
                }
            }
            _ => {}
        }
        self.statement_pairs.push((place, (predicate, object)));
    }

    #[inline]
    fn place_of(&mut self, statement: TermId) -> u32 {
        if statement.index() >= self.places.len() {
            self.places.resize(2 * statement.index() + 1, 0);
        }
        let place = &mut self.places[statement.index()];
        if *place == 0 {
            self.statements.push(Draft { id: statement, property: 0, flags: 0, claim: None, pairs: 0..0 });
            *place = self.statements.len() as u32;
        }
        *place - 1
    }

    pub fn is_empty(&self) -> bool {
        !self.is_subject && self.data.is_empty() && self.statements.is_empty()
    }

    /// Writes the record, calls `post` for each bitmap that it belongs in, and clears the builder. Returns the number
    /// of distinct triples.
    pub fn write(
        &mut self,
        graph: &Graph,
        owner: EntityId,
        streams: &mut [StreamWriter; SECTIONS],
        mut post: impl FnMut(Posting),
    ) -> u64 {
        for pairs in [&mut self.data, &mut self.claims] {
            pairs.sort_unstable();
            pairs.dedup();
        }
        drop_repeats(&mut self.other, |_| ());
        for &(_, time) in self.data.iter().filter(|pair| pair.0 == TermId::vocab(Vocab::DateModified)) {
            if let Term::DateTime(time) = graph.term(time) {
                self.newest_edit = self.newest_edit.max(Some(time));
            }
        }
        let head = &mut streams[Section::Head as usize];
        put_entity(head.bytes(), owner);
        put_varint(head.bytes(), self.data.len() as u64);
        put_pairs(head, Context::of(owner), graph, self.data.iter().chain(&self.other));
        put_pairs(&mut streams[Section::Claims as usize], Context::of(owner), graph, &self.claims);
        let mut triples = count_triples(self.data.iter().chain(&self.other)) + self.claims.len() as u64;

        for (terms, section) in self.terms.iter_mut().zip([Section::Labels, Section::Descriptions, Section::Aliases]) {
            if section == Section::Aliases {
                terms.sort_by_key(|term| term.0.language_key());
                drop_repeats(terms, |term| term.0.language_key());
            } else {
                terms.sort_unstable_by_key(|term| term.0);
            }
            triples += put_terms(&mut streams[section as usize], graph, terms, term_predicates(section).len());
        }
        triples += self.put_statements(&mut streams[Section::Statements as usize], graph, owner);
        streams.iter_mut().for_each(StreamWriter::end_slot);

        self.post_claims(owner, &mut post);
        self.post_outranked_classes(&mut post);
        if self.may_imply_claims() {
            post(Posting::MayImplyClaims);
        }
        self.statements.drain(..).for_each(|draft| self.places[draft.id.index()] = 0);
        self.statement_pairs.clear();
        self.data.clear();
        self.other.clear();
        self.claims.clear();
        self.is_subject = false;
        triples
    }

    fn put_statements(&mut self, stream: &mut StreamWriter, graph: &Graph, owner: EntityId) -> u64 {
        // Pairs nearly always arrive grouped by statement.
        if !self.statement_pairs.is_sorted_by_key(|pair| pair.0) {
            self.statement_pairs.sort_by_key(|pair| pair.0);
        }
        drop_repeats(&mut self.statement_pairs, |pair| pair.0);
        let mut start = 0;
        for pairs in self.statement_pairs.chunk_by(|a, b| a.0 == b.0) {
            let draft = &mut self.statements[pairs[0].0 as usize];
            draft.pairs = start..start + pairs.len();
            start += pairs.len();
            let [ps, wdt] = [Family::Ps, Family::Wdt].map(|family| TermId::property(family, draft.property));
            let main_value = pairs.iter().find(|(_, pair)| pair.0 == ps);
            draft.claim = main_value.and_then(|(_, pair)| self.claims.binary_search(&(wdt, pair.1)).ok());
        }
        group_in_order(&mut self.statements, |draft| draft.property);

        let mut triples = count_triples(self.statement_pairs.iter().map(|(_, pair)| pair));
        let mut next_claim = 0;
        for draft in &self.statements {
            triples += u64::from((draft.flags & !RANK_MASK).count_ones());
            triples += u64::from(draft.flags & RANK_MASK != 0) + u64::from(draft.property != 0);
            let Term::Statement(id) = graph.term(draft.id) else { unreachable!("drafts are made for statements") };
            let repeats = if draft.claim.is_some() { REPEATS_CLAIM } else { 0 };
            stream.bytes().push(draft.flags | statement_form(&id) << FORM_SHIFT | repeats);
            match id.name {
                StatementName::LowerUuid(uuid) | StatementName::UpperUuid(uuid) => stream.uuids.push(uuid),
                StatementName::Text(name) => put_prefixed(stream.bytes(), name.as_bytes()),
            }
            let mut repeated = None;
            if let Some(claim) = draft.claim {
                put_zigzag(stream.bytes(), claim as i64 - next_claim);
                next_claim = claim as i64 + 1;
                repeated = Some((TermId::property(Family::Ps, draft.property), self.claims[claim].1));
            } else {
                put_varint(stream.bytes(), draft.property.into());
            }
            put_varint(stream.bytes(), (draft.pairs.len() - usize::from(repeated.is_some())) as u64);
            let mut context = Context { owner: Some(owner), property: draft.property };
            for &(_, (predicate, object)) in
                self.statement_pairs[draft.pairs.clone()].iter().filter(|(_, pair)| Some(*pair) != repeated)
            {
                put_term(stream, &mut context, graph, predicate);
                if predicate == TermId::property(Family::Psn, draft.property)
                    && let Ok(claim) =
                        self.claims.binary_search(&(TermId::property(Family::Wdtn, draft.property), object))
                {
                    stream.bytes().push(CLAIM_OBJECT);
                    put_zigzag(stream.bytes(), claim as i64 - next_claim);
                } else {
                    put_term(stream, &mut context, graph, object);
                }
            }
        }
        triples
    }

    fn post_claims(&self, owner: EntityId, post: &mut impl FnMut(Posting)) {
        let same_as = self.other.iter().filter(|pair| pair.0 == TermId::vocab(Vocab::SameAs));
        match same_as.filter_map(|pair| pair.1.as_entity()).find(|&target| target != owner) {
            Some(target) => post(Posting::RedirectsTo(target)),
            None if self.is_subject => post(Posting::Entities),
            None => {}
        }
        let mut last_property = 0;
        for &(predicate, object) in &self.claims {
            let Some((family, property)) = predicate.as_property().or(object.as_property()) else { continue };
            if std::mem::replace(&mut last_property, property) != property {
                post(Posting::HasProperty(property));
            }
            if family == Family::Wdt
                && let Some(posting) = object.as_entity().and_then(|class| Posting::of_class(property, class))
            {
                post(posting);
            }
        }
    }

    /// Whether the entity has neither a `wdt:` triple nor "no value" for the property. The claims must be sorted.
    fn is_unclaimed(&self, property: u32) -> bool {
        let [wdt, wdno] = [Family::Wdt, Family::Wdno].map(|family| TermId::property(family, property));
        self.claims.binary_search_by_key(&wdt, |claim| claim.0).is_err()
            && self.claims.binary_search(&(TYPE, wdno)).is_err()
    }

    /// Whether some property has a statement that is not deprecated, and no claim.
    fn may_imply_claims(&self) -> bool {
        let is_unclaimed = |property| self.is_unclaimed(property);
        let is_unrepeated = |draft: &&Draft| draft.claim.is_none() && draft.property != 0 && !draft.is_deprecated();
        let is_unclaimed_stray =
            |pair: &IdPair| matches!(pair.0.as_property(), Some((Family::P, property)) if is_unclaimed(property));
        self.statements.iter().filter(is_unrepeated).any(|draft| is_unclaimed(draft.property))
            || self.has_stray_statements && self.other.iter().any(is_unclaimed_stray)
    }

    fn post_outranked_classes(&self, post: &mut impl FnMut(Posting)) {
        let is_outranked =
            |draft: &&Draft| matches!(draft.property, INSTANCE_OF | SUBCLASS_OF) && draft.claim.is_none();
        let mut known = [None; 2];
        let mut has_best = |property| {
            let is_best = |draft: &Draft| {
                draft.property == property && (draft.flags & BEST != 0 || draft.rank() == Some(Vocab::PreferredRank))
            };
            *known[usize::from(property == SUBCLASS_OF)]
                .get_or_insert_with(|| !self.is_unclaimed(property) || self.statements.iter().any(is_best))
        };
        for draft in self.statements.iter().filter(is_outranked) {
            let pairs = || self.statement_pairs[draft.pairs.clone()].iter().map(|(_, pair)| pair);
            let deprecated = Some(Vocab::DeprecatedRank);
            if draft.is_deprecated() || pairs().any(|pair| pair.1.as_vocab() == deprecated) {
                continue;
            }
            // With no rank and no better statement, it is either deprecated or an implied claim.
            if draft.flags & RANK_MASK == 0 && !has_best(draft.property) {
                continue;
            }
            let values = pairs().filter(|pair| pair.0 == TermId::property(Family::Ps, draft.property));
            values
                .filter_map(|pair| pair.1.as_entity())
                .filter_map(|class| Posting::of_outranked_class(draft.property, class))
                .for_each(&mut *post);
        }
    }
}

/// How many of the pairs are not notes.
#[inline]
pub fn count_triples<'a>(pairs: impl Iterator<Item = &'a IdPair>) -> u64 {
    pairs.filter(|pair| !pair.0.is_note()).count() as u64
}

#[inline]
pub fn put_pairs<'a>(
    stream: &mut StreamWriter,
    mut context: Context,
    graph: &Graph,
    pairs: impl IntoIterator<Item = &'a IdPair>,
) {
    for &(predicate, object) in pairs {
        put_term(stream, &mut context, graph, predicate);
        put_term(stream, &mut context, graph, object);
    }
}

/// Writes and empties `terms`, which ascend by language. Returns the number of triples that they stand for.
fn put_terms(stream: &mut StreamWriter, graph: &Graph, terms: &mut Vec<(TermId, u8)>, predicates: usize) -> u64 {
    let (mut triples, mut last_code) = (0, 0);
    for repeats in terms.chunk_by(|a, b| a.0 == b.0) {
        let (id, bits) = (repeats[0].0, repeats.iter().fold(0, |bits, term| bits | term.1));
        let Term::Tagged(text, tag) = graph.term(id) else { unreachable!("only tagged literals are collected") };
        let out = stream.bytes();
        if bits != (1 << predicates) - 1 {
            out.extend([language_marks::SOME_PREDICATES as u8, bits]);
        }
        if let Some(code) = language::code(tag) {
            put_varint(out, language_marks::FIRST_STEP + u64::from(code - last_code));
            last_code = code;
        } else {
            out.push(language_marks::SPELLED as u8);
            put_prefixed(out, tag.as_bytes());
        }
        stream.text(id, text);
        triples += u64::from(bits.count_ones());
    }
    terms.clear();
    triples
}
