//! The main values of a block, or those of one qualifier, with each of their fields packed on its own.

use hashbrown::HashMap;
use wikimill_disk::bytes::{Cursor, put_varint};
use wikimill_disk::{Malformed, Packed, Records, SymbolDecoder, SymbolEncoder, put_packed};

use super::coded::{Coded, Kind};

/// Starts values of which only the distinct ones are stored. The least of their kinds would stand here otherwise.
const DICTIONARY: u8 = 255;

/// Writes a dictionary if that is shorter, as it is for classes, countries and the descriptions that bots wrote.
pub fn put_values(out: &mut Vec<u8>, values: &[Coded<'_>], encoder: &SymbolEncoder) {
    let repeated = distinct(values);
    let stored = repeated.as_ref().map_or(values, |(distinct, _)| distinct);
    let mut codes =
        Records::with_capacity(stored.len(), 2 * stored.iter().map(|value| value.text.len()).sum::<usize>());
    stored.iter().for_each(|value| codes.push_with(|out| encoder.compress_into(value.text, out)));
    let Some((_, places)) = &repeated else { return put_fields(out, values, codes.iter()) };

    let start = out.len();
    out.push(DICTIONARY);
    put_varint(out, stored.len() as u64);
    put_packed(out, places);
    let dictionary = out.len();
    put_fields(out, stored, codes.iter());
    let all_codes = places.iter().map(|&place| codes.get(place as usize));
    let numbers = (out.len() - dictionary - codes.bytes()).saturating_sub(LEAST_BYTES) * values.len() / stored.len();
    if LEAST_BYTES + numbers + all_codes.clone().map(<[u8]>::len).sum::<usize>() <= out.len() - start {
        out.truncate(start);
        put_fields(out, values, all_codes);
    }
}

/// What the fields take besides their bits and codes.
const LEAST_BYTES: usize = 18;

/// The distinct values, and the place of each value among them. `None` if hardly any repeat.
fn distinct<'a>(values: &[Coded<'a>]) -> Option<(Vec<Coded<'a>>, Vec<u64>)> {
    const SAMPLE: usize = 32;
    if values.len() < 2 {
        return None;
    }
    let (mut known, mut distinct) =
        (HashMap::with_capacity(values.len().min(128)), Vec::with_capacity(values.len().min(128)));
    let mut places = Vec::with_capacity(values.len());
    for run in values.chunk_by(|a, b| a == b) {
        let place = *known.entry(&run[0]).or_insert(distinct.len());
        if place == distinct.len() {
            distinct.push(run[0]);
            if distinct.len().is_multiple_of(SAMPLE) && 8 * distinct.len() > 7 * places.len() {
                return None;
            }
        }
        places.extend(std::iter::repeat_n(place as u64, run.len()));
    }
    (distinct.len() < values.len()).then_some((distinct, places))
}

fn put_fields<'c>(out: &mut Vec<u8>, values: &[Coded<'_>], codes: impl Iterator<Item = &'c [u8]> + Clone) {
    let mut numbers = Vec::from_iter(values.iter().map(|value| value.kind as u64));
    put_packed(out, &numbers);
    let kinds = numbers.iter().fold(0u32, |kinds, kind| kinds | 1 << kind);
    for field in 0..3 {
        numbers.clear();
        if Kind::ALL.iter().any(|&kind| kinds >> kind as u32 & 1 == 1 && kind.numbers().contains(&field)) {
            // A value that lacks the field repeats another's, which takes no further bits.
            let own = |value: &Coded<'_>| value.kind.numbers().contains(&field).then_some(value.numbers[field]);
            let filler = values.iter().find_map(own).unwrap_or(0);
            numbers.extend(values.iter().map(|value| own(value).unwrap_or(filler)));
        }
        put_packed(out, &numbers);
    }
    numbers.clear();
    numbers.extend(codes.clone().map(|codes| codes.len() as u64));
    put_packed(out, &numbers);
    put_varint(out, numbers.iter().sum());
    codes.filter(|codes| !codes.is_empty()).for_each(|codes| out.extend_from_slice(codes));
}

