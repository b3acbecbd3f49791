//! Small cases for dates, distances, fields, counts and casts, and for the mistakes that people make with them.

use wikimill_query::Request;

use super::world::Datum::{self, Item, Point, Quantity, Text, Time, Unknown};
use super::world::{Asker, DEPRECATED, PREFERRED, Statement, World, claim, year};

fn day(year: i64, month: u8, day: u8) -> Datum {
    Time(year, month, day, 11, false)
}

fn refusal(store: &Asker, columns: &str, options: &[(&str, &str)]) -> String {
    store.ask(columns, options).unwrap_err().to_string()
}

#[test]
fn at_gives_the_statements_that_held_then() {
    let mayor = |item| claim(6, Item(item));
    let store = World::of([
        vec![
            mayor(11).with(580, day(2000, 5, 4)).with(582, day(2008, 5, 3)),
            mayor(12).with(580, day(2008, 5, 4)).with(582, day(2016, 5, 9)),
            mayor(13).with(580, day(2016, 5, 9)).ranked(PREFERRED),
            mayor(14).with(580, year(1990)).with(582, Unknown),
            mayor(15).with(580, year(1900)).ranked(DEPRECATED),
        ],
        vec![mayor(16)],
    ])
    .store();
    let short_term = World::of([vec![mayor(11).with(580, day(2010, 3, 1)).with(582, year(2010))]]).store();
    assert_eq!(short_term.rows("P6:at(2010-03-01)", &[]), "Q11");
    assert!(store.ask("P6[P580>2000]", &[]).unwrap().1.contains("write /P580"));
    for (date, rows) in [
        ("1980", " Q16"),
        ("1990", "Q14 Q16"),
        ("2008-05-03", "Q11 Q16"),
        ("2008-05", "Q11|Q12 Q16"),
        ("2010-06-01", "Q12 Q16"),
        ("2016-05-09", "Q12|Q13 Q16"),
        ("2030", "Q13 Q16"),
    ] {
        assert_eq!(store.rows(&format!("P6:at({date})"), &[]), rows, "{date}");
    }
    assert_eq!(store.rows("P6:at(2016-05-09):one", &[]), "Q13 Q16");
    assert_eq!(store.rows("x=P6:at(2008),P6/P580", &[("explode", "x")]), "Q11,2000-05-04 Q12,2008-05-04 Q16,");
    assert_eq!([store.ids("P6:at(2010)=Q12"), store.ids("P6:at(2020)=Q12")], ["Q1", ""]);
}

#[test]
fn at_gives_the_latest_of_a_series() {
    let count = |amount| claim(1082, Quantity(amount, 199));
    let store = World::of([vec![
        count(1).with(585, year(2000)),
        count(2).with(585, day(2010, 4, 1)),
        count(3).with(585, day(2010, 9, 1)).with(518, Item(7)),
        count(4).with(585, year(2019)).ranked(PREFERRED),
        count(5),
    ]])
    .store();
    let at = |date: &str| store.rows(&format!("P1082:at({date})"), &[]);
    assert_eq!(["1999", "2010-03-31", "2010", "2018", "2019"].map(at), ["", "1", "2", "2", "4"]);
}

#[test]
fn a_reverse_step_sees_the_statements_that_point_here() {
    let office = |item, start| claim(39, Item(item)).with(580, year(start));
    let store =
        World::of([vec![], vec![office(1, 1990), office(9, 1980)], vec![office(1, 2001), office(1, 2009)]]).store();
    let first = [("where", "id=Q1"), ("explode", "x")];
    assert_eq!(
        store.rows("x=^P39,^P39/P580,^P39.label,^P39.rank", &first),
        "Q2,1990,n2,normal Q3,2001,n3,normal Q3,2009,n3,normal"
    );
    assert_eq!(store.rows("^P39[/P580>2000],a=^P39:at(1995),b=^P39:latest", &first[..1]), "Q3,Q2,Q3");
    assert_eq!(store.rows("P39[count(^P39)>1],a=P39.count(^P39),b=count(P39/P580)", &[]), ",,0 Q1,2|1,2 Q1,2,2");
    assert_eq!(store.ids("P39[count(/P580)=1 and value=Q9]"), "Q2");
}

#[test]
fn too_many_holders_are_counted_but_not_listed() {
    let line = |number| format!("wd:Q{number} wdt:P17 wd:Q1 .\n");
    let prefixes =
        "@prefix wd: <http://www.wikidata.org/entity/> .\n@prefix wdt: <http://www.wikidata.org/prop/direct/> .\n";
    let store =
        Asker::of_dump("dump.ttl", (prefixes.to_owned() + &String::from_iter((1..=200_001).map(line))).as_bytes());
    assert_eq!(store.rows("count(^P17)", &[("where", "id=Q1 and ^P17")]), "200001");
    assert_eq!(
        store.rows("count(^P17[not value=Q7].P17)", &[("where", "id=Q1 and ^P17=Q200001 and ^P17.P17")]),
        "200000"
    );
    let message = refusal(&store, "^P17", &[("where", "id=Q1")]);
    assert!(message.contains("200000 values") && message.contains("--where P17=Q1"), "{message}");
}

