//! Entities as plain data, and a store made of their JSON.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value as Json, json};
use wikimill_query::spec::Definition;
use wikimill_query::{Batch, Control, Error, Table};
use wikimill_store::Store;

/// The day of every entity's last edit, and so of the store.
pub const TODAY: (i64, u8, u8) = (2020, 6, 15);

/// Within one kind, the derived order is the order of a list.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Datum {
    Item(u32),
    /// An amount and its unit.
    Quantity(i64, u32),
    /// Year, month, day, precision, and whether the calendar is the Julian one.
    Time(i64, u8, u8, u8, bool),
    /// Longitude and latitude.
    Point(i32, i32),
    Text(String),
    Monolingual(String, &'static str),
    Unknown,
    NoValue,
}

pub fn year(year: i64) -> Datum {
    Datum::Time(year, 0, 0, 9, false)
}

pub const DEPRECATED: u8 = 0;
pub const NORMAL: u8 = 1;
pub const PREFERRED: u8 = 2;
pub const RANKS: [&str; 3] = ["deprecated", "normal", "preferred"];

#[derive(Clone, Debug)]
pub struct Statement {
    pub property: u32,
    pub value: Datum,
    pub rank: u8,
    pub qualifiers: Vec<(u32, Datum)>,
}

pub fn claim(property: u32, value: Datum) -> Statement {
    Statement { property, value, rank: NORMAL, qualifiers: Vec::new() }
}

impl Statement {
    pub fn with(mut self, qualifier: u32, value: Datum) -> Self {
        self.qualifiers.push((qualifier, value));
        self
    }

    pub fn ranked(self, rank: u8) -> Self {
        Self { rank, ..self }
    }
}

#[derive(Default)]
pub struct World {
    pub items: BTreeMap<u32, Vec<Statement>>,
    /// Item, language and text.
    pub aliases: Vec<(u32, &'static str, &'static str)>,
    /// The properties that the dump describes.
    pub datatypes: Vec<(u32, &'static str)>,
}

fn snak(property: u32, value: &Datum) -> Json {
    let iri = |item: u32| format!("http://www.wikidata.org/entity/Q{item}");
    let (kind, value) = match *value {
        Datum::Unknown => return json!({"snaktype": "somevalue", "property": format!("P{property}")}),
        Datum::NoValue => return json!({"snaktype": "novalue", "property": format!("P{property}")}),
        Datum::Item(id) => ("wikibase-entityid", json!({"entity-type": "item", "id": format!("Q{id}")})),
        Datum::Quantity(amount, unit) => ("quantity", json!({"amount": format!("{amount:+}"), "unit": iri(unit)})),
        Datum::Time(year, month, day, precision, is_julian) => {
            let (time, calendar) =
                (format!("{year:+05}-{month:02}-{day:02}T00:00:00Z"), if is_julian { 1985786 } else { 1985727 });
            ("time", json!({"time": time, "precision": precision, "calendarmodel": iri(calendar)}))
        }
        Datum::Point(lon, lat) => {
            ("globecoordinate", json!({"latitude": lat, "longitude": lon, "precision": 1, "globe": iri(2)}))
        }
        Datum::Text(ref text) => ("string", json!(text)),
        Datum::Monolingual(ref text, language) => ("monolingualtext", json!({"text": text, "language": language})),
    };
    json!({"snaktype": "value", "property": format!("P{property}"), "datavalue": {"type": kind, "value": value}})
}

fn grouped(members: impl Iterator<Item = (String, Json)>) -> Json {
    let mut groups = BTreeMap::<String, Vec<Json>>::new();
    members.for_each(|(key, member)| groups.entry(key).or_default().push(member));
    json!(groups)
}

impl World {
    /// Its items are numbered from 1.
    pub fn of(items: impl IntoIterator<Item = Vec<Statement>>) -> Self {
        Self { items: (1..).zip(items).collect(), ..Self::default() }
    }

    /// Each item's English label is `n` and its number's last digit.
    fn entity(&self, id: u32) -> Json {
        let claims =
            self.items[&id].iter().enumerate().map(|(index, Statement { property, value, rank, qualifiers })| {
                let qualifiers =
                    grouped(qualifiers.iter().map(|(number, value)| (format!("P{number}"), snak(*number, value))));
                let (id, rank) = (format!("Q{id}${index}"), RANKS[usize::from(*rank)]);
                (
                    format!("P{property}"),
                    json!({"id": id, "rank": rank, "mainsnak": snak(*property, value), "qualifiers": qualifiers}),
                )
            });
        let aliases = self.aliases.iter().filter(|alias| alias.0 == id);
        json!({
            "type": "item",
            "id": format!("Q{id}"),
            "lastrevid": 1,
            "modified": format!("{}-{:02}-{:02}T12:00:00Z", TODAY.0, TODAY.1, TODAY.2),
            "labels": {"en": {"language": "en", "value": format!("n{}", id % 10)}},
            "aliases": grouped(aliases.map(|(_, tag, text)| (tag.to_string(), json!({"language": tag, "value": text})))),
            "claims": grouped(claims),
        })
    }

