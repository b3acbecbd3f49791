//! Cuts MediaWiki's XML into chunks that can be parsed apart. Text has no raw `<`, so a search finds the tags.

use std::io::{self, BufRead};

use memchr::memmem;

use crate::{Error, Result};

const CHUNK_BYTES: usize = 1 << 20;

/// Wikibase's entities take 3 MB at most, and a few times that when escaped.
const LONGEST_REVISION: usize = 64 << 20;

const END: &[u8] = b"</mediawiki>";

pub struct Pages<'a, R> {
    name: &'a str,
    text: R,
    /// What was read and is in no chunk yet. `None` at the end.
    rest: Option<Vec<u8>>,
}

fn after_last(tag: &str, text: &[u8]) -> Option<usize> {
    memmem::rfind(text, tag.as_bytes()).map(|at| at + tag.len())
}

impl<'a, R: BufRead> Pages<'a, R> {
    pub fn new(name: &'a str, text: R) -> Self {
        Self { name, text, rest: Some(Vec::new()) }
    }

    /// Returns how many bytes it appended. `read_to_end` would clear the memory first.
    fn read_more(&mut self, chunk: &mut Vec<u8>) -> io::Result<usize> {
        chunk.reserve(CHUNK_BYTES);
        let mut count = 0;
        while count < CHUNK_BYTES
            && let piece @ [_, ..] = self.text.fill_buf()?
        {
            let length = piece.len().min(CHUNK_BYTES - count);
            chunk.extend_from_slice(&piece[..length]);
            self.text.consume(length);
            count += length;
        }
        Ok(count)
    }

    /// Some whole pages. A page with a long history comes in pieces, each with the page's title.
    pub fn next_chunk(&mut self) -> Result<Option<Vec<u8>>> {
        let Some(mut chunk) = self.rest.take() else { return Ok(None) };
        let name = self.name;
        let refusal = |why: String| Error::NotADump { name: name.to_owned(), why };
        loop {
            if self.read_more(&mut chunk).map_err(|cause| refusal(cause.to_string()))? == 0 {
                return match chunk.trim_ascii_end().ends_with(END) {
                    true => Ok(Some(chunk)),
                    false => {
                        Err(refusal("it is cut short, or is no export of MediaWiki: it lacks </mediawiki>".into()))
                    }
                };
            }
            if let Some(end) = after_last("</page>", &chunk) {
                self.rest = Some(chunk.split_off(end));
                return Ok(Some(chunk));
            }
            if let Some(end) = after_last("</revision>", &chunk) {
                let first = memmem::find(&chunk, b"<revision>").unwrap_or(0);
                let page = memmem::rfind(&chunk[..first], b"<page>").unwrap_or(first);
                self.rest = Some([&chunk[page..first], &chunk[end..]].concat());
                chunk.splice(end.., *b"</page>");
                return Ok(Some(chunk));
            }
            if chunk.len() > LONGEST_REVISION {
                return Err(refusal(format!("a revision is longer than {} MiB", LONGEST_REVISION >> 20)));
            }
        }
    }
}
