//! What each kind of entity has. `tests/statistics.rs` holds the totals to those of the real dump.
//!
//! `world::properties` names the property numbers.

use super::Composer;
use super::statements::Source;
use super::terms::{Detail, Name};
use super::values::{quantity, year};
use crate::entity::{Rank, Term, Value};
use crate::random::Random;
use crate::world::items::*;
use crate::world::kinds::{Kind, Standing};
use crate::world::languages::TOPICS;
use crate::world::properties::KNOWN_PROPERTIES;
use crate::world::words::Script;

/// Among so many papers, one is by a collaboration of thousands.
const PAPERS_PER_COLLABORATION: u32 = 20_000;
/// This paper is in the first shard, so the start of any dump has one.
const FIRST_COLLABORATION: u32 = 6;

/// Averages for one kind of item.
struct Shape {
    english: Option<&'static str>,
    detail: Detail,
    labels: f64,
    descriptions: u32,
    aliases: f64,
    /// The share that has sitelinks, and how many those have.
    linked: f64,
    sitelinks: f64,
    rare_properties: f64,
}

fn shape(kind: Kind) -> Shape {
    let (english, detail, labels, descriptions, aliases, linked, sitelinks, rare_properties) = match kind {
        Kind::City => (Some("city"), Detail::Country, 14.0, 12, 3.0, 0.97, 15.0, 6.0),
        Kind::Human => (None, Detail::Country, 10.0, 6, 2.0, 0.45, 2.7, 8.0),
        Kind::Film => (Some("film"), Detail::Date, 6.0, 20, 1.0, 0.85, 4.0, 6.0),
        Kind::Region => (Some("district"), Detail::Country, 9.0, 8, 2.0, 0.9, 6.0, 4.0),
        Kind::Class => (None, Detail::None, 5.0, 3, 2.0, 0.2, 4.0, 5.0),
        Kind::Name => (Some("family name"), Detail::None, 80.0, 70, 4.0, 0.2, 2.0, 2.0),
        Kind::Journal => (Some("scientific journal"), Detail::None, 3.0, 10, 2.0, 0.1, 2.0, 5.0),
        Kind::Article => (Some("scientific article"), Detail::Date, 2.0, 43, 0.02, 0.0, 1.0, 0.1),
        Kind::Sky => (Some("astronomical object"), Detail::None, 4.0, 12, 4.0, 0.005, 4.0, 1.5),
        Kind::Taxon => (Some("species"), Detail::None, 14.0, 40, 1.0, 0.8, 2.5, 3.0),
        Kind::Place => (None, Detail::Country, 2.5, 5, 0.7, 0.55, 1.7, 1.5),
        Kind::Category => (Some("Wikimedia category"), Detail::None, 2.5, 90, 0.1, 0.98, 2.8, 0.3),
        Kind::Disambiguation => (Some("Wikimedia disambiguation page"), Detail::None, 12.0, 70, 0.1, 0.98, 2.6, 0.0),
        Kind::Other => (None, Detail::None, 5.0, 14, 2.5, 0.27, 1.7, 9.8),
    };
    Shape { english, detail, labels, descriptions, aliases, linked, sitelinks, rare_properties }
}

