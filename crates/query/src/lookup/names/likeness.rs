//! How like a typed name an entity's name is. Both are folded.

use wikimill_model::name::is_east_asian;
use wikimill_store::typos_for;

/// A name with more words is not looked for in other orders.
pub const MOST_REORDERED_WORDS: usize = 24;

/// In a shorter word, another letter makes another word: Iran and Iraq.
const LETTERS_FOR_SLIPS: usize = 5;

/// The most that a name can score which may well be that of something else.
const OTHER_NAME: f64 = 80.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Likeness {
    /// From 0 to 100.
    pub score: f64,
    /// 0 for the same words in any order. `None` if the differences are no mere slips.
    pub typos: Option<usize>,
}

impl Likeness {
    pub const SAME: Self = Self { score: 100.0, typos: Some(0) };
    pub const UNKNOWN: Self = Self { score: 0.0, typos: None };

    pub fn of(typed: &str, own: &str) -> Self {
        if typed == own {
            return Self::SAME;
        }
        let sorted = |name| {
            let mut words = Vec::from_iter(str::split(name, ' '));
            words.sort_unstable();
            words
        };
        let (typed_words, own_words) = (sorted(typed), sorted(own));
        let rotations = typed.match_indices(' ').map(|(at, _)| format!("{} {}", &typed[at + 1..], &typed[..at]));
        let typos = match typed_words == own_words {
            true => 0,
            false => (rotations.take(2).chain([typed.to_owned()]).map(|typed| strsim::osa_distance(&typed, own)))
                .fold(strsim::osa_distance(&typed_words.join(" "), &own_words.join(" ")), usize::min),
        };
        let letters = typed.chars().count();
        let score = (100.0 * (1.0 - typos as f64 / letters.max(own.chars().count()) as f64)).min(98.0);
        let differing = own_words.iter().filter(|word| !typed_words.contains(word));
        // A word may have lost a letter, but "Malcolm X" is not "Malcolm".
        let is_own_word = |word: &&str| word.chars().count() + 1 < LETTERS_FOR_SLIPS && !own_words.contains(word);
        let are_slips = typos <= typos_for(letters)
            && (!typed_words.iter().any(is_own_word) || typed.replace(' ', "") == own.replace(' ', ""))
            && { differing }.all(|word| may_be_mistyped(word))
            && numbers(typed).eq(numbers(own));
        Self { score: if are_slips { score } else { score.min(OTHER_NAME) }, typos: are_slips.then_some(typos) }
    }

    /// For a name that the index found as an order of the typed words.
    pub fn of_reordered(typed: &str, own: &str) -> Self {
        match numbers(typed).eq(numbers(own)) {
            _ if typed == own => Self::SAME,
            true => Self { score: 98.0, typos: Some(0) },
            false => Self { score: OTHER_NAME, typos: None },
        }
    }
}

/// The runs of digits, in their order.
pub fn numbers(name: &str) -> impl Iterator<Item = &str> {
    name.split(|letter: char| !letter.is_numeric()).filter(|digits| !digits.is_empty())
}

fn may_be_mistyped(word: &str) -> bool {
    let is_roman_numeral = word.bytes().all(|letter| b"ivxlcdm".contains(&letter));
    word.chars().count() >= LETTERS_FOR_SLIPS && !is_roman_numeral && !word.chars().any(is_east_asian)
}

/// Whether a folded name has each of these words and nothing else, whether or not its script puts spaces between them.
pub fn has_these_words(name: &str, words: &[String]) -> bool {
    let letters = |text: &str| text.len() - text.matches(' ').count();
    letters(name) == words.iter().map(String::len).sum::<usize>() && words.iter().all(|word| name.contains(&**word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_slips_in_long_words_count_as_typos() {
        let typos = |typed, own| Likeness::of(typed, own).typos;
        assert_eq!(typos("adams douglas", "douglas adams"), Some(0));
        assert_eq!(typos("duoglas adams", "douglas adams"), Some(1));
        assert_eq!(typos("adams xouglas", "douglas adams"), Some(1));
        assert_eq!(typos("douglasadams", "douglas adams"), Some(1));
        assert_eq!(typos("dougls adms", "douglas adams"), Some(2));
        for (typed, own) in [
            ("foreign relations of iran", "foreign relations of iraq"),
            ("super bowl xxviii", "super bowl xxvii"),
            ("minor planet 123456", "minor planet 123457"),
            ("chapter 1 verse 2", "chapter 2 verse 1"),
            ("北京师范大学附属中学", "南京师范大学附属中学"),
            ("douglas", "douglas adams"),
            ("malcolm x", "malcolm"),
            ("douglas adams 2", "douglas adams"),
        ] {
            assert!(typos(typed, own).is_none() && Likeness::of(typed, own).score <= OTHER_NAME, "{typed}");
        }
    }
}
