//! The words of paths, and what to suggest for one that is mistyped. A new part or ending starts here.

use wikimill_model::site::Site;
use wikimill_model::{EntityId, EntityKind};
use wikimill_store::{EntityField, SitelinkPart, TermKind};

use super::tree::{ArticlePart, Cast, Pick, Property, Step, ValuePart, View};
use crate::error::{Expected, Fragment, QueryError};

/// What can follow a colon.
#[derive(Clone, Copy)]
pub enum Ending {
    Pick(Pick),
    AllRanks,
    /// A date in brackets follows.
    At,
}

const ENDINGS: [(&str, Ending); 5] = [
    ("one", Ending::Pick(Pick::One)),
    ("latest", Ending::Pick(Pick::Latest)),
    ("first", Ending::Pick(Pick::First)),
    ("all", Ending::AllRanks),
    ("at", Ending::At),
];
const CASTS: [(&str, Cast); 4] =
    [("int", Cast::Int), ("float", Cast::Float), ("date", Cast::Date), ("text", Cast::Text)];
/// The one part that takes arguments.
pub const DISTANCE: &str = "km";
const PARTS: [(&str, ValuePart); 16] = [
    ("raw", ValuePart::Raw),
    ("amount", ValuePart::Amount),
    ("unit", ValuePart::Unit),
    ("si", ValuePart::Si),
    ("lower", ValuePart::Lower),
    ("upper", ValuePart::Upper),
    ("year", ValuePart::Year),
    ("gregorian", ValuePart::Gregorian),
    ("precision", ValuePart::Precision),
    ("calendar", ValuePart::Calendar),
    ("lat", ValuePart::Latitude),
    ("lon", ValuePart::Longitude),
    ("globe", ValuePart::Globe),
    ("language", ValuePart::Language),
    ("rank", ValuePart::Rank),
    ("statement", ValuePart::StatementId),
];
const ARTICLE_PARTS: [(&str, ArticlePart); 2] =
    [("pageid", ArticlePart::PageId), ("redirects", ArticlePart::Redirects)];
const SITELINK_PARTS: [(&str, SitelinkPart); 3] =
    [("url", SitelinkPart::Url), ("title", SitelinkPart::Title), ("badges", SitelinkPart::Badges)];
const TERMS: [(&str, TermKind); 3] =
    [("label", TermKind::Label), ("description", TermKind::Description), ("aliases", TermKind::Alias)];
const SITE_ENDINGS: [&str; 8] =
    ["wiki", "wikibooks", "wikinews", "wikiquote", "wikisource", "wikiversity", "wikivoyage", "wiktionary"];

fn look_up<T: Copy>(words: &[(&str, T)], typed: &str) -> Option<T> {
    words.iter().find(|(word, _)| word.eq_ignore_ascii_case(typed)).map(|&(_, meaning)| meaning)
}

/// `; did you mean …?` if one of `known` is a slip away from `typed`, and otherwise `; ` and `advice`.
pub fn suggest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>, advice: &str) -> String {
    let typed = typed.to_lowercase();
    let distances = known.into_iter().map(|word| (strsim::osa_distance(&typed, &word.to_lowercase()), word));
    match distances.min_by_key(|&(distance, _)| distance).filter(|&(distance, _)| distance <= typed.len().div_ceil(4)) {
        Some((_, word)) => format!("; did you mean {word}?"),
        None => format!("; {advice}"),
    }
}

pub fn ending(word: &Fragment) -> Result<Ending, QueryError> {
    look_up(&ENDINGS, word.text()).ok_or_else(|| {
        let advice = "use :one, :latest, :first, :all or :at(DATE), and name a column with NAME=PATH";
        let advice = suggest(word.text(), ENDINGS.map(|(name, _)| name), advice);
        word.error(format!("there is no ending :{}{advice}", word.text()))
    })
}

pub fn cast(word: &Fragment) -> Result<Cast, QueryError> {
    look_up(&CASTS, word.text()).ok_or_else(|| {
        let meant = match &*word.text().to_ascii_lowercase() {
            "integer" | "bigint" | "long" => "int",
            "double" | "real" | "decimal" | "number" => "float",
            "string" | "str" | "varchar" => "text",
            _ => word.text(),
        };
        let advice = suggest(meant, CASTS.map(|(name, _)| name), "use ::int, ::float, ::date or ::text");
        word.error(format!("there is no type ::{}{advice}", word.text()))
    })
}

impl Cast {
    pub fn name(self) -> &'static str {
        CASTS[self as usize].0
    }
}

/// Takes `word` as the part that `step` shows, and returns whether it names one.
pub fn take_part(step: &mut Step, word: &str) -> bool {
    match step {
        Step::Sitelink(site, SitelinkPart::Url) if let Some(part) = look_up(&ARTICLE_PARTS, word) => {
            *step = Step::Article(site.clone(), part);
            true
        }
        Step::Sitelink(_, part @ SitelinkPart::Url) => {
            look_up(&SITELINK_PARTS, word).map(|found| *part = found).is_some()
        }
        _ => match (step.view_mut(), look_up(&PARTS, word)) {
            (Some(view @ View { part: ValuePart::Value, .. }), Some(part)) => {
                view.part = part;
                true
            }
            _ => false,
        },
    }
}

