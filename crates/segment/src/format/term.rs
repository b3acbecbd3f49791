//! A term as a code byte and its operands.
//!
//! A [`TermSink`] decides where a term's text goes: a stream puts it in a table, and a sort record writes it in place.

use wikimill_disk::Malformed;
use wikimill_disk::bytes::{Cursor, put_prefixed, put_varint, put_zigzag};
use wikimill_model::{
    DateTime, Decimal, EntityId, EntityKind, Family, Graph, StatementId, StatementName, StoredKind, Term, TermId,
    Vocab, language,
};

// Codes below `PROPERTY` are vocabulary terms.
const PROPERTY: u8 = 0x80;
const SAME_PROPERTY: u8 = 0x90;
const ITEM: u8 = 0xa0;
const ENTITY: u8 = 0xa1;
const DATA: u8 = 0xa2;
const BETA_VOCAB: u8 = 0xa3;
const STATEMENT: u8 = 0xa4;
const OWNER: u8 = 0xa5;
const INTEGER: u8 = 0xa6;
const DECIMAL: u8 = 0xa7;
const DATE: u8 = 0xa8;
const DATE_TIME: u8 = 0xa9;
const TEXT: u8 = 0xaa;
const TAGGED: u8 = 0xab;
const LONG_TAGGED: u8 = 0xac;
const TYPED: u8 = 0xad;
const OTHER_TYPED: u8 = 0xae;
const STORED: u8 = 0xb0;

/// Years are stored as their distance from this one.
const BASE_YEAR: i64 = 2000;

/// The owner and the last property of a record. Terms that repeat them are written more briefly.
#[derive(Clone, Copy, Default)]
pub struct Context {
    pub owner: Option<EntityId>,
    /// The last property named.
    pub property: u32,
}

impl Context {
    pub fn of(owner: EntityId) -> Self {
        Self { owner: Some(owner), property: 0 }
    }
}

pub trait TermSink {
    fn bytes(&mut self) -> &mut Vec<u8>;
    /// The text of the literal `id`.
    fn text(&mut self, id: TermId, text: &str);
    fn stored(&mut self, id: TermId, kind: StoredKind, term: Term<'_>);
}

pub trait TermSource<'a> {
    type Error: From<Malformed>;
    fn bytes(&mut self) -> &mut Cursor<'a>;
    fn text(&mut self) -> Result<&'a str, Self::Error>;
    fn stored(&mut self, kind: StoredKind) -> Result<Term<'a>, Self::Error>;
}

/// The dictionary table in which a store keeps this term.
#[inline]
pub fn stored_kind(term: Term<'_>) -> Option<StoredKind> {
    match term {
        Term::Reference(_) => Some(StoredKind::Reference),
        Term::Value(_) => Some(StoredKind::Value),
        Term::Iri(_) => Some(StoredKind::Iri),
        Term::Blank(..) => Some(StoredKind::Blank),
        _ => None,
    }
}

#[inline]
pub fn put_entity(out: &mut Vec<u8>, id: EntityId) {
    put_varint(out, id.head());
    if id.kind().is_part() {
        put_varint(out, id.part().into());
    }
}

#[inline]
pub fn take_entity(bytes: &mut Cursor<'_>) -> Result<EntityId, Malformed> {
    let head = bytes.varint()?;
    match EntityId::from_head(head, 0) {
        Some(id) => Ok(id),
        None => EntityId::from_head(head, bytes.varint()?).ok_or(Malformed),
    }
}

/// Three bits: whether the owner is in lower case, and above that the form of the name.
#[inline]
pub fn statement_form(id: &StatementId<'_>) -> u8 {
    u8::from(id.lower_case_owner)
        | match id.name {
            StatementName::LowerUuid(_) => 0,
            StatementName::UpperUuid(_) => 2,
            StatementName::Text(_) => 4,
        }
}

/// Reads a name of this [`statement_form`]: its text from `bytes`, or else its UUID through `uuid`.
#[inline]
pub fn take_statement<'a>(
    owner: EntityId,
    form: u8,
    bytes: &mut Cursor<'a>,
    uuid: impl FnOnce(&mut Cursor<'a>) -> Result<&'a [u8; 16], Malformed>,
) -> Result<Term<'a>, Malformed> {
    let name = match form >> 1 {
        0 => StatementName::LowerUuid(*uuid(bytes)?),
        1 => StatementName::UpperUuid(*uuid(bytes)?),
        _ => StatementName::Text(bytes.text()?),
    };
    Ok(Term::Statement(StatementId { owner, lower_case_owner: form & 1 == 1, name }))
}

