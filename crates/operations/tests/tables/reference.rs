//! Random graphs and random requests, against a row-by-row reference that knows no bitmap, batch or cache.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::sync::Arc;

use fastrand::Rng;
use wikimill_disk::Resources;
use wikimill_model::EntityId;
use wikimill_query::spec::Definition;
use wikimill_query::{Batch, Control, Error, Plan, Ranks, Read, Request, Table};
use wikimill_store::{Store, TermKind};

const W: &str = "http://www.wikidata.org/";
pub const PROPERTIES: [u32; 4] = [31, 279, 17, 131];
const LANGUAGES: [&str; 3] = ["de", "mul", "en"];
const RANKS: [&str; 3] = ["Deprecated", "Normal", "Preferred"];

#[derive(Clone, Copy)]
pub struct Statement {
    pub property: u32,
    pub value: u32,
    rank: usize,
    pub has_ended: bool,
    pub year: Option<u32>,
}

#[derive(Default)]
pub struct World {
    pub items: BTreeMap<u32, Vec<Statement>>,
    labels: BTreeMap<(u32, &'static str), String>,
    redirects: BTreeMap<u32, u32>,
    linked: BTreeSet<u32>,
}

impl World {
    pub fn random(rng: &mut Rng, size: u32) -> Self {
        let mut world = Self::default();
        for id in 1..=size {
            if id > 10 && rng.u8(..10) == 0 {
                world.redirects.insert(id, rng.u32(1..id));
                continue;
            }
            let count = rng.usize(..7);
            let statement = |_| Statement {
                property: PROPERTIES[rng.usize(..4)],
                value: if rng.bool() { rng.u32(1..30) } else { rng.u32(1..size + 20) },
                rank: [0, 1, 1, 1, 2][rng.usize(..5)],
                has_ended: rng.u8(..4) == 0,
                year: rng.bool().then(|| rng.u32(1990..1994)),
            };
            world.items.insert(id, (0..count).map(statement).collect());
            let languages = LANGUAGES.into_iter().filter(|_| rng.bool());
            world.labels.extend(languages.map(|language| ((id, language), format!("{language}{}", id % 7))));
            world.linked.extend(rng.bool().then_some(id));
        }
        world
    }

    pub fn statements(&self, id: u32, property: u32, all_ranks: bool) -> Vec<Statement> {
        let mut found: Vec<_> = self.items.get(&id).into_iter().flatten().copied().collect();
        found.retain(|statement| statement.property == property && statement.rank > 0);
        let best = found.iter().map(|statement| statement.rank).max();
        found.retain(|statement| all_ranks || Some(statement.rank) == best);
        found
    }

    pub fn dump(&self, rng: &mut Rng) -> String {
        let mut blocks = Vec::new();
        for (id, statements) in &self.items {
            let (mut text, item) = (String::new(), format!("<{W}entity/Q{id}>"));
            let mut line = |subject: &str, rest: String| writeln!(text, "{subject} {rest} .").unwrap();
            line(&item, "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type> <http://wikiba.se/ontology#Item>".into());
            for Statement { property, value, .. } in PROPERTIES.iter().flat_map(|&p| self.statements(*id, p, false)) {
                line(&item, format!("<{W}prop/direct/P{property}> <{W}entity/Q{value}>"));
            }
            for (index, Statement { property, value, rank, has_ended, year }) in statements.iter().enumerate() {
                let node = format!("<{W}entity/statement/Q{id}-s{index}>");
                line(&item, format!("<{W}prop/P{property}> {node}"));
                line(&node, format!("<{W}prop/statement/P{property}> <{W}entity/Q{value}>"));
                line(
                    &node,
                    format!("<http://wikiba.se/ontology#rank> <http://wikiba.se/ontology#{}Rank>", RANKS[*rank]),
                );
                for (qualifier, year) in [(582, has_ended.then_some(2000)), (580, *year)] {
                    let date =
                        |year| format!("\"{year}-05-05T00:00:00Z\"^^<http://www.w3.org/2001/XMLSchema#dateTime>");
                    year.into_iter()
                        .for_each(|year| line(&node, format!("<{W}prop/qualifier/P{qualifier}> {}", date(year))));
                }
            }
            for ((_, language), label) in self.labels.range((*id, "")..(id + 1, "")) {
                line(&item, format!("<http://www.w3.org/2000/01/rdf-schema#label> \"{label}\"@{language}"));
            }
            if self.linked.contains(id) {
                let article = format!("<https://en.wikipedia.org/wiki/T{id}>");
                line(&article, format!("<http://schema.org/about> {item}"));
                line(&article, "<http://schema.org/isPartOf> <https://en.wikipedia.org/>".into());
                line(&article, format!("<http://schema.org/name> \"T{id}\"@en"));
            }
            blocks.push(text);
        }
        let same_as =
            |(from, to)| format!("<{W}entity/Q{from}> <http://www.w3.org/2002/07/owl#sameAs> <{W}entity/Q{to}> .\n");
        blocks.extend(self.redirects.iter().map(same_as));
        rng.shuffle(&mut blocks);
        blocks.concat()
    }