    pub fn store(&self) -> Asker {
        let property = |(number, datatype): &(u32, &str)| json!({"type": "property", "id": format!("P{number}"), "datatype": datatype});
        let entities = self.items.keys().rev().map(|&id| self.entity(id)).chain(self.datatypes.iter().map(property));
        Asker::of_dump("dump.json", String::from_iter(entities.map(|entity| format!("{entity}\n"))).as_bytes())
    }
}

pub struct Asker {
    pub store: Arc<Store>,
    only_pages: Arc<Store>,
    directory: tempfile::TempDir,
}

impl Asker {
    /// Converts a dump twice, with and without columns.
    pub fn of_dump(name: &str, text: &[u8]) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let dump = directory.path().join(name);
        std::fs::write(&dump, text).unwrap();
        let [store, only_pages] = [true, false].map(|columns| {
            let options =
                wikimill_ingest::Options { page_triples: 500, temporary: true, columns, ..Default::default() };
            let path = directory.path().join(format!("store-{columns}"));
            wikimill_ingest::convert(std::slice::from_ref(&dump), &path, &options, &|_| true).unwrap();
            Arc::new(Store::open(&path).unwrap())
        });
        store.verify(&Default::default()).unwrap();
        Self { store, only_pages, directory }
    }

    /// The rows, with `,` between cells and `|` between members, and the notes. Columns and pages must agree on them.
    pub fn ask(&self, columns: &str, options: &[(&str, &str)]) -> Result<(Vec<String>, String), Error> {
        let [answer, from_pages] = [&self.store, &self.only_pages].map(|store| self.ask_store(store, columns, options));
        // Whether a condition meets an absent entity depends on the index that it starts from.
        let [one, other] = [&answer, &from_pages].map(|answer| {
            let (rows, notes) = answer.as_ref().ok()?;
            Some((rows, Vec::from_iter(notes.lines().filter(|note| !note.starts_with("a condition steps to")))))
        });
        assert_eq!(one, other, "columns and pages: {columns} {options:?}");
        answer
    }

    fn ask_store(
        &self,
        store: &Arc<Store>,
        columns: &str,
        options: &[(&str, &str)],
    ) -> Result<(Vec<String>, String), Error> {
        let mut definition = Definition { columns: vec![columns.into()], ..Definition::default() };
        for &(name, value) in options {
            match name {
                "where" => definition.conditions.push(value.into()),
                "class" => definition.class.push(value.into()),
                "lang" => definition.lang.push(value.into()),
                "ranks" => definition.ranks = Some(value.into()),
                "explode" => definition.explode = Some(value.into()),
                "key" => definition.key = Some(value.into()),
                "limit" => definition.limit = Some(value.parse().unwrap()),
                "ids" => std::fs::write(definition.ids.insert(self.directory.path().join("ids")), value).unwrap(),
                _ => unreachable!("{name}"),
            }
        }
        let (table, mut rows) = (Table::new(store.clone(), &definition.request()?, &Control::default())?, Vec::new());
        let spell = |batch: Batch| -> Result<Vec<String>, Error> {
            let cell = |row, column: usize| {
                let members = Vec::from_iter(batch.cell(row, column).map(|member| member.to_string()));
                assert!(members.len() <= 1 || table.fields()[column].is_list, "{columns} {options:?}: {members:?}");
                members.join("|")
            };
            Ok((0..batch.len())
                .map(|row| Vec::from_iter((0..batch.width()).map(|at| cell(row, at))).join(","))
                .collect())
        };
        let summary = table.stream(&Control::default(), spell, |some| {
            rows.extend(some);
            Ok(())
        })?;
        Ok((rows, table.notes(&summary).join("\n")))
    }

    #[track_caller]
    pub fn rows(&self, columns: &str, options: &[(&str, &str)]) -> String {
        self.ask(columns, options).unwrap().0.join(" ")
    }

    #[track_caller]
    pub fn ids(&self, condition: &str) -> String {
        self.rows("id", &[("where", condition)])
    }
}
