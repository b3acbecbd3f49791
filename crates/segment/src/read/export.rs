//! The store as N-Triples, written on every core.

use std::collections::BTreeSet;
use std::io::Write;
use std::mem::discriminant;
use std::ops::{ControlFlow, Range};

use crossbeam::queue::SegQueue;
use wikimill_disk::{IoContext, Resources, run_ordered};
use wikimill_model::value::Date;
use wikimill_model::{EntityId, Kind, Kinds, Term, Vocab};

use super::{Segment, Sitelink};
use crate::format::key::subject_of_value;
use crate::format::stream::Fault;
use crate::{Declaration, Error, InputInfo, Manifest, NORMALISED_VALUES, REDIRECTS, Result, declaration};

/// Each thread can have the text of two jobs waiting, and one page of a huge entity can be 40 MB of text.
const BYTES_PER_THREAD: usize = 96 << 20;
const NODE_BLOCKS_PER_JOB: u64 = 16;
const TITLES_PER_JOB: u64 = 2048;

/// Spells a store's triples as N-Triples lines.
pub struct TripleWriter<'s> {
    store: &'s Segment,
    /// The lines so far. Callers may drain it.
    pub text: Vec<u8>,
    /// How many lines were ever written.
    pub lines: u64,
    /// Notes are written only for a conversion that is to make the same store again.
    with_notes: bool,
    buffer: Vec<u8>,
}

impl<'s> TripleWriter<'s> {
    pub fn new(store: &'s Segment) -> Self {
        Self { store, text: Vec::new(), lines: 0, with_notes: false, buffer: Vec::new() }
    }

    #[inline]
    fn term(&mut self, term: Term<'_>) -> Result<Range<usize>> {
        let start = self.text.len();
        self.store.namespaces().write_ntriples(self.store.dictionary().spell(term, &mut self.buffer)?, &mut self.text);
        self.text.push(b' ');
        Ok(start..self.text.len())
    }

    /// Writes `term`, by copying its spelling if it is the `last` one.
    #[inline(always)]
    fn term_or_copy<'a>(&mut self, term: &Term<'a>, last: &mut Option<(Term<'a>, Range<usize>)>) -> Result<()> {
        match last {
            Some((known, spelling)) if is_same(known, term) => self.text.extend_from_within(spelling.clone()),
            _ => *last = Some((*term, self.term(*term)?)),
        }
        Ok(())
    }

    #[inline]
    fn end_line(&mut self) {
        self.text.extend_from_slice(b".\n");
        self.lines += 1;
    }

