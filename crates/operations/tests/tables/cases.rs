//! One small case for each rule.

use wikimill_model::EntityId;
use wikimill_query::{Plan, Ranks, Read, Request};

use super::world::Datum::{self, Item, NoValue, Point, Quantity, Time, Unknown};
use super::world::{DEPRECATED, PREFERRED, Statement, World, claim, year};

fn term(property: u32, value: Datum, start: i64, end: Option<i64>) -> Statement {
    end.into_iter().fold(claim(property, value).with(580, year(start)), |term, end| term.with(582, year(end)))
}

#[test]
fn exploding_gives_a_row_for_each_statement() {
    let store = World::of([vec![
        term(39, Item(7), 1893, Some(1897)),
        term(39, Item(7), 1885, Some(1889)),
        term(39, Item(7), 1885, Some(1889)),
        term(39, Item(8), 1883, None),
        term(39, Unknown, 1870, None),
        claim(39, Unknown),
        term(39, NoValue, 1860, None),
    ]])
    .store();
    let exploded = |columns| store.rows(columns, &[("explode", "x")]);
    assert_eq!(exploded("x=P39,P39/P580,P39/P582"), "Q7,1885,1889 Q7,1893,1897 Q8,1883, ,1870,");
    assert_eq!(exploded("id,x=P39"), "Q1,Q7 Q1,Q8");
    assert_eq!(exploded("P39,x=P39/P582,P39/P580"), "Q7,1889,1885 Q7,1897,1893");
    assert_eq!(exploded("x=P39[value=Q7 and /P580>1890],P39/P582,P39[value=Q8]/P580"), "Q7,1897,1883");
    assert_eq!(exploded("x=P39:first,P39/P580:first,P39/P582"), "Q7,1885,1889|1897");
}

#[test]
fn statements_that_the_best_rank_hides_are_counted() {
    let offices = vec![term(39, Item(7), 1990, None).ranked(PREFERRED), term(39, Item(8), 1980, Some(1985))];
    let store = World::of([[offices, vec![claim(39, Item(9)).ranked(DEPRECATED)]].concat()]).store();
    for options in [&[("explode", "x")][..], &[]] {
        let (rows, notes) = store.ask("x=P39,P39/P580", options).unwrap();
        assert_eq!(rows, ["Q7,1990"]);
        assert!(notes.matches("1 statement of P39 left out").count() == 1 && notes.contains(":all"), "{notes}");
    }
    let (rows, notes) = store.ask("x=P39:all,P39/P580,P39.rank", &[("explode", "x")]).unwrap();
    assert_eq!((rows.join(" "), &*notes), ("Q7,1990,preferred Q8,1980,normal".into(), ""));
    assert_eq!(
        store.rows("a=P39:all,b=P39,c=P39[.rank=deprecated],d=P39[/P582],e=P39[value=Q8]", &[]),
        "Q7|Q8,Q7,Q9,Q8,"
    );
}

#[test]
fn the_halves_of_a_condition_are_met_by_one_statement() {
    let store = World::of([
        vec![term(39, Item(7), 1990, Some(1994)), term(39, Item(8), 2005, None), claim(19, Item(3))],
        vec![term(39, Item(7), 2005, None), claim(39, Item(9)).ranked(PREFERRED), claim(19, Item(4))],
        vec![claim(625, Point(30, 50)), claim(625, Point(10, 20)), claim(569, year(1800)), claim(569, year(2010))],
        vec![claim(625, Point(10, 50)), claim(569, year(1950))],
        vec![claim(6, Item(1))],
    ])
    .store();
    for (condition, ids) in [
        ("P39=Q7 and P39/P580>2000", "Q2"),
        ("P39/P580>2000 and label and (P39=Q6 or P39=Q7)", "Q2"),
        ("P39=Q7 and not P39/P582", "Q2"),
        ("P39=Q7 and (P39/P582>2000 or not P39/P582)", "Q2"),
        ("P39 and not P39/P582", "Q1 Q2"),
        ("P39 and not (P39=Q7 and P39/P580>2000)", "Q1"),
        ("P625.lat>40 and P625.lon<20", "Q4"),
        ("P19.P625.lat>40 and P19.P625.lon<20", "Q2"),
        ("P19[P625.lat>40 and P625.lon<20]", "Q2"),
        ("P569>=1900 and P569<2000", "Q4"),
        ("P6.P39=Q7 and P6.P39/P580>2000", ""),
        ("P39=Q7 and (P39/P580>2000 or P570)", "Q2"),
        ("P39/P580>2000 and (P39=Q7 or P570)", "Q2"),
        ("P39.rank=normal", "Q1 Q2"),
        ("P39=Q7 and P39=Q8", "Q1"),
        ("P39=Q7 and P39!=Q7", "Q1"),
        ("P39:all/P580>2000 and not P39=Q7", "Q2"),
        ("P39[value=Q7 and /P580<2000] and P39=Q8", "Q1"),
    ] {
        assert_eq!(store.ids(condition), ids, "{condition}");
    }
    assert_eq!(store.rows("id", &[("where", "P39=Q7"), ("where", "P39/P580>2000")]), "Q2");
    for condition in ["P39=Q7 and P39=Q8 and P39/P580>2000", "P625.lat=50 and P625.lat=20"] {
        let error = store.ask("id", &[("where", condition)]).unwrap_err().to_string();
        assert!(error.contains("ambiguous") && error.contains("[value="), "{error}");
    }
}

