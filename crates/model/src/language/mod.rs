//! Language tags of up to three small letters as numbers. Two-letter tags, the common ones, get the smallest.

mod fallback;

pub use fallback::{fallbacks, with_fallbacks};

/// One more than the largest code.
pub const CODES: u32 = 27 * 27 * 27;

/// Three bytes for each code, so that [`tag`] can return a borrowed string. A backquote stands for "no letter".
static TAGS: &str = {
    static BYTES: [u8; 3 * CODES as usize] = {
        let mut bytes = [0; 3 * CODES as usize];
        let mut code = 0;
        while code < CODES as usize {
            bytes[3 * code] = b'`' + (code / 27 % 27) as u8;
            bytes[3 * code + 1] = b'`' + (code % 27) as u8;
            bytes[3 * code + 2] = b'`' + (code / 729) as u8;
            code += 1;
        }
        bytes
    };
    match str::from_utf8(&BYTES) {
        Ok(tags) => tags,
        Err(_) => unreachable!(),
    }
};

/// The code of a tag of two or three small letters.
#[inline]
pub fn code(tag: &str) -> Option<u32> {
    let digit = |letter: u8| letter.is_ascii_lowercase().then(|| u32::from(letter - b'`'));
    match *tag.as_bytes() {
        [a, b] => Some(digit(a)? * 27 + digit(b)?),
        [a, b, c] => Some(digit(c)? * 729 + digit(a)? * 27 + digit(b)?),
        _ => None,
    }
}

/// The inverse of [`code`].
#[inline]
pub fn tag(code: u32) -> Option<&'static str> {
    let start = 3 * code as usize;
    TAGS.get(start..start + 2 + usize::from(code >= 729))
}
