//! The hot loops, each on one thread and on fixed generated data. Criterion times them, and `hot_loops` counts them.

mod features;
pub mod usage_data;

use std::fs;
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use wikimill_disk::Resources;
use wikimill_dump::container::{self, Bzip2Decoder, Input, Scratch};
use wikimill_dump::ntriples::Scanner;
use wikimill_dump::syntax::{self, Syntax};
use wikimill_ingest::first_pass::{ChunkEncoder, ChunkLog, LogLength, PAGE_TRIPLES};
use wikimill_ingest::{Options, convert};
use wikimill_model::{EntityId, Graph, InputFilter, Namespaces};
use wikimill_output::text;
use wikimill_query::lookup::search;
use wikimill_query::{Control, Request, Table};
use wikimill_segment::Segment;
use wikimill_store::Store;
use wikimill_synth::Generator;
use wikimill_usage::dispatch::{Action, Change, Dispatcher, Touched};
use wikimill_usage::{Code, Wikis};

/// The workload that times are compared with, since it changes only with its own version.
pub const REFERENCE: &str = "oxttl";

pub const WORKLOADS: [&str; 25] = [
    REFERENCE,
    "decode",
    "decode-reference",
    "scan",
    "scan-turtle",
    "scan-json",
    "intern",
    "encode",
    "convert",
    "export",
    "fst-lookup",
    "join",
    "condition",
    "path",
    "long",
    "describe",
    "enrich",
    "wikibase-json",
    "search",
    "search-names",
    "update",
    "compact",
    "diff",
    "verify",
    "dispatch",
];

/// Writes its output, if it has any, and returns how many things it made or found. `scripts/track.py` checks both.
pub type Workload = Box<dyn FnMut(&mut (dyn Write + Send)) -> Result<u64>>;

/// About how many rows the usage index has. Its pages choose among as many entities.
const USAGE_ROWS: u64 = 500_000;

/// As much text as a worker scans at a time.
const SLICE_BYTES: usize = 64 << 10;

/// The files that workloads read.
pub struct Corpus(pub PathBuf);

fn one_thread() -> Resources {
    Resources { threads: 1, ..Resources::default() }
}

fn convert_into(dump: &Path, store: &Path) -> Result<u64> {
    let options = Options { resources: one_thread(), force: true, temporary: true, ..Options::default() };
    Ok(convert(&[dump.to_owned()], store, &options, &|_| true)?.manifest.context("no store")?.counts.triples)
}

fn end_of_slice(text: &[u8]) -> usize {
    text.iter().skip(SLICE_BYTES).position(|&byte| byte == b'\n').map_or(text.len(), |at| SLICE_BYTES + at + 1)
}

/// Scans `text` as a worker does, in slices of whole lines, and lets `drain` empty the graph.
fn scan<T>(
    mut text: &[u8],
    sink: &mut T,
    graph: impl Fn(&mut T) -> &mut Graph,
    drain: impl Fn(&mut T) -> Result<()>,
) -> Result<u64> {
    let (mut scanner, mut lines) = (Scanner::new(false), 0);
    while !text.is_empty() {
        let end = end_of_slice(text);
        lines += scanner.scan(&text[..end], graph(sink), &mut |line| panic!("{line:?}"));
        drain(sink)?;
        text = &text[end..];
    }
    Ok(lines)
}

fn clear_if_full(graph: &mut Graph) -> Result<()> {
    if graph.triples().len() >= PAGE_TRIPLES {
        graph.clear();
    }
    Ok(())
}

impl Corpus {
    pub fn create(directory: &Path) -> Result<Self> {
        let corpus = Self(directory.to_owned());
        fs::create_dir_all(directory)?;
        Generator::new(800).write_to(fs::File::create(corpus.path("small.nt"))?)?;
        for (syntax, name) in
            [(wikimill_synth::Syntax::Turtle, "small.ttl"), (wikimill_synth::Syntax::Json, "small.json")]
        {
            Generator { syntax, ..Generator::new(800) }.write_to(fs::File::create(corpus.path(name))?)?;
        }
        let mut packed =
            bzip2::write::BzEncoder::new(fs::File::create(corpus.path("head.bz2"))?, bzip2::Compression::best());
        packed.write_all(&corpus.text()?[..2_600_000])?;
        packed.finish()?;
        Generator::new(10_000).write_to(fs::File::create(corpus.path("large.nt"))?)?;
        convert_into(&corpus.path("large.nt"), &corpus.path("large"))?;
        convert_into(&corpus.path("small.nt"), &corpus.path("small"))?;
        fs::remove_file(corpus.path("large.nt"))?;
        let dump = corpus.path("usage.sql");
        usage_data::write_dump("enwiki", USAGE_ROWS, USAGE_ROWS, 1, &mut io::BufWriter::new(fs::File::create(&dump)?))?;
        Wikis::create(corpus.path("wikis"))?.import(&[dump], None, &one_thread(), |_| Ok(()))?;
        Ok(corpus)
    }

