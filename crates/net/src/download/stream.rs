//! The bytes of a file on a mirror as one stream, however often the connection breaks.

use std::io::{self, Read};

use ureq::http::Response;
use ureq::{Body, BodyReader};

use super::error::Error;
use super::event::Event;
use super::mirror::Requests;
use crate::reply::header;
use crate::retry::{Backoff, Failure};

pub struct Stream {
    url: String,
    /// The offset of the next byte.
    position: u64,
    /// Of the whole file, if the last reply said.
    size: Option<u64>,
    /// The size that the file is known to have. A reply with another is something else, such as a page of apology.
    known_size: Option<u64>,
    /// The open reply, and the position at which it began.
    body: Option<(BodyReader<'static>, u64)>,
    has_ended: bool,
    backoff: Backoff,
}

impl Stream {
    pub fn new(requests: &Requests<'_>, url: &str, position: u64) -> Self {
        let backoff = requests.client.backoff();
        Self { url: url.to_owned(), position, size: None, known_size: None, body: None, has_ended: false, backoff }
    }

    pub fn of_size(self, known_size: Option<u64>) -> Self {
        Self { known_size, ..self }
    }

    /// Waits for the mirror to answer, and returns the file's size if it says.
    pub fn size(&mut self, requests: &Requests<'_>, report: &mut dyn FnMut(Event)) -> Result<Option<u64>, Error> {
        self.retrying(requests, report, &|| true, |_| Ok(())).map(|()| self.size)
    }

    /// Returns 0 once the mirror has no more bytes.
    pub fn read(
        &mut self,
        requests: &Requests<'_>,
        buffer: &mut [u8],
        report: &mut dyn FnMut(Event),
        may_retry: &dyn Fn() -> bool,
    ) -> Result<usize, Error> {
        self.retrying(requests, report, may_retry, |stream| stream.read_once(buffer))
    }

    fn retrying<T>(
        &mut self,
        requests: &Requests<'_>,
        report: &mut dyn FnMut(Event),
        may_retry: &dyn Fn() -> bool,
        mut attempt: impl FnMut(&mut Self) -> Result<T, Failure>,
    ) -> Result<T, Error> {
        loop {
            match self.connect(requests, report).and_then(|()| attempt(self)) {
                Ok(done) => return Ok(done),
                Err(failure) => {
                    if self.body.take().is_some_and(|(_, start)| self.position > start) {
                        self.backoff.reset();
                    }
                    let requests = Requests { retries: if may_retry() { requests.retries } else { 0 }, ..*requests };
                    requests.wait_after(&self.url, &failure, &mut self.backoff, report)?;
                }
            }
        }
    }

    /// Requests the rest of the file, unless a reply is open.
    fn connect(&mut self, requests: &Requests<'_>, report: &mut dyn FnMut(Event)) -> Result<(), Failure> {
        if self.body.is_some() || self.has_ended {
            return Ok(());
        }
        let response = requests.get(&self.url, self.position)?;
        let other_size = || Failure::temporary("the server sent a file of another size than before");
        if response.status() == 416 {
            if self.known_size.is_some_and(|size| self.position < size) {
                return Err(other_size());
            }
            self.has_ended = true;
            return Ok(());
        }
        let (start, size) = extent(&response)
            .filter(|&(start, _)| start <= self.position)
            .ok_or_else(|| Failure::temporary("the server sent another range than was asked for"))?;
        if size.zip(self.known_size).is_some_and(|(size, known)| size != known) {
            return Err(other_size());
        }
        let mut body = response.into_body().into_reader();
        if start < self.position {
            // Skip the bytes that we have instead of starting over, so that a failed attempt loses nothing.
            report(Event::Note("The mirror ignores ranges, so the start of the file must come again".into()));
            let skipped = io::copy(&mut (&mut body).take(self.position - start), &mut io::sink());
            if start + skipped.map_err(Failure::interrupted)? < self.position && size.is_none() {
                return Err(Failure::temporary("the connection closed early"));
            }
        }
        (self.size, self.body) = (size.or(self.known_size), Some((body, self.position)));
        Ok(())
    }

    fn read_once(&mut self, buffer: &mut [u8]) -> Result<usize, Failure> {
        let Some((body, start)) = &mut self.body else { return Ok(0) };
        let count = body.read(buffer).map_err(Failure::interrupted)?;
        self.position += count as u64;
        if count == 0 && !buffer.is_empty() {
            // Without a stated size, a broken connection looks like the end. So ask again until a request brings
            // nothing new.
            if !self.size.map_or(self.position == *start, |size| self.position >= size) {
                return Err(Failure::temporary("the connection closed early"));
            }
            (self.body, self.has_ended) = (None, true);
        }
        Ok(count)
    }
}

/// Where in the file a response starts, and the whole file's size if it says.
fn extent(response: &Response<Body>) -> Option<(u64, Option<u64>)> {
    if response.status() != 206 {
        return Some((0, response.body().content_length()));
    }
    let (range, size) = header(response, "Content-Range")?.strip_prefix("bytes ")?.split_once('/')?;
    Some((range.split_once('-')?.0.parse().ok()?, size.parse().ok()))
}
