//! Closures, reverse steps, counts and classes on random graphs with cycles, merged ids and absent entities.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::reference::{PROPERTIES, World};
use super::world::Asker;

const SIZE: u32 = 90;

/// Whether an entity with this cell passes a condition.
type Passes<'a> = &'a dyn Fn(u32, &[u32]) -> bool;

#[derive(Debug)]
struct Step {
    property: u32,
    is_reversed: bool,
    /// Empty, `+` or `*`.
    sign: &'static str,
    /// A filter on each statement, which also lets it see all ranks.
    skips_ended: bool,
    /// A filter on the entities reached.
    class: Option<u32>,
}

#[derive(Debug)]
struct Path {
    steps: Vec<Step>,
    /// Empty, `:all`, `:first` or `:at(1991)`.
    ending: &'static str,
}

impl Step {
    fn text(&self) -> String {
        let Self { property, sign, .. } = self;
        let (caret, filter) =
            (if self.is_reversed { "^" } else { "" }, if self.skips_ended { "[not /P582]" } else { "" });
        format!(
            "{caret}P{property}{filter}{sign}{}",
            self.class.map_or(String::new(), |class| format!("[class Q{class}]"))
        )
    }

    fn hop(&self, world: &World, from: u32, ending: &str) -> BTreeSet<u32> {
        let is_dated = ending.starts_with(":at");
        let values = |id| {
            let statements =
                world.statements(id, self.property, self.skips_ended || is_dated || ending == ":all").into_iter();
            let kept = statements.filter(|it| !(self.skips_ended && it.has_ended || is_dated && it.year > Some(1991)));
            BTreeSet::from_iter(kept.map(|statement| world.resolve(statement.value)))
        };
        if self.is_reversed {
            world.items.keys().copied().filter(|&id| values(id).contains(&from)).collect()
        } else {
            values(from)
        }
    }

    fn members(&self, world: &World, start: u32, ending: &str) -> Vec<u32> {
        let (mut found, mut level) =
            (Vec::from_iter((self.sign == "*").then_some(start)), self.hop(world, start, ending));
        while !level.is_empty() {
            level.retain(|id| !found.contains(id));
            found.extend(&level);
            level =
                level.iter().filter(|_| !self.sign.is_empty()).flat_map(|&id| self.hop(world, id, ending)).collect();
        }
        found.retain(|&id| self.class.is_none_or(|class| world.is_instance(id, class, false)));
        found.truncate(if ending == ":first" { 1 } else { usize::MAX });
        found
    }
}

impl Path {
    fn random(rng: &mut Rng, classes: &[u32]) -> Self {
        let length = rng.usize(1..3);
        let step = |_| Step {
            property: PROPERTIES[rng.usize(..4)],
            is_reversed: rng.u8(..3) == 0,
            sign: ["", "", "+", "*"][rng.usize(..4)],
            skips_ended: rng.u8(..6) == 0,
            class: (rng.u8(..5) == 0).then(|| classes[rng.usize(..classes.len())]),
        };
        Self {
            steps: (0..length).map(step).collect(),
            ending: ["", "", "", ":all", ":first", ":at(1991)"][rng.usize(..6)],
        }
    }

    fn text(&self) -> String {
        Vec::from_iter(self.steps.iter().map(Step::text)).join(".") + self.ending
    }

    fn members(&self, world: &World, id: u32) -> Vec<u32> {
        self.steps
            .iter()
            .fold(vec![id], |ids, step| ids.into_iter().flat_map(|id| step.members(world, id, self.ending)).collect())
    }
}

fn spelled(ids: impl IntoIterator<Item = u32>, separator: &str) -> String {
    Vec::from_iter(ids.into_iter().map(|id| format!("Q{id}"))).join(separator)
}

#[test]
fn paths_through_a_graph_equal_the_reference() {
    let mut rows_that_passed = 0;
    for seed in 0..4 {
        let mut rng = Rng::with_seed(seed);
        let world = World::random(&mut rng, SIZE);
        let mut dump = world.dump(&mut rng);
        // Only a property that is known to hold items has its values listed by the index.
        for property in PROPERTIES.into_iter().filter(|_| seed % 2 == 1) {
            let ontology = "http://wikiba.se/ontology#";
            dump += &format!(
                "<http://www.wikidata.org/entity/P{property}> <{ontology}propertyType> <{ontology}WikibaseItem> .\n"
            );
        }
        let (store, ids) = (Asker::of_dump("dump.nt", dump.as_bytes()), || world.items.keys().copied());
        let rows = |columns: &str, options: &[(&str, &str)]| {
            let (rows, _) = store.ask(columns, options).unwrap_or_else(|error| panic!("{error}"));
            Vec::from_iter(rows.into_iter().filter(|row| row.starts_with('Q')))
        };
        let classes = Vec::from_iter(ids().take(20));
        for _ in 0..60 {
            let path = Path::random(&mut rng, &classes);
            let (text, cells) = (path.text(), Vec::from_iter(ids().map(|id| (id, path.members(&world, id)))));
            let row = |(id, cell): &(u32, Vec<u32>)| format!("Q{id},{},{}", spelled(cell.clone(), "|"), cell.len());
            assert_eq!(
                rows(&format!("id,x={text},n=count({text})"), &[]),
                Vec::from_iter(cells.iter().map(row)),
                "{seed}: {text}"
            );

            let lines = cells.iter().flat_map(|(id, cell)| cell.iter().map(move |member| format!("Q{id},Q{member}")));
            let mut exploded = rows(&format!("id,x={text}"), &[("explode", "x")]);
            exploded.sort();
            assert_eq!(exploded, Vec::from_iter(BTreeSet::from_iter(lines)), "{seed}: {text}");

            let (value, class) =
                (if rng.bool() { rng.u32(1..30) } else { rng.u32(1..SIZE + 20) }, classes[rng.usize(..20)]);
            let has_value = |cell: &[u32]| cell.contains(&world.resolve(value));
            let tests: [(String, Passes<'_>); 5] = [
                (format!("{text}=Q{value}"), &|_, cell| has_value(cell)),
                (text.clone(), &|_, cell| !cell.is_empty()),
                (format!("count({text})>1"), &|_, cell| cell.len() > 1),
                (format!("count({text})<2 and class Q{class}"), &|id, cell| {
                    cell.len() < 2 && world.is_instance(id, class, false)
                }),
                (format!("not class Q{class} or {text}=Q{value}"), &|id, cell| {
                    !world.is_instance(id, class, false) || has_value(cell)
                }),
            ];
            for (condition, passes) in tests {
                let expected = Vec::from_iter(cells.iter().filter(|(id, cell)| passes(*id, cell)).map(|&(id, _)| id));
                rows_that_passed += expected.len();
                assert_eq!(
                    rows("id", &[("where", &condition)]).join(" "),
                    spelled(expected, " "),
                    "{seed}: {condition}"
                );
            }
        }
    }
    assert!(rows_that_passed > 10_000, "{rows_that_passed}");
}