#[test]
fn one_is_the_value_that_holds_on_the_stores_date() {
    let (former, later) = (term(6, Item(7), 2000, Some(2010)), term(6, Item(8), 2010, Some(2015)));
    let cases = [
        (vec![former.clone()], ",Q7"),
        (vec![term(6, Item(7), 2000, None), term(6, NoValue, 2010, None)], ",Q7"),
        (vec![term(6, Item(7), 2000, None), term(6, Unknown, 2010, None)], ",Q7"),
        (vec![term(6, Item(7), 2000, None), term(6, Item(8), 2010, Some(2021))], "Q8,Q7"),
        (vec![term(6, Item(7), 2000, Some(2021)), term(6, Item(8), 2021, None)], "Q7,Q8"),
        (vec![claim(6, Item(7)).with(582, Unknown), claim(6, Item(8)).with(582, NoValue)], "Q8,Q8"),
        (vec![claim(6, Item(7)).with(580, Time(2100, 0, 0, 7, false))], "Q7,Q7"),
        (vec![claim(6, Item(7)).with(585, year(2019)), claim(6, Item(8)).with(585, year(2050))], "Q7,Q8"),
        (vec![term(6, Item(7), 2019, None).with(518, Item(1)), term(6, Item(8), 2000, None)], "Q8,Q7"),
        (vec![former.clone(), claim(6, Item(9)).with(1001, Item(1))], "Q9,Q9"),
        (vec![former.clone(), later.clone(), claim(576, year(2015))], "Q8,Q8"),
        (vec![former.clone(), term(6, NoValue, 2010, None), claim(570, Unknown)], "Q7,Q7"),
        (vec![former.clone(), claim(576, NoValue)], ",Q7"),
        (vec![former, claim(576, year(2030))], ",Q7"),
    ];
    let store = World::of(cases.iter().map(|(statements, _)| statements.clone())).store();
    let (rows, _) = store.ask("P6:one,P6:latest", &[]).unwrap();
    assert_eq!(rows, Vec::from_iter(cases.iter().map(|&(_, row)| row)));

    let store = World::of([vec![term(6, Item(7), 2000, None).ranked(PREFERRED), term(6, Item(8), 2010, None)]]).store();
    assert_eq!(store.rows("P6:one,P6:latest", &[("ranks", "all")]), "Q7,Q8");
}

#[test]
fn what_decided_a_cell_counts_as_read() {
    let store = World::of([vec![term(6, Item(2), 2000, Some(2010)), claim(17, Item(2))], vec![claim(31, Item(5))]])
        .store()
        .store;
    let columns = Request::new("P6:one,P17[P31=Q6],aliases").unwrap().columns;
    let plan = Plan::new(&store, &columns, &"de".parse().unwrap(), Ranks::Best).unwrap().traced();
    let batch = plan.evaluator(&store).evaluate(&[EntityId::item(1)]).unwrap();
    let reads = Vec::from_iter(batch.reads(0).map(|(id, read)| (id.number(), read)));
    let alias = |language| (1, Read::Term(wikimill_store::TermKind::Alias, language));
    for read in [
        (1, Read::Qualifiers(6)),
        (1, Read::Claims(570)),
        (1, Read::Claims(576)),
        (2, Read::Claims(31)),
        alias("de"),
        alias("mul"),
    ] {
        assert!(reads.contains(&read), "{read:?} in {reads:?}");
    }
}

#[test]
fn an_unknown_value_is_a_value() {
    let store =
        World::of([year(1950), Unknown, NoValue].map(|death| vec![claim(570, death)]).into_iter().chain([vec![]]))
            .store();
    for (condition, ids) in [
        ("P570", "Q1 Q2"),
        ("not P570", "Q3 Q4"),
        ("P570 is unknown", "Q2"),
        ("P570 is none", "Q3"),
        ("P570!=1900", "Q1"),
    ] {
        assert_eq!(store.ids(condition), ids, "{condition}");
    }
    let (rows, notes) = store.ask("P570", &[]).unwrap();
    assert_eq!(rows, ["1950", "", "", ""]);
    assert!(notes.contains("1 cell in P570 with an unknown value"), "{notes}");
}