#[test]
fn distances_follow_a_great_circle() {
    let places = [(0, 0), (1, 0), (0, 90), (-179, 0), (10, 60)];
    let store = World::of(places.map(|(longitude, latitude)| vec![claim(625, Point(longitude, latitude))])).store();
    assert_eq!(store.rows("P625.km(0,0)", &[("limit", "3")]), "0.000 111.195 10007.557");
    assert_eq!(store.rows("P625.km(0, 180)", &[("where", "P625.km(0,180)<200")]), "111.195");
    assert_eq!(store.ids("P625.km(59.91,10.75)<50"), "Q5");
    assert_eq!(
        [store.ids("P625.km(89,-100)<=112"), store.ids("P625.km(0,0)>15000"), store.ids("P625='Point(1 0)'")],
        ["Q3", "Q4", "Q2"]
    );
}

#[test]
fn an_entity_shows_its_own_fields() {
    let mut world = World::of([vec![claim(17, Item(7)), claim(17, Item(2)), claim(17, Item(2))], vec![]]);
    world.datatypes.push((17, "wikibase-item"));
    let store = world.store();
    assert_eq!(
        store.rows("id,type,datatype,revision,modified", &[("where", "not id=Q2")]),
        "Q1,item,,1,2020-06-15T12:00:00Z P17,property,WikibaseItem,,"
    );
    assert_eq!(store.rows("P17.statement,P17.count(P17),P17.revision", &[("limit", "1")]), "Q1$1|Q1$2|Q1$0,0,1");
    for (condition, ids) in [
        ("type=property", "P17"),
        ("datatype=wikibase-item and datatype=WikibaseItem", "P17"),
        ("modified=2020-06 and revision<2", "Q1 Q2"),
        ("modified>2020-06-15", ""),
        ("modified>2020-06-15T11:59", "Q1 Q2"),
        ("P17[.statement=Q1$0]", "Q1"),
    ] {
        assert_eq!(store.ids(condition), ids, "{condition}");
    }
    assert!(refusal(&store, "id", &[("where", "type=city")]).contains("write class Q5"));
    assert!(refusal(&store, "id", &[("where", "modified>yesterday")]).contains("2026-01-05T12:00"));
}

#[test]
fn a_cast_fixes_the_type_or_names_what_does_not_fit() {
    let facts = |amount, unit, text: &str, date| -> Vec<Statement> {
        vec![claim(2046, Quantity(amount, unit)), claim(214, Text(text.into())), claim(569, date), claim(17, Item(1))]
    };
    let mut world = World::of([facts(5, 8, "70", day(1952, 3, 11)), facts(6, 9, "007", year(1900))]);
    world.datatypes = vec![(2046, "quantity"), (569, "time"), (17, "wikibase-item")];
    let (store, first) = (world.store(), [("limit", "1")]);
    assert_eq!(
        store.rows("P214::int,a=P214::float,b=P214::text,P569::date,modified::date", &first),
        "70,70,70,1952-03-11,2020-06-15"
    );
    let (rows, notes) = store.ask("P2046:one::float", &[("where", "P2046>1")]).unwrap();
    assert_eq!(rows, ["5", "6"]);
    assert!(notes.contains("P2046 has amounts in several units") && notes.contains("compared as stated"), "{notes}");
    assert!(refusal(&store, "P214::int", &[]).starts_with(r#"Q2 has "007" in P214, which is not a whole number"#));
    assert!(refusal(&store, "born=P569::date", &[]).starts_with(r#"Q2 has "1900" in born, which is not a day"#));
    assert!(refusal(&store, "P569::int", &first).contains("P569.year"));
    assert!(refusal(&store, "P17::int", &first).contains("holds entities"));
    assert!(refusal(&store, "P569+", &first).contains("P569 holds dates"));
    assert!(refusal(&store, "enwiki.pageid", &first).contains("sitelinks"));
}

#[test]
fn a_mistake_is_shown_in_place() {
    for (columns, marked, advice) in [
        ("id,P1082::integer", "integer", "did you mean int?"),
        ("P1082::int:one", ":one", "the type comes last"),
        ("^label", "^", "only a property"),
        ("label+", "+", "follows a property"),
        ("P131+/P580", "P131+/P580", "P131[not /P582]+"),
        ("P131+[/P580]", "P131+[/P580]", "before the sign"),
        ("cuont(P40)", "cuont", "did you mean count?"),
        ("count(P40", "(", "not closed"),
        ("P6:at(June)", "June", "P6:at(2010-06-01)"),
        ("label:at(2010)", "label:at(2010)", "needs a property"),
        ("P625.km(59.9)", "(59.9)", "a latitude and a longitude"),
        ("P625.km(139.7,35.7)", "139.7", "the latitude comes first"),
        ("P131+[class P31]", "P31", "did you mean Q31?"),
        ("P17[P1082::int>5]", "P1082::int", "only a column"),
        ("enwiki.redirect", "redirect", "did you mean redirects?"),
        ("count(P39):all", "count(P39):all", "count(P39:all)"),
        ("P31/P279*", "*", "write P31.P279*"),
        ("P39[Q11696]", "Q11696", "value=Q11696"),
        ("P6:at(2010-02-31)", "2010-02-31", "give one date"),
        ("P625.km(10.75 59.91)", "59.91)", "put commas"),
        ("P6[P17 not in (Q20)]", "not", "not P17 in"),
        ("P6[P19 class Q515]", "class", "P19[class Q515]"),
        ("sitelink", "sitelink", "did you mean sitelinks?"),
    ] {
        let mistake = Request::new(columns).unwrap_err();
        assert_eq!(mistake.place.as_ref().unwrap().text(), marked, "{mistake}");
        assert!(mistake.message.contains(advice), "{mistake}");
    }
}