impl Composer<'_> {
    pub fn invented_item(&mut self, ordinal: u32) {
        let standing @ Standing { kind, rank, import } = self.world.layout.kinds.standing(ordinal);
        let shape = shape(kind);
        if !matches!(kind, Kind::Article | Kind::Sky | Kind::Category | Kind::Disambiguation) {
            self.fame = self.world.extremes.fame(ordinal);
        }
        if let (Kind::Place, Some(stretch)) = (kind, import) {
            self.country = Random::keyed(stretch.into(), 9).pick(&self.world.layout.countries);
        }
        self.choose_name(kind);
        self.source = match kind {
            Kind::Article if self.random.chance(0.85) => (Source::Record(self.serial("", 698)), 0.97),
            Kind::Article => (Source::Crossref, 0.9),
            Kind::Sky => (Source::Import(SIMBAD), 0.98),
            Kind::Place if self.random.chance(0.5) => (Source::Import(GEONAMES), 0.7),
            Kind::Category | Kind::Disambiguation => (Source::Wikipedia, 0.2),
            _ if self.random.chance(0.6) => (Source::Record(self.popular(Kind::Other)), 0.8),
            _ => (Source::Wikipedia, 0.5),
        };
        self.classify(standing);
        match kind {
            Kind::City => self.city(),
            Kind::Human => self.human(),
            Kind::Film => self.film(),
            Kind::Article => self.article(rank),
            Kind::Sky => self.sky_object(),
            Kind::Taxon => self.taxon(rank),
            Kind::Place | Kind::Region => self.place(),
            Kind::Category => self.maybe(0.15, 301, |this| this.any(Kind::Other)),
            Kind::Class | Kind::Name | Kind::Journal | Kind::Disambiguation | Kind::Other => {}
        }
        self.long_tail(shape.rare_properties);
        if !matches!(kind, Kind::Article | Kind::Sky) {
            self.disorder();
        }

        let sitelinks = if self.random.chance(shape.linked) { 1 + self.random.count(shape.sitelinks - 1.0) } else { 0 };
        let labels = 1 + self.random.count(shape.labels - 1.0);
        self.labels_and_sitelinks(labels, sitelinks);
        let topic = if shape.english.is_some() { kind as u32 } else { 16 + self.random.skewed(TOPICS - 16) };
        self.descriptions(shape.descriptions, topic, shape.english, shape.detail);
        self.aliases(shape.aliases);
    }

    /// Only what look-ups need: a class, a label, an external id for some, and sitelinks.
    pub fn lean_item(&mut self, ordinal: u32) {
        let standing @ Standing { kind, .. } = self.world.layout.kinds.standing(ordinal);
        self.choose_name(kind);
        self.name.fixed = None;
        self.classify(standing);
        match kind {
            Kind::City => _ = self.claim_item(17, self.country),
            Kind::Human => _ = self.claim(214, |this| this.serial("", 214)),
            Kind::Film => _ = self.claim(345, |this| this.serial("tt", 345)),
            _ => {}
        }
        let sitelinks = 1 + self.random.count(9.2);
        self.labels_and_sitelinks(1, sitelinks);
    }

    pub fn known_item(&mut self, item: KnownItem) {
        self.name.fixed = Some(self.text(|this| this.put(item.label)));
        self.fame = 0.1;
        match item.role {
            Role::Country => {
                self.fame = (8.0 / f64::from(self.page)).min(1.0);
                self.claim_item(31, COUNTRY).claim_item(17, item.number);
                self.claim(36, |this| this.any(Kind::City));
                self.populations(7, 8);
                self.heads_of_government();
                self.long_tail(0.0);
            }
            Role::SubclassOf(parent) => _ = self.claim_item(279, parent),
            Role::Other => {}
        }
        let (labels, sitelinks) = if item.role == Role::Country { (30, 12) } else { (8, 2) };
        self.labels_and_sitelinks(labels, sitelinks);
        self.descriptions(8, self.page, None, Detail::None);
        self.aliases(0.0);
    }

    pub fn property(&mut self, number: u32) {
        let known = KNOWN_PROPERTIES.iter().find(|known| known.0 == number);
        self.name.fixed = known.map(|known| self.text(|this| this.put(known.2)));
        if let Some(prefix) = &self.world.properties.get(number).uri_prefix {
            self.claim(1921, |this| this.string(|this| [prefix, "$1"].iter().for_each(|part| this.put(part))));
        }
        self.labels_and_sitelinks(6 + known.map_or(0, |_| self.world.extremes.terms(100.0)), 0);
        self.descriptions(4, self.page, None, Detail::None);
    }

    fn choose_name(&mut self, kind: Kind) {
        let leading_words = match kind {
            Kind::Name => 0,
            Kind::City | Kind::Region | Kind::Disambiguation => self.random.count(0.25),
            Kind::Human | Kind::Taxon => 1 + self.random.count(0.15),
            Kind::Category => self.random.between(1, 3),
            _ => self.random.below(3),
        };
        let fixed = match kind {
            Kind::Article => Some(self.sentence()),
            _ => None,
        };
        self.name = Name { leading_words, is_category: kind == Kind::Category, fixed, untranslated: fixed.is_some() };
        if matches!(kind, Kind::Taxon | Kind::Name) {
            self.name.fixed = Some(self.text(|this| this.put_name(Script::Latin)));
            self.name.untranslated = kind == Kind::Taxon;
        }
    }

    fn classify(&mut self, standing: Standing) {
        let class = match standing.kind {
            Kind::City => self.random.favour(&CITY_CLASSES),
            Kind::Human => HUMAN,
            Kind::Film => FILM,
            Kind::Region => REGION,
            Kind::Name => FAMILY_NAME,
            Kind::Journal => JOURNAL,
            Kind::Article => ARTICLE,
            Kind::Sky => self.random.favour(&SKY_CLASSES),
            Kind::Taxon => TAXON,
            Kind::Place => self.random.favour(&PLACE_CLASSES),
            Kind::Category => CATEGORY,
            Kind::Disambiguation => DISAMBIGUATION,
            Kind::Class => return self.superclasses(standing),
            Kind::Other => {
                self.claim(31, |this| match standing.import {
                    Some(stretch) => {
                        Value::Item(this.world.layout.nth_item(Kind::Class, this.class_of_import(stretch)))
                    }
                    None => this.popular(Kind::Class),
                });
                return;
            }
        };
        self.claim_item(31, class);
        self.maybe(0.04, 31, |this| this.popular(Kind::Class));
    }

    fn place(&mut self) {
        if self.random.chance(0.03) {
            self.claim(17, |this| Value::Item(this.random.pick(&this.world.layout.countries)));
            self.qualify(580, |_| year(1815)).qualify(582, |this| this.date(1918));
            self.claim_item(17, self.country).qualify(580, |this| this.date(1919)).rank(Rank::Preferred);
        } else {
            self.claim_item(17, self.country);
        }
        if self.random.chance(0.06) {
            let regions = 2 + self.random.count(0.3);
            self.succession(regions, 131, |this| this.any(Kind::Region)).usually_preferred();
        } else {
            self.maybe(0.9, 131, |this| this.any(Kind::Region));
        }
        self.maybe(0.92, 625, |this| this.fallible(Self::coordinate));
        self.maybe(0.5, 1566, |this| this.fallible(|this| this.serial("", 1566)));
        self.maybe(0.25, 2044, |this| {
            let height = quantity(this.magnitude(2, 4), 0, Some(METRE));
            this.measured(0.2, height)
        });
        self.maybe(0.2, 18, Self::file_name);
    }

    fn city(&mut self) {
        self.place();
        self.populations(4, 6);
        self.maybe(0.7, 2046, |this| {
            let unit = if this.random.chance(0.9) { SQUARE_KILOMETRE } else { HECTARE };
            let area = quantity(this.magnitude(3, 5), this.random.below(3), Some(unit));
            this.measured(0.1, area)
        });
        self.heads_of_government();
        self.maybe(0.4, 571, |this| match this.random.count(400.0) as i32 {
            age @ 1990.. => year(1989 - age),
            age => year(1990 - age),
        });
        self.maybe(0.02, 576, |this| this.date(this.year));
        self.maybe(0.5, 856, Self::url);
        self.maybe(0.6, 281, |this| {
            let code = this.random.between(10_000, 99_999);
            this.numeral(code)
        });
        self.maybe(0.6, 373, |this| this.string(|this| this.put_name(Script::Latin)));
        self.maybe(0.3, 1448, |this| {
            let language = &this.world.languages.all[this.country as usize % 16];
            Value::Monolingual(Term { language: language.code, text: this.text(|this| this.put_name(language.script)) })
        });
        self.several(0.8, 190, |this| this.any(Kind::City));
    }

    fn heads_of_government(&mut self) {
        let heads = self.random.count(0.9) + self.world.extremes.statements(40.0 * self.fame);
        self.succession(heads, 6, |this| this.any(Kind::Human));
        if heads > 1 {
            self.usually_preferred();
        }
    }

    /// Editors often forget to prefer the latest value.
    fn usually_preferred(&mut self) {
        if self.random.chance(0.75) {
            self.rank(Rank::Preferred);
        }
    }

    /// Censuses, of which the latest is usually preferred.
    fn populations(&mut self, least_digits: u32, most_digits: u32) {
        let mut people = self.magnitude(least_digits, most_digits);
        let censuses = (1 + self.random.count(2.0) + self.world.extremes.statements(40.0 * self.fame)) as i32;
        for census in (0..censuses).rev() {
            people += self.random.below(people / 20);
            self.claim(1082, |this| this.fallible(|_| quantity(people, 0, None)));
            self.qualify(585, |this| this.date(2022 - 5 * census));
        }
        if censuses > 1 {
            self.usually_preferred();
        }
    }

    fn human(&mut self) {
        let born = self.year - 20 - self.random.count(30.0).min(200) as i32;
        self.maybe(0.8, 21, |this| Value::Item(if this.random.chance(0.75) { MALE } else { FEMALE }));
        self.maybe(0.5, 27, |this| Value::Item(this.country));
        self.maybe(0.04, 27, |this| Value::Item(this.random.pick(&this.world.layout.countries)));
        self.maybe(0.6, 569, |this| this.fallible(|this| this.date(born)));
        self.maybe(0.35, 19, |this| this.popular(Kind::City));
        if born < 1945 {
            let died = born + self.random.between(25, 79) as i32;
            self.maybe(0.7, 570, |this| this.fallible(|this| this.date(died)));
            self.maybe(0.35, 20, |this| this.popular(Kind::City));
        }
        self.several(1.1, 106, |this| this.popular(Kind::Class));
        if self.random.chance(0.08) {
            let positions = 1 + self.random.count(1.0);
            self.succession(positions, 39, |this| this.popular(Kind::Class));
        }
        self.maybe(0.45, 734, |this| this.popular(Kind::Name));
        self.maybe(0.33, 214, |this| this.serial("", 214));
        self.maybe(0.15, 227, |this| this.serial("1", 227));
        self.maybe(0.04, 345, |this| this.serial("nm", 345));
        self.maybe(0.11, 18, Self::file_name);
        self.maybe(0.04, 40, |this| if this.random.chance(0.1) { Value::Absent } else { this.any(Kind::Human) });
    }

    fn film(&mut self) {
        self.maybe(0.9, 345, |this| this.serial("tt", 345));
        self.maybe(0.9, 577, |this| this.date(this.year));
        self.maybe(0.9, 495, |this| Value::Item(this.country));
        self.maybe(0.8, 57, |this| this.any(Kind::Human));
        self.maybe(0.5, 2047, |this| quantity(this.random.between(60, 180), 0, Some(MINUTE)));
        self.several(1.2, 136, |this| this.popular(Kind::Class));
        self.several(4.0, 161, |this| this.any(Kind::Human));
    }

    fn article(&mut self, rank: u32) {
        if let Some(text) = self.name.fixed {
            self.claim(1476, |_| Value::Monolingual(Term { language: "en", text }));
        }
        let authors = 1 + match rank % PAPERS_PER_COLLABORATION {
            FIRST_COLLABORATION => self.world.extremes.statements(5000.0) / (1 + rank / PAPERS_PER_COLLABORATION % 3),
            _ => self.random.heavy_count(5.2),
        };
        let with_items = (0..authors).filter(|_| self.random.chance(0.15)).count() as u32;
        for author in 1..=authors {
            if author <= with_items {
                self.claim(50, |this| this.any(Kind::Human));
            } else {
                self.claim(2093, |this| this.string(Self::put_author));
            }
            self.qualify(1545, |this| this.numeral(author));
        }
        self.claim(577, |this| this.date(this.year));
        self.maybe(0.95, 1433, |this| this.popular(Kind::Journal));
        for (likelihood, property, most) in [(0.92, 478, 300), (0.85, 433, 12)] {
            let number = 1 + self.random.below(most).min(self.random.below(most));
            self.maybe(likelihood, property, |this| this.numeral(number));
        }
        let (first_page, length) = (self.magnitude(2, 4), self.random.between(1, 15));
        self.maybe(0.9, 304, |this| {
            this.string(|this| {
                this.put_number(first_page);
                this.put("-");
                this.put_number(first_page + length);
            })
        });
        if let Source::Record(id) = self.source.0 {
            self.claim(698, |_| id);
        }
        self.maybe(0.75, 356, Self::doi);
        self.maybe(0.15, 932, |this| this.serial("", 932));
        self.maybe(0.3, 407, |_| Value::Item(ENGLISH));
        self.several(0.9, 921, |this| this.popular(Kind::Other));
        if self.random.chance(0.36) {
            self.source = (Source::Crossref, 0.99);
            self.several(21.0, 2860, |this| {
                if this.random.chance(0.03) { this.popular(Kind::Article) } else { this.any(Kind::Article) }
            });
        }
    }

    fn put_author(&mut self) {
        if self.random.chance(0.4) {
            self.entity.text.push(char::from(b'A' + self.random.below(26) as u8));
        } else {
            self.put_proper_noun(20_000, Script::Ascii);
        }
        self.put(" ");
        let script = if self.random.chance(0.4) { Script::Latin } else { Script::Ascii };
        self.put_proper_noun(2_000_000, script);
    }

    fn sky_object(&mut self) {
        self.claim(59, |this| this.popular(Kind::Class));
        for catalogue in 0..=self.random.count(1.5) {
            let prefix = ["2MASS J", "Gaia DR2 ", "TYC ", "SDSS J"][catalogue as usize % 4];
            self.claim(528, |this| this.serial(prefix, catalogue)).qualify(972, |this| this.popular(Kind::Journal));
        }
        for _ in 0..self.random.count(5.0) {
            self.claim(1215, |this| quantity(this.random.between(800, 2100), 2, None));
            self.qualify(1227, |this| this.popular(Kind::Class));
        }
        for _ in 0..self.random.pick(&[0, 2, 2, 4]) {
            self.claim(2215, |this| {
                let motion = quantity(i64::from(this.random.below(60_000)) - 30_000, 3, Some(DEGREE));
                this.measured(0.8, motion)
            });
        }
    }

    fn taxon(&mut self, rank: u32) {
        self.claim(225, |this| this.string(|this| this.put_name(Script::Latin)));
        self.claim_item(105, SPECIES);
        if rank > 0 {
            // An earlier taxon, so that these links form a tree.
            let parent = self.world.layout.nth_item(Kind::Taxon, self.random.skewed(rank));
            self.claim_item(171, parent);
        }
        self.maybe(0.85, 846, |this| this.serial("", 846));
    }
}
