//! Pronounceable words that can be spelled in any script, so that a name's translations resemble each other.

use crate::random::Random;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Script {
    /// Latin without accents.
    Ascii,
    Latin,
    Cyrillic,
    Greek,
    Arabic,
    Hebrew,
    Devanagari,
    Thai,
    Katakana,
    Han,
    Hangul,
}

/// Sixteen consonants, then five vowels, for each script up to Thai. No letter is both.
const ALPHABETS: [&str; 8] = [
    "nrlstmdkbgpvhfzjaeiou",
    "nrlstmdkbgpvhfzjaeiou",
    "нрлстмдкбгпвхфзжаеиоу",
    "νρλστμδκβγπθχφζξαειου",
    "نرلستمدكبغجقحفزشاةيوى",
    "נרלסטמדקבגפצחכזשאעיוה",
    "नरलसतमदकबगपवहफजयाेिोु",
    "นรลสตมดกบงปวหฟซจาะิีุ",
];
const KATAKANA: &str = "ナ ニ ヌ ネ ノ ラ リ ル レ ロ ア イ ウ エ オ サ シ ス セ ソ タ チ ツ テ ト マ ミ ム メ モ ダ ディ ドゥ デ ド \
    カ キ ク ケ コ バ ビ ブ ベ ボ ガ ギ グ ゲ ゴ パ ピ プ ペ ポ ヴァ ヴィ ヴ ヴェ ヴォ ハ ヒ フ ヘ ホ チャ ファ チュ チェ チョ \
    ザ ジ ズ ゼ ゾ ジャ シャ ジュ ジェ ジョ";

/// A syllable has a consonant and a vowel, which every script writes, and an ending, which some scripts drop.
const SOUNDS: u32 = 16 * 5;
const ENDINGS: u32 = 32;
/// Endings below this add a consonant, and this one adds an accent.
const ACCENTED: u32 = 12;

#[derive(Clone, Copy)]
pub struct Word {
    syllables: [u16; 5],
    length: usize,
}

impl Word {
    /// The word of this frequency rank. Frequent words are short.
    pub fn common(rank: u32) -> Self {
        let mut random = Random::keyed(rank.into(), 1);
        let length = 2 + u32::from(rank > 200) + u32::from(rank > 20 && random.chance(0.3));
        Self::from_sounds(random.bits(), length, &mut random)
    }

    /// A word that no other `number` gives, in any script.
    pub fn unique(number: u32) -> Self {
        let length = (3..5).find(|&length| number < SOUNDS.pow(length)).unwrap_or(5);
        // The factor is coprime to every power of `SOUNDS`, so this permutes the words of one length.
        let sounds = u64::from(number) * 2_654_435_761 + 271_828;
        Self::from_sounds(sounds, length, &mut Random::keyed(number.into(), 2))
    }

    fn from_sounds(mut sounds: u64, length: u32, random: &mut Random) -> Self {
        let mut word = Self { syllables: [0; 5], length: length as usize };
        for syllable in &mut word.syllables[..length as usize] {
            *syllable = ((sounds % u64::from(SOUNDS)) as u32 * ENDINGS + random.below(ENDINGS)) as u16;
            sounds /= u64::from(SOUNDS);
        }
        word
    }
}

impl Script {
    /// What separates the words of a name.
    pub fn separator(self) -> &'static str {
        match self {
            Self::Katakana => "・",
            Self::Han => "·",
            _ => " ",
        }
    }

    pub fn is_latin(self) -> bool {
        matches!(self, Self::Ascii | Self::Latin)
    }
}

/// Every syllable's spelling in every script.
pub struct Words(Vec<Vec<String>>);

impl Words {
    pub fn new() -> Self {
        let syllables = |spell: &dyn Fn(usize, u32) -> String| -> Vec<String> {
            (0..SOUNDS * ENDINGS).map(|syllable| spell((syllable / ENDINGS) as usize, syllable % ENDINGS)).collect()
        };
        let mut scripts = Vec::new();
        for (script, alphabet) in ALPHABETS.iter().enumerate() {
            let letters: Vec<char> = alphabet.chars().collect();
            scripts.push(syllables(&|sound, ending| {
                let accented = script == Script::Latin as usize && ending == ACCENTED;
                let vowel = if accented { ['á', 'é', 'í', 'ö', 'ü'][sound % 5] } else { letters[16 + sound % 5] };
                let last = (ending < ACCENTED).then(|| letters[ending as usize % 5]);
                [letters[sound / 5], vowel].into_iter().chain(last).collect()
            }));
        }
        let kana: Vec<_> = KATAKANA.split(' ').collect();
        let kana_ending = |ending| if ending < ACCENTED { ["ン", "ー"][ending as usize % 2] } else { "" };
        scripts.push(syllables(&|sound, ending| kana[sound].to_owned() + kana_ending(ending)));
        let letter = |code: u32| char::from_u32(code).into_iter().collect();
        scripts.push(syllables(&|sound, ending| letter(0x4E00 + (sound as u32 * 13 + ending.min(ACCENTED)) * 19)));
        scripts.push(syllables(&|sound, ending| {
            let last = if ending < ACCENTED { [4, 8, 16, 21][ending as usize % 4] } else { 0 };
            letter(0xAC00 + (sound as u32 / 5 * 21 + [0, 5, 20, 8, 13][sound % 5]) * 28 + last)
        }));
        Self(scripts)
    }

    pub fn write(&self, word: Word, script: Script, out: &mut String) {
        let spellings = &self.0[script as usize];
        word.syllables[..word.length].iter().for_each(|&syllable| out.push_str(&spellings[usize::from(syllable)]));
    }

    pub fn write_capitalised(&self, word: Word, script: Script, out: &mut String) {
        let spellings = &self.0[script as usize];
        let mut first = spellings[usize::from(word.syllables[0])].chars();
        if script as usize <= Script::Greek as usize {
            out.extend(first.next().into_iter().flat_map(char::to_uppercase));
        }
        out.push_str(first.as_str());
        word.syllables[1..word.length].iter().for_each(|&syllable| out.push_str(&spellings[usize::from(syllable)]));
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::Script::*;
    use super::*;

    #[test]
    fn unique_words_are_unique_in_every_script() {
        let words = Words::new();
        for script in [Ascii, Latin, Cyrillic, Greek, Arabic, Hebrew, Devanagari, Thai, Katakana, Han, Hangul] {
            let mut seen = HashSet::new();
            for number in SOUNDS.pow(3) - 30_000..SOUNDS.pow(3) + 10_000 {
                let mut word = String::new();
                words.write_capitalised(Word::unique(number), script, &mut word);
                assert!(seen.insert(word.clone()), "{word}");
            }
        }
    }
}
