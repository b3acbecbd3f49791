//! Why text is not JSON, and where.

/// Users see these names in the reasons of rejects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    /// The text ends too soon, or a string holds a control character.
    Syntax,
    /// Something that is no value stands in the place of one, or follows the last bracket.
    InternalError,
    TrailingData,
    ExpectedObjectContent,
    ExpectedObjectKey,
    ExpectedObjectColon,
    ExpectedArrayContent,
    ExpectedTrue,
    ExpectedFalse,
    ExpectedNull,
    InvalidNumber,
    InvalidEscape,
    InvalidUnicodeCodepoint,
    InvalidUtf8,
    DepthLimitExceeded,
    InputTooLarge,
}

/// A cause and its offset. The box lets the parser's results be returned in registers.
#[derive(Debug)]
pub(super) struct Fault(Box<(Cause, usize)>);

impl Cause {
    #[cold]
    pub fn at(self, offset: usize) -> Fault {
        Fault(Box::new((self, offset)))
    }
}

impl Fault {
    /// Prefers a cause that lies in the whole `text`, since what the parser stumbled over then only follows from it: a
    /// lost quote, or a cut.
    #[cold]
    pub fn explained_by(self, text: &[u8]) -> Self {
        let (mut in_string, mut escaped, mut in_word, mut last_token) = (false, false, false, 0);
        for (at, &byte) in text.iter().enumerate() {
            let is_quote = byte == b'"' && !escaped;
            if in_string && byte < b' ' {
                return Cause::Syntax.at(0);
            }
            if !in_string && !b" \t\n\r".contains(&byte) && (is_quote || !in_word || is_separator(byte)) {
                last_token = at;
            }
            in_string ^= is_quote;
            (escaped, in_word) = (byte == b'\\' && !escaped, !is_quote && !is_separator(byte));
        }
        let (cause, offset) = *self.0;
        if in_string {
            Cause::Syntax.at(0)
        } else if offset == text.len() && cause != Cause::InvalidNumber {
            Cause::Syntax.at(last_token)
        } else {
            self
        }
    }

    /// The reason with which `value` is rejected.
    pub fn describe(&self, value: &[u8]) -> String {
        let (cause, offset) = *self.0;
        let lines = value[..offset].split(|&byte| byte == b'\n');
        let (line, column) = lines.fold((0, 0), |(line, _), text| (line + 1, text.len() + 1));
        format!("not valid JSON: {cause:?} at line {line}, byte {column} of the value")
    }
}

/// Whether it is white space or punctuation.
#[inline]
pub(super) fn is_separator(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'\r' | b',' | b':' | b'[' | b']' | b'{' | b'}')
}
