//! A parsed JSON value as a flat list, and a cursor over it. The cursor treats `[]` and `{}` alike, because PHP writes
//! an empty map as `[]`.

use std::fmt::Write;
use std::ops::Range;

/// A range of the text, or of the unescaped strings, which count as following it.
#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    start: u32,
    length: u32,
}

impl Span {
    #[inline(always)]
    pub const fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, length: (end - start) as u32 }
    }

    #[inline(always)]
    fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.length as usize
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Absent,
    Null,
    Boolean,
    Number,
    Text,
    Array,
    Object,
}

/// A value with its key. What is nested in it follows it.
#[derive(Clone, Copy)]
pub(super) struct Node {
    pub key: Span,
    /// A string's text, how a number or word is written, or the indexes of the nodes in an array or object.
    pub content: Span,
    /// The index after all that is nested in it.
    pub next: u32,
    pub kind: Kind,
}

static ABSENT: Node = Node { key: Span::new(0, 0), content: Span::new(0, 0), next: 0, kind: Kind::Absent };

pub(super) struct Tape<'a> {
    pub text: &'a str,
    pub unescaped: &'a str,
    pub nodes: &'a [Node],
}

impl<'a> Tape<'a> {
    pub fn root(&'a self) -> Json<'a> {
        Json { tape: self, node: &self.nodes[0] }
    }

    #[inline(always)]
    fn text(&self, span: Span) -> &'a str {
        self.text.get(span.range()).unwrap_or_else(|| self.unescaped(span))
    }

    #[inline(never)]
    fn unescaped(&self, span: Span) -> &'a str {
        &self.unescaped[span.range().start - self.text.len()..][..span.length as usize]
    }

    /// Lengths tell nearly all keys apart, so the text is seldom read in vain.
    #[inline(always)]
    fn is(&self, key: Span, wanted: &str) -> bool {
        key.length as usize == wanted.len()
            && match self.text.as_bytes().get(key.start as usize..key.start as usize + wanted.len()) {
                Some(text) => text == wanted.as_bytes(),
                None => self.unescaped(key) == wanted,
            }
    }
}

pub(super) enum Number {
    Integer(i128),
    Float(f64),
}

impl Number {
    pub fn is_float(text: &str) -> bool {
        text.contains(['.', 'e', 'E'])
    }

    /// `None` for an integer that needs more than 64 bits, or a float that is not finite.
    pub fn parse(text: &str) -> Option<Self> {
        if Self::is_float(text) {
            return text.parse().ok().filter(|value: &f64| value.is_finite()).map(Self::Float);
        }
        text.parse().ok().filter(|value| (i64::MIN.into()..=u64::MAX.into()).contains(value)).map(Self::Integer)
    }
}

/// A value with all that is nested in it. It may be absent.
#[derive(Clone, Copy)]
pub(super) struct Json<'a> {
    tape: &'a Tape<'a>,
    node: &'a Node,
}

impl<'a> Json<'a> {
    #[inline(always)]
    fn absent(self) -> Self {
        Self { node: &ABSENT, ..self }
    }

    /// An object's keys and values, or an array's values with empty keys.
    #[inline]
    pub fn members(self) -> impl Iterator<Item = (&'a str, Self)> + Clone {
        self.values().map(move |value| (self.tape.text(value.node.key), value))
    }

    #[inline(always)]
    pub fn values(self) -> impl Iterator<Item = Self> + Clone {
        let Range { start: mut index, end } = if self.is_collection() { self.node.content.range() } else { 0..0 };
        let nodes = &self.tape.nodes[..end];
        std::iter::from_fn(move || {
            let node = nodes.get(index)?;
            index = node.next as usize;
            Some(Self { node, ..self })
        })
    }

    /// The values of these keys, in one pass.
    #[inline(always)]
    pub fn pick<const N: usize>(self, keys: [&str; N]) -> [Self; N] {
        let mut found = [self.absent(); N];
        for value in self.values() {
            for (slot, wanted) in found.iter_mut().zip(keys) {
                if self.tape.is(value.node.key, wanted) {
                    *slot = value;
                    break;
                }
            }
        }
        found
    }

    #[inline(always)]
    pub fn get(self, key: &str) -> Self {
        self.values().find(|value| self.tape.is(value.node.key, key)).unwrap_or(self.absent())
    }

    pub fn is_root(self) -> bool {
        std::ptr::eq(self.node, self.tape.root().node)
    }

    #[inline]
    pub fn is_object(self) -> bool {
        self.node.kind == Kind::Object
    }

    #[inline]
    pub fn is_collection(self) -> bool {
        matches!(self.node.kind, Kind::Object | Kind::Array)
    }

    pub fn is_null(self) -> bool {
        self.node.kind == Kind::Null
    }

    /// Neither missing nor null.
    #[inline]
    pub fn exists(self) -> bool {
        !matches!(self.node.kind, Kind::Absent | Kind::Null)
    }

    #[inline(always)]
    fn text_if(self, kind: Kind) -> Option<&'a str> {
        (self.node.kind == kind).then(|| self.tape.text(self.node.content))
    }

    #[inline(always)]
    pub fn text(self) -> Option<&'a str> {
        self.text_if(Kind::Text)
    }

    /// Also accepts `11.0` and `"11"`, which is how data-frame tools write `11` back.
    #[inline]
    pub fn integer(self) -> Option<i64> {
        let whole =
            || self.float().filter(|value| value.fract() == 0.0 && value.abs() < 9e15).map(|value| value as i64);
        self.text_if(Kind::Number).and_then(|text| text.parse().ok()).or_else(whole)
    }

    pub fn float(self) -> Option<f64> {
        match self.text_if(Kind::Number).and_then(Number::parse) {
            Some(Number::Integer(value)) => Some(value as f64),
            Some(Number::Float(value)) => Some(value),
            None => self.text()?.parse().ok().filter(|value: &f64| value.is_finite()),
        }
    }

    /// Compact JSON with the same keys in the same order.
    pub fn write(self, out: &mut String) {
        let quoted = |text: &str| serde_json::Value::from(text).to_string();
        let text = if self.is_collection() { "" } else { self.tape.text(self.node.content) };
        match self.node.kind {
            Kind::Absent => out.push_str("null"),
            Kind::Null | Kind::Boolean => out.push_str(text),
            Kind::Text => out.push_str(&quoted(text)),
            Kind::Number => match Number::parse(text) {
                Some(Number::Integer(value)) => _ = write!(out, "{value}"),
                Some(Number::Float(value)) => _ = write!(out, "{value}"),
                None => out.push_str(text),
            },
            Kind::Array | Kind::Object => {
                out.push(if self.is_object() { '{' } else { '[' });
                for (index, (key, value)) in self.members().enumerate() {
                    out.push_str(if index > 0 { "," } else { "" });
                    if self.is_object() {
                        out.extend([&quoted(key), ":"]);
                    }
                    value.write(out);
                }
                out.push(if self.is_object() { '}' } else { ']' });
            }
        }
    }
}
