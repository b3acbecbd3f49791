//! Properties: the common ones with their real numbers, then a long invented tail.

use super::words::{Script, Word, Words};
use crate::entity::Datatype::{self, *};
use crate::random::Random;

/// The tail's numbers start above the real ones that items use. The few real ones for lexemes lie within it.
pub const FIRST_OF_TAIL: u32 = 3000;
pub const TAIL_LENGTH: u32 = 12_000 - (KNOWN_PROPERTIES.len() - OF_LEXEMES.len()) as u32;
pub const OF_LEXEMES: [u32; 3] = [5137, 5191, 5275];

pub const KNOWN_PROPERTIES: &[(u32, Datatype, &str)] = &[
    (31, Item, "instance of"),
    (279, Item, "subclass of"),
    (17, Item, "country"),
    (131, Item, "located in the administrative territorial entity"),
    (1082, Quantity, "population"),
    (625, Coordinate, "coordinate location"),
    (2046, Quantity, "area"),
    (585, Time, "point in time"),
    (214, ExternalId, "VIAF cluster ID"),
    (345, ExternalId, "IMDb ID"),
    (6, Item, "head of government"),
    (18, Media, "image"),
    (19, Item, "place of birth"),
    (20, Item, "place of death"),
    (21, Item, "sex or gender"),
    (27, Item, "country of citizenship"),
    (36, Item, "capital"),
    (39, Item, "position held"),
    (40, Item, "child"),
    (50, Item, "author"),
    (57, Item, "director"),
    (59, Item, "constellation"),
    (105, Item, "taxon rank"),
    (106, Item, "occupation"),
    (136, Item, "genre"),
    (143, Item, "imported from Wikimedia project"),
    (161, Item, "cast member"),
    (171, Item, "parent taxon"),
    (190, Item, "twinned administrative body"),
    (225, String, "taxon name"),
    (227, ExternalId, "GND ID"),
    (248, Item, "stated in"),
    (281, String, "postal code"),
    (301, Item, "category's main topic"),
    (304, String, "page(s)"),
    (356, ExternalId, "DOI"),
    (373, String, "Commons category"),
    (407, Item, "language of work or name"),
    (433, String, "issue"),
    (443, Media, "pronunciation audio"),
    (478, String, "volume"),
    (495, Item, "country of origin"),
    (528, String, "catalog code"),
    (569, Time, "date of birth"),
    (570, Time, "date of death"),
    (571, Time, "inception"),
    (576, Time, "dissolved, abolished or demolished date"),
    (577, Time, "publication date"),
    (580, Time, "start time"),
    (582, Time, "end time"),
    (698, ExternalId, "PubMed publication ID"),
    (734, Item, "family name"),
    (813, Time, "retrieved"),
    (846, ExternalId, "GBIF taxon ID"),
    (854, Url, "reference URL"),
    (856, Url, "official website"),
    (921, Item, "main subject"),
    (932, ExternalId, "PMC publication ID"),
    (972, Item, "catalog"),
    (1215, Quantity, "apparent magnitude"),
    (1227, Item, "astronomical filter"),
    (1433, Item, "published in"),
    (1448, Monolingual, "official name"),
    (1476, Monolingual, "title"),
    (1545, String, "series ordinal"),
    (1566, ExternalId, "GeoNames ID"),
    (1921, String, "formatter URI for RDF resource"),
    (2044, Quantity, "elevation above sea level"),
    (2047, Quantity, "duration"),
    (2093, String, "author name string"),
    (2215, Quantity, "proper motion"),
    (2860, Item, "cites work"),
    (5137, Item, "item for this sense"),
    (5191, Lexeme, "derived from lexeme"),
    (5275, ExternalId, "Oxford English Dictionary entry ID"),
];

/// The known properties, then at most `rare` of the tail.
pub fn numbers(rare: usize) -> impl Iterator<Item = u32> {
    let tail = (FIRST_OF_TAIL..FIRST_OF_TAIL + TAIL_LENGTH).filter(|number| !OF_LEXEMES.contains(number));
    KNOWN_PROPERTIES.iter().map(|known| known.0).chain(tail.take(rare))
}

const URI_PREFIXES: [(u32, &str); 4] = [
    (214, "http://viaf.org/viaf/"),
    (227, "https://d-nb.info/gnd/"),
    (356, "http://dx.doi.org/"),
    (1566, "http://sws.geonames.org/"),
];

#[derive(Clone)]
pub struct Property {
    pub datatype: Datatype,
    /// What an external id is appended to, to make its normalised IRI.
    pub uri_prefix: Option<Box<str>>,
}

pub struct Properties(Vec<Option<Property>>);

impl Properties {
    pub fn new(words: &Words) -> Self {
        let mut all = vec![None; FIRST_OF_TAIL as usize];
        all.extend((0..TAIL_LENGTH).map(|rank| Some(tail_property(rank, words))));
        for &(number, datatype, _) in KNOWN_PROPERTIES {
            let uri_prefix = URI_PREFIXES.iter().find(|(of, _)| *of == number).map(|&(_, prefix)| prefix.into());
            all[number as usize] = Some(Property { datatype, uri_prefix });
        }
        Self(all)
    }

    pub fn get(&self, number: u32) -> &Property {
        self.0[number as usize].as_ref().expect("recipes use only listed properties")
    }
}

/// Most properties are external ids, but the busiest ones mostly take items.
fn tail_property(rank: u32, words: &Words) -> Property {
    const BUSY: [Datatype; 12] =
        [Item, ExternalId, Item, Item, ExternalId, String, Item, Time, ExternalId, Item, Quantity, Url];
    let mut random = Random::keyed(rank.into(), 0);
    let datatype = if rank > 60 && random.chance(0.6) { ExternalId } else { BUSY[rank as usize % BUSY.len()] };
    let uri_prefix = (datatype == ExternalId && random.chance(0.1)).then(|| {
        let mut prefix = "https://".to_owned();
        words.write(Word::common(1000 + rank), Script::Ascii, &mut prefix);
        (prefix + ".example/id/").into()
    });
    Property { datatype, uri_prefix }
}