#[inline]
fn put_coded(out: &mut Vec<u8>, code: u8, operand: u64) {
    out.push(code);
    put_varint(out, operand);
}

#[inline]
pub fn put_term(sink: &mut impl TermSink, context: &mut Context, graph: &Graph, id: TermId) {
    put_identified(sink, context, graph.term(id), id);
}

#[inline(always)]
fn put_identified(sink: &mut impl TermSink, context: &mut Context, term: Term<'_>, id: TermId) {
    let out = sink.bytes();
    match term {
        Term::Vocab(vocab) => out.push(vocab as u8),
        Term::Property(family, number) if number == context.property => out.push(SAME_PROPERTY + family as u8),
        Term::Property(family, number) => {
            // Claims are sorted by property, so the difference from the last one is small. Other properties compress
            // better as plain numbers.
            let base = if family == Family::Wdt { context.property } else { 0 };
            put_coded(out, PROPERTY + family as u8, number.wrapping_sub(base).into());
            context.property = number;
        }
        Term::Entity(entity) if Some(entity) == context.owner => out.push(OWNER),
        Term::Entity(entity) if entity.kind() == EntityKind::Item => put_coded(out, ITEM, entity.number().into()),
        Term::Entity(entity) | Term::Data(entity) => {
            out.push(if matches!(term, Term::Data(_)) { DATA } else { ENTITY });
            put_entity(out, entity);
        }
        Term::BetaVocab(vocab) => out.extend([BETA_VOCAB, vocab as u8]),
        Term::Statement(statement) => {
            out.push(STATEMENT);
            put_entity(out, statement.owner);
            out.push(statement_form(&statement));
            match statement.name {
                StatementName::LowerUuid(uuid) | StatementName::UpperUuid(uuid) => out.extend(uuid),
                StatementName::Text(name) => put_prefixed(out, name.as_bytes()),
            }
        }
        Term::Integer(value) => put_coded(out, INTEGER, value),
        Term::Decimal(value) => {
            out.extend([DECIMAL, value.scale << 1 | u8::from(value.negative)]);
            put_varint(out, value.digits);
        }
        Term::DateTime(value) => {
            out.push(if value.second == 0 { DATE } else { DATE_TIME });
            put_zigzag(out, i64::from(value.year) - BASE_YEAR);
            out.extend([value.month, value.day]);
            if value.second != 0 {
                put_varint(out, value.second.into());
            }
        }
        Term::Text(text) => {
            out.push(TEXT);
            sink.text(id, text);
        }
        Term::Tagged(text, tag) => {
            put_annotation(out, [TAGGED, LONG_TAGGED], language::code(tag), tag);
            sink.text(id, text);
        }
        Term::Typed(text, datatype) => {
            put_annotation(out, [TYPED, OTHER_TYPED], Vocab::from_iri(datatype).map(|known| known as u32), datatype);
            sink.text(id, text);
        }
        Term::Reference(_) | Term::Value(_) | Term::Iri(_) | Term::Blank(..) | Term::Stored(_) => {
            let kind = stored_kind(term).expect("a graph holds no stored ids");
            out.push(STORED + kind as u8);
            sink.stored(id, kind, term);
        }
    }
}

/// A language or datatype, by number if it has one.
fn put_annotation(out: &mut Vec<u8>, [by_number, by_text]: [u8; 2], number: Option<u32>, text: &str) {
    match number {
        Some(number) => put_coded(out, by_number, number.into()),
        None => {
            out.push(by_text);
            put_prefixed(out, text.as_bytes());
        }
    }
}

#[inline]
fn nth<T: Copy>(all: &[T], index: u8) -> Result<T, Malformed> {
    all.get(usize::from(index)).copied().ok_or(Malformed)
}

#[inline(always)]
pub fn take_term<'a, S: TermSource<'a>>(source: &mut S, context: &mut Context) -> Result<Term<'a>, S::Error> {
    let bytes = source.bytes();
    let code = bytes.byte()?;
    Ok(match code {
        ..PROPERTY => Term::Vocab(nth(Vocab::ALL, code)?),
        PROPERTY..SAME_PROPERTY => {
            let family = nth(&Family::ALL, code - PROPERTY)?;
            context.property =
                bytes.number::<u32>()?.wrapping_add(if family == Family::Wdt { context.property } else { 0 });
            Term::Property(family, context.property)
        }
        SAME_PROPERTY..ITEM => Term::Property(nth(&Family::ALL, code - SAME_PROPERTY)?, context.property),
        ITEM => Term::Entity(EntityId::item(bytes.number()?)),
        _ => take_rarer_term(source, context, code)?,
    })
}

