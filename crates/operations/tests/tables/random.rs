//! Random questions of random entities, over every datatype. The reference works one statement at a time on plain data.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use fastrand::Rng;

use super::world::{DEPRECATED, Datum, RANKS, Statement, TODAY, World, claim, year};

const ITEMS: u32 = 120;
const PROPERTIES: [u32; 8] = [17, 39, 2046, 569, 570, 625, 345, 1448];
const DATATYPES: [(u32, &str); 6] = [
    (17, "wikibase-item"),
    (39, "wikibase-item"),
    (2046, "quantity"),
    (569, "time"),
    (345, "external-id"),
    (1448, "monolingualtext"),
];
const QUALIFIERS: [u32; 4] = [580, 582, 585, 518];

fn holds_items(property: u32) -> bool {
    matches!(property, 17 | 39 | 518)
}

fn random_datum(rng: &mut Rng, property: u32) -> Datum {
    match (rng.u8(..14), property) {
        (0, _) => Datum::Unknown,
        (1, _) => Datum::NoValue,
        (kind, _) if holds_items(property) => {
            Datum::Item(if kind < 10 { rng.u32(1..6) } else { rng.u32(1..ITEMS + 9) })
        }
        (_, 2046) => Datum::Quantity(rng.i64(-2..12), rng.u32(1..3)),
        (_, 625) => Datum::Point(rng.i32(1..5), rng.i32(1..5)),
        (_, 345) => Datum::Text(format!("t{}", rng.u8(..5))),
        (_, 1448) => Datum::Monolingual(format!("t{}", rng.u8(..3)), ["de", "en"][rng.usize(..2)]),
        (2, _) => Datum::Time(2010 + 10 * rng.i64(0..2), 0, 0, 8, false),
        (3..7, _) => Datum::Time(rng.i64(2018..2023), rng.u8(5..8), 15, 11, false),
        _ => year(rng.i64(2016..2024)),
    }
}

fn random_world(rng: &mut Rng) -> World {
    let statement = |rng: &mut Rng| {
        let property = PROPERTIES[rng.usize(..PROPERTIES.len())];
        let mut statement = claim(property, random_datum(rng, property)).ranked([0, 1, 1, 1, 1, 2][rng.usize(..6)]);
        for qualifier in QUALIFIERS {
            let values: BTreeSet<_> =
                (0..[0, 0, 0, 0, 1, 1, 2][rng.usize(..7)]).map(|_| random_datum(rng, qualifier)).collect();
            statement.qualifiers.extend(values.into_iter().map(|value| (qualifier, value)));
        }
        statement
    };
    World::of((0..ITEMS).map(|_| (0..rng.usize(..16)).map(|_| statement(rng)).collect()))
}

/// The first and the last day that a date may be.
fn days(datum: &Datum) -> Option<[(i64, u8, u8); 2]> {
    match *datum {
        Datum::Time(year, _, _, 8, _) => Some([(year, 1, 1), (year + 9, 12, 31)]),
        Datum::Time(year, month, day, ..) => Some([(year, month.max(1), day.max(1)); 2]),
        _ => None,
    }
}

fn shown(datum: &Datum, part: &str) -> Option<String> {
    Some(match (datum, part) {
        (Datum::Item(id), "") | (Datum::Quantity(_, id), ".unit") => format!("Q{id}"),
        (Datum::Quantity(amount, _), ".amount") => amount.to_string(),
        (Datum::Time(year, _, _, 8, _), "") => format!("{year}/{}", year + 9),
        (Datum::Time(year, _, _, 9, _), "") | (Datum::Time(year, _, _, 9.., _), ".year") => year.to_string(),
        (Datum::Time(year, month, day, ..), "") => format!("{year}-{month:02}-{day:02}"),
        (Datum::Point(lon, lat), "") => format!("Point({lon} {lat})"),
        (Datum::Point(_, lat), ".lat") => lat.to_string(),
        (Datum::Text(text) | Datum::Monolingual(text, _), "") => text.clone(),
        (Datum::Monolingual(_, language), ".language") => language.to_string(),
        _ => return None,
    })
}

