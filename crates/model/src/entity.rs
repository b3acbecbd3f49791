//! Entity ids such as `Q42`, `P31` and `L7-S1`.

use std::fmt;
use std::str::FromStr;

/// What an [`EntityId`] names. The discriminants are part of the store format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum EntityKind {
    Item = 0,
    Property = 1,
    Lexeme = 2,
    Form = 3,
    Sense = 4,
    Schema = 5,
    MediaInfo = 6,
}

impl EntityKind {
    pub const ALL: [Self; 7] =
        [Self::Item, Self::Property, Self::Lexeme, Self::Form, Self::Sense, Self::Schema, Self::MediaInfo];

    /// As Wikibase's JSON spells it.
    pub const fn name(self) -> &'static str {
        ["item", "property", "lexeme", "form", "sense", "entity-schema", "mediainfo"][self as usize]
    }

    /// Whether this is a form or a sense. Those belong to a lexeme and have a second number, as in `L1-F2`.
    #[inline]
    pub const fn is_part(self) -> bool {
        matches!(self, Self::Form | Self::Sense)
    }
}

/// An entity id in 55 bits: number, kind, part number.
///
/// Ids sort by number first, and a lexeme's forms and senses directly follow it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntityId(u64);

const PART_BITS: u32 = 20;
const KIND_BITS: u32 = 3;

impl EntityId {
    /// Where the number starts in [`Self::to_bits`].
    pub const NUMBER_SHIFT: u32 = KIND_BITS + PART_BITS;

    #[inline]
    pub const fn item(number: u32) -> Self {
        Self::pack(EntityKind::Item, number, 0)
    }

    #[inline]
    pub const fn property(number: u32) -> Self {
        Self::pack(EntityKind::Property, number, 0)
    }

    #[inline]
    const fn pack(kind: EntityKind, number: u32, part: u32) -> Self {
        Self((((number as u64) << KIND_BITS | kind as u64) << PART_BITS) | part as u64)
    }

    #[inline]
    pub const fn number(self) -> u32 {
        (self.0 >> (KIND_BITS + PART_BITS)) as u32
    }

    #[inline]
    pub const fn kind(self) -> EntityKind {
        EntityKind::ALL[(self.0 >> PART_BITS) as usize & 7]
    }

    /// The second number of a form or sense: 2 for `L1-F2`. It is 0 for other entities.
    #[inline]
    pub const fn part(self) -> u32 {
        self.0 as u32 & ((1 << PART_BITS) - 1)
    }

    /// The lexeme of a form or sense: `L1` for `L1-F2`. Any other entity is its own root.
    pub const fn root(self) -> Self {
        if self.kind().is_part() { Self::pack(EntityKind::Lexeme, self.number(), 0) } else { self }
    }

    /// A number that sorts like the id.
    #[inline]
    pub const fn to_bits(self) -> u64 {
        self.0
    }

    /// The inverse of [`Self::to_bits`], or `None` if no id has these bits.
    #[inline]
    pub fn from_bits(bits: u64) -> Option<Self> {
        Self::from_head(bits >> PART_BITS, bits & ((1 << PART_BITS) - 1))
    }

    /// The number and kind without the part number. Files store this, because it makes a shorter varint.
    #[inline]
    pub const fn head(self) -> u64 {
        self.0 >> PART_BITS
    }

    /// The id with this [`Self::head`] and [`Self::part`], if there is one.
    #[inline]
    pub fn from_head(head: u64, part: u64) -> Option<Self> {
        let kind = *EntityKind::ALL.get(head as usize & 7)?;
        let number = u32::try_from(head >> KIND_BITS).ok()?;
        (part < 1 << PART_BITS && kind.is_part() == (part != 0)).then(|| Self::pack(kind, number, part as u32))
    }

    /// Parses an id exactly as dumps write it, such as `Q42`. [`FromStr`] also accepts what people type.
    #[inline]
    pub fn parse(text: &[u8]) -> Option<Self> {
        let (&letter, rest) = text.split_first()?;
        Self::parse_after(letter, rest).and_then(|(id, rest)| rest.is_empty().then_some(id))
    }

    /// As [`Self::parse`], but also accepts the lower-case ids of old dumps, such as `q42`.
    #[inline]
    pub fn parse_ignoring_case(text: &[u8]) -> Option<Self> {
        Self::parse(text).or_else(|| Self::parse(&text.to_ascii_uppercase()))
    }

