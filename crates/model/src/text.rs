//! Text from dumps and users' files, made fit to show to a person.

use std::borrow::Cow;
use std::fmt::Write;

/// Whether a terminal would act on the character instead of showing it: a control, or a change of writing direction.
pub fn is_unprintable(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Spells unprintable characters like `\u001b`, which JSON and N-Triples read back. Tabs and line feeds stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    let needs_escape = |character| is_unprintable(character) && !matches!(character, '\t' | '\n');
    if !text.contains(needs_escape) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if needs_escape(character) {
            let _ = write!(shown, "\\u{:04x}", u32::from(character));
        } else {
            shown.push(character);
        }
    }
    shown.into()
}

/// Replaces the middle of a text that is longer than `bytes` with an ellipsis.
pub fn shortened(text: &str, bytes: usize) -> Cow<'_, str> {
    if text.len() <= bytes {
        return text.into();
    }
    let (start, end) = (text.floor_char_boundary(bytes / 2), text.ceil_char_boundary(text.len() - bytes / 2));
    format!("{}…{}", &text[..start], &text[end..]).into()
}

/// A message as it goes to a terminal or a log: [`printable`], and with no line that would fill the screen.
pub fn message(text: &str) -> String {
    const LINE_BYTES: usize = 2000;
    text.split('\n').map(|line| printable(&shortened(line, LINE_BYTES)).into_owned()).collect::<Vec<_>>().join("\n")
}

/// `1,200`
pub fn grouped(count: u64) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", grouped(count / 1000), count % 1000) }
}

/// `1 page`, `1,200 pages`
pub fn counted(count: u64, thing: &str) -> String {
    format!("{} {thing}{}", grouped(count), if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_terminal_would_act_on_is_escaped() {
        assert_eq!(printable("a\t東\n\u{1b}[0\r\u{7f}\u{9b}\u{202e}"), "a\t東\n\\u001b[0\\u000d\\u007f\\u009b\\u202e");
    }

    #[test]
    fn a_long_text_keeps_both_ends_and_whole_characters() {
        assert_eq!([shortened("東京都庁", 12), shortened("東京都庁", 8)], ["東京都庁", "東…庁"]);
    }
}
