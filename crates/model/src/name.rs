//! Folds names, so that spellings which people take for the same are equal. `formats/names.md` has the rules.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use unicode_normalization::char::{compose, decompose_compatible};

/// A folded name is cut after this many bytes. Wikibase's longest, of 400 characters, is shorter.
pub const MAX_FOLDED_BYTES: usize = 2048;

/// The name without case, accents, width and punctuation, and with one space between its words.
pub fn folded(name: &str) -> String {
    let mut out = String::with_capacity(name.len());
    fold_into(name, &mut out);
    out
}

/// Appends the [folded] name.
pub fn fold_into(name: &str, out: &mut String) {
    let start = out.len();
    Folder { out, start, is_between_words: false, keeps_every_space: false }.push_text(name);
    if out.len() == start {
        // A name such as `!!!` would otherwise have nothing to be found by.
        out.extend(name.chars().filter(|letter| !letter.is_whitespace() && !letter.is_control()).take(256));
    }
}

/// The folded words of a name, also in scripts whose folded names have no spaces.
pub fn words(name: &str) -> Vec<String> {
    let mut out = String::new();
    Folder { out: &mut out, start: 0, is_between_words: false, keeps_every_space: true }.push_text(name);
    out.split(' ').filter(|word| !word.is_empty()).map(String::from).collect()
}

/// Appends a folded word to a folded name.
pub fn push_word(name: &mut String, word: &str) {
    if name.chars().next_back().zip(word.chars().next()).is_some_and(|(last, next)| needs_space(last, next)) {
        name.push(' ');
    }
    name.push_str(word);
}

/// Whether the letter is Chinese, Japanese or Korean.
#[inline]
pub fn is_east_asian(letter: char) -> bool {
    matches!(letter, '\u{1100}'..='\u{11ff}' | '\u{3005}'..='\u{9fff}' | '\u{ac00}'..='\u{d7ff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}')
}

/// Those scripts are written with and without marks between the parts of a name.
#[inline]
fn needs_space(last: char, next: char) -> bool {
    !(is_east_asian(last) && is_east_asian(next))
}

struct Folder<'a> {
    out: &'a mut String,
    start: usize,
    is_between_words: bool,
    keeps_every_space: bool,
}

/// For each letter below U+10000 that folds to one letter whatever precedes it, that letter. 0 until it is first met.
static KNOWN: [AtomicU32; 0x10000] = [const { AtomicU32::new(0) }; 0x10000];

impl Folder<'_> {
    fn push_text(mut self, text: &str) {
        let number =
            text.trim_start().strip_prefix(['-', '−']).filter(|rest| rest.starts_with(|it: char| it.is_ascii_digit()));
        self.out.extend(number.map(|_| '-'));
        for letter in number.unwrap_or(text).chars() {
            if self.out.len() - self.start >= MAX_FOLDED_BYTES {
                break;
            }
            if letter.is_ascii_alphanumeric() {
                self.push_folded(letter.to_ascii_lowercase());
            } else if letter == ' ' {
                self.is_between_words = true;
            } else {
                match KNOWN.get(letter as usize).and_then(|known| char::from_u32(known.load(Relaxed))) {
                    None | Some('\0') => self.push_unknown(letter),
                    Some(known) => self.push_folded(known),
                }
            }
        }
    }

    #[inline(always)]
    fn push_folded(&mut self, letter: char) {
        if std::mem::take(&mut self.is_between_words)
            && self.last().is_some_and(|last| self.keeps_every_space || needs_space(last, letter))
        {
            self.out.push(' ');
        }
        self.out.push(letter);
    }

    #[inline]
    fn last(&self) -> Option<char> {
        self.out[self.start..].chars().next_back()
    }

    fn push_unknown(&mut self, letter: char) {
        let (mut pushed, mut is_alone) = (0, !is_ignored(letter));
        if is_alone {
            decompose_compatible(letter, |part| {
                for part in part.to_lowercase().filter(|&part| !is_ignored(part)) {
                    let last = self.last().filter(|_| !self.is_between_words);
                    if is_separator(part) {
                        (self.is_between_words, is_alone) = (true, false);
                    } else if let Some(joined) = last.and_then(|last| compose(last, part)) {
                        self.out.pop();
                        self.out.push(joined);
                        is_alone &= pushed > 0;
                    } else {
                        is_alone &= !may_join(part);
                        plain(part, |plain| {
                            self.push_folded(plain);
                            pushed += 1;
                        });
                    }
                }
            });
        }
        if let Some((known, folded)) = KNOWN.get(letter as usize).zip(self.last()).filter(|_| is_alone && pushed == 1) {
            known.store(folded.into(), Relaxed);
        }
    }
}

/// Whether Unicode may compose it with the letter before it: a mark, or a vowel or last consonant of Hangul.
fn may_join(letter: char) -> bool {
    unicode_normalization::is_nfc_quick(std::iter::once(letter)) == unicode_normalization::IsNormalized::Maybe
}

