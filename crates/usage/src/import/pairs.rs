//! Statements that dump programs write in pairs around the rows. A dump that lacks the second of a pair is cut short.

/// The first and second statement of each pair, for messages. The position is the pair's bit in [`Pairs`].
const NAMES: [(&str, &str); 4] = [
    ("LOCK TABLES", "UNLOCK TABLES"),
    ("DISABLE KEYS", "ENABLE KEYS"),
    ("transaction", "COMMIT"),
    ("SET @OLD_… line", "line that restores the setting"),
];

const LOCK: u8 = 1;
const KEYS: u8 = 2;
const TRANSACTION: u8 = 4;
const SETTINGS: u8 = 8;

/// Which pairs a piece of a dump opens and closes, as bit sets.
#[derive(Clone, Copy, Default)]
pub struct Pairs {
    /// Opened in this part, and still open at its end.
    open: u8,
    closed: u8,
}

impl Pairs {
    /// Records the next statement or conditional comment.
    pub fn read(&mut self, statement: &[u8]) {
        let text = String::from_utf8_lossy(statement).to_ascii_uppercase().replace(char::is_whitespace, "");
        let bit = |pair, is_there: bool| if is_there { pair } else { 0 };
        let begins = ["STARTTRANSACTION", "BEGIN"].iter().any(|words| text.starts_with(words));
        let closed = bit(LOCK, text.starts_with("UNLOCKTABLE"))
            | bit(KEYS, text.contains("ENABLEKEYS"))
            | bit(TRANSACTION, text.starts_with("COMMIT"))
            | bit(SETTINGS, text.contains("=@OLD_"));
        let open = bit(LOCK, text.starts_with("LOCKTABLE"))
            | bit(KEYS, text.contains("DISABLEKEYS"))
            | bit(TRANSACTION, begins || text.contains("AUTOCOMMIT=0"))
            | bit(SETTINGS, text.contains("SET@OLD_"));
        self.append(Self { open, closed });
    }

    /// Adds the effect of the piece of the dump that follows.
    pub fn append(&mut self, next: Self) {
        self.open = self.open & !next.closed | next.open;
        self.closed |= next.closed;
    }

    /// Describes the missing statement, if any. An excerpt made by hand often has `DISABLE KEYS` alone, which is
    /// allowed.
    pub fn missing(self, is_hand_made: bool) -> Option<String> {
        let open = if is_hand_made { self.open & !KEYS } else { self.open };
        let (first, second) = NAMES.get(open.trailing_zeros() as usize)?;
        Some(format!("no {second} follows its {first}"))
    }
}
