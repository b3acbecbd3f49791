//! Parquet's hybrid of run-length encoding and bit packing, which holds levels and dictionary indexes.

use wikimill_disk::bytes::put_varint;

/// Shorter runs are packed with their neighbours, which readers decode faster.
const SHORTEST_RUN: usize = 16;

/// The bits that the numbers up to `greatest` take. It is never 0, which some readers refuse.
pub fn width_for(greatest: u32) -> u32 {
    (u32::BITS - greatest.leading_zeros()).max(1)
}

/// Appends numbers that each fit in `width` bits.
pub fn write<T: Copy + PartialEq + Into<u32>>(numbers: &[T], width: u32, out: &mut Vec<u8>) {
    let (mut written, mut at) = (0, 0);
    while let Some(&first) = numbers.get(at) {
        let run = numbers[at..].iter().take_while(|&&other| other == first).count();
        if run < SHORTEST_RUN {
            // Packed numbers come in groups of eight.
            at += 8;
            continue;
        }
        write_packed(&numbers[written..at], width, out);
        put_varint(out, (run as u64) << 1);
        out.extend_from_slice(&first.into().to_le_bytes()[..width.div_ceil(8) as usize]);
        at += run;
        written = at;
    }
    write_packed(&numbers[written..], width, out);
}

fn write_packed<T: Copy + Into<u32>>(numbers: &[T], width: u32, out: &mut Vec<u8>) {
    if numbers.is_empty() {
        return;
    }
    let groups = numbers.len().div_ceil(8);
    put_varint(out, (groups as u64) << 1 | 1);
    let (end, mut pending, mut bits) = (out.len() + groups * width as usize, 0u64, 0);
    for &number in numbers {
        pending |= u64::from(number.into()) << bits;
        bits += width;
        if bits >= 32 {
            out.extend_from_slice(&(pending as u32).to_le_bytes());
            (pending, bits) = (pending >> 32, bits - 32);
        }
    }
    out.extend_from_slice(&pending.to_le_bytes());
    out.resize(end, 0);
}
