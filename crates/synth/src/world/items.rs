//! Items that keep their real ids, so that real queries work. All else that is said about them is invented.

pub const HUMAN: u32 = 5;
pub const CITY: u32 = 515;
pub const FILM: u32 = 11_424;
pub const COUNTRY: u32 = 6256;
pub const ARTICLE: u32 = 13_442_814;
pub const TAXON: u32 = 16_521;
pub const CATEGORY: u32 = 4_167_836;
pub const DISAMBIGUATION: u32 = 4_167_410;
pub const FAMILY_NAME: u32 = 101_352;
pub const JOURNAL: u32 = 5_633_421;
pub const REGION: u32 = 56_061;
pub const ENTITY: u32 = 35_120;
pub const MALE: u32 = 6_581_097;
pub const FEMALE: u32 = 6_581_072;
pub const ENGLISH: u32 = 1860;
pub const SPECIES: u32 = 7432;
pub const PUBMED_CENTRAL: u32 = 5_412_157;
pub const CROSSREF: u32 = 5_188_229;
pub const SIMBAD: u32 = 654_724;
pub const GEONAMES: u32 = 830_106;
pub const METRE: u32 = 11_573;
pub const SQUARE_KILOMETRE: u32 = 712_226;
pub const HECTARE: u32 = 35_852;
pub const MINUTE: u32 = 7727;
pub const DEGREE: u32 = 28_390;
pub const EARTH: u32 = 2;
pub const MARS: u32 = 111;
const SQUARE_METRE: u32 = 25_343;
const SECOND: u32 = 11_574;
const SETTLEMENT: u32 = 486_972;
const BIG_CITY: u32 = 1_549_591;

/// Each list has its commonest member first.
pub const CITY_CLASSES: [u32; 4] = [CITY, BIG_CITY, 1_093_829, 1_637_706];
pub const PLACE_CLASSES: [u32; 6] = [SETTLEMENT, 8502, 4022, 532, 79_007, 23_397];
pub const SKY_CLASSES: [u32; 2] = [523, 318];
pub const WIKIPEDIAS: [u32; 4] = [328, 48_183, 8447, 206_855];
pub const BADGES: [u32; 3] = [70_893_996, 17_437_798, 17_437_796];
pub const LEXEME_LANGUAGES: [(&str, u32); 4] = [("de", 188), ("ru", 7737), ("en", ENGLISH), ("sv", 9027)];
pub const LEXICAL_CATEGORIES: [u32; 3] = [1084, 24_905, 34_698];
/// A form has one of each list: a number and a case.
pub const GRAMMATICAL_FEATURES: [&[u32]; 2] = [&[110_786, 146_786], &[131_105, 146_233, 145_599, 146_078]];

/// The standard unit for `unit`, and how many of those it is.
pub fn standard_unit(unit: u32) -> Option<(u32, i64)> {
    match unit {
        METRE => Some((METRE, 1)),
        SQUARE_METRE => Some((SQUARE_METRE, 1)),
        SQUARE_KILOMETRE => Some((SQUARE_METRE, 1_000_000)),
        HECTARE => Some((SQUARE_METRE, 10_000)),
        MINUTE => Some((SECOND, 60)),
        _ => None,
    }
}

#[derive(Clone, Copy)]
pub struct KnownItem {
    pub number: u32,
    pub label: &'static str,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Country,
    SubclassOf(u32),
    Other,
}

const fn country(number: u32, label: &'static str) -> KnownItem {
    KnownItem { number, label, role: Role::Country }
}

const fn class(number: u32, label: &'static str, parent: u32) -> KnownItem {
    KnownItem { number, label, role: Role::SubclassOf(parent) }
}

const fn other(number: u32, label: &'static str) -> KnownItem {
    KnownItem { number, label, role: Role::Other }
}

/// A tiny dump has room for only the first of these, so what a city table needs comes first.
pub const KNOWN_ITEMS: &[KnownItem] = &[
    class(CITY, "city", SETTLEMENT),
    class(BIG_CITY, "big city", CITY),
    class(1_093_829, "city in the United States", CITY),
    class(1_637_706, "million city", BIG_CITY),
    country(30, "United States"),
    country(183, "Germany"),
    country(142, "France"),
    country(148, "People's Republic of China"),
    country(145, "United Kingdom"),
    country(159, "Russia"),
    country(38, "Italy"),
    country(17, "Japan"),
    country(29, "Spain"),
    country(16, "Canada"),
    country(55, "Netherlands"),
    country(36, "Poland"),
    country(668, "India"),
    country(155, "Brazil"),
    country(408, "Australia"),
    country(34, "Sweden"),
    country(20, "Norway"),
    country(96, "Mexico"),
    country(252, "Indonesia"),
    country(213, "Czech Republic"),
    country(39, "Switzerland"),
    country(40, "Austria"),
    country(43, "Turkey"),
    country(212, "Ukraine"),
    country(414, "Argentina"),
    country(79, "Egypt"),
    country(884, "South Korea"),
    country(1033, "Nigeria"),
    country(45, "Portugal"),
    country(1008, "Côte d'Ivoire"),
    class(HUMAN, "human", ENTITY),
    class(FILM, "film", ENTITY),
    class(COUNTRY, "country", REGION),
    class(SETTLEMENT, "human settlement", ENTITY),
    class(ARTICLE, "scholarly article", ENTITY),
    class(TAXON, "taxon", ENTITY),
    class(CATEGORY, "Wikimedia category", ENTITY),
    class(DISAMBIGUATION, "Wikimedia disambiguation page", ENTITY),
    class(FAMILY_NAME, "family name", ENTITY),
    class(JOURNAL, "scientific journal", ENTITY),
    class(REGION, "administrative territorial entity", ENTITY),
    class(8502, "mountain", ENTITY),
    class(4022, "river", ENTITY),
    class(532, "village", SETTLEMENT),
    class(79_007, "street", ENTITY),
    class(23_397, "lake", ENTITY),
    class(523, "star", ENTITY),
    class(318, "galaxy", ENTITY),
    other(ENTITY, "entity"),
    other(MALE, "male"),
    other(FEMALE, "female"),
    other(ENGLISH, "English"),
    other(SPECIES, "species"),
    other(PUBMED_CENTRAL, "Europe PubMed Central"),
    other(CROSSREF, "Crossref"),
    other(SIMBAD, "SIMBAD"),
    other(GEONAMES, "GeoNames"),
    other(METRE, "metre"),
    other(SQUARE_METRE, "square metre"),
    other(SQUARE_KILOMETRE, "square kilometre"),
    other(HECTARE, "hectare"),
    other(MINUTE, "minute"),
    other(SECOND, "second"),
    other(DEGREE, "degree"),
    other(328, "English Wikipedia"),
    other(48_183, "German Wikipedia"),
    other(8447, "French Wikipedia"),
    other(206_855, "Russian Wikipedia"),
    other(70_893_996, "sitelink to redirect"),
    other(17_437_798, "good article badge"),
    other(17_437_796, "featured article badge"),
    other(EARTH, "Earth"),
    other(199, "1"),
    other(1_985_727, "proleptic Gregorian calendar"),
    other(1_985_786, "proleptic Julian calendar"),
    other(MARS, "Mars"),
    other(188, "German"),
    other(7737, "Russian"),
    other(9027, "Swedish"),
    other(1084, "noun"),
    other(24_905, "verb"),
    other(34_698, "adjective"),
    other(110_786, "singular"),
    other(146_786, "plural"),
    other(131_105, "nominative case"),
    other(146_233, "genitive case"),
    other(145_599, "dative case"),
    other(146_078, "accusative case"),
];