/// Apostrophes, accents, the vowel marks of Hebrew and Arabic, and what is invisible. The marks of other scripts make
/// other letters, and stay.
fn is_ignored(letter: char) -> bool {
    matches!(letter,
        '\'' | '`' | '´' | '‘' | '’' | '\u{ad}' | '\u{2b9}'..='\u{2bf}' | '\u{300}'..='\u{36f}'
        | '\u{591}'..='\u{5bd}' | '\u{5bf}'..='\u{5c7}' | '\u{5f3}' | '\u{5f4}'
        | '\u{610}'..='\u{61a}' | '\u{61c}' | '\u{640}' | '\u{64b}'..='\u{65f}' | '\u{670}' | '\u{6d6}'..='\u{6ed}'
        | '\u{1ab0}'..='\u{1aff}' | '\u{1dc0}'..='\u{1dff}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}'
        | '\u{2060}'..='\u{2069}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{e0100}'..='\u{e01ef}')
}

/// Symbols such as `+`, `#` and `&` are letters, because they tell names apart.
fn is_separator(letter: char) -> bool {
    letter.is_whitespace()
        || letter.is_control()
        || "!\"(),-./:;=?[\\]_{|}¡«·»¿־،؛؟।−、。゠・".contains(letter)
        || matches!(letter, '\u{2010}'..='\u{2015}' | '\u{201a}'..='\u{201f}' | '\u{2022}'..='\u{2027}' | '‹' | '›')
        || matches!(letter, '\u{3008}'..='\u{3011}' | '\u{3014}'..='\u{301f}')
}

/// Gives the letters that stand for one which Unicode does not take apart.
fn plain(letter: char, mut push: impl FnMut(char)) {
    let shifted = |from: char, to: char| char::from_u32(letter as u32 - from as u32 + to as u32).unwrap_or(letter);
    let one = match letter {
        'ß' => return "ss".chars().for_each(push),
        'æ' => return "ae".chars().for_each(push),
        'œ' => return "oe".chars().for_each(push),
        'þ' => return "th".chars().for_each(push),
        'ς' => 'σ',
        'ł' => 'l',
        'ø' => 'o',
        'đ' | 'ð' => 'd',
        'ħ' => 'h',
        'ı' => 'i',
        'ٱ' => 'ا',
        'ة' => 'ه',
        'ى' | 'ی' => 'ي',
        'ک' => 'ك',
        '\u{660}'..='\u{669}' => shifted('\u{660}', '0'),
        '\u{6f0}'..='\u{6f9}' => shifted('\u{6f0}', '0'),
        'ぁ'..='ゖ' => shifted('ぁ', 'ァ'),
        other => other,
    };
    push(one);
}

#[cfg(test)]
mod tests {
    use unicode_normalization::UnicodeNormalization;

    use super::*;

    #[test]
    fn spellings_that_people_take_for_the_same_are_equal() {
        let cases: &[(&str, &[&str])] = &[
            ("j r r tolkien", &["J.R.R. Tolkien", " J. R. R.\u{a0}TOLKIEN ", "Ｊ Ｒ Ｒ_Ｔｏｌｋｉｅｎ"]),
            ("strasse lodz", &["Straße (Łódź)", "STRAẞE–LODZ"]),
            ("izmir", &["İzmir", "ızmır"]),
            ("obrien", &["O'Brien", "O’Brien", "O´Brien"]),
            ("οδυσσευσ", &["Οδυσσεύς", "ΟΔΥΣΣΕΥΣ"]),
            ("ダグラスアダムズ", &["ダグラス・アダムズ", "ﾀﾞｸﾞﾗｽ ｱﾀﾞﾑｽﾞ", "だぐらす＝あだむず"]),
            ("道格拉斯亚当斯", &["道格拉斯·亚当斯", "道格拉斯\u{3000}亚当斯"]),
            ("احمد القاهره 19", &["أَحْمَد القـاهرة ١٩", "احمد، القاهره ۱۹"]),
            ("서울", &["서울", "\u{1109}\u{1165}\u{110b}\u{116e}\u{11af}"]),
            ("-1", &["-1", " −1"]),
            ("c++", &["C++"]),
            ("!!!", &["! ! !"]),
            ("", &["", " \t"]),
        ];
        // The second round finds its letters among the known ones.
        for (expected, spellings) in cases.iter().chain(cases) {
            spellings.iter().for_each(|spelling| assert_eq!(folded(spelling), *expected, "{spelling}"));
        }
        assert_ne!(folded("ガス"), folded("カス"));
        assert_ne!(folded("काल"), folded("कल"));
    }

    #[test]
    fn every_letter_folds_alike_once_it_is_known() {
        for name in ('\0'..='\u{ffff}').map(|letter| format!("語 {letter} 語")) {
            assert_eq!(folded(&name), folded(&name));
        }
    }

    #[test]
    fn folding_depends_on_neither_composition_nor_earlier_names() {
        let mut random = fastrand::Rng::with_seed(17);
        let letters = Vec::from_iter("aÉ ,'ßﬁ½ガカかｶﾞ\u{3099}서\u{1109}\u{1165}\u{11af}ொொئё語·".chars());
        for _ in 0..5000 {
            let name = String::from_iter((0..random.usize(..6)).map(|_| letters[random.usize(..letters.len())])) + "a";
            let once = folded(&name);
            assert_eq!(folded(&String::from_iter(name.nfd())), once, "{name:?}");
            let mut joined = String::new();
            words(&name).iter().for_each(|word| push_word(&mut joined, word));
            assert_eq!(joined, once, "{name:?}");
        }
    }
}
