//! A dump of entities that is read straight from its mirror, and not saved.

use std::cell::Cell;
use std::io;
use std::sync::Arc;

use super::checksum::Hasher;
use super::mirror::Requests;
use super::release::{Search, Unfinished};
use super::stream::Stream;
use super::{Dump, Error, Event, Options};
use crate::Client;

#[derive(Clone)]
pub struct StreamedDump {
    /// The name of its file.
    pub name: String,
    pub size: Option<u64>,
    /// As published, in lower case. Whoever reads the dump must compare it.
    pub sha1: String,
    url: String,
    client: Arc<Client>,
    retries: u32,
}

impl StreamedDump {
    /// Without a date in `options`, it is the one that is `unfinished`, or else the newest.
    pub fn find(
        client: &Arc<Client>,
        dump: &Dump,
        options: &Options,
        unfinished: Option<Unfinished>,
        report: &mut dyn FnMut(Event),
    ) -> Result<Self, Error> {
        let requests = Requests { client, retries: options.retries };
        let file = Search::new(&requests, &options.mirror, dump, report)?.files(options.date, unfinished)?.remove(0);
        if !matches!(file.hasher, Hasher::Sha1(_)) {
            return Err(Error::NoSha1 { url: file.url, dump: dump.to_string() });
        }
        let size = Stream::new(&requests, &file.url, 0).size(&requests, report)?;
        let (client, retries) = (client.clone(), options.retries);
        Ok(Self { name: file.name, size, sha1: file.checksum, url: file.url, client, retries })
    }

    /// The bytes from `offset` on. `note` hears of each further attempt, and returns whether to make more.
    pub fn read_from(
        &self,
        offset: u64,
        note: impl FnMut(String) -> bool + Send + 'static,
    ) -> impl io::Read + Send + 'static {
        let stream = Stream::new(&Requests { client: &self.client, retries: self.retries }, &self.url, offset);
        Reader { dump: self.clone(), stream: stream.of_size(self.size), note }
    }
}

struct Reader<N> {
    dump: StreamedDump,
    stream: Stream,
    note: N,
}

impl<N: FnMut(String) -> bool> io::Read for Reader<N> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let requests = Requests { client: &self.dump.client, retries: self.dump.retries };
        let may_retry = Cell::new(true);
        let mut report = |event: Event<'_>| {
            if let Event::Note(line) = event {
                may_retry.set((self.note)(line));
            }
        };
        self.stream.read(&requests, buffer, &mut report, &|| may_retry.get()).map_err(io::Error::other)
    }
}