/// One value of a statement or of its qualifier, and what to do with it.
#[derive(Clone, Debug)]
struct View {
    qualifier: Option<u32>,
    part: &'static str,
    /// Further steps, from an item.
    onward: Option<Box<Path>>,
}

#[derive(Clone, Debug)]
enum Path {
    Label,
    Property { number: u32, filter: Option<Box<Filter>>, all_ranks: bool, pick: &'static str, view: View },
}

#[derive(Clone, Debug)]
enum Filter {
    Rank(u8),
    Has(View, Check),
    Not(Box<Self>),
    Both(Box<[Self; 2]>),
    Either(Box<[Self; 2]>),
}

#[derive(Clone, Debug)]
enum Check {
    Present,
    Unknown,
    In(Vec<String>),
    Below(i64),
    AtLeast(i64),
}

impl View {
    fn random(rng: &mut Rng, property: u32, depth: u8) -> Self {
        let qualifier = (rng.u8(..3) == 0).then(|| QUALIFIERS[rng.usize(..4)]);
        let parts: &[&str] = match qualifier.unwrap_or(property) {
            17 | 39 | 518 | 345 => &[""],
            2046 => &[".amount", ".unit"],
            625 => &["", ".lat"],
            1448 => &["", ".language"],
            _ => &["", "", ".year"],
        };
        let goes_on = holds_items(qualifier.unwrap_or(property)) && depth < 2 && rng.bool();
        Self {
            qualifier,
            part: parts[rng.usize(..parts.len())],
            onward: goes_on.then(|| Path::random(rng, depth + 1).into()),
        }
    }

    fn text(&self) -> String {
        let qualifier = self.qualifier.map_or(String::new(), |number| format!("/P{number}"));
        format!("{qualifier}{}", self.part)
    }

    /// The property and the part that its members finally show; 0 for a label.
    fn end(&self, property: u32) -> (u32, &'static str) {
        match self.onward.as_deref() {
            None => (self.qualifier.unwrap_or(property), self.part),
            Some(Path::Label) => (0, ""),
            Some(Path::Property { number, view, .. }) => view.end(*number),
        }
    }

    fn values(&self, statement: &Statement) -> Vec<Datum> {
        let Some(wanted) = self.qualifier else { return vec![statement.value.clone()] };
        statement.qualifiers.iter().filter(|(number, _)| *number == wanted).map(|(_, value)| value.clone()).collect()
    }

    fn members(&self, world: &World, values: Vec<Datum>) -> Vec<Datum> {
        let Some(onward) = &self.onward else { return values };
        let ids = values.into_iter().filter_map(|value| if let Datum::Item(id) = value { Some(id) } else { None });
        ids.flat_map(|id| onward.members(world, id)).collect()
    }
}

fn order(datum: &Datum) -> impl Ord + use<> {
    (matches!(datum, Datum::Unknown | Datum::NoValue), days(datum).map(|[first, _]| first), datum.clone())
}

fn date(statement: &Statement, wanted: u32) -> Option<(i64, u8, u8)> {
    let values = statement.qualifiers.iter().filter(|(number, _)| *number == wanted);
    values.filter_map(|(_, value)| days(value)).map(|[first, _]| first).max()
}

fn has(statement: &Statement, wanted: u32) -> bool {
    statement.qualifiers.iter().any(|(number, value)| *number == wanted && *value != Datum::NoValue)
}

fn keep_least<K: Ord>(statements: &mut Vec<Statement>, key: impl Fn(&Statement) -> K) {
    let least = statements.iter().map(&key).min();
    statements.retain(|statement| Some(key(statement)) == least);
}

impl Path {
    fn random(rng: &mut Rng, depth: u8) -> Self {
        if depth > 0 && rng.u8(..3) == 0 {
            return Self::Label;
        }
        let number = PROPERTIES[rng.usize(..PROPERTIES.len()).saturating_sub(rng.usize(..3))];
        Self::Property {
            number,
            filter: (rng.u8(..3) == 0).then(|| Filter::random(rng, number, depth + 1, 2).into()),
            // An ending applies to every step before it, so only the first step can have one to itself.
            all_ranks: depth == 0 && rng.u8(..4) == 0,
            pick: if depth == 0 { ["", "", "", ":one", ":one", ":latest", ":first"][rng.usize(..7)] } else { "" },
            view: View::random(rng, number, depth),
        }
    }