pub fn part_names(step: &Step) -> Vec<&'static str> {
    match (step, step.view()) {
        (Step::Sitelink(_, SitelinkPart::Url), _) => {
            [&SITELINK_PARTS.map(|(name, _)| name)[..], &ARTICLE_PARTS.map(|(name, _)| name)].concat()
        }
        (_, Some(View { part: ValuePart::Value, .. })) => [&PARTS.map(|(name, _)| name)[..], &[DISTANCE]].concat(),
        _ => Vec::new(),
    }
}

/// The step that a word names. `parts` could also have stood in its place.
pub fn step(place: &Fragment, parts: &[&str]) -> Result<Step, QueryError> {
    if let Some((name, language)) = place.split_once('@') {
        return match step(&name, parts)? {
            Step::Term(kind, _) => Ok(Step::Term(kind, Some(language_tag(&language)?))),
            _ => Err(place.error("only label, description and aliases take @LANGUAGE")),
        };
    }
    let word = place.text().to_ascii_lowercase();
    if word.is_empty() {
        Err(place.error("something is missing here, such as id, label, P17 or enwiki"))
    } else if word == "id" {
        Ok(Step::Id)
    } else if let Some(kind) = look_up(&TERMS, &word) {
        Ok(Step::Term(kind, None))
    } else if let Some(field) = EntityField::ALL.into_iter().find(|field| field.name() == word) {
        Ok(Step::Field(field))
    } else if let Some(site) = Site::from_id(&word) {
        Ok(Step::Sitelink(site, SitelinkPart::Url))
    } else if word.parse::<EntityId>().is_ok() || word.parse::<u32>().is_ok() {
        Ok(Step::Property(Property { number: property_number(place)?, ..Property::default() }, View::default()))
    } else {
        Err(unknown_word(place, &word, parts))
    }
}

pub fn property_number(place: &Fragment) -> Result<u32, QueryError> {
    let typed = place.text();
    match (typed.parse::<EntityId>(), typed.parse::<u32>()) {
        (Ok(id), _) if id.kind() == EntityKind::Property => return Ok(id.number()),
        (Ok(id), _) => Err(format!("; did you mean P{}?", id.number())),
        (_, Ok(number)) => Err(format!("; did you mean P{number}?")),
        _ => Err("; write one like P17".to_owned()),
    }
    .map_err(|advice| place.error(format!("{typed:?} is not a property{advice}")).expecting(Expected::Property))
}

pub fn class_id(place: &Fragment) -> Result<EntityId, QueryError> {
    let text = place.text();
    let advice = match (text.parse::<EntityId>(), text.parse::<u32>()) {
        (Ok(id), _) if id.kind() == EntityKind::Item => return Ok(id),
        (Ok(id), _) => format!("did you mean Q{}?", id.number()),
        (_, Ok(number)) => format!("did you mean Q{number}?"),
        _ => "give its item id, such as Q515 for city or Q5 for human".to_owned(),
    };
    Err(place.error(format!("{text:?} is not a class; {advice}")).expecting(Expected::Class))
}

pub fn language_tag(place: &Fragment) -> Result<String, QueryError> {
    let tag = place.text().to_ascii_lowercase().replace('_', "-");
    let is_subtag = |subtag: &str| !subtag.is_empty() && subtag.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let is_language = |code: &str| matches!(code.len(), 2 | 3) || code == "simple";
    if tag.split('-').all(is_subtag) && tag.split('-').next().is_some_and(is_language) {
        return Ok(tag);
    }
    Err(place.error(format!("{:?} is not a language code; write one like en, de or zh-hans", place.text())))
}

fn unknown_word(place: &Fragment, word: &str, parts: &[&str]) -> QueryError {
    if parts.is_empty() && (look_up(&PARTS, word).is_some() || word == DISTANCE) {
        let advice = format!("write it after a property, as in P123.{word}, or in a filter as .{word}");
        return place.error(format!("{word} is a part of a value; {advice}"));
    }
    let codes = [2, 3].into_iter().filter_map(|length| word.get(..length)).chain(["commons", "simple", "species"]);
    let sites = codes.flat_map(|code| SITE_ENDINGS.map(|ending| format!("{code}{ending}")));
    let sites: Vec<String> = sites.filter(|id| Site::from_id(id).is_some()).collect();
    let known =
        ["id", "count"].into_iter().chain(TERMS.map(|(name, _)| name)).chain(EntityField::ALL.map(EntityField::name));
    let known = known.chain(parts.iter().copied());
    let meant = match word {
        "alias" => "aliases",
        "latitude" => "lat",
        "longitude" => "lon",
        "distance" => DISTANCE,
        other => other.strip_suffix("pedia").unwrap_or(other),
    };
    let advice = "use id, label, description, aliases, a property such as P17 or a site such as enwiki";
    let advice = suggest(meant, known.chain(sites.iter().map(String::as_str)), advice);
    place.error(format!("there is no column {:?}{advice}", place.text())).expecting(Expected::Property)
}
