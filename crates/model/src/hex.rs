//! Hashes and UUIDs between text and bytes. The loops have no branches, so the compiler vectorises them.

/// Whether decoded hex digits included lower-case or upper-case letters.
#[derive(Clone, Copy)]
pub(crate) struct Case {
    pub lower: bool,
    pub upper: bool,
}

#[inline(always)]
pub(crate) fn decode<const N: usize, const DIGITS: usize>(text: &[u8]) -> Option<([u8; N], Case)> {
    let text: &[u8; DIGITS] = text.try_into().ok()?;
    let (mut lower, mut upper, mut invalid) = (false, false, false);
    let mut nibbles = [0; DIGITS];
    for (nibble, &byte) in nibbles.iter_mut().zip(text) {
        let (is_lower, is_upper) = (byte.wrapping_sub(b'a') < 6, byte.wrapping_sub(b'A') < 6);
        lower |= is_lower;
        upper |= is_upper;
        invalid |= !(is_lower | is_upper | (byte.wrapping_sub(b'0') < 10));
        *nibble = (byte & 15) + if byte > b'9' { 9 } else { 0 };
    }
    let bytes = std::array::from_fn(|at| {
        let pair = u16::from_le_bytes([nibbles[2 * at], nibbles[2 * at + 1]]);
        (pair << 4 | pair >> 8) as u8
    });
    (!invalid).then_some((bytes, Case { lower, upper }))
}

#[inline]
pub(crate) fn decode_uuid(text: &[u8]) -> Option<([u8; 16], Case)> {
    let text: &[u8; 36] = text.try_into().ok()?;
    if [text[8], text[13], text[18], text[23]] != *b"----" {
        return None;
    }
    let mut digits = [0; 32];
    digits[..8].copy_from_slice(&text[..8]);
    digits[8..12].copy_from_slice(&text[9..13]);
    digits[12..16].copy_from_slice(&text[14..18]);
    digits[16..20].copy_from_slice(&text[19..23]);
    digits[20..].copy_from_slice(&text[24..]);
    decode::<16, 32>(&digits)
}

/// `ten` is the letter for 10: `a` or `A`.
#[inline(always)]
pub fn encode<const N: usize>(bytes: &[u8; N], ten: u8) -> [[u8; 2]; N] {
    let digit = |nibble: u8| nibble + if nibble < 10 { b'0' } else { ten - 10 };
    // Not `array::from_fn`: the compiler may leave that as a call.
    let mut digits = [[0; 2]; N];
    for (pair, byte) in digits.iter_mut().zip(bytes) {
        *pair = [digit(byte >> 4), digit(byte & 15)];
    }
    digits
}

#[inline]
pub(crate) fn write_uuid(uuid: &[u8; 16], ten: u8, out: &mut Vec<u8>) {
    let digits = encode(uuid, ten);
    let digits = digits.as_flattened();
    let mut text = [b'-'; 36];
    text[..8].copy_from_slice(&digits[..8]);
    text[9..13].copy_from_slice(&digits[8..12]);
    text[14..18].copy_from_slice(&digits[12..16]);
    text[19..23].copy_from_slice(&digits[16..20]);
    text[24..].copy_from_slice(&digits[20..]);
    out.extend_from_slice(&text);
}
