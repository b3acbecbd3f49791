//! How many typos lie between a query and the beginning of a title, one letter of the title at a time.

use unicode_normalization::char::decompose_canonical;

/// The letter without case and accents. Beyond the European scripts, marks make different letters and are kept.
#[inline]
pub fn folded(letter: char) -> char {
    if letter.is_ascii() {
        return letter.to_ascii_lowercase();
    }
    let mut base = None;
    if letter < '\u{2000}' && !('\u{530}'..'\u{1e00}').contains(&letter) {
        decompose_canonical(letter, |part| _ = base.get_or_insert(part));
    }
    base.unwrap_or(letter).to_lowercase().next().map_or(letter, |lower| match lower {
        // Unicode does not take these apart.
        'ς' => 'σ',
        'ł' => 'l',
        'ø' => 'o',
        'đ' => 'd',
        'ı' => 'i',
        other => other,
    })
}

/// The most typos that are counted exactly. Only cells this near the diagonal can have so few.
pub const MAX_TYPOS: usize = 2;

/// The edit-distance table between a query and a growing text. Swapping two neighbours is one typo.
pub struct Distance {
    query: Vec<char>,
    text: Vec<char>,
    /// One row for each length of the text, of one cell for each length of the query.
    cells: Vec<u16>,
}

impl Distance {
    pub fn new(query: Vec<char>) -> Self {
        Self { cells: (0..=query.len() as u16).collect(), query, text: Vec::new() }
    }

    pub fn text_length(&self) -> usize {
        self.text.len()
    }

    pub fn truncate(&mut self, text_length: usize) {
        self.text.truncate(text_length);
        self.cells.truncate((text_length + 1) * (self.query.len() + 1));
    }

    #[inline]
    pub fn push(&mut self, letter: char) {
        let (letter, width, row) = (folded(letter), self.query.len() + 1, self.cells.len());
        let length = self.text.len() + 1;
        self.cells.resize(row + width, MAX_TYPOS as u16 + 1);
        self.cells[row] = length as u16;
        for column in length.saturating_sub(MAX_TYPOS).max(1)..width.min(length + MAX_TYPOS + 1) {
            let (above, typed) = (row + column - width, self.query[column - 1]);
            let mut cost = (self.cells[above].min(self.cells[row + column - 1]) + 1)
                .min(self.cells[above - 1] + u16::from(typed != letter));
            if column > 1 && self.text.last() == Some(&typed) && self.query[column - 2] == letter {
                cost = cost.min(self.cells[above - width - 2] + 1);
            }
            self.cells[row + column] = cost;
        }
        self.text.push(letter);
    }

    /// The typos between the whole query and the text.
    #[inline]
    pub fn typos(&self) -> u16 {
        self.cells[self.cells.len() - 1]
    }

    /// No longer text has fewer typos than this.
    #[inline]
    pub fn least_ahead(&self) -> u16 {
        let row = self.cells[self.cells.len() - self.query.len() - 1..].iter().copied();
        row.skip(self.text.len().saturating_sub(MAX_TYPOS)).take(2 * MAX_TYPOS + 1).min().unwrap_or(u16::MAX)
    }
}