    fn text(&self) -> String {
        let Self::Property { number, filter, all_ranks, pick, view } = self else { return "label".into() };
        let filter = filter.as_ref().map_or(String::new(), |filter| format!("[{}]", filter.text()));
        let onward = view.onward.as_ref().map_or(String::new(), |path| format!(".{}", path.text()));
        format!("P{number}{filter}{}{}{pick}{onward}", view.text(), if *all_ranks { ":all" } else { "" })
    }

    fn plain(number: u32) -> Self {
        let view = View { qualifier: None, part: "", onward: None };
        Self::Property { number, filter: None, all_ranks: false, pick: "", view }
    }

    fn statements(&self, world: &World, id: u32) -> Vec<Statement> {
        let Self::Property { number, filter, all_ranks, pick, .. } = self else { unreachable!() };
        let mut found =
            Vec::from_iter(world.items.get(&id).into_iter().flatten().filter(|it| it.property == *number).cloned());
        let best = found.iter().map(|statement| statement.rank).max().unwrap_or(0).max(1);
        let lowest =
            filter.iter().map(|filter| filter.lowest_rank()).chain([if *all_ranks { 1 } else { 2 }]).min().unwrap();
        found.retain(|it| it.rank >= lowest.min(best) && filter.as_ref().is_none_or(|filter| filter.passes(world, it)));
        let since = |it: &Statement| Reverse(date(it, 585).or(date(it, 580)));
        let is_over = |it: &Statement| has(it, 582) && date(it, 582) <= Some(TODAY);
        match *pick {
            ":latest" => keep_least(&mut found, |it| {
                (matches!(it.value, Datum::Unknown | Datum::NoValue), has(it, 582), since(it))
            }),
            ":one" => {
                let is_past =
                    |death: &Datum| *death != Datum::NoValue && days(death).is_none_or(|[first, _]| first <= TODAY);
                let is_dead = Self::plain(570).members(world, id).iter().any(is_past);
                found.retain(|it| date(it, 580).max(date(it, 585)) <= Some(TODAY));
                found.retain(|it| if is_dead { it.value != Datum::NoValue } else { !is_over(it) });
                let until =
                    |it: &Statement| date(it, 582).filter(|_| is_over(it)).map_or(since(it), |end| Reverse(Some(end)));
                keep_least(&mut found, |it| (has(it, 518), is_over(it), Reverse(it.rank), until(it), since(it)));
            }
            _ => {}
        }
        if !pick.is_empty() {
            keep_least(&mut found, |it| order(&it.value));
            found.retain(|it| *pick != ":one" || it.value != Datum::NoValue);
        }
        found
    }

    fn members(&self, world: &World, id: u32) -> Vec<Datum> {
        let Self::Property { pick, view, .. } = self else {
            return Vec::from_iter(world.items.contains_key(&id).then(|| Datum::Text(format!("n{}", id % 10))));
        };
        let pairs = |it: Statement| view.values(&it).into_iter().map(move |value| (it.value.clone(), value));
        let mut values = Vec::from_iter(self.statements(world, id).into_iter().flat_map(pairs));
        values.sort_by_key(|(main, value)| (order(main), order(value)));
        values.dedup();
        values.truncate(if pick.is_empty() { usize::MAX } else { 1 });
        view.members(world, values.into_iter().map(|(_, value)| value).collect())
    }

