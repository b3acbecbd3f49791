//! The records of the page tables.

use wikimill_disk::Malformed;
use wikimill_disk::bytes::{Cursor, put_prefixed, put_varint, put_zigzag};
use wikimill_model::EntityId;

use crate::table::{entity_key, entity_of_key, title_key};

/// The look-up keys of a record: up to two, for its title and its item.
pub type Keys = Result<[Option<u64>; 2], Malformed>;

/// Titles are kept as they are shown: with spaces.
fn put_title(out: &mut Vec<u8>, title: &[u8]) {
    out.extend(title.iter().map(|&byte| if byte == b'_' { b' ' } else { byte }));
}

fn take_namespace(bytes: &mut Cursor) -> Result<i32, Malformed> {
    bytes.zigzag()?.try_into().map_err(|_| Malformed)
}

/// A row of `page`.
pub struct PageRecord<'a> {
    pub namespace: i32,
    pub is_redirect: bool,
    /// Empty unless the page has a language of its own.
    pub language: &'a [u8],
    pub title: &'a [u8],
}

impl<'a> PageRecord<'a> {
    pub fn encode(&self, out: &mut Vec<u8>) {
        put_zigzag(out, self.namespace.into());
        put_varint(out, (self.language.len() as u64) << 1 | u64::from(self.is_redirect));
        out.extend_from_slice(self.language);
        put_title(out, self.title);
    }

    #[inline]
    pub fn decode(bytes: &'a [u8]) -> Result<Self, Malformed> {
        let mut bytes = Cursor(bytes);
        let (namespace, mixed) = (take_namespace(&mut bytes)?, bytes.number::<usize>()?);
        Ok(Self { namespace, is_redirect: mixed & 1 == 1, language: bytes.take(mixed >> 1)?, title: bytes.0 })
    }

    pub fn keys(bytes: &[u8]) -> Keys {
        PageRecord::decode(bytes).map(|page| [Some(title_key(page.namespace, page.title)), None])
    }
}

/// A row of `redirect`.
pub struct RedirectRecord<'a> {
    pub namespace: i32,
    pub interwiki: &'a [u8],
    pub fragment: &'a [u8],
    pub title: &'a [u8],
}

impl<'a> RedirectRecord<'a> {
    pub fn encode(&self, out: &mut Vec<u8>) {
        put_zigzag(out, self.namespace.into());
        put_prefixed(out, self.interwiki);
        put_prefixed(out, self.fragment);
        put_title(out, self.title);
    }

    pub fn decode(bytes: &'a [u8]) -> Result<Self, Malformed> {
        let mut bytes = Cursor(bytes);
        let namespace = take_namespace(&mut bytes)?;
        Ok(Self { namespace, interwiki: bytes.prefixed()?, fragment: bytes.prefixed()?, title: bytes.0 })
    }
}

/// A row of `page_props` that matters here.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Property {
    Item(EntityId),
    LocalDescription,
}

impl Property {
    pub fn encode(self, out: &mut Vec<u8>) {
        if let Self::Item(item) = self {
            put_varint(out, entity_key(item));
        }
    }

    #[inline]
    pub fn decode(bytes: &[u8]) -> Result<Self, Malformed> {
        if bytes.is_empty() {
            Ok(Self::LocalDescription)
        } else {
            entity_of_key(Cursor(bytes).varint()?).map(Self::Item)
        }
    }

    pub fn keys(bytes: &[u8]) -> Keys {
        Ok([if let Self::Item(item) = Self::decode(bytes)? { Some(entity_key(item)) } else { None }, None])
    }
}

/// What live updates said about a page. Where a field is `None`, the imported tables apply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Facts<'a> {
    pub deleted: bool,
    /// With its namespace prefix.
    pub title: Option<&'a str>,
    /// `Some(None)` is a page known to have no item.
    pub item: Option<Option<EntityId>>,
    pub language: Option<&'a str>,
    pub local_description: Option<bool>,
    pub derivation: Option<Derivation<'a>>,
}

/// Which of a page's usages `usage derive` added, and for which item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Derivation<'a> {
    pub item: EntityId,
    /// Two bitmaps over the page's usages in ascending order: those that are only derived, and then those that the
    /// wiki reported as well. Missing bytes are zero.
    pub rows: &'a [u8],
}

impl<'a> Facts<'a> {
    pub fn encode(&self, out: &mut Vec<u8>) {
        let flags = [
            self.deleted,
            self.item.is_some(),
            self.local_description.is_some(),
            self.local_description == Some(true),
            self.derivation.is_some(),
        ];
        out.push(flags.iter().rev().fold(0, |bits, &flag| bits << 1 | u8::from(flag)));
        put_varint(out, self.item.flatten().map_or(0, entity_key));
        put_prefixed(out, self.language.unwrap_or_default().as_bytes());
        put_prefixed(out, self.title.unwrap_or_default().as_bytes());
        if let Some(Derivation { item, rows }) = self.derivation {
            put_varint(out, entity_key(item));
            put_prefixed(out, rows);
        }
    }

    pub fn take(bytes: &mut Cursor<'a>) -> Result<Self, Malformed> {
        let (flags, item) = (bytes.byte()?, bytes.varint()?);
        let item = (item != 0).then(|| entity_of_key(item)).transpose()?;
        let mut text = || bytes.text().map(|text| Some(text).filter(|text| !text.is_empty()));
        let (language, title) = (text()?, text()?);
        let derivation = match flags & 16 {
            0 => None,
            _ => Some(Derivation { item: entity_of_key(bytes.varint()?)?, rows: bytes.prefixed()? }),
        };
        Ok(Self {
            deleted: flags & 1 != 0,
            item: (flags & 2 != 0).then_some(item),
            local_description: (flags & 4 != 0).then_some(flags & 8 != 0),
            language,
            title,
            derivation,
        })
    }

    pub fn decode(bytes: &'a [u8]) -> Result<Self, Malformed> {
        Self::take(&mut Cursor(bytes))
    }

    pub fn keys(&self) -> [Option<u64>; 2] {
        [self.item.flatten().map(entity_key), self.title.map(|title| title_key(0, title.as_bytes()))]
    }
}
