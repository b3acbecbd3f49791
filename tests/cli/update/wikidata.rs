//! A small Wikidata that is edited at random, and the lines that its updates would be.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value, json};

const ITEMS: u32 = 40;

enum State {
    Present(Value),
    /// With what a restoration brings back.
    Deleted(Value),
    Merged(Value),
}

pub struct Wikidata {
    rng: Rng,
    states: BTreeMap<String, State>,
    revision: u64,
    /// The lines that a later edit has outdated.
    outdated: Vec<Value>,
}

pub fn snak(property: &str, datatype: &str, kind: &str, value: Value) -> Value {
    json!({"snaktype": "value", "property": property, "datatype": datatype, "datavalue": {"type": kind, "value": value}})
}

impl Wikidata {
    pub fn new(seed: u64) -> Self {
        let mut wikidata =
            Self { rng: Rng::with_seed(seed), states: BTreeMap::new(), revision: 0, outdated: Vec::new() };
        // The gaps let new ids fall between old ones.
        let ids = (1..ITEMS - 8).filter(|number| number % 5 != 0).map(|number| format!("Q{number}"));
        ids.chain(["P17", "P31", "P214", "L1"].map(String::from)).for_each(|id| _ = wikidata.edit(&id));
        wikidata
    }

    pub fn dump(&self) -> Vec<Value> {
        let line = |state: &State| {
            if let State::Present(line) | State::Merged(line) = state { Some(line.clone()) } else { None }
        };
        self.states.values().filter_map(line).collect()
    }

    /// Makes one change, and returns its line. That may also be the repeat of an old one.
    pub fn change(&mut self) -> Value {
        let id = match self.rng.u8(..12) {
            0 => ["P17", "P18", "L1", "L2"][self.rng.usize(..4)].to_owned(),
            _ => self.item(),
        };
        match (self.rng.u8(..12), self.states.get(&id)) {
            (0, _) if !self.outdated.is_empty() => self.outdated[self.rng.usize(..self.outdated.len())].clone(),
            (1, Some(State::Present(line) | State::Merged(line))) => line.clone(),
            (2, Some(State::Present(line))) => {
                self.states.insert(id.clone(), State::Deleted(line.clone()));
                json!({"id": id, "missing": ""})
            }
            (3 | 4, Some(State::Present(_))) if id.starts_with('Q') && id != "Q1" => {
                self.revision += 1;
                let mut line =
                    json!({"entity": id, "redirect": format!("Q{}", self.rng.u32(1..id[1..].parse().unwrap()))});
                if self.rng.bool() {
                    line["lastrevid"] = json!(self.revision);
                }
                self.replace(&id, State::Merged(line.clone()));
                line
            }
            (_, Some(State::Deleted(line))) => {
                let line = line.clone();
                self.states.insert(id, State::Present(line.clone()));
                line
            }
            _ => self.edit(&id),
        }
    }

    /// An entity so large that the layer which has it is not merged with the next few.
    pub fn large_edit_of(&mut self, aliases: u32) -> Value {
        let (id, mut line) = ("Q77", self.edit("Q77"));
        line["aliases"]["nl"] =
            (0..aliases).map(|number| json!({"language": "nl", "value": number.to_string()})).collect();
        self.states.insert(id.to_owned(), State::Present(line.clone()));
        line
    }

    fn replace(&mut self, id: &str, state: State) {
        if let Some(State::Present(line) | State::Merged(line)) = self.states.insert(id.to_owned(), state) {
            self.outdated.extend(line.get("lastrevid").is_some().then_some(line));
        }
    }

    fn item(&mut self) -> String {
        format!("Q{}", if self.rng.bool() { self.rng.u32(1..8) } else { self.rng.u32(1..=ITEMS) })
    }

    fn statement(&mut self, id: &str, property: &str) -> Value {
        let entity = |id: String| format!("http://www.wikidata.org/entity/{id}");
        let link = |property, id| {
            snak(property, "wikibase-item", "wikibase-entityid", json!({"entity-type": "item", "id": id}))
        };
        let (number, item) = (self.rng.u8(..9), self.item());
        let main = match property {
            "P214" => snak(property, "external-id", "string", json!(format!("v{number}"))),
            "P1082" => {
                snak(property, "quantity", "quantity", json!({"amount": format!("+{number}"), "unit": entity(item)}))
            }
            "P625" => snak(
                property,
                "globe-coordinate",
                "globecoordinate",
                json!({"latitude": number, "longitude": 1, "precision": 1, "globe": entity("Q2".into())}),
            ),
            _ => link(property, item),
        };
        json!({
            "id": format!("{id}${:08x}", self.rng.u32(..)),
            "rank": (["deprecated", "normal", "normal", "normal", "preferred"][self.rng.usize(..5)]),
            "mainsnak": main,
            "qualifiers": {"P642": [link("P642", self.item())]},
            "references": [{"hash": format!("{number:040x}"), "snaks": {"P248": [link("P248", format!("Q{}", number + 1))]}}],
        })
    }

    fn edit(&mut self, id: &str) -> Value {
        self.revision += 1;
        let mut claims = json!({});
        for property in ["P31", "P279", "P17", "P214", "P1082", "P625"] {
            claims[property] = (0..self.rng.u8(..3)).map(|_| self.statement(id, property)).collect();
        }
        let mut term = |language: &str| json!({"language": language, "value": format!("n{}", self.rng.u8(..12))});
        let mut line = match &id[..1] {
            "L" => {
                let form = json!({"id": format!("{id}-F{}", self.revision % 3 + 1), "representations": {"en": term("en")}, "claims": {}});
                json!({"type": "lexeme", "lemmas": {"en": term("en")}, "language": "Q3", "lexicalCategory": "Q4", "forms": [form], "senses": []})
            }
            kind => {
                let mut line = json!({"labels": {"en": term("en"), "de": term("de")}, "aliases": {"en": [term("en")]}, "descriptions": {"fr": term("fr")}});
                line["type"] = json!(if kind == "P" { "property" } else { "item" });
                line
            }
        };
        if id.starts_with('P') {
            line["datatype"] = json!(if id == "P214" { "external-id" } else { "wikibase-item" });
        }
        if id.starts_with('Q') {
            line["sitelinks"] = json!({});
        }
        // So few titles make items take them from each other, and share them for a while.
        for site in ["enwiki", "dewiki", "nowiki"].into_iter().take(if id.starts_with('Q') {
            self.rng.usize(..3 + self.revision as usize / 60)
        } else {
            0
        }) {
            line["sitelinks"][site] =
                json!({"site": site, "title": format!("Title {}", self.rng.u8(..30)), "badges": []});
        }
        let minutes = self.revision;
        (line["id"], line["claims"], line["lastrevid"]) = (json!(id), claims, json!(self.revision));
        line["modified"] = json!(format!("2026-01-01T{:02}:{:02}:00Z", minutes / 60, minutes % 60));
        self.replace(id, State::Present(line.clone()));
        line
    }
}
