//! The store as N-Triples, written on every core.

use std::collections::BTreeSet;
use std::io::Write;
use std::ops::Range;

use crossbeam::queue::SegQueue;
use wikimill_disk::{Resources, run_ordered};
use wikimill_model::value::Date;
use wikimill_model::{Kind, Kinds, Term, Vocab};

use super::{Destination, Segment, TripleSink};
use crate::format::stream::Fault;
use crate::{Declaration, Error, InputInfo, Manifest, NORMALISED_VALUES, REDIRECTS, Result, declaration};

/// Each thread can have the text of two jobs waiting, and one page of a huge entity can be 40 MB of text.
const BYTES_PER_THREAD: usize = 96 << 20;

/// A job's share of the stored pages, which become a megabyte or two of text.
pub const STORED_BYTES_PER_TEXT_JOB: usize = 64 << 10;

/// Spells triples as N-Triples lines, and leaves out notes.
#[derive(Default)]
pub(super) struct TripleWriter {
    text: Vec<u8>,
    lines: u64,
    buffer: Vec<u8>,
}

impl TripleSink for TripleWriter {
    #[inline]
    fn start_run<'a>(&mut self, store: &Segment) -> Result<impl FnMut([Term<'a>; 3]) -> Result<(), Fault>> {
        let (mut last_subject, mut last_object) = (None, None);
        Ok(move |[subject, predicate, object]: [Term<'a>; 3]| {
            if predicate.is_note() {
                return Ok(());
            }
            let written = self
                .term_or_copy(store, &subject, &mut last_subject)
                .and_then(|()| self.term(store, predicate))
                .and_then(|_| self.term_or_copy(store, &object, &mut last_object));
            self.text.extend_from_slice(b".\n");
            self.lines += 1;
            written.map_err(|error: Error| Fault::Store(error.into()))
        })
    }
}

impl TripleWriter {
    #[inline]
    fn term(&mut self, store: &Segment, term: Term<'_>) -> Result<Range<usize>> {
        let start = self.text.len();
        store.namespaces().write_ntriples(store.dictionary().spell(term, &mut self.buffer)?, &mut self.text);
        self.text.push(b' ');
        Ok(start..self.text.len())
    }

    /// Writes `term`, by copying its spelling if it is the `last` one.
    #[inline(always)]
    fn term_or_copy<'a>(
        &mut self,
        store: &Segment,
        term: &Term<'a>,
        last: &mut Option<(Term<'a>, Range<usize>)>,
    ) -> Result<()> {
        match last {
            Some((known, spelling)) if known.is(term) => self.text.extend_from_within(spelling.clone()),
            _ => *last = Some((*term, self.term(store, *term)?)),
        }
        Ok(())
    }

    /// Writes a line of the dump's declaration, as a triple or as a comment.
    fn declare(&mut self, store: &Segment, (name, text): (&str, &str), as_triple: bool) -> Result<()> {
        if as_triple {
            let predicate = [declaration::NAMESPACE, name].concat();
            return store.give([[Vocab::Dump.into(), Term::Iri(&predicate), Term::Text(text)]], self);
        }
        let comment = [declaration::COMMENT, name, " ", &text.replace(char::is_control, " "), "\n"];
        self.text.extend_from_slice(comment.concat().as_bytes());
        Ok(())
    }
}

impl Segment {
    /// Writes every triple once: entities in storage order, then articles, then other subjects. Returns how many.
    ///
    /// A store that is a subset, partial or slim, or whose date is in no header, says so in further lines, which are not counted.
    ///
    /// `pack` may rewrite each piece of text on the thread that made it, to compress it.
    pub fn export(&self, resources: &Resources, pack: Pack<'_>, out: &mut (dyn Write + Send)) -> Result<u64> {
        let declared = Declaration::of(self.manifest(), None, || self.known_date())?;
        Text::new(resources, pack, out).declared(self, &declared, |text| self.give_all(text))
    }
}

pub(super) type Pack<'a> = &'a (dyn Fn(&mut Vec<u8>) -> std::io::Result<()> + Sync);

/// N-Triples that are spelled and packed on all threads, and written in order.
pub(super) struct Text<'a> {
    triples: u64,
    threads: usize,
    pack: Pack<'a>,
    out: &'a mut (dyn Write + Send),
    /// Buffers are reused, because the page faults of a new one cost more than filling it.
    spare_buffers: SegQueue<Vec<u8>>,
}

impl<'a> Text<'a> {
    pub fn new(resources: &Resources, pack: Pack<'a>, out: &'a mut (dyn Write + Send)) -> Self {
        let threads = resources.threads_within(BYTES_PER_THREAD);
        Self { triples: 0, threads, pack, out, spare_buffers: SegQueue::new() }
    }

    /// Writes the declaration, then the `body`, and for a subset a last triple by which a cut can be noticed. Returns
    /// how many triples the body has.
    pub fn declared(
        mut self,
        store: &Segment,
        declared: &Declaration,
        body: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<u64> {
        let pairs = declared.pairs();
        let pairs = Vec::from_iter(pairs.iter().map(|(name, text)| (*name, text.as_str())));
        self.declare(store, &pairs, declared.is_subset())?;
        body(&mut self)?;
        self.declare(store, declared.is_subset().then_some(declaration::END).as_slice(), true).map(|()| self.triples)
    }

    fn declare(&mut self, store: &Segment, pairs: &[(&str, &str)], as_triples: bool) -> Result<()> {
        if pairs.is_empty() {
            return Ok(());
        }
        let mut writer = TripleWriter::default();
        pairs.iter().try_for_each(|&pair| writer.declare(store, pair, as_triples))?;
        (self.pack)(&mut writer.text).and_then(|()| self.out.write_all(&writer.text)).map_err(Error::Output)
    }
}

impl Destination for Text<'_> {
    type Sink = TripleWriter;
    type Error = Error;

    const STORED_BYTES_PER_JOB: usize = STORED_BYTES_PER_TEXT_JOB;

    fn run<J, T: Send>(
        &mut self,
        mut jobs: impl Iterator<Item = Result<J>> + Send,
        spell: impl Fn(&mut TripleWriter, J) -> Result<T> + Sync,
        mut gather: impl FnMut(T) + Send,
    ) -> Result<()> {
        let (pack, spare_buffers) = (self.pack, &self.spare_buffers);
        let work = |(): &mut (), job| {
            let mut writer = TripleWriter { text: spare_buffers.pop().unwrap_or_default(), ..TripleWriter::default() };
            let made = spell(&mut writer, job)?;
            pack(&mut writer.text).map_err(Error::Output)?;
            Ok((writer.text, writer.lines, made))
        };
        let commit = |(mut text, lines, made): (Vec<u8>, u64, T)| {
            self.out.write_all(&text).map_err(Error::Output)?;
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