#[test]
fn dates_keep_their_precision_and_calendar() {
    let dates = [year(1300), Time(1300, 0, 0, 8, false), Time(1300, 0, 0, 7, false), Time(1299, 12, 28, 11, true)];
    let store = World::of(dates.map(|date| vec![claim(569, date)])).store();
    let expected = "1300,1300,1300 1300/1309,,1300 1201/1300,,1300 1299-12-28,1299,1300-01-04";
    assert_eq!(store.rows("P569,P569.year,P569.gregorian", &[]), expected);
    for (condition, ids) in [
        ("P569=1300", "Q1"),
        ("P569.year=1300", "Q1"),
        ("P569=1299-12-28", "Q4"),
        ("P569=1201/1300", "Q1 Q3 Q4"),
        ("P569>=1300", "Q1 Q2 Q4"),
        ("P569<=1300", "Q1 Q3 Q4"),
        ("P569<1305", "Q1 Q3 Q4"),
        ("P569!=1305", "Q1 Q3 Q4"),
        ("P569>1200 and P569<1310", "Q1 Q2 Q3 Q4"),
        ("P569.gregorian=1300", "Q1 Q2 Q3 Q4"),
    ] {
        assert_eq!(store.ids(condition), ids, "{condition}");
    }
    let julian_is_later = [Time(1700, 1, 5, 11, false), Time(1700, 1, 1, 11, true), Time(1650, 0, 0, 7, false)];
    let store = World::of([julian_is_later.map(|date| claim(569, date)).to_vec()]).store();
    assert_eq!(store.rows("P569", &[]), "1601/1700|1700-01-05|1700-01-01");
}

#[test]
fn a_class_counts_every_instance_of_that_is_not_deprecated() {
    let beside_preferred =
        |property, class| vec![claim(property, Item(class)), claim(property, Item(99)).ranked(PREFERRED)];
    let store = World::of([
        beside_preferred(31, 5),
        vec![claim(31, Item(5)).ranked(DEPRECATED)],
        vec![claim(31, Item(4))],
        beside_preferred(279, 5),
        vec![],
    ])
    .store();
    let instances = |ranks: &[(&str, &str)]| store.rows("id", &[&[("class", "Q5")], ranks].concat());
    assert_eq!([instances(&[]), instances(&[("ranks", "best")]), instances(&[("ranks", "all")])], ["Q1", "", "Q1 Q3"]);
    assert_eq!([store.ids("P31=Q5"), store.ids("P31:all in (Q5, Q6)")], ["", "Q1"]);
}

#[test]
fn aliases_for_all_languages_join_those_of_one() {
    let mut world = World::of([vec![], vec![], vec![]]);
    world.aliases = vec![
        (1, "de", "b"),
        (1, "en", "e"),
        (1, "mul", "a"),
        (1, "mul", "b"),
        (2, "en", "e"),
        (2, "mul", "m"),
        (3, "mul", "m"),
    ];
    let store = world.store();
    assert_eq!(store.rows("aliases,aliases@en,aliases@mul", &[("lang", "de,en")]), "a|b,a|b|e,a|b e|m,e|m,m m,m,m");
}

#[test]
fn a_step_to_an_entity_that_the_input_lacks_is_counted() {
    let store = World::of([vec![claim(17, Item(50)), claim(1082, Quantity(5, 199))]]).store();
    let (rows, notes) = store.ask("P17.label,P1082", &[]).unwrap();
    assert_eq!(rows, [",5"]);
    assert!(notes.contains("1 value left out of P17.label: the input names that entity but does not hold it"));
    assert!(!notes.contains("no label in"), "{notes}");
}

#[test]
fn mistakes_in_filters_and_endings_are_shown_in_place() {
    for (columns, message) in [
        ("P39[value=Q5", "not closed\n  P39[value=Q5\n     ^"),
        ("label[value=Q5]", "a filter follows its property"),
        ("P39/P580[value>5]", "a filter follows its property"),
        ("P6:lates", "did you mean latest?"),
        ("P6:one:first", "already keeps one value"),
        ("P39/P580.rank", "a qualifier has no rank"),
        ("P1[P1[P1[P1[P1[P1]]]]]", "nest at most"),
    ] {
        let error = Request::new(columns).unwrap_err().to_string();
        assert!(error.contains(message), "{columns}: {error}");
    }
    let names = Request::new("P39[value in (Q1, Q2)]/P580,a b=P6[label=\"x],y\"]:one.label").unwrap().columns;
    assert_eq!(Vec::from_iter(names.iter().map(|column| &*column.name)), ["P39[value in (Q1, Q2)]/P580", "a b"]);
}
