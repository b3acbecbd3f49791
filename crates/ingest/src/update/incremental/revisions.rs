//! Finds the newest revision of each entity's page in a piece of MediaWiki's XML.

use std::io::Write;

use memchr::memchr;
use quick_xml::escape::unescape;
use quick_xml::events::Event;
use quick_xml::{Error, Reader};
use wikimill_model::EntityId;

const MODELS: [&str; 3] = ["wikibase-item", "wikibase-property", "wikibase-lexeme"];

pub struct Newest<'a> {
    pub id: EntityId,
    pub revision: Revision<'a>,
}

/// Its texts are still escaped.
#[derive(Default)]
pub struct Revision<'a> {
    number: Option<u64>,
    page: Option<u64>,
    timestamp: &'a str,
    model: &'a str,
    /// Empty if the revision is hidden.
    text: &'a str,
}

pub fn newest_revisions(xml: &str) -> Result<Vec<Newest<'_>>, Error> {
    let (mut found, mut rest) = (Vec::new(), xml);
    let (mut title, mut newest, mut current) = ("", Revision::default(), None::<Revision<'_>>);
    let mut page = None;
    // Each round reads up to the next text that matters. The reader would hand that over in a piece for each `&quot;`.
    'texts: loop {
        let mut reader = Reader::from_str(rest);
        (reader.config_mut().check_end_names, reader.config_mut().allow_unmatched_ends) = (false, true);
        let name = loop {
            match reader.read_event()? {
                Event::Start(tag) if tag.name().as_ref() == "revision" => {
                    current = Some(Revision { page, ..Revision::default() })
                }
                Event::Start(tag) if ["title", "id", "timestamp", "model", "text"].contains(&tag.name().as_ref()) => {
                    break tag;
                }
                Event::End(tag) if tag.name().as_ref() == "revision" => {
                    newest = current.take().filter(|revision| revision.number > newest.number).unwrap_or(newest);
                }
                Event::End(tag) if tag.name().as_ref() == "page" => {
                    let (revision, name) = (std::mem::take(&mut newest), title.rsplit(':').next().unwrap_or_default());
                    let id = EntityId::parse(name.as_bytes()).filter(|_| MODELS.contains(&revision.model));
                    found.extend(id.map(|id| Newest { id, revision }));
                }
                Event::Eof => break 'texts,
                _ => {}
            }
        };
        let after = &rest[reader.buffer_position() as usize..];
        let (text, following) = after.split_at(memchr(b'<', after.as_bytes()).unwrap_or(after.len()));
        match (name.name().as_ref(), &mut current) {
            ("title", _) => (title, page) = (text, None),
            ("id", None) => page = text.trim().parse().ok(),
            // The contributor's id comes after the revision's.
            ("id", Some(revision)) => revision.number = revision.number.or(text.trim().parse().ok()),
            ("timestamp", Some(revision)) => revision.timestamp = text,
            ("model", Some(revision)) if revision.model.is_empty() => revision.model = text,
            ("text", Some(revision)) if revision.text.is_empty() => revision.text = text.trim(),
            _ => {}
        }
        rest = following;
    }
    Ok(found)
}

impl Revision<'_> {
    /// Appends the entity as a line of a dump, but for the datatypes. Returns `false` if the revision is hidden.
    pub fn write_json(&self, out: &mut Vec<u8>) -> Result<bool, Error> {
        let (Some(number), false) = (self.number, self.text.is_empty()) else { return Ok(false) };
        let start = out.len();
        write_unescaped(self.text, out)?;
        if let Some(first) = memchr(b'\n', &out[start..]) {
            out[start + first..].iter_mut().filter(|byte| **byte == b'\n').for_each(|byte| *byte = b' ');
        }
        // Anything else is passed on as it is, and rejected with the other bad lines.
        if out.pop_if(|last| *last == b'}').is_some() {
            self.page.inspect(|page| write!(out, r#","pageid":{page}"#).expect("memory takes all"));
            let modified = serde_json::Value::from(self.timestamp.trim());
            write!(out, r#","lastrevid":{number},"modified":{modified}}}"#).expect("memory takes all");
        }
        out.push(b'\n');
        Ok(true)
    }
}

/// A quarter of stored JSON is quotes, a few bytes apart. They have a way of their own, which is several times quicker.
fn write_unescaped(text: &str, out: &mut Vec<u8>) -> Result<(), Error> {
    const STEP: usize = 16;
    let (bytes, mut at, mut end) = (text.as_bytes(), 0, out.len());
    out.resize(end + bytes.len() + STEP, 0);
    while let Some(window) = bytes[at..].first_chunk::<STEP>() {
        out[end..end + STEP].copy_from_slice(window);
        let plain = wide::u8x16::from_array(*window).simd_eq(wide::u8x16::splat(b'&')).to_bitmask().trailing_zeros();
        let plain = (plain as usize).min(STEP);
        (at, end) = (at + plain, end + plain);
        if plain == STEP {
            continue;
        }
        if bytes[at..].starts_with(b"&quot;") {
            out[end] = b'"';
            (at, end) = (at + "&quot;".len(), end + 1);
            continue;
        }
        let reference = &text[at..memchr(b';', &bytes[at..]).map_or(text.len(), |length| at + length + 1)];
        let character = unescape(reference)?;
        out[end..end + character.len()].copy_from_slice(character.as_bytes());
        (at, end) = (at + reference.len(), end + character.len());
    }
    // The last step may have ended within a character.
    let start = text.floor_char_boundary(at);
    out.truncate(end - (at - start));
    out.extend_from_slice(unescape(&text[start..])?.as_bytes());
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_revision_of_many_lines_becomes_one() {
        let (text, mut out) = (format!("[{}&#10;1]", "1,\n".repeat(100_000)), b"before\n".to_vec());
        assert!(Revision { number: Some(1), text: &text, ..Revision::default() }.write_json(&mut out).unwrap());
        assert!(out == format!("before\n[{} 1]\n", "1, ".repeat(100_000)).as_bytes());
    }

    #[test]
    fn unescaping_agrees_with_the_xml_crate() {
        let pieces = ["&quot;", "&amp;", "&lt;", "&#x1F600;", "&#10;", "a", "plain text", "é", "😀", ";", "&bad;", "&"];
        let mut random = fastrand::Rng::with_seed(1);
        for round in 0..2000 {
            let choices = &pieces[..if round % 10 == 0 { 12 } else { 10 }];
            let text = String::from_iter((0..random.usize(..30)).map(|_| *random.choice(choices).unwrap()));
            let mut out = b"before".to_vec();
            let found = write_unescaped(&text, &mut out).ok().map(|()| String::from_utf8(out).unwrap());
            assert_eq!(found, unescape(&text).ok().map(|plain| format!("before{plain}")), "{text}");
        }
    }
}
