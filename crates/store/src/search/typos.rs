//! Counts the typos between a query and a text that is read one letter at a time.
//!
//! A typo is a letter added, left out, replaced, or swapped with its neighbour. With at most [`MAX_TYPOS`], only so many
//! letters of the query can be ahead of the text or behind it, so a state is a few bits however long the query is.

/// The most typos that are counted.
pub const MAX_TYPOS: usize = 2;

/// How many letters a query needs for each typo that is forgiven. With fewer, nearly every text would match.
pub const LETTERS_PER_TYPO: usize = 4;

/// How many positions in the query a state tells apart.
const WINDOW: usize = 2 * MAX_TYPOS + 1;

/// How many typos are forgiven in a query of so many letters.
pub fn typos_for(letters: usize) -> usize {
    (letters / LETTERS_PER_TYPO).min(MAX_TYPOS)
}

pub struct Automaton {
    /// The query, between letters that match nothing.
    padded: Vec<Option<char>>,
    length: usize,
    typos: usize,
    /// The first letters of a text may have only one typo, which spares most of a search for two.
    has_strict_start: bool,
}

#[derive(Clone, Copy)]
pub struct State {
    /// How many letters of the text were read.
    pub read: usize,
    /// For each number of typos, bit `b` says that the text matches `read + b - MAX_TYPOS` letters of the query.
    rows: [u8; MAX_TYPOS + 1],
    /// The rows before the last letter, where that letter could be the first of two that are swapped.
    swapping: [u8; MAX_TYPOS],
}

impl Automaton {
    pub fn new(query: impl Iterator<Item = char>, typos: usize, has_strict_start: bool) -> Self {
        let padded = Vec::from_iter([None; MAX_TYPOS].into_iter().chain(query.map(Some)).chain([None; 2 * WINDOW]));
        Self { length: padded.len() - MAX_TYPOS - 2 * WINDOW, padded, typos, has_strict_start }
    }

    /// The letter of the query at this index.
    pub fn letter(&self, index: usize) -> Option<char> {
        self.padded.get(index + MAX_TYPOS).copied().flatten()
    }

    pub fn start(&self) -> State {
        let rows =
            std::array::from_fn(|typos| ((2 << typos.min(self.allowed_after(0))) - 1) << MAX_TYPOS & self.within(0));
        State { read: 0, rows, swapping: [0; MAX_TYPOS] }
    }

    #[inline]
    fn allowed_after(&self, read: usize) -> usize {
        if self.has_strict_start && read <= LETTERS_PER_TYPO { self.typos.min(1) } else { self.typos }
    }

    /// The bits that do not lie beyond the end of the query.
    #[inline]
    fn within(&self, read: usize) -> u8 {
        (1 << (self.length + MAX_TYPOS + 1).saturating_sub(read).min(WINDOW)) - 1
    }

    /// `None` if nothing that begins so can match.
    #[inline]
    pub fn step(&self, state: State, letter: char) -> Option<State> {
        let window = self.padded[state.read..][..WINDOW].iter().rev();
        let same = window.fold(0, |bits, &own| bits << 1 | u8::from(own == Some(letter)));
        let (read, old) = (state.read + 1, state.rows);
        let (allowed, mut rows) = (self.allowed_after(read), [old[0] & same; MAX_TYPOS + 1]);
        for typos in 1..=MAX_TYPOS {
            let fewer = old[typos - 1];
            let with_typo = fewer | fewer >> 1 | rows[typos - 1] << 1 | state.swapping[typos - 1] & same << 1;
            rows[typos] = self.within(read)
                & match typos {
                    _ if typos <= allowed => old[typos] & same | with_typo,
                    // A letter of the query that is skipped here lies after the strict start.
                    _ if typos <= self.allowed_after(read + 1) => rows[typos - 1] | rows[typos - 1] << 1,
                    _ => rows[typos - 1],
                };
        }
        let swapping = std::array::from_fn(|typos| old[typos] & same >> 1);
        (rows[MAX_TYPOS] != 0).then_some(State { read, rows, swapping })
    }

    /// The typos between the whole query and the text so far, if they are few enough.
    #[inline]
    pub fn typos_at(&self, state: State) -> Option<usize> {
        let bit = (self.length + MAX_TYPOS).checked_sub(state.read).filter(|&bit| bit < WINDOW)?;
        state.rows.iter().position(|row| row >> bit & 1 == 1)
    }

    /// The only letters that can follow, if no typo is left to spend. Some may come twice.
    #[inline]
    pub fn next_letters(&self, state: State) -> Option<impl Iterator<Item = char>> {
        let allowed = self.allowed_after(state.read + 1);
        let (spare, swapping) =
            allowed.checked_sub(1).map_or((0, 0), |fewer| (state.rows[fewer], state.swapping[fewer]));
        let bits = state.rows[MAX_TYPOS] | swapping >> 1;
        let window = self.padded[state.read..][..WINDOW].iter().enumerate();
        (spare == 0).then(|| window.filter_map(move |(bit, letter)| letter.filter(|_| bits >> bit & 1 == 1)))
    }

    /// Whether the query, but for its typos, is a beginning of `text`.
    pub fn begins(&self, text: &str) -> bool {
        let mut letters = text.chars();
        let mut states = std::iter::successors(Some(self.start()), |&state| self.step(state, letters.next()?));
        states.any(|state| self.typos_at(state).is_some())
    }
}