/// Values that are ready to be read. A value's *place* is the index of its fields.
#[derive(Default)]
pub struct Values<'a> {
    pub count: usize,
    /// How many places there are.
    stored: usize,
    /// Absent if each value has its own.
    places: Option<Packed<'a>>,
    pub kinds: Packed<'a>,
    pub numbers: [Packed<'a>; 3],
    /// One more than there are places, if some value has a text.
    text_starts: Vec<u32>,
    texts: &'a [u8],
}

impl<'a> Values<'a> {
    pub fn take(&mut self, bytes: &mut Cursor<'a>, count: usize) -> Result<(), Malformed> {
        (self.count, self.stored, self.places) = (count, count, None);
        if bytes.0.first() == Some(&DICTIONARY) {
            bytes.byte()?;
            self.stored = Some(bytes.number()?).filter(|stored| (1..=count).contains(stored)).ok_or(Malformed)?;
            self.places = Some(Packed::take(bytes, count)?);
        }
        self.kinds = Packed::take(bytes, self.stored)?;
        for numbers in &mut self.numbers {
            *numbers = Packed::take(bytes, self.stored)?;
        }
        let lengths = Packed::take(bytes, self.stored)?;
        self.texts = bytes.prefixed()?;
        if !self.texts.is_empty() {
            lengths.running_totals(self.stored, 0, &mut self.text_starts);
        }
        Ok(())
    }

    #[inline(always)]
    pub fn place(&self, index: usize) -> usize {
        self.places.as_ref().map_or(index, |places| places.get(index).min(self.stored as u64 - 1) as usize)
    }

    /// Each place's value without its text.
    #[inline(always)]
    pub fn heads(&self) -> impl Iterator<Item = Result<Coded<'static>, Malformed>> {
        (0..self.stored).map(|place| self.head_at(place))
    }

    #[inline(always)]
    pub fn head_at(&self, place: usize) -> Result<Coded<'static>, Malformed> {
        let (kind, [first, second, third]) = (Kind::from_number(self.kinds.get(place))?, &self.numbers);
        let numbers = match kind {
            Kind::Entity | Kind::MergedEntity | Kind::CommonText => [first.get(place), 0, 0],
            Kind::Quantity | Kind::Time | Kind::StatementId => [first.get(place), second.get(place), third.get(place)],
            Kind::SpelledTime => [0, second.get(place), third.get(place)],
            Kind::SpelledQuantity => [0, 0, third.get(place)],
            _ => [0; 3],
        };
        Ok(Coded { kind, numbers, text: &[] })
    }

    #[inline(always)]
    pub fn get<'b>(
        &self,
        index: usize,
        symbols: &SymbolDecoder,
        buffer: &'b mut Vec<u8>,
    ) -> Result<Coded<'b>, Malformed> {
        let place = self.place(index);
        let mut value = self.head_at(place)?;
        if !self.texts.is_empty() {
            value.text = symbols.decompress(self.codes_at(place)?, buffer)?;
        }
        Ok(value)
    }

    /// A value's compressed text.
    #[inline(always)]
    pub fn codes_at(&self, place: usize) -> Result<&'a [u8], Malformed> {
        match self.text_starts.get(place..place + 2) {
            _ if self.texts.is_empty() => Ok(&[]),
            Some(&[start, end]) => self.texts.get(start as usize..end as usize).ok_or(Malformed),
            _ => Err(Malformed),
        }
    }

    pub fn has_kind(&self, is_wanted: impl Fn(Kind) -> bool) -> bool {
        let looked_at = self.stored.min(if self.kinds.constant().is_some() { self.count.min(1) } else { self.count });
        (0..looked_at).any(|place| Kind::from_number(self.kinds.get(place)).is_ok_and(&is_wanted))
    }
}