    fn end(&self) -> (u32, &'static str) {
        if let Self::Property { number, view, .. } = self { view.end(*number) } else { (0, "") }
    }
}

fn cell(members: &[Datum], part: &str) -> String {
    Vec::from_iter(members.iter().filter_map(|member| shown(member, part))).join("|")
}

impl Check {
    fn random(rng: &mut Rng, (property, part): (u32, &'static str)) -> Self {
        let is_date = matches!(property, 569 | 570 | 580 | 582 | 585);
        let bound = if is_date { rng.i64(2015..2024) } else { rng.i64(0..6) };
        match rng.u8(..6) {
            0 => Self::Unknown,
            _ if !is_date && !matches!(part, ".amount" | ".lat") => {
                let example = |rng: &mut Rng| match property {
                    0 => format!("n{}", rng.u8(..10)),
                    _ => std::iter::repeat_with(|| shown(&random_datum(rng, property), part)).flatten().next().unwrap(),
                };
                Self::In((0..rng.usize(1..4)).map(|_| example(rng)).collect())
            }
            1 | 2 => Self::Below(bound),
            _ => Self::AtLeast(bound),
        }
    }

    fn text(&self) -> String {
        match self {
            Self::Present => String::new(),
            Self::Unknown => " is unknown".into(),
            Self::In(values) => {
                format!(" in ({})", Vec::from_iter(values.iter().map(|value| format!("{value:?}"))).join(", "))
            }
            Self::Below(bound) => format!("<{bound}"),
            Self::AtLeast(bound) => format!(">={bound}"),
        }
    }

    fn passes(&self, member: &Datum, part: &str) -> bool {
        let ends = match days(member) {
            Some(days) if part.is_empty() => Some(days.map(|(year, ..)| year)),
            _ => shown(member, part).and_then(|text| text.parse().ok()).map(|number| [number; 2]),
        };
        match self {
            Self::Present => shown(member, part).is_some() || *member == Datum::Unknown && part.is_empty(),
            Self::Unknown => *member == Datum::Unknown,
            Self::In(values) => shown(member, part).is_some_and(|text| values.contains(&text)),
            Self::Below(bound) => ends.is_some_and(|[_, last]| last < *bound),
            Self::AtLeast(bound) => ends.is_some_and(|[first, _]| first >= *bound),
        }
    }
}

impl Filter {
    fn random(rng: &mut Rng, property: u32, depth: u8, size: u8) -> Self {
        let inner = |rng: &mut Rng| Self::random(rng, property, depth + 1, size - 1);
        match rng.u8(..if size == 0 { 6 } else { 10 }) {
            0 => Self::Rank(rng.u8(..3)),
            1..6 => {
                let view = View::random(rng, property, depth);
                let is_present = view.onward.is_none() && rng.u8(..3) == 0;
                let check = if is_present { Check::Present } else { Check::random(rng, view.end(property)) };
                Self::Has(view, check)
            }
            6 => Self::Not(inner(rng).into()),
            7 => Self::Either([inner(rng), inner(rng)].into()),
            _ => Self::Both([inner(rng), inner(rng)].into()),
        }
    }

    fn text(&self) -> String {
        match self {
            Self::Rank(rank) => format!(".rank={}", RANKS[usize::from(*rank)]),
            Self::Has(view, check) => {
                let onward = view.onward.as_ref().map_or(String::new(), |path| format!(".{}", path.text()));
                format!("value{}{onward}{}", view.text(), check.text())
            }
            Self::Not(inner) => format!("not {}", inner.text()),
            Self::Both(parts) => format!("({} and {})", parts[0].text(), parts[1].text()),
            Self::Either(parts) => format!("({} or {})", parts[0].text(), parts[1].text()),
        }
    }

    /// 2 stands for the best rank.
    fn lowest_rank(&self) -> u8 {
        match self {
            Self::Rank(DEPRECATED) => 0,
            Self::Rank(_) | Self::Has(View { qualifier: Some(_), .. }, _) => 1,
            Self::Has(..) => 2,
            Self::Not(inner) => inner.lowest_rank(),
            Self::Both(parts) | Self::Either(parts) => parts[0].lowest_rank().min(parts[1].lowest_rank()),
        }
    }

