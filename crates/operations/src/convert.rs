//! Converts dumps that are files, or that are downloaded while they are converted.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Sender, channel};

use wikimill_dump::container::Remote;
use wikimill_ingest::{Event, Observer, Options, Report};
use wikimill_net::download::{self, Compression, Dump, Mirror, StreamedDump, Unfinished};
use wikimill_net::{Client, Settings};

use crate::{Error, Result};

/// Where the dumps come from that are given by name.
pub struct Downloads {
    pub client: Arc<Client>,
    pub mirror: Mirror,
    /// How many times in a row to try again without getting any further.
    pub retries: u32,
}

impl Downloads {
    /// From Wikimedia, unless another `mirror` is given. The `contact` goes into the User-Agent.
    pub fn new(mirror: Option<&str>, contact: Option<&str>) -> Result<Self> {
        let mirror = mirror.unwrap_or(Mirror::WIKIMEDIA).parse().map_err(Error::request)?;
        let contact = contact.map(str::parse).transpose().map_err(Error::request)?;
        let client = Client::new(Settings { contact, ..Settings::default() }).into();
        Ok(Self { client, mirror, retries: download::Options::RETRIES })
    }
}

/// As [`wikimill_ingest::convert`]. An input that is no file, but the short name of a dump such as `all-ttl`, is read
/// from the mirror. A date in `options` then says which day's.
pub fn convert(
    inputs: &[PathBuf],
    output: &Path,
    options: &Options,
    downloads: &Downloads,
    observe: Observer<'_>,
) -> Result<Report> {
    let named = |input: &PathBuf| Dump::of_entities(input.to_str().filter(|_| !input.is_file())?, Compression::Bzip2);
    let dumps = Vec::from_iter(inputs.iter().map(named));
    if dumps.iter().all(Option::is_none) {
        return Ok(wikimill_ingest::convert(inputs, output, options, observe)?);
    }
    if options.part.is_some() {
        return Err(Error::request("--part needs a file; fetch the dump with `wikimill download` first"));
    }
    let date = options.date.map(|date| date.to_string().parse()).transpose().map_err(Error::request)?;
    let (begun, place) = wikimill_ingest::unfinished_downloads(output).unwrap_or_default();
    let unfinished = |dump, names: &[String]| Unfinished::among(dump, names.iter().map(|it| (&it[..], place.clone())));
    let mut options = Options { date: options.date.filter(|_| dumps.iter().any(Option::is_none)), ..options.clone() };
    // The mirror may be down by now, or have dropped that day's dump.
    let was_begun = dumps.len() == begun.len()
        && dumps.iter().zip(begun.chunks(1)).all(|(dump, name)| {
            dump.as_ref().and_then(|dump| unfinished(dump, name)).is_some_and(|begun| begun.is_meant_by(date))
        });
    if was_begun && let Some(finished) = wikimill_ingest::finish_downloaded(output, &options, observe) {
        return Ok(finished?);
    }
    let settings = download::Options { mirror: downloads.mirror.clone(), date, retries: downloads.retries };
    let (notes, heard) = channel::<Option<String>>();
    let (mut inputs, is_stopped) = (inputs.to_vec(), Arc::new(AtomicBool::new(false)));
    for (input, dump) in inputs.iter_mut().zip(&dumps).filter_map(|(input, dump)| Some((input, dump.as_ref()?))) {
        let mut report = |event: download::Event<'_>| {
            if let download::Event::Note(line) = event {
                observe(Event::Notice(&line));
            }
        };
        let found = StreamedDump::find(&downloads.client, dump, &settings, unfinished(dump, &begun), &mut report)
            .map_err(|error| Error::of(&error))?;
        *input = found.name.clone().into();
        options.remote_dumps.push(remote(found, notes.clone(), is_stopped.clone()));
    }
    // While the mirror is down, no other thread has anything to tell the observer, or hears from it to stop.
    std::thread::scope(|scope| {
        scope.spawn(move || {
            for note in heard.into_iter().map_while(|note| note) {
                is_stopped.fetch_or(!observe(Event::Notice(&note)), Relaxed);
            }
        });
        let _end = EndOfNotes(notes);
        Ok(wikimill_ingest::convert(&inputs, output, &options, observe)?)
    })
}

/// Ends the thread that passes notes on, even if the conversion panics.
struct EndOfNotes(Sender<Option<String>>);

impl Drop for EndOfNotes {
    fn drop(&mut self) {
        _ = self.0.send(None);
    }
}

fn remote(dump: StreamedDump, notes: Sender<Option<String>>, is_stopped: Arc<AtomicBool>) -> Remote {
    let (name, size, checksum) = (dump.name.clone(), dump.size, format!("sha1:{}", dump.sha1));
    let read_from = move |offset| -> Box<dyn Read + Send> {
        let (notes, is_stopped) = (notes.clone(), is_stopped.clone());
        Box::new(dump.read_from(offset, move |line| notes.send(Some(line)).is_ok() && !is_stopped.load(Relaxed)))
    };
    Remote { name, size, checksum, read_from: Arc::new(read_from) }
}
