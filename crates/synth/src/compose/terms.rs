//! Names, and the labels, descriptions, aliases and sitelinks made from them.

use super::Composer;
use crate::Profile;
use crate::entity::{Sitelink, Term, Text};
use crate::random::Random;
use crate::world::items::BADGES;
use crate::world::languages::TOPICS;
use crate::world::words::{Script, Word};

const SMALL_WORDS: [&str; 12] = ["of", "in", "and", "the", "for", "with", "a", "on", "to", "by", "from", "between"];
const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

/// What an entity is called.
#[derive(Clone, Copy, Default)]
pub struct Name {
    /// How many common words the name starts with. The last word is unique to the page, which makes titles unique.
    pub leading_words: u32,
    pub is_category: bool,
    /// Used in every language of the Latin script.
    pub fixed: Option<Text>,
    /// Whether the fixed name serves in other scripts too, as a paper's title does.
    pub untranslated: bool,
}

/// How a description varies between items of one topic.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    None,
    Date,
    Country,
}

/// A set of languages or sites, of which there are at most 512.
#[derive(Default)]
struct Taken([u64; 8]);

impl Taken {
    fn insert(&mut self, rank: usize) -> bool {
        let fresh = self.0[rank / 64] >> (rank % 64) & 1 == 0;
        self.0[rank / 64] |= 1 << (rank % 64);
        fresh
    }

    /// Draws a rank below `bound` that is not yet taken. One must be free. Beyond rank 64, the probability falls faster
    /// than by Zipf's law.
    fn draw(&mut self, random: &mut Random, bound: usize) -> usize {
        let mut rank = random.skewed(bound as u32) as usize;
        if rank >= 64 && random.chance(0.8) {
            rank = random.skewed(64.min(bound as u32)) as usize;
        }
        while !self.insert(rank) {
            rank = (rank + 1) % bound;
        }
        rank
    }
}