    /// Parses the longest id that starts with `letter` and continues in `text`. Returns the id and the rest of `text`.
    #[inline]
    pub(crate) fn parse_after(letter: u8, text: &[u8]) -> Option<(Self, &[u8])> {
        let kind = match letter {
            b'Q' => EntityKind::Item,
            b'P' => EntityKind::Property,
            b'L' => EntityKind::Lexeme,
            b'E' => EntityKind::Schema,
            b'M' => EntityKind::MediaInfo,
            _ => return None,
        };
        let (number, rest) = leading_number(text)?;
        // `L1-F2345678-…` is a statement of L1 whose UUID starts with F, not a form. The limit tells them apart.
        if kind == EntityKind::Lexeme
            && let [b'-', mark @ (b'F' | b'S'), digits @ ..] = rest
            && let Some((part, after @ ([] | [b'-', ..]))) = leading_number(digits)
            && part < 1_000_000
        {
            let kind = if *mark == b'F' { EntityKind::Form } else { EntityKind::Sense };
            return Some((Self::pack(kind, number, part), after));
        }
        Some((Self::pack(kind, number, 0), rest))
    }

    #[inline(always)]
    fn letter(self) -> u8 {
        // The eighth, which no id has, saves a bounds check.
        b"QPLLLEM?"[self.head() as usize & 7]
    }

    /// As [`Self::write`], for a string.
    #[inline]
    pub fn write_text(self, out: &mut String) {
        out.push(self.letter().into());
        out.push_str(itoa::Buffer::new().format(self.number()));
        if self.kind().is_part() {
            out.extend([
                if self.kind() == EntityKind::Form { "-F" } else { "-S" },
                itoa::Buffer::new().format(self.part()),
            ]);
        }
    }

    /// The spelling of an id that is a letter and up to nine digits, and its length. Tables write millions of ids, and a
    /// copy of fixed length is several times as quick as one of variable length.
    #[inline(always)]
    pub fn padded_spelling(self) -> Option<([u8; 16], usize)> {
        if self.part() != 0 || self.number() >= 1_000_000_000 {
            return None;
        }
        const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);
        let (digits, length) = if self.number() < 100_000_000 {
            let digits = eight_digits(self.number());
            let unused = (digits | 1 << 56).trailing_zeros() / 8;
            (u128::from((digits | ZEROS) >> (8 * unused)), 8 - unused as usize)
        } else {
            let (first, rest) = (self.number() / 100_000_000, eight_digits(self.number() % 100_000_000));
            (u128::from(rest | ZEROS) << 8 | u128::from(b'0' + first as u8), 9)
        };
        Some(((digits << 8 | u128::from(self.letter())).to_le_bytes(), 1 + length))
    }

    /// Appends the id as dumps spell it.
    #[inline(always)]
    pub fn write(self, out: &mut Vec<u8>) {
        let Some((padded, length)) = self.padded_spelling() else { return self.write_any(out) };
        let end = out.len() + length;
        out.extend_from_slice(&padded);
        out.truncate(end);
    }

    fn write_any(self, out: &mut Vec<u8>) {
        out.push(self.letter());
        out.extend_from_slice(itoa::Buffer::new().format(self.number()).as_bytes());
        if self.kind().is_part() {
            out.extend_from_slice(if self.kind() == EntityKind::Form { b"-F" } else { b"-S" });
            out.extend_from_slice(itoa::Buffer::new().format(self.part()).as_bytes());
        }
    }
}

/// The decimal digits of a number below 100 million, one in each byte, with the first in the lowest. Looking up the
/// halves is twice as quick as dividing further.
#[inline(always)]
fn eight_digits(number: u32) -> u64 {
    static FOUR_DIGITS: [u32; 10_000] = {
        let (mut table, mut half) = ([0; 10_000], 0);
        while half < 10_000 {
            table[half as usize] = (half / 1000) | (half / 100 % 10) << 8 | (half / 10 % 10) << 16 | (half % 10) << 24;
            half += 1;
        }
        table
    };
    let [first, second] = [number / 10_000, number % 10_000].map(|half| u64::from(FOUR_DIGITS[half as usize]));
    first | second << 32
}

/// Parses a positive number without leading zeros. Returns it and the text after it.
#[inline]
pub(crate) fn leading_number(text: &[u8]) -> Option<(u32, &[u8])> {
    let mut value = 0u64;
    let mut length = 0;
    while let Some(digit @ 0..=9) = text.get(length).map(|byte| byte.wrapping_sub(b'0')) {
        value = value.wrapping_mul(10).wrapping_add(u64::from(digit));
        length += 1;
    }
    if length == 0 || length > 10 || text[0] == b'0' {
        return None;
    }
    Some((u32::try_from(value).ok()?, &text[length..]))
}

