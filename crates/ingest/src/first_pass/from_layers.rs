//! The first pass over a store instead of a dump: its live triples go from its pages to the encoder, and never become
//! text.

use crossbeam::queue::SegQueue;
use hashbrown::HashMap;
use wikimill_disk::run_ordered;
use wikimill_model::{Graph, InputFilter, StoredKind, Term, TermId};
use wikimill_segment::format::stream::Fault;
use wikimill_segment::{Destination, Dictionary, InputInfo, Layers, Segment, TripleSink};

use super::{ChunkEncoder, ChunkLog};
use crate::link::Input;
use crate::{Error, Event, Observer, Options, Result};

/// A graph, a job's pages, and the decompressed blocks of its nodes.
const BYTES_PER_THREAD: usize = 48 << 20;

/// Encodes what is live in the layers from number `first` on into `log`, and returns what linking must know of it.
pub fn read_layers(
    (layers, first): (&Layers, usize),
    log: &mut ChunkLog,
    options: &Options,
    observe: Observer<'_>,
) -> Result<Input> {
    let declared = layers.declaration_from(first)?;
    let info = InputInfo { name: "the store's layers".into(), declared, ..InputInfo::default() };
    // It has no last entity and no clues, which serve to find faults that only a text can have.
    let input = Input { info, ..Input::default() };
    let mut encoding = Encoding { log, options, observe, idle: SegQueue::new(), input };
    layers.give_live(first, &mut encoding)?;
    encoding.input.info.apply_declaration();
    Ok(encoding.input)
}

struct Encoding<'a> {
    log: &'a mut ChunkLog,
    options: &'a Options,
    observe: Observer<'a>,
    /// They outlast each stage of the export, since each has large buffers and a file.
    idle: SegQueue<Box<Interner>>,
    input: Input,
}

impl Destination for Encoding<'_> {
    type Sink = Interner;
    type Error = Error;

    /// Some twenty pages, of which only the last comes out short.
    const STORED_BYTES_PER_JOB: usize = 1 << 20;

    fn run<J, T: Send>(
        &mut self,
        mut jobs: impl Iterator<Item = wikimill_segment::Result<J>> + Send,
        work: impl Fn(&mut Interner, J) -> wikimill_segment::Result<T> + Sync,
        mut gather: impl FnMut(T) + Send,
    ) -> Result<()> {
        let Self { log, options, observe, idle, input } = self;
        let writer = log.writer();
        let new_interner = || {
            // The store's own filter has been applied already.
            let graph = Graph::new(&options.namespaces, &InputFilter::default(), 0);
            Interner { encoder: ChunkEncoder::new(graph, options.page_triples, writer.clone()), iris: HashMap::new() }
        };
        run_ordered(
            options.resources.threads_within(BYTES_PER_THREAD),
            || match observe(Event::Linking("reading the layers")) {
                true => Ok(jobs.next().transpose()?),
                false => Err(Error::Interrupted),
            },
            || (),
            |(), job| {
                let mut interner = idle.pop().unwrap_or_else(|| new_interner().into());
                let done = (work(&mut interner, job)?, interner.encoder.finish()?);
                idle.push(interner);
                Ok(done)
            },
            |(made, (encoded, entries))| {
                gather(made);
                input.info.kinds |= encoded.kinds;
                input.entities += encoded.entities;
                Ok(log.append(entries)?)
            },
        )
    }
}

struct Interner {
    encoder: ChunkEncoder,
    /// The stored IRIs of the current run. They are slow to spell, and a statement repeats that of its claim.
    iris: HashMap<u64, TermId>,
}

impl TripleSink for Interner {
    #[inline]
    fn start_run<'a>(
        &mut self,
        store: &Segment,
    ) -> wikimill_segment::Result<impl FnMut([Term<'a>; 3]) -> Result<(), Fault>> {
        self.encoder.drain()?;
        self.iris.clear();
        let (graph, dictionary) = (self.encoder.graph(), store.dictionary());
        let mut run = Run { graph, dictionary, iris: &mut self.iris, spelling: Vec::new() };
        let (mut last_subject, mut last_object) = (None, None);
        Ok(move |[subject, predicate, object]: [Term<'a>; 3]| {
            let subject = run.intern_or_repeat(&subject, &mut last_subject)?;
            let (predicate, object) = (run.intern(&predicate)?, run.intern_or_repeat(&object, &mut last_object)?);
            run.graph.push(subject, predicate, object);
            Ok(())
        })
    }
}

struct Run<'r, 's> {
    graph: &'r mut Graph,
    dictionary: &'s Dictionary,
    iris: &'r mut HashMap<u64, TermId>,
    spelling: Vec<u8>,
}

impl Run<'_, '_> {
    #[inline(always)]
    fn intern_or_repeat<'a>(
        &mut self,
        term: &Term<'a>,
        last: &mut Option<(Term<'a>, TermId)>,
    ) -> Result<TermId, Fault> {
        match last {
            Some((known, id)) if known.is(term) => Ok(*id),
            _ => Ok(last.insert((*term, self.intern(term)?)).1),
        }
    }

    #[inline(always)]
    fn intern(&mut self, term: &Term<'_>) -> Result<TermId, Fault> {
        match *term {
            Term::Vocab(vocab) => Ok(TermId::vocab(vocab)),
            Term::Property(family, number) => Ok(TermId::property(family, number)),
            _ => self.intern_other(term),
        }
    }

    fn intern_other(&mut self, term: &Term<'_>) -> Result<TermId, Fault> {
        let Term::Stored(stored) = *term else { return Ok(self.graph.intern(*term)) };
        if stored.kind == StoredKind::Iri
            && let Some(&known) = self.iris.get(&stored.ordinal)
        {
            return Ok(known);
        }
        Ok(match self.dictionary.spell(*term, &mut self.spelling).map_err(|error| Fault::Store(error.into()))? {
            // As the subject of a node, even an IRI with a code of its own is stored as text.
            Term::Iri(iri) => *self.iris.entry(stored.ordinal).or_insert(self.graph.iri(iri)),
            other => self.graph.intern(other),
        })
    }
}