impl Composer<'_> {
    /// How many more terms or sitelinks this entity has, if the most famous has `most`.
    fn by_fame(&self, most: f64) -> u32 {
        self.world.extremes.terms(most * self.fame)
    }

    pub fn put_name(&mut self, script: Script) {
        if let Some(fixed) = self.name.fixed.filter(|_| script.is_latin() || self.name.untranslated) {
            return self.put_again(fixed);
        }
        // English keeps a name's accents.
        let script = if script == Script::Ascii { Script::Latin } else { script };
        let (words, out) = (&self.world.words, &mut self.entity.text);
        let mut random = Random::keyed(self.world.seed ^ 7, self.page.into());
        for _ in 0..self.name.leading_words {
            words.write_capitalised(Word::common(random.skewed(50_000)), script, out);
            out.push_str(if random.chance(0.01) { "'" } else { "" });
            out.push_str(script.separator());
        }
        words.write_capitalised(Word::unique(self.page), script, out);
    }

    fn local_name(&mut self, language: usize) -> Text {
        let language = &self.world.languages.all[language];
        self.text(|this| {
            this.put(if this.name.is_category { &language.category } else { "" });
            this.put_name(language.script);
        })
    }

    /// A title like that of a paper.
    pub fn sentence(&mut self) -> Text {
        let script = if self.world.profile == Profile::NonLatin || self.random.chance(0.02) {
            self.random.favour(&[Script::Han, Script::Cyrillic, Script::Katakana, Script::Arabic])
        } else {
            Script::Ascii
        };
        self.text(|this| {
            this.put_proper_noun(5000, script);
            for _ in 0..this.random.between(3, 12) {
                this.put(" ");
                match this.random.below(500) {
                    0..200 if script == Script::Ascii => {
                        let word = this.random.favour(&SMALL_WORDS);
                        this.put(word);
                        this.put(" ");
                    }
                    200 => this.put("\"in vivo\" "),
                    201 => this.put("β-"),
                    202 if this.random.chance(0.1) => this.put("𝛼\\"),
                    _ => {}
                }
                this.put_word(200_000, script);
            }
        })
    }

    /// Adds `sitelinks` links, and at least `labels` labels, those in the links' languages first. Fame adds to both.
    pub fn labels_and_sitelinks(&mut self, labels: u32, sitelinks: u32) {
        let languages = &self.world.languages;
        let (labels, sitelinks) = (labels + self.by_fame(500.0), sitelinks + self.by_fame(350.0));
        let (mut linked, mut labelled) = (Taken::default(), Taken::default());
        let lean = self.world.profile == Profile::Sitelinks;
        let mut label = |this: &mut Self, language: usize, text| {
            if labelled.insert(language) {
                this.entity.labels.push(Term { language: languages.all[language].code, text });
            }
        };
        if self.name.fixed.is_some() || self.random.chance(0.85) {
            let english = self.local_name(0);
            label(self, 0, english);
        }
        let ambiguous = self.name.fixed.is_none() && !self.name.is_category && self.random.chance(0.15);
        for _ in 0..languages.wikis.len().min(sitelinks as usize) {
            let site = linked.draw(&mut self.random, languages.wikis.len());
            let language = languages.wikis[site].language;
            let mut title = self.local_name(language);
            if !lean {
                label(self, language, title);
            }
            if self.entity.str(title).starts_with(|first: char| first.is_ascii_lowercase()) {
                title = self.text(|this| this.put_again(title));
                self.entity.text[title.start..=title.start].make_ascii_uppercase();
            }
            if ambiguous && self.random.chance(0.7) {
                self.put(" (");
                self.put_word(300, languages.all[language].script);
                self.put(")");
                title.end = self.entity.text.len();
            }
            let badge = self.random.chance(0.008).then(|| self.random.favour(&BADGES));
            self.entity.sitelinks.push(Sitelink { site, title, badge });
        }
        self.entity.sitelinks.sort_unstable_by_key(|link| &languages.wikis[link.site].site.id);

        let labels = if self.world.profile == Profile::NonLatin { 3 * labels } else { labels };
        while self.entity.labels.len() < languages.all.len().min(labels as usize) {
            let language = labelled.draw(&mut self.random, languages.all.len());
            let text = self.local_name(language);
            self.entity.labels.push(Term { language: languages.all[language].code, text });
        }
    }

    /// Adds about `mean` variations on labels.
    pub fn aliases(&mut self, mean: f64) {
        let mut left = self.random.count(mean) + self.by_fame(400.0);
        for position in 0..self.entity.labels.len() {
            let Term { language, text: label } = self.entity.labels[position];
            let here = left.min(1 + self.random.count(0.6));
            left -= here;
            for variation in 0..here {
                let text = self.text(|this| {
                    this.entity.text.push(char::from(b'A' + ((this.page + variation) % 26) as u8));
                    this.put(". ");
                    this.put_again(label);
                    if this.random.chance(0.5) {
                        this.put(" ");
                        this.put_proper_noun(50_000, Script::Latin);
                    }
                });
                self.entity.aliases.push(Term { language, text });
            }
        }
    }

    /// Adds about `mean` descriptions as a bot would: a stock phrase for the topic, in the bot's own list of languages.
    pub fn descriptions(&mut self, mean: u32, topic: u32, english: Option<&str>, detail: Detail) {
        let languages = &self.world.languages;
        let bot = (topic + self.random.skewed(8)) as usize % languages.bot_orders.len();
        let count =
            (mean * self.random.pick(&[0, 4, 8, 8, 10, 10, 12, 12]) / 8).max(u32::from(self.random.chance(0.8)));
        let (month, day) = (self.random.below(12) as usize, self.random.between(1, 28));
        for &rank in languages.bot_orders[bot].iter().take((count + self.by_fame(150.0)) as usize) {
            let language = &languages.all[rank];
            let text = self.text(|this| {
                this.put(english.filter(|_| rank == 0).unwrap_or(&language.phrases[(topic % TOPICS) as usize]));
                match detail {
                    Detail::Date if rank == 0 => {
                        this.put(" published on ");
                        this.put_number(day);
                        this.put(" ");
                        this.put(MONTHS[month]);
                        this.put(" ");
                        this.put_number(this.year);
                    }
                    Detail::Date if rank % 2 == 1 => {
                        this.put(" ");
                        this.put_number(this.year);
                    }
                    Detail::Country => {
                        this.put(if rank == 0 { " in " } else { " " });
                        let country = Word::common(this.country);
                        this.world.words.write_capitalised(country, language.script, &mut this.entity.text);
                    }
                    _ => {}
                }
                // Some descriptions are written by people, and are not stock phrases.
                if detail != Detail::Date && rank < 8 && this.random.chance(0.15) {
                    for _ in 0..this.random.between(1, 4) {
                        this.put(" ");
                        this.put_word(50_000, language.script);
                    }
                }
            });
            self.entity.descriptions.push(Term { language: language.code, text });
        }
    }
}