fn take_rarer_term<'a, S: TermSource<'a>>(source: &mut S, context: &Context, code: u8) -> Result<Term<'a>, S::Error> {
    let bytes = source.bytes();
    Ok(match code {
        ENTITY => Term::Entity(take_entity(bytes)?),
        DATA => Term::Data(take_entity(bytes)?),
        BETA_VOCAB => Term::BetaVocab(nth(Vocab::ALL, bytes.byte()?)?),
        STATEMENT => take_statement(take_entity(bytes)?, bytes.byte()?, bytes, Cursor::array)?,
        OWNER => Term::Entity(context.owner.ok_or(Malformed)?),
        INTEGER => Term::Integer(bytes.varint()?),
        DECIMAL => {
            let shape = bytes.byte()?;
            Term::Decimal(Decimal { negative: shape & 1 == 1, scale: shape >> 1, digits: bytes.varint()? })
        }
        DATE | DATE_TIME => {
            let year = i16::try_from(bytes.zigzag()?.saturating_add(BASE_YEAR)).map_err(|_| Malformed)?;
            let &[month, day] = bytes.array()?;
            Term::DateTime(DateTime { year, month, day, second: if code == DATE { 0 } else { bytes.number()? } })
        }
        TEXT => Term::Text(source.text()?),
        TAGGED | LONG_TAGGED => {
            let tag = if code == TAGGED { language::tag(bytes.number()?).ok_or(Malformed)? } else { bytes.text()? };
            Term::Tagged(source.text()?, tag)
        }
        TYPED | OTHER_TYPED => {
            let datatype = if code == TYPED { nth(Vocab::ALL, bytes.number()?)?.iri() } else { bytes.text()? };
            Term::Typed(source.text()?, datatype)
        }
        _ => source.stored(nth(&StoredKind::ALL, code.wrapping_sub(STORED))?)?,
    })
}

/// Self-contained terms, for records that are sorted or logged.
impl TermSink for Vec<u8> {
    fn bytes(&mut self) -> &mut Vec<u8> {
        self
    }

    fn text(&mut self, _: TermId, text: &str) {
        put_prefixed(self, text.as_bytes());
    }

    fn stored(&mut self, _: TermId, _: StoredKind, term: Term<'_>) {
        match term {
            Term::Reference(hash) => self.extend(hash),
            Term::Value(hash) => self.extend(hash),
            Term::Iri(iri) => put_prefixed(self, iri.as_bytes()),
            Term::Blank(input, label) => {
                put_varint(self, input.into());
                put_prefixed(self, label.as_bytes());
            }
            _ => unreachable!("only these have a stored kind"),
        }
    }
}

impl<'a> TermSource<'a> for Cursor<'a> {
    type Error = Malformed;

    fn bytes(&mut self) -> &mut Self {
        self
    }

    fn text(&mut self) -> Result<&'a str, Malformed> {
        Cursor::text(self)
    }

    fn stored(&mut self, kind: StoredKind) -> Result<Term<'a>, Malformed> {
        Ok(match kind {
            StoredKind::Reference => Term::Reference(*self.array()?),
            StoredKind::Value => Term::Value(*self.array()?),
            StoredKind::Iri => Term::Iri(Cursor::text(self)?),
            StoredKind::Blank => Term::Blank(self.number()?, Cursor::text(self)?),
        })
    }
}

/// Appends a term that depends on nothing around it.
#[inline]
pub fn put_loose(out: &mut Vec<u8>, term: Term<'_>) {
    put_loose_in(out, &mut Context::default(), term);
}

/// Appends a term with its text in place. It depends only on `context`.
#[inline]
pub fn put_loose_in(out: &mut Vec<u8>, context: &mut Context, term: Term<'_>) {
    // Only a stream asks for a term's id.
    put_identified(out, context, term, TermId::vocab(Vocab::Type));
}

/// Reads what [`put_loose`] wrote.
#[inline]
pub fn take_loose<'a>(bytes: &mut Cursor<'a>) -> Result<Term<'a>, Malformed> {
    take_term(bytes, &mut Context::default())
}