    fn store(&self, rng: &mut Rng) -> (tempfile::TempDir, Arc<Store>) {
        let directory = tempfile::tempdir().unwrap();
        let [dump, store] = ["dump.nt", "store"].map(|name| directory.path().join(name));
        std::fs::write(&dump, self.dump(rng)).unwrap();
        let options = wikimill_ingest::Options { page_triples: 300, temporary: true, ..Default::default() };
        wikimill_ingest::convert(&[dump], &store, &options, &|_| true).unwrap();
        (directory, Store::open(&store).unwrap().into())
    }

    pub fn resolve(&self, id: u32) -> u32 {
        self.redirects.get(&id).map_or(id, |&target| self.resolve(target))
    }

    fn values(&self, id: u32, property: u32, all_ranks: bool, latest: bool) -> Vec<u32> {
        let mut statements = self.statements(id, property, all_ranks);
        statements.sort_by_key(|found| (found.has_ended, std::cmp::Reverse(found.year), self.resolve(found.value)));
        statements.truncate(if latest { 1 } else { usize::MAX });
        statements.iter().map(|found| self.resolve(found.value)).collect::<BTreeSet<_>>().into_iter().collect()
    }

    fn cell(&self, id: u32, path: &str, all_ranks: bool) -> Vec<String> {
        let mut ids = vec![id];
        for step in path.trim_end_matches(":latest").split('.') {
            let label = |id: &u32| LANGUAGES.iter().find_map(|&language| self.labels.get(&(*id, language)).cloned());
            let url = |id: &u32| self.linked.contains(id).then(|| format!("https://en.wikipedia.org/wiki/T{id}"));
            ids = match step {
                "id" => ids,
                "label" => return ids.iter().filter_map(label).collect(),
                "enwiki" => return ids.iter().filter_map(url).collect(),
                _ => {
                    let values =
                        |&id| self.values(id, step[1..].parse().unwrap(), all_ranks, path.ends_with(":latest"));
                    ids.iter().flat_map(values).collect()
                }
            };
        }
        ids.iter().map(|id| format!("Q{id}")).collect()
    }