/// Text that names no entity.
#[derive(Debug, thiserror::Error)]
#[error(
    "{:?} is not an entity id; write it like Q42, P31 or L7-S1, or give the entity's URL",
    crate::text::shortened(.0, 200)
)]
pub struct NotAnEntityId(pub String);

/// Accepts `Q42`, `q42`, `wd:Q42`, an entity's IRI and its wikidata.org page URL.
impl FromStr for EntityId {
    type Err = NotAnEntityId;

    fn from_str(typed: &str) -> Result<Self, NotAnEntityId> {
        Self::parse(typed.as_bytes())
            .or_else(|| Self::parse(local_name(&typed.trim().to_ascii_uppercase())?.as_bytes()))
            .ok_or_else(|| NotAnEntityId(typed.to_owned()))
    }
}

/// Extracts the id from an upper-cased prefixed name or URL: `Q42` from `WD:Q42`.
fn local_name(typed: &str) -> Option<String> {
    let typed = typed.strip_prefix('<').and_then(|iri| iri.strip_suffix('>')).unwrap_or(typed);
    let Some((host, path)) = typed.split_once("://").map_or(typed, |(_, rest)| rest).split_once('/') else {
        return Some(typed.strip_prefix("WD:").unwrap_or(typed).to_owned());
    };
    let (path, fragment) = path.split_once('#').unwrap_or((path, ""));
    let path = path.split('?').next()?.replace("%3A", ":");
    // Any Wikibase has `/entity/` IRIs, but a page called Q42 on another wiki is just a title.
    if host != "WIKIDATA.ORG" && !host.ends_with(".WIKIDATA.ORG") && !path.starts_with("ENTITY/") {
        return None;
    }
    let name = path.trim_end_matches('/').rsplit(['/', ':']).next()?.split('.').next()?;
    let part = format!("{name}-{fragment}");
    Some(if EntityId::parse(part.as_bytes()).is_some() { part } else { name.to_owned() })
}

impl fmt::Display for EntityId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&String::from(*self))
    }
}

impl From<EntityId> for String {
    #[inline]
    fn from(id: EntityId) -> Self {
        let mut text = Self::with_capacity(16);
        id.write_text(&mut text);
        text
    }
}

impl fmt::Debug for EntityId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl serde::Serialize for EntityId {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> serde::Deserialize<'de> for EntityId {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_every_length_are_written_exactly() {
        let edges = (0..10).flat_map(|power| [10u32.pow(power), 10u32.pow(power) * 2 - 1, 10u32.pow(power) + 1]);
        let halves = (1..10_000).map(|half| half * 10_001);
        for number in edges.chain(halves).chain([99_999_999, 999_999_999, u32::MAX]) {
            let mut out = b"x".to_vec();
            let ids = ["Q", "P", "L", "E", "M", "L7-F"].map(|start| format!("{start}{number}"));
            let ids = &ids[..5 + usize::from(number < 1_000_000)];
            ids.iter().for_each(|id| EntityId::parse(id.as_bytes()).unwrap().write(&mut out));
            assert_eq!(out, format!("x{}", ids.concat()).into_bytes());
        }
    }

    #[test]
    fn only_the_dump_spelling_parses_exactly() {
        for id in ["Q1", "P4294967295", "L7-S1", "L7-F12", "E5", "M9"] {
            let parsed = EntityId::parse(id.as_bytes()).unwrap();
            assert_eq!(parsed.to_string(), id);
            assert_eq!(EntityId::from_bits(parsed.to_bits()), Some(parsed));
        }
        for text in ["", "Q", "Q0", "Q01", "q1", "Q4294967296", "Q1-F1", "L1-F0", "L1-F1x", "Q1 "] {
            assert_eq!(EntityId::parse(text.as_bytes()), None, "{text}");
        }
    }

    #[test]
    fn people_may_type_prefixes_and_urls() {
        for (typed, id) in [
            (" q42\r", "Q42"),
            ("wd:Q42", "Q42"),
            ("<http://www.wikidata.org/entity/Q42>", "Q42"),
            ("https://m.wikidata.org/wiki/Q42?uselang=de#P31", "Q42"),
            ("https://www.wikidata.org/wiki/Property:P31", "P31"),
            ("https://www.wikidata.org/wiki/Lexeme:L7#S1", "L7-S1"),
            ("https://www.wikidata.org/wiki/Special:EntityData/Q42.json", "Q42"),
        ] {
            assert_eq!(typed.parse::<EntityId>().unwrap().to_string(), id);
        }
        assert!("https://en.wikipedia.org/wiki/Q42".parse::<EntityId>().is_err());
    }
}