    pub fn write(&mut self, triple: [Term<'_>; 3]) -> Result<()> {
        if triple[1].is_note() && !self.with_notes {
            return Ok(());
        }
        triple.into_iter().try_for_each(|term| self.term(term).map(drop))?;
        self.end_line();
        Ok(())
    }

    /// Writes a run of triples, copying the spelling of a subject or object that the last one had too.
    #[inline]
    pub(super) fn write_run<'a>(&mut self) -> impl FnMut([Term<'a>; 3]) -> Result<(), Fault> {
        let (mut last_subject, mut last_object) = (None, None);
        move |[subject, predicate, object]| {
            if predicate.is_note() && !self.with_notes {
                return Ok(());
            }
            let written = self
                .term_or_copy(&subject, &mut last_subject)
                .and_then(|()| self.term(predicate))
                .and_then(|_| self.term_or_copy(&object, &mut last_object));
            self.end_line();
            written.map_err(|error: Error| Fault::Store(error.into()))
        }
    }

    /// Writes the five triples that `sitelink` implies, if it does. [`Reader::node`](super::Reader::node) has any others.
    pub fn write_sitelink(&mut self, sitelink: &Sitelink<'_>) -> Result<()> {
        self.write_sitelink_to(sitelink, self.store.sitelinks().item_of(sitelink.number)?).map(drop)
    }

    /// Writes the link's triples with `item` as the article's subject matter. Returns `false` if the link implies none.
    pub(super) fn write_sitelink_to(&mut self, sitelink: &Sitelink<'_>, item: EntityId) -> Result<bool> {
        let Some(language) = sitelink.implied_language()? else { return Ok(false) };
        let (url, site) = (sitelink.url(), ["https://", sitelink.host, "/"].concat());
        let pairs = [
            (Vocab::Type, Vocab::Article.into()),
            (Vocab::About, Term::Entity(item)),
            (Vocab::InLanguage, Term::Text(language)),
            (Vocab::IsPartOf, Term::Iri(&site)),
            (Vocab::Name, Term::Tagged(sitelink.title(), language)),
        ];
        let path = self.store.path();
        let mut write = self.write_run();
        pairs
            .into_iter()
            .try_for_each(|(predicate, object)| write([Term::Iri(&url), predicate.into(), object]))
            .map_err(|fault| fault.at(path))?;
        Ok(true)
    }

    /// Writes a line of the dump's declaration, as a triple or as a comment.
    fn declare(&mut self, (name, text): (&str, &str), as_triple: bool) -> Result<()> {
        if as_triple {
            let predicate = [declaration::NAMESPACE, name].concat();
            return self.write([Vocab::Dump.into(), Term::Iri(&predicate), Term::Text(text)]);
        }
        let comment = [declaration::COMMENT, name, " ", &text.replace(char::is_control, " "), "\n"];
        self.text.extend_from_slice(comment.concat().as_bytes());
        Ok(())
    }

    fn write_piece(&mut self, piece: Piece) -> Result<()> {
        match piece {
            Piece::Page(number) => self.write_page(number),
            Piece::Titles(numbers) => self.write_titles(numbers),
            Piece::NodeBlocks(mut numbers) => numbers.try_for_each(|number| self.write_node_block(number)),
        }
    }

    fn write_page(&mut self, number: u64) -> Result<()> {
        let store = self.store;
        let page = store.page(number)?;
        let mut write = self.write_run();
        (0..page.slots)
            .try_for_each(|slot| page.record(slot)?.triples(&mut write))
            .map_err(|fault| fault.at(store.pages.path()))
    }

    fn write_titles(&mut self, numbers: Range<u64>) -> Result<()> {
        let links = self.store.sitelinks();
        let mut outcome = Ok(());
        links.titles.scan_from(numbers.start, |key, number| {
            outcome = links.sitelink_with_key(number, key.to_vec()).and_then(|sitelink| self.write_sitelink(&sitelink));
            if outcome.is_ok() && number + 1 < numbers.end { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        outcome
    }

    fn write_node_block(&mut self, number: u64) -> Result<()> {
        let Segment { nodes, node_subjects, .. } = self.store;
        let block = self.store.node_block(number)?;
        let mut write = self.write_run();
        for (slot, index) in (0..block.slots).zip(nodes.key(number)?..) {
            let subject = Term::Stored(subject_of_value(node_subjects.get(index)?).at(nodes.path())?);
            block
                .pairs(slot, |predicate, object| write([subject, predicate, object]))
                .map_err(|fault| fault.at(nodes.path()))?;
        }
        Ok(())
    }
}

/// `left == right`, without a call in the common cases. The derived comparison is too large to be inlined.
#[inline(always)]
fn is_same(left: &Term<'_>, right: &Term<'_>) -> bool {
    match (left, right) {
        (Term::Entity(left), Term::Entity(right)) => left == right,
        (Term::Statement(left), Term::Statement(right)) => left == right,
        (Term::Stored(left), Term::Stored(right)) => left == right,
        _ => discriminant(left) == discriminant(right) && left == right,
    }
}

enum Piece {
    Page(u64),
    Titles(Range<u64>),
    NodeBlocks(Range<u64>),
}

fn ranges(count: u64, size: u64) -> impl Iterator<Item = Range<u64>> {
    (0..count.div_ceil(size)).map(move |index| index * size..count.min((index + 1) * size))
}

impl Segment {
    /// Writes every triple once: entities in storage order, then articles, then other subjects. Returns how many.
    ///
    /// A store that is a subset, partial or slim, or whose date is in no header, says so in further lines, which are not counted.
    ///
    /// `pack` may rewrite each piece of text on the thread that made it, to compress it.
    pub fn export(&self, resources: &Resources, pack: Pack<'_>, out: &mut (dyn Write + Send)) -> Result<u64> {
        let all = (0..self.pages.count())
            .map(Piece::Page)
            .chain(ranges(self.sitelinks().titles.count(), TITLES_PER_JOB).map(Piece::Titles))
            .chain(ranges(self.nodes.count(), NODE_BLOCKS_PER_JOB).map(Piece::NodeBlocks));
        let mut put = |text: &mut Vec<u8>| out.write_all(text);
        let mut pieces = Pieces::new(self, resources, pack, &mut put);
        pieces.declared(&Declaration::of(self.manifest(), None, || self.known_date())?, |pieces| {
            pieces.run(all.map(Ok), |writer, piece| writer.write_piece(piece), drop)
        })?;
        Ok(pieces.triples)
    }
}

pub(super) type Pack<'a> = &'a (dyn Fn(&mut Vec<u8>) -> std::io::Result<()> + Sync);

/// Takes a piece of text. It may keep the buffer, and leave another in its place.
pub(super) type Put<'a> = &'a mut (dyn FnMut(&mut Vec<u8>) -> std::io::Result<()> + Send);

/// Text that is spelled and packed on all threads, and written in order.
pub(super) struct Pieces<'a> {
    pub store: &'a Segment,
    pub triples: u64,
    pub with_notes: bool,
    threads: usize,
    pack: Pack<'a>,
    put: Put<'a>,
    /// Buffers are reused, because the page faults of a new one cost more than filling it.
    spare_buffers: SegQueue<Vec<u8>>,
}

impl<'a> Pieces<'a> {
    pub fn new(store: &'a Segment, resources: &Resources, pack: Pack<'a>, put: Put<'a>) -> Self {
        let threads = resources.threads_within(BYTES_PER_THREAD);
        Self { store, triples: 0, with_notes: false, threads, pack, put, spare_buffers: SegQueue::new() }
    }

    /// Writes the declaration, then the `body`, and for a subset a last triple by which a cut can be noticed.
    pub fn declared(&mut self, declared: &Declaration, body: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let pairs = declared.pairs();
        self.declare(&Vec::from_iter(pairs.iter().map(|(name, text)| (*name, text.as_str()))), declared.is_subset())?;
        body(self)?;
        self.declare(declared.is_subset().then_some(declaration::END).as_slice(), true)
    }

    fn declare(&mut self, pairs: &[(&str, &str)], as_triples: bool) -> Result<()> {
        if pairs.is_empty() {
            return Ok(());
        }
        let mut writer = TripleWriter::new(self.store);
        pairs.iter().try_for_each(|&pair| writer.declare(pair, as_triples))?;
        (self.pack)(&mut writer.text).and_then(|()| (self.put)(&mut writer.text)).map_err(Error::Output)
    }

    /// Runs `spell` on each job in parallel, and writes the texts in order. `gather` gets what `spell` returned.
    pub fn run<J, T: Send>(
        &mut self,
        mut jobs: impl Iterator<Item = Result<J>> + Send,
        spell: impl Fn(&mut TripleWriter<'_>, J) -> Result<T> + Sync,
        mut gather: impl FnMut(T) + Send,
    ) -> Result<()> {
        let (store, pack, spare_buffers, with_notes) = (self.store, self.pack, &self.spare_buffers, self.with_notes);
        let work = |(): &mut (), job| {
            let text = spare_buffers.pop().unwrap_or_default();
            let mut writer = TripleWriter { text, with_notes, ..TripleWriter::new(store) };
            let made = spell(&mut writer, job)?;
            pack(&mut writer.text).map_err(Error::Output)?;
            Ok((writer.text, writer.lines, made))
        };
        let commit = |(mut text, lines, made): (Vec<u8>, u64, T)| {
            (self.put)(&mut text).map_err(Error::Output)?;
            self.triples += lines;
            gather(made);
            text.clear();
            spare_buffers.push(text);
            Ok(())
        };
        run_ordered(self.threads, || jobs.next().transpose(), || (), work, commit)
    }
}

impl Declaration {
    /// What an export of a store declares: all of it, or the entities of a `selection`.
    pub fn of(
        manifest: &Manifest,
        selection: Option<&str>,
        date: impl FnOnce() -> Result<Option<Date>>,
    ) -> Result<Self> {
        let mut declared = Self { source_entities: manifest.counts.entities, ..Self::default() };
        for input in manifest.inputs.iter().filter(|_| manifest.is_subset) {
            declared.selections.extend(input.declared.selections.iter().cloned());
            declared.source_entities = declared.source_entities.max(input.declared.source_entities);
            declared.class_edges |= input.declared.class_edges;
            declared.labels |= input.declared.labels;
        }
        if let Some(selection) = selection {
            let within = declared.selections.iter().flat_map(|earlier| [", within ", earlier]);
            declared.selections = BTreeSet::from([[selection].into_iter().chain(within).collect()]);
        }
        if declared.is_subset() {
            for input in &manifest.inputs {
                declared.sources.extend(input.declared.sources.iter().cloned());
                declared.sources.extend(input.declared.sources.is_empty().then(|| input.citation()));
            }
        } else {
            declared.source_entities = 0;
        }
        let is_left_out = |kind: Kind| {
            !manifest.filter.kinds.contains(kind)
                || manifest.inputs.iter().any(|input| input.declared.without.contains(kind))
        };
        declared.without =
            Kinds::ALL.iter().filter(|&kind| is_left_out(kind) && !manifest.kinds().contains(kind)).collect();
        declared.languages = manifest.filter.languages.clone().unwrap_or_default();
        declared.partial = manifest.is_partial();
        declared.cut_entity = manifest.inputs.iter().filter_map(|input| input.cut_entity).max();
        // The export of a whole store must be nothing but its triples, so it cannot declare what its syntax lacked.
        if !declared.is_empty() {
            let lacking = [REDIRECTS, NORMALISED_VALUES].into_iter().filter(|what| manifest.lacks(what));
            declared.lacks = lacking.map(str::to_owned).collect();
        }
        let is_in_no_header = |input: &InputInfo| input.has_given_date || input.declared.today.is_some();
        if declared.is_subset() || manifest.inputs.iter().any(is_in_no_header) {
            declared.today = date()?.map(|day| day.to_string());
        }
        Ok(declared)
    }
}