    pub fn is_instance(&self, id: u32, class: u32, all_ranks: bool) -> bool {
        let (mut open, mut seen) = (self.values(id, 31, true, false), BTreeSet::new());
        while let Some(next) = open.pop() {
            open.extend(if seen.insert(next) { self.values(next, 279, all_ranks, false) } else { Vec::new() });
        }
        seen.contains(&self.resolve(class))
    }
}

fn random_path(rng: &mut Rng) -> String {
    let mut steps: Vec<String> = (0..rng.usize(..4)).map(|_| format!("P{}", PROPERTIES[rng.usize(..4)])).collect();
    steps.extend(
        ["id", "label", "enwiki"].get(rng.usize(..if steps.is_empty() { 3 } else { 5 })).map(|end| end.to_string()),
    );
    steps.join(".") + if rng.u8(..3) == 0 { ":latest" } else { "" }
}

type Rows = Vec<Vec<Vec<String>>>;

fn rows_of(batch: Batch) -> Result<Rows, Error> {
    let row = |row| batch.row(row).map(|cell| cell.map(|member| member.to_string()).collect()).collect();
    Ok((0..batch.len()).map(row).collect())
}

fn batches_of(table: &Table, threads: usize) -> Vec<Rows> {
    let (mut batches, control) = (Vec::new(), Control::new(Resources { threads, ..Resources::default() }));
    let collect = |rows| {
        batches.push(rows);
        Ok(())
    };
    table.stream(&control, rows_of, collect).unwrap();
    batches
}

#[test]
fn tables_equal_the_reference_on_any_number_of_threads() {
    for seed in 0..4 {
        let mut rng = Rng::with_seed(seed);
        let world = World::random(&mut rng, 500);
        let (_directory, store) = world.store(&mut rng);
        for _ in 0..40 {
            let paths: Vec<String> = (0..rng.usize(1..6)).map(|_| random_path(&mut rng)).collect();
            let (all_ranks, is_keyed, class) = (rng.bool(), rng.bool(), rng.bool().then(|| rng.u32(1..30)));
            let (present, absent, value) = (random_path(&mut rng), random_path(&mut rng), rng.u32(1..30));
            let property = format!("P{}", PROPERTIES[rng.usize(..4)]);
            let condition = rng.bool().then(|| format!("{present} and not {absent} or {property}=Q{value}"));
            let definition = Definition {
                columns: paths.iter().enumerate().map(|(index, path)| format!("c{index}={path}")).collect(),
                class: class.iter().map(|class| format!("Q{class}")).collect(),
                conditions: condition.iter().cloned().collect(),
                limit: rng.bool().then(|| rng.u64(..200)),
                ranks: all_ranks.then(|| "all".into()),
                lang: vec!["de,en".into()],
                key: is_keyed.then(|| "enwiki".into()),
                ..Definition::default()
            };
            let cell = |id, path: &str| world.cell(id, path, all_ranks);
            let passes = |id| {
                !cell(id, &present).is_empty() && cell(id, &absent).is_empty()
                    || cell(id, &property).contains(&format!("Q{}", world.resolve(value)))
            };
            let expected: Rows = (world.items.keys().copied())
                .filter(|&id| class.is_none_or(|class| world.is_instance(id, class, all_ranks)))
                .filter(|&id| (condition.is_none() || passes(id)) && (!is_keyed || world.linked.contains(&id)))
                .take(definition.limit.map_or(usize::MAX, |limit| limit as usize))
                .map(|id| paths.iter().map(|path| cell(id, path)).collect())
                .collect();
            let table = Table::new(store.clone(), &definition.request().unwrap(), &Control::default()).unwrap();
            assert_eq!(batches_of(&table, 1).concat(), expected, "seed {seed}: {definition:?}");
            assert_eq!(batches_of(&table, 1), batches_of(&table, 4));
        }
    }
}

#[test]
fn given_entities_come_in_their_order_with_what_they_read() {
    let mut rng = Rng::with_seed(9);
    let world = World::random(&mut rng, 300);
    let (_directory, store) = world.store(&mut rng);
    let columns = Request::new("P17.label").unwrap().columns;
    let plan = Plan::new(&store, &columns, &"de,en".parse().unwrap(), Ranks::Best).unwrap().traced();
    let numbers: Vec<u32> = (0..500).map(|_| rng.u32(1..320)).collect();
    let batch =
        plan.evaluator(&store).evaluate(&numbers.iter().map(|&id| EntityId::item(id)).collect::<Vec<_>>()).unwrap();
    for (row, id) in numbers.iter().map(|&id| world.resolve(id)).enumerate() {
        assert_eq!(
            batch.cell(row, 0).map(|member| member.to_string()).collect::<Vec<_>>(),
            world.cell(id, "P17.label", false)
        );
        let mut expected = vec![(id, Read::Claims(17))];
        let sources = world.statements(id, 17, false).into_iter().map(|statement| statement.value);
        expected.extend(sources.filter(|id| world.redirects.contains_key(id)).map(|id| (id, Read::Redirect)));
        for country in world.values(id, 17, false, false) {
            let tried =
                LANGUAGES.iter().position(|&language| world.labels.contains_key(&(country, language))).unwrap_or(2);
            expected
                .extend(LANGUAGES[..=tried].iter().map(|&language| (country, Read::Term(TermKind::Label, language))));
        }
        let spelled = |read: (u32, Read<&str>)| format!("{read:?}");
        let found: BTreeSet<_> = batch.reads(row).map(|(id, read)| spelled((id.number(), read))).collect();
        assert_eq!(found, expected.into_iter().map(spelled).collect());
    }
}

#[test]
fn heavy_rows_come_in_smaller_batches_and_a_stream_can_be_stopped() {
    let mut world = World::default();
    let to_all = (1..=100).map(|value| Statement { property: 17, value, rank: 1, has_ended: false, year: None });
    world.items.extend((1..=100).map(|id| (id, to_all.clone().collect())));
    let (_directory, store) = world.store(&mut Rng::with_seed(1));
    let table = |columns| Table::new(store.clone(), &Request::new(columns).unwrap(), &Control::default()).unwrap();
    let (mut ids, mut largest) = (Vec::new(), 0);
    let collect = |batch: Batch| {
        assert!(batch.column(0).all(|cell| cell.len() == 100 * 100));
        largest = largest.max(batch.len());
        ids.extend(batch.ids().iter().map(|id| id.number()));
        Ok::<_, Error>(())
    };
    table("P17.P17.id").stream(&Control::default(), Ok, collect).unwrap();
    assert_eq!(ids, (1..=100).collect::<Vec<_>>());
    assert!(largest < 64);

    let too_large = table("P17.P17.P17.P17.id").stream(&Control::default(), rows_of, |_| Ok(()));
    assert!(too_large.unwrap_err().to_string().contains("the row of Q1 passes"));
    let stopped = table("id").stream(&Control { observe: &|_| false, ..Control::default() }, rows_of, |_| Ok(()));
    assert!(matches!(stopped, Err(Error::Interrupted)));
}

#[test]
fn any_text_parses_or_gets_a_printable_mistake() {
    let pieces = [
        "P1", "Q2", "label", "enwiki", "é", "日", ".", ",", "=", ":", "one", "@", "/", " ", "(", ")", "not ", " and ",
        "\"", "\\", "<", "unit", "[", "]", "value", " in ", " is ", "^", "+", "*", "count(", "::", "int", "at(", "km(",
        "class ", "1,2", "2010",
    ];
    let (mut rng, mut accepted) = (Rng::with_seed(2), 0);
    for _ in 0..20_000 {
        let text: String = (0..rng.usize(..7)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
        for outcome in [Request::new(&text).map(drop), text.parse::<wikimill_query::syntax::Condition>().map(drop)] {
            accepted += usize::from(outcome.is_ok());
            assert!(outcome.err().is_none_or(|mistake| mistake.to_string().ends_with('^')), "{text}");
        }
    }
    assert!(accepted > 100);
}