    /// Bytes for each triple of the large store, and for each row of a usage index.
    pub fn sizes(&self) -> Result<[f64; 2]> {
        let (store, wikis, mut rows) = (Store::open(&self.path("large"))?, Wikis::open(self.path("wikis"))?, 0);
        usage_data::for_each_row(USAGE_ROWS, USAGE_ROWS, 1, |_, _, _| rows += 1);
        let manifest = store.manifest();
        Ok([manifest.bytes() as f64 / manifest.counts.triples as f64, wikis.snapshot()?.bytes() as f64 / rows as f64])
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    fn text(&self) -> io::Result<Vec<u8>> {
        fs::read(self.path("small.nt"))
    }

    /// The whole small dump, interned.
    fn graph(&self) -> Result<Graph> {
        let mut graph = Graph::default();
        scan(&self.text()?, &mut graph, |graph| graph, |_| Ok(()))?;
        Ok(graph)
    }

    /// Prepares one of [`WORKLOADS`].
    pub fn workload(&self, name: &str) -> Result<Workload> {
        let directory = self.0.clone();
        Ok(match name {
            REFERENCE => {
                let text = self.text()?;
                Box::new(move |_| Ok(oxttl::NTriplesParser::new().lenient().for_slice(&text).flatten().count() as u64))
            }
            "decode" => self.decode(Bzip2Decoder::Fast),
            "decode-reference" => self.decode(Bzip2Decoder::Reference),
            "scan" => {
                let (text, mut graph) = (self.text()?, Graph::default());
                Box::new(move |out| {
                    graph.clear();
                    let lines = scan(&text, &mut graph, |graph| graph, clear_if_full)?;
                    writeln!(out, "{} triples in the last page", graph.triples().len())?;
                    Ok(lines)
                })
            }
            "scan-turtle" => self.scan_as(Syntax::Turtle, "small.ttl")?,
            "scan-json" => self.scan_as(Syntax::Json, "small.json")?,
            "intern" => {
                let (source, mut graph) = (self.graph()?, Graph::default());
                Box::new(move |_| {
                    let mut copied = 0;
                    for triples in source.triples().chunks(PAGE_TRIPLES) {
                        graph.clear();
                        triples.iter().for_each(|&triple| graph.copy_from(&source, triple));
                        copied += graph.triples().len() as u64;
                    }
                    Ok(copied)
                })
            }
            // Ids belong to a graph, so encoding cannot be had without scanning: subtract `scan`.
            "encode" => {
                let (text, graph) = (self.text()?, Graph::new(&Namespaces::default(), &InputFilter::default(), 0));
                let logged = directory.join("log");
                std::fs::create_dir_all(&logged)?;
                let log = ChunkLog::open(&logged, LogLength::default(), 0)?;
                let mut builder = ChunkEncoder::new(graph, PAGE_TRIPLES, log.writer());
                Box::new(move |out| {
                    let lines = scan(&text, &mut builder, ChunkEncoder::graph, |builder| Ok(builder.drain()?))?;
                    writeln!(out, "{} entities", builder.finish()?.0.entities)?;
                    Ok(lines)
                })
            }
            "convert" => Box::new(move |_| convert_into(&directory.join("small.nt"), &directory.join("converted"))),
            "export" => {
                let store = Store::open(&self.path("small"))?;
                Box::new(move |out| Ok(store.export(&one_thread(), &|_| Ok(()), out)?))
            }
            "fst-lookup" => self.look_up_titles()?,
            "join" => {
                let mut request = Request::new("id,label,P27.label,P19.label,P19.P17.enwiki,enwiki")?;
                request.selection.add_classes("Q5")?;
                self.extract(request)?
            }
            "condition" => {
                let mut request = Request::new("id")?;
                request.selection.conditions.push("P569 >= 1900 and P27 and not P570".parse()?);
                self.extract(request)?
            }
            "path" => self.follow_paths()?,
            "long" => self.list_statements()?,
            "describe" => self.describe()?,
            "enrich" => self.enrich()?,
            "wikibase-json" => self.export_json()?,
            "search" => self.search()?,
            "search-names" => self.search_names()?,
            "update" => self.update()?,
            "compact" => self.compact()?,
            "diff" => self.diff()?,
            "verify" => self.verify()?,
            "dispatch" => self.dispatch()?,
            _ => anyhow::bail!("the workloads are {WORKLOADS:?}"),
        })
    }

    fn decode(&self, bzip2: Bzip2Decoder) -> Workload {
        let (path, mut scratch) = (self.path("head.bz2"), Scratch::default());
        Box::new(move |out| {
            let (mut splitter, mut boundaries) =
                Input::open(&path, &container::Options { bzip2, ..Default::default() })?.split();
            let mut bytes = 0;
            while let Some(chunk) = splitter.next_chunk()? {
                boundaries.accept(chunk.read(&mut scratch, &mut |text| {
                    bytes += text.len() as u64;
                    // A failure shows as too few bytes.
                    if out.write_all(text).is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
                }))?;
            }
            Ok(boundaries.finish().map(|()| bytes)?)
        })
    }

    /// Counts the triples. A statement that a slice cuts is scanned with the next slice.
    fn scan_as(&self, syntax: Syntax, file: &str) -> Result<Workload> {
        let (text, mut graph) = (fs::read(self.path(file))?, Graph::default());
        Ok(Box::new(move |_| {
            let (mut scanner, mut start, mut end, mut triples) = (syntax::Scanner::new(syntax, false), 0, 0, 0);
            graph.clear();
            while end < text.len() {
                end += end_of_slice(&text[end..]);
                let before = graph.triples().len();
                start += scanner
                    .scan(&text[start..end], end == text.len(), &mut graph, &mut |_, line| panic!("{line:?}"))
                    .bytes;
                triples += (graph.triples().len() - before) as u64;
                clear_if_full(&mut graph)?;
            }
            Ok(triples)
        }))
    }

    fn extract(&self, request: Request) -> Result<Workload> {
        let store = Arc::new(Store::open(&self.path("large"))?);
        Ok(Box::new(move |mut out| {
            let control = Control::new(one_thread());
            let table = Table::new(store.clone(), &request, &control)?;
            Ok(text::write(&table, text::Format::Csv.into(), &control, &mut out)?.rows)
        }))
    }

    /// Beginnings of English titles, of lengths that allow no typo, one and two.
    fn search(&self) -> Result<Workload> {
        let store = Store::open(&self.path("large"))?;
        let mut queries = Vec::new();
        for hit in search(&store, "enwiki", "", 50)? {
            queries.extend([2, 5, 9].map(|letters| String::from_iter(hit.title.chars().take(letters))));
        }
        Ok(Box::new(move |out| {
            let mut found = 0;
            for query in &queries {
                for hit in search(&store, "enwiki", query, 10)? {
                    writeln!(out, "{query}\t{}\t{}", hit.id, hit.title)?;
                    found += 1;
                }
            }
            Ok(found)
        }))
    }

    /// Edits to English labels: of one hot entity, and of others in proportion to their use.
    fn dispatch(&self) -> Result<Workload> {
        let snapshot = Wikis::open(self.path("wikis"))?.snapshot()?;
        let (mut random, mut touched) = (fastrand::Rng::with_seed(1), Touched::default());
        touched.add(Code::Label, "en");
        let ranks = (0..2000).map(|_| usage_data::zipf(&mut random, 20.0, USAGE_ROWS as f64)).chain([0]);
        let edit = |rank| Change::new(EntityId::item(usage_data::item(rank)), Action::Update, touched.clone());
        let changes = Vec::from_iter(ranks.map(edit));
        Ok(Box::new(move |out| {
            let (mut pages, mut line) = (0, Vec::new());
            Dispatcher::new(&snapshot).dispatch(changes.clone(), |notice| -> Result<()> {
                pages += notice.pages.len() as u64;
                line.clear();
                serde_json::to_writer(&mut line, &notice)?;
                line.push(b'\n');
                Ok(out.write_all(&line)?)
            })?;
            Ok(pages)
        }))
    }

    /// From each title's number to its text and back, in scattered order.
    fn look_up_titles(&self) -> Result<Workload> {
        let store = Segment::open(&self.path("large"))?;
        let mut numbers = Vec::from_iter(0..store.sitelinks().titles().count());
        fastrand::Rng::with_seed(1).shuffle(&mut numbers);
        Ok(Box::new(move |_| {
            for &number in &numbers {
                let link = store.sitelinks().sitelink(number)?;
                anyhow::ensure!(store.sitelinks().find(link.site, link.title())? == Some(number));
            }
            Ok(numbers.len() as u64)
        }))
    }
}
