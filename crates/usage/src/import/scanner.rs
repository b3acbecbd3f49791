//! A scanner for the subset of SQL that `mysqldump` writes. Its input may end in mid-statement.

use std::borrow::Cow;

use memchr::{memchr, memchr2, memmem};

/// A value in a row, as written.
#[derive(Clone, Copy, Debug)]
pub enum Field<'a> {
    /// A number, `NULL` or a hexadecimal literal.
    Bare(&'a [u8]),
    Quoted(&'a [u8]),
    /// Quoted, with escapes still in it.
    Escaped(&'a [u8]),
}

impl<'a> Field<'a> {
    /// `None` for `NULL`.
    #[inline]
    pub fn bytes(self) -> Option<Cow<'a, [u8]>> {
        match self {
            Self::Quoted(text) => Some(text.into()),
            Self::Escaped(text) => Some(unescape(text).into()),
            Self::Bare(text) if text.eq_ignore_ascii_case(b"NULL") => None,
            Self::Bare(text) => Some(text.strip_prefix(b"0x").and_then(unhex).map_or(text.into(), Cow::Owned)),
        }
    }

    #[inline]
    pub fn integer<T: TryFrom<i64>>(self) -> Option<T> {
        let (Self::Bare(text) | Self::Quoted(text) | Self::Escaped(text)) = self;
        let (sign, digits) = text.strip_prefix(b"-").map_or((1, text), |digits| (-1, digits));
        if !(1..=18).contains(&digits.len()) {
            return None;
        }
        let append = |value: i64, digit: &u8| digit.is_ascii_digit().then(|| value * 10 + i64::from(digit - b'0'));
        (sign * digits.iter().try_fold(0, append)?).try_into().ok()
    }
}

fn unescape(text: &[u8]) -> Vec<u8> {
    let (mut out, mut bytes) = (Vec::with_capacity(text.len()), text.iter().copied());
    while let Some(byte) = bytes.next() {
        out.extend(match byte {
            b'\'' => bytes.next(),
            b'\\' => bytes.next().map(|escaped| match escaped {
                b'0' => 0,
                b'b' => 8,
                b'n' => b'\n',
                b'r' => b'\r',
                b't' => b'\t',
                b'Z' => 26,
                other => other,
            }),
            _ => Some(byte),
        });
    }
    out
}

fn unhex(digits: &[u8]) -> Option<Vec<u8>> {
    digits.chunks(2).map(|pair| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok()).collect()
}

pub enum Item<'a> {
    /// A `--` line.
    Comment(&'a [u8]),
    Create {
        table: String,
        columns: Vec<String>,
    },
    /// `columns` is empty unless the statement names them.
    Insert {
        table: String,
        columns: Vec<String>,
    },
    /// The text of a row, whose values are in [`Scanner::fields`].
    Row(&'a [u8]),
    /// The text of a statement or comment that says nothing about the rows.
    Other(&'a [u8]),
}

#[derive(Debug, PartialEq, Eq)]
pub enum ScanError {
    /// The text ends, between two items or within one.
    End,
    Syntax {
        offset: usize,
        expected: &'static str,
    },
}

const HARMLESS: [&str; 10] = ["DROP", "LOCK", "UNLOCK", "SET", "ALTER", "COMMIT", "USE", "START", "BEGIN", "CREATE"];
const NOT_COLUMNS: [&str; 8] = ["PRIMARY", "UNIQUE", "KEY", "INDEX", "CONSTRAINT", "FULLTEXT", "FOREIGN", "CHECK"];

pub struct Scanner<'a> {
    text: &'a [u8],
    at: usize,
    /// Where the last whole item ended.
    pub consumed: usize,
    /// Whether a row comes next, rather than a statement.
    pub in_rows: bool,
    pub fields: Vec<Field<'a>>,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a [u8], in_rows: bool) -> Self {
        Self { text, at: 0, consumed: 0, in_rows, fields: Vec::new() }
    }

    /// Whether nothing but white space is left.
    pub fn is_finished(&self) -> bool {
        self.text[self.consumed..].trim_ascii_start().is_empty()
    }

    #[inline]
    pub fn next(&mut self) -> Result<Item<'a>, ScanError> {
        let item = if self.in_rows { self.row()? } else { self.statement()? };
        self.consumed = self.at;
        Ok(item)
    }

    /// The next byte that is no white space.
    #[inline]
    fn peek(&mut self) -> Result<u8, ScanError> {
        loop {
            match *self.text.get(self.at).ok_or(ScanError::End)? {
                ..=b' ' if self.text[self.at].is_ascii_whitespace() => self.at += 1,
                byte => return Ok(byte),
            }
        }
    }

    #[inline]
    fn one_of(&mut self, bytes: [u8; 2], expected: &'static str) -> Result<u8, ScanError> {
        let byte = self.peek()?;
        if byte != bytes[0] && byte != bytes[1] {
            return Err(ScanError::Syntax { offset: self.at, expected });
        }
        self.at += 1;
        Ok(byte)
    }

    #[inline]
    fn row(&mut self) -> Result<Item<'a>, ScanError> {
        self.one_of([b'('; 2], "`(` to start a row")?;
        let start = self.at - 1;
        self.fields.clear();
        loop {
            let field = if self.peek()? == b'\'' { self.string()? } else { self.bare()? };
            self.fields.push(field);
            if self.one_of(*b",)", "`,` or `)` after a value")? == b')' {
                break;
            }
        }
        let row = &self.text[start..self.at];
        self.in_rows = self.one_of(*b",;", "`,` or `;` after a row")? == b',';
        Ok(Item::Row(row))
    }

    #[inline]
    fn word(&mut self) -> Result<&'a [u8], ScanError> {
        const IN_WORDS: [bool; 256] = {
            let (mut table, mut byte) = ([false; 256], 0);
            while byte < 128u8 {
                table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'-' | b'+');
                byte += 1;
            }
            table
        };
        let rest = &self.text[self.at..];
        let length = rest.iter().position(|&byte| !IN_WORDS[usize::from(byte)]).ok_or(ScanError::End)?;
        self.at += length;
        Ok(&rest[..length])
    }

    #[inline]
    fn bare(&mut self) -> Result<Field<'a>, ScanError> {
        match self.word()? {
            [] => Err(ScanError::Syntax { offset: self.at, expected: "a value" }),
            // MySQL writes `_binary 'text'`.
            [b'_', ..] if self.peek()? == b'\'' => self.string(),
            word => Ok(Field::Bare(word)),
        }
    }

    #[inline]
    fn string(&mut self) -> Result<Field<'a>, ScanError> {
        let start = self.at + 1;
        let (mut end, mut is_escaped) = (start, false);
        loop {
            end += quote_or_backslash(self.text.get(end..).unwrap_or_default()).ok_or(ScanError::End)?;
            if self.text[end] == b'\'' && *self.text.get(end + 1).ok_or(ScanError::End)? != b'\'' {
                break;
            }
            (end, is_escaped) = (end + 2, true);
        }
        self.at = end + 1;
        let text = &self.text[start..end];
        Ok(if is_escaped { Field::Escaped(text) } else { Field::Quoted(text) })
    }

    /// A keyword, a name, a string or one other byte.
    fn token(&mut self) -> Result<&'a [u8], ScanError> {
        let (byte, start) = (self.peek()?, self.at);
        match byte {
            b'\'' => _ = self.string()?,
            b'`' | b'"' => self.at += 2 + memchr(byte, &self.text[start + 1..]).ok_or(ScanError::End)?,
            _ => self.at += usize::from(self.word()?.is_empty()),
        }
        Ok(&self.text[start..self.at])
    }

    fn statement(&mut self) -> Result<Item<'a>, ScanError> {
        self.peek()?;
        let (start, rest) = (self.at, &self.text[self.at..]);
        let item = match rest {
            [b'-' | b'/'] => return Err(ScanError::End),
            [b'-', b'-', ..] | [b'#', ..] => memchr(b'\n', rest).map(|end| (end, Item::Comment(&rest[..end]))),
            [b'/', b'*', ..] => memmem::find(rest, b"*/").map(|end| (end + 2, Item::Other(&rest[..end]))),
            [b';', ..] => Some((1, Item::Other(&[]))),
            _ => return self.command(start),
        };
        let (length, item) = item.ok_or(ScanError::End)?;
        self.at += length;
        Ok(item)
    }

    fn command(&mut self, start: usize) -> Result<Item<'a>, ScanError> {
        let is_any =
            |token: &[u8], words: &[&str]| words.iter().any(|word| token.eq_ignore_ascii_case(word.as_bytes()));
        let first = self.token()?;
        let is_insert = is_any(first, &["INSERT", "REPLACE"]);
        if !is_insert && !is_any(first, &HARMLESS) {
            return Err(ScanError::Syntax { offset: start, expected: "a statement such as CREATE TABLE or INSERT" });
        }
        // The table's name is the last word before its columns, each of which starts after `(` or `,`.
        let name = |token: &[u8]| String::from_utf8_lossy(token).trim_matches(['`', '"']).to_ascii_lowercase();
        let (mut table, mut columns, mut is_table) = (String::new(), Vec::new(), false);
        let (mut depth, mut previous) = (0usize, first);
        loop {
            let token = self.token()?;
            match token {
                b"(" => depth += 1,
                b")" => depth = depth.saturating_sub(1),
                b";" if is_insert => return Err(ScanError::Syntax { offset: self.at - 1, expected: "VALUES" }),
                b";" if is_table => return Ok(Item::Create { table, columns }),
                b";" => return Ok(Item::Other(&self.text[start..self.at])),
                _ if is_insert && depth == 0 && is_any(token, &["VALUES"]) => {
                    self.in_rows = true;
                    return Ok(Item::Insert { table, columns });
                }
                _ if depth == 0 && columns.is_empty() => {
                    is_table |= is_any(first, &["CREATE"]) && is_any(token, &["TABLE"]);
                    table = name(token);
                }
                _ if depth == 1 && matches!(previous, b"(" | b",") && !is_any(token, &NOT_COLUMNS) => {
                    columns.push(name(token));
                }
                _ => {}
            }
            previous = token;
        }
    }
}

/// Most strings are short, and for those a call to `memchr2` costs more than its search saves.
#[inline]
fn quote_or_backslash(text: &[u8]) -> Option<usize> {
    const ONES: u128 = u128::MAX / 255;
    let Some(&start) = text.first_chunk() else { return memchr2(b'\'', b'\\', text) };
    // The lowest set bit marks the first byte that equals `byte`.
    let equal = |byte: u8| {
        let difference = u128::from_le_bytes(start) ^ (ONES * u128::from(byte));
        difference.wrapping_sub(ONES) & !difference & ONES << 7
    };
    match equal(b'\'') | equal(b'\\') {
        0 => memchr2(b'\'', b'\\', &text[16..]).map(|at| at + 16),
        found => Some(found.trailing_zeros() as usize / 8),
    }
}