    fn passes(&self, world: &World, statement: &Statement) -> bool {
        match self {
            Self::Rank(rank) => statement.rank == *rank,
            Self::Has(view, check) => {
                let part = view.end(statement.property).1;
                view.members(world, view.values(statement)).iter().any(|member| check.passes(member, part))
            }
            Self::Not(inner) => !inner.passes(world, statement),
            Self::Both(parts) => parts.iter().all(|part| part.passes(world, statement)),
            Self::Either(parts) => parts.iter().any(|part| part.passes(world, statement)),
        }
    }
}

#[test]
fn columns_and_conditions_equal_the_reference() {
    let mut rows_with_something = 0;
    for seed in 0..4 {
        let mut rng = Rng::with_seed(seed);
        let mut world = random_world(&mut rng);
        // A property's datatype decides which index its conditions use.
        if seed % 2 == 1 {
            world.datatypes = DATATYPES.to_vec();
        }
        let store = world.store();
        for _ in 0..150 {
            let paths = Vec::from_iter((0..rng.usize(1..4)).map(|_| Path::random(&mut rng, 0)));
            let tested = Path::random(&mut rng, 0);
            let (check, is_negated) = (Check::random(&mut rng, tested.end()), rng.bool());
            let condition = format!("{}{}{}", if is_negated { "not " } else { "" }, tested.text(), check.text());
            let passes =
                |id| tested.members(&world, id).iter().any(|member| check.passes(member, tested.end().1)) != is_negated;
            let row = |id| {
                String::from_iter(
                    paths.iter().map(|path| format!(",{}", cell(&path.members(&world, id), path.end().1))),
                )
            };
            let expected = Vec::from_iter((1..=ITEMS).filter(|&id| passes(id)).map(|id| format!("Q{id}{}", row(id))));
            let columns =
                String::from_iter(paths.iter().enumerate().map(|(index, path)| format!(",c{index}={}", path.text())));
            let (mut rows, _) = store.ask(&format!("id{columns}"), &[("where", &condition)]).unwrap();
            rows.retain(|row| row.starts_with('Q'));
            assert_eq!(rows, expected, "seed {seed}: id{columns} where {condition}");
            rows_with_something += rows.iter().filter(|row| !row.ends_with(',')).count();
        }
    }
    assert!(rows_with_something > 3000, "{rows_with_something}");
}

#[test]
fn exploded_rows_equal_the_reference() {
    let mut rng = Rng::with_seed(7);
    let (world, mut total) = (random_world(&mut rng), 0);
    let store = world.store();
    for _ in 0..150 {
        let Path::Property { number, filter, all_ranks, view, .. } = Path::random(&mut rng, 0) else { unreachable!() };
        let exploded = Path::Property { number, filter, all_ranks, pick: "", view: view.clone() };
        let beside = View { onward: None, ..View::random(&mut rng, number, 0) };
        let mut expected = BTreeSet::new();
        for (id, statement) in
            (1..=ITEMS).flat_map(|id| exploded.statements(&world, id).into_iter().map(move |it| (id, it)))
        {
            for value in view.values(&statement) {
                let mut others =
                    if beside.qualifier == view.qualifier { vec![value.clone()] } else { beside.values(&statement) };
                others.sort_by_key(order);
                let other = cell(&others, beside.part);
                let members = if value == Datum::Unknown { vec![value] } else { view.members(&world, vec![value]) };
                for member in members {
                    let own = shown(&member, exploded.end().1)
                        .or((member == Datum::Unknown && !other.is_empty()).then(String::new));
                    expected.extend(own.map(|own| format!("Q{id},{own},{other}")));
                }
            }
        }
        let columns = format!("id,x={},y=P{number}{}", exploded.text(), beside.text());
        let (mut rows, _) = store.ask(&columns, &[("explode", "x")]).unwrap();
        rows.sort();
        // The reference does not carry an unknown value through further steps.
        let is_compared = |row: &String| view.onward.is_none() || !row.contains(",,");
        rows.retain(is_compared);
        expected.retain(is_compared);
        assert_eq!(rows, Vec::from_iter(expected), "{columns}");
        total += rows.len();
    }
    assert!(total > 2000, "{total}");
}
