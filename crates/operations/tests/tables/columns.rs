//! Columns against pages, which [`Asker::ask`] compares for every question, on generated and on irregular dumps.

use wikimill_synth::Generator;

use super::world::Asker;

const COLUMNS: [&str; 7] = [
    "id,label,label@de,label@ja,description,aliases,enwiki,enwiki.badges",
    "id,P31,P31.label,P17:all,P17:one.label,P131.P17,P279:all",
    "id,P1082,P1082:one,P1082:latest,P1082/P585,P1082.rank,P2046.amount,P2046.unit.label,P2044.raw",
    "id,P2046.si,P2046.lower,P625,P625.lat,P625.globe,P625.precision",
    "id,P569,P569.year,P571.precision,P571.calendar,P577.gregorian,P577.raw,P570:first",
    "id,P1476,P1448,P2093,P2093/P1545,P50/P1545,P356,P856,P18,P373",
    "id,P6[/P580>1950].label,P1082[.rank=deprecated],P31[.rank=normal],P1215[/P1227]",
];

const CONDITIONS: [&str; 20] = [
    "P17",
    "not P570 and P569",
    "enwiki and not dewiki",
    "P31=Q5 or P1082>1000",
    "P31:all in (Q5, Q515)",
    "P1082:one>=5000",
    "P1082<=20000 and P17",
    "P2046.amount<100",
    "P569<1950",
    "P569.year>=1950",
    "P577>=2001-06 and P577<2015",
    "P571!=1900",
    "P1082[/P585>2000]",
    "P1082[value>100 or value<5]",
    "P1082[.rank=deprecated]",
    "P17.enwiki",
    "P131.P17",
    "P50.P31=Q5",
    "P19.P1082>10",
    "P31.P279.P279",
];

/// Each is compared with some of the values that it has.
const PATHS: [&str; 20] = [
    "id",
    "label",
    "label@de",
    "aliases",
    "enwiki.title",
    "P31",
    "P279",
    "P17",
    "P17:one",
    "P106:all",
    "P2860",
    "P356",
    "P856",
    "P373",
    "P1082",
    "P569",
    "P17.label",
    "P131.P17",
    "P31.label",
    "P17.enwiki.title",
];

fn generated(generator: Generator) -> Asker {
    let mut dump = Vec::new();
    generator.write_to(&mut dump).unwrap();
    Asker::of_dump("dump.nt", &dump)
}

/// Checks that `path=value` finds exactly the rows that show the value, and returns how many values it tried.
fn check_equality(store: &Asker, path: &str, ranks: &[(&str, &str)]) -> usize {
    let Ok((rows, _)) = store.ask(&format!("id,value={path}"), ranks) else { return 0 };
    let rows = Vec::from_iter(rows.iter().map(|row| row.split_once(',').unwrap()));
    // A year also equals every day in it.
    let is_usable =
        |value: &&str| !value.is_empty() && !value.contains(['"', '\\']) && (path != "P569" || value.len() == 10);
    let values = Vec::from_iter(rows.iter().flat_map(|row| row.1.split('|')).filter(is_usable));
    let check = |value: &&str| {
        let holders = rows.iter().filter(|row| row.1.split('|').any(|member| member == *value)).map(|row| row.0);
        let condition = format!("{path}=\"{value}\"");
        let found = store.rows("id", &[ranks, &[("where", &condition)]].concat());
        assert_eq!(found, Vec::from_iter(holders).join(" "), "{condition} {ranks:?}");
    };
    values.iter().step_by(values.len() / 4 + 1).map(check).count()
}

#[test]
fn a_generated_dump_gives_the_same_tables_from_columns_and_pages() {
    let store = generated(Generator::new(2000));
    assert!(store.store.manifest().counts.redirects > 0);
    for columns in COLUMNS {
        store.ask(columns, &[]).unwrap();
        store.ask(columns, &[("ranks", "all"), ("lang", "fr,de,en"), ("where", "enwiki or P1082")]).unwrap();
    }
    store.ask("id,x=P1082:all,P1082/P585", &[("explode", "x")]).unwrap();
    let ids = String::from_iter((1..3000).step_by(7).map(|number| format!("Q{number}\n")));
    let options: [&[_]; 5] =
        [&[("ranks", "all")], &[("limit", "3")], &[("key", "enwiki")], &[("ids", &ids[..])], &[("class", "Q515")]];
    let mut with_rows = 0;
    for condition in CONDITIONS {
        with_rows += usize::from(!store.ids(condition).is_empty());
        for options in options {
            store.ask("id,enwiki", &[options, &[("where", condition)]].concat()).unwrap();
        }
    }
    assert!(with_rows > CONDITIONS.len() * 3 / 4, "{with_rows}");
    for path in PATHS {
        assert!(check_equality(&store, path, &[]) > 0, "{path}");
        assert!(check_equality(&store, path, &[("ranks", "all")]) > 0, "{path}");
    }
}

#[test]
fn a_truthy_dump_gives_the_same_tables_or_refusals() {
    let store = generated(Generator { truthy: true, ..Generator::new(600) });
    let answered =
        COLUMNS.iter().flat_map(|columns| columns.split(',')).filter(|column| store.ask(column, &[]).is_ok());
    assert!(answered.count() > 20);
    assert!(CONDITIONS.iter().filter(|condition| store.ask("id", &[("where", condition)]).is_ok()).count() > 10);
    assert!(PATHS.iter().map(|path| check_equality(&store, path, &[])).sum::<usize>() > 30);
}

#[test]
fn a_dump_that_a_filter_took_lines_from_finds_the_values_that_it_shows() {
    let mut dump = Vec::new();
    Generator::new(300).write_to(&mut dump).unwrap();
    let dump = String::from_utf8(dump).unwrap();
    let (rank, best, claim) = ("ontology#rank>", "#BestRank>", "/prop/direct/");
    let filters: [&[_]; 6] =
        [&[rank], &[rank, best], &[claim], &[rank, best, claim], &["#propertyType>"], &["/prop/statement/P"]];
    for dropped in filters {
        let kept = dump.split_inclusive('\n').filter(|line| !dropped.iter().any(|part| line.contains(part)));
        let store = Asker::of_dump("dump.nt", String::from_iter(kept).as_bytes());
        let answered = COLUMNS.iter().filter(|columns| store.ask(columns, &[]).is_ok()).count();
        let paths = PATHS.iter().chain(&["P31:all", "P31[.rank=normal]", "P279:all", "P1082:all", "P6:all"]);
        let tried = paths.map(|path| check_equality(&store, path, &[])).sum::<usize>();
        assert!(answered > 3 && tried > 40, "{dropped:?}: {answered}, {tried}");
    }
}

/// A store of `body`, and of enough further items to make each index worth using.
fn turtle(body: &str) -> Asker {
    let prefixes = [
        ("wd", "www.wikidata.org/entity/"),
        ("s", "www.wikidata.org/entity/statement/"),
        ("v", "www.wikidata.org/value/"),
        ("wdt", "www.wikidata.org/prop/direct/"),
        ("wdno", "www.wikidata.org/prop/novalue/"),
        ("p", "www.wikidata.org/prop/"),
        ("ps", "www.wikidata.org/prop/statement/"),
        ("psv", "www.wikidata.org/prop/statement/value/"),
        ("pq", "www.wikidata.org/prop/qualifier/"),
        ("wb", "wikiba.se/ontology#"),
        ("rdfs", "www.w3.org/2000/01/rdf-schema#"),
        ("owl", "www.w3.org/2002/07/owl#"),
        ("xsd", "www.w3.org/2001/XMLSchema#"),
    ];
    let mut dump = String::from_iter(prefixes.map(|(name, iri)| format!("@prefix {name}: <http://{iri}> .\n")));
    dump += &body.replace("NORMAL", "wb:rank wb:NormalRank").replace("PREFERRED", "wb:rank wb:PreferredRank");
    dump.extend((1000..1100).map(|number| format!("wd:Q{number} a wb:Item .\n")));
    Asker::of_dump("dump.ttl", dump.as_bytes())
}

const LISTED: (&str, &str) = ("ids", "Q1\nQ2\nQ3\n");

#[test]
fn merged_ids_are_followed_in_values_qualifiers_and_units() {
    let store = turtle(
        r#"wd:Q1 a wb:Item ; wdt:P17 wd:Q21 ; wdt:P2046 "+5"^^xsd:decimal ; p:P17 s:Q1-a ; p:P2046 s:Q1-b .
        s:Q1-a NORMAL ; ps:P17 wd:Q21 ; pq:P642 wd:Q22, wd:Q3 .
        s:Q1-b NORMAL ; ps:P2046 "+5"^^xsd:decimal ; psv:P2046 v:0123456789abcdef0123456789abcdef .
        v:0123456789abcdef0123456789abcdef a wb:QuantityValue ; wb:quantityAmount "+5"^^xsd:decimal ; wb:quantityUnit wd:Q22 .
        wd:Q2 a wb:Item ; wdt:P17 wd:Q3 ; p:P17 s:Q2-a, s:Q2-b .
        s:Q2-a PREFERRED ; ps:P17 wd:Q3 ; pq:P642 wd:Q21 .
        s:Q2-b NORMAL ; ps:P17 wd:Q22 .
        wd:Q3 a wb:Item ; wdt:P17 wd:Q30, wd:Q32 .
        wd:Q20 a wb:Item ; rdfs:label "target"@en .
        wd:Q21 owl:sameAs wd:Q22 . wd:Q22 owl:sameAs wd:Q20 .
        wd:Q30 owl:sameAs wd:Q31 . wd:Q31 owl:sameAs wd:Q30 . wd:Q32 owl:sameAs wd:Q30 .
        "#,
    );
    assert_eq!(store.rows("P17:all,P17/P642,P2046.unit", &[("ids", "Q1\nQ2\n")]), "Q20,Q3|Q20,Q20 Q3|Q20,Q20,");
    for condition in ["P17=Q20", "P17=Q21", "P17.label=target", "P17[value=Q22]"] {
        assert_eq!(store.ids(condition), "Q1", "{condition}");
        assert_eq!(store.rows("id", &[("where", condition), ("ranks", "all")]), "Q1 Q2", "{condition}");
    }
    assert_eq!([store.ids("P17=Q30"), store.ids("P17=Q32")], ["Q3", "Q3"]);
}

#[test]
fn a_statement_with_two_main_values_shows_the_first() {
    let store = turtle(
        "wd:Q1 a wb:Item ; wdt:P17 wd:Q2 ; p:P17 s:Q1-a, s:Q1-b .
        s:Q1-a PREFERRED ; ps:P17 wd:Q2 .
        s:Q1-b NORMAL ; ps:P17 wd:Q3, wd:Q21 .
        wd:Q21 owl:sameAs wd:Q20 .
        ",
    );
    assert_eq!(store.rows("P17:all", &[("ids", "Q1\n")]), "Q2|Q3");
}

#[test]
fn labels_in_upper_case_tags_and_texts_equal_to_the_english_label() {
    let store = turtle(
        r#"wd:Q1 a wb:Item ; rdfs:label "Ash"@EN, "Ash"@de, "Frêne"@fr, "Ash"@en-GB ; wdt:P1448 "Ash"@de, "Esche"@de ;
            wdt:P17 wd:Q2 ; p:P17 s:Q1-a .
        s:Q1-a NORMAL ; ps:P17 wd:Q2 ; pq:P1448 "Ash"@fr .
        wd:Q2 a wb:Item ; rdfs:label "b"@en, "a"@En, "b"@de, "a"@fr .
        wd:Q3 a wb:Item ; rdfs:label ""@en, ""@de, "Ash"@fr .
        "#,
    );
    assert_eq!(store.rows("label,label@de,label@fr,label@en-gb", &[LISTED]), "Ash,Ash,Frêne,Ash a,b,a, ,,Ash,");
    assert_eq!(store.rows("P1448,P17/P1448", &[("ids", "Q1\n")]), "Ash|Esche,Ash");
    for (condition, rows) in [("label@de=Ash", "Q1"), ("label@fr=Ash", "Q3"), ("label@de=b", "Q2"), ("label=b", "")] {
        assert_eq!(store.ids(condition), rows, "{condition}");
    }
}

#[test]
fn statements_that_are_stray_or_disagree_with_their_claims() {
    let store = turtle(
        "wd:Q1 a wb:Item ; wdt:P17 wd:Q7, wd:Q8 ; p:P17 s:Q1-a, s:Q9-stray .
        s:Q1-a NORMAL ; ps:P17 wd:Q7 .
        wd:Q2 a wb:Item ; wdt:P17 wd:Q7 ; p:P17 s:Q2-a, s:Q2-b, s:Q2-c .
        s:Q2-a ps:P17 wd:Q7 . s:Q2-b ps:P17 wd:Q9 ; pq:P642 wd:Q1 . s:Q2-c NORMAL .
        wd:Q3 a wb:Item, wdno:P6 ; wdt:P17 _:one ; p:P17 s:Q3-a, s:Q3-b ; p:P6 s:Q3-c ; p:P19 s:Q3-d .
        s:Q3-a NORMAL ; ps:P17 _:other . s:Q3-b wb:rank wb:DeprecatedRank ; ps:P17 wd:Q7 .
        s:Q3-c NORMAL ; a wdno:P6 . s:Q3-d NORMAL ; ps:P19 wd:Q8 .
        s:Q9-stray NORMAL ; ps:P17 wd:Q8 ; pq:P642 wd:Q2 .
        ",
    );
    assert_eq!(store.rows("P17,P19", &[LISTED]), "Q7|Q8, Q7, ,Q8");
    store.ask("P17:all,P17:one,P17.rank,P17/P642,P17[.rank=deprecated],P6.rank", &[LISTED]).unwrap();
    for path in ["P17", "P17:all", "P17:first", "P19"] {
        assert!(check_equality(&store, path, &[]) > 0, "{path}");
    }
}

#[test]
fn values_that_are_no_items_or_do_not_fit_a_number() {
    let store = turtle(
        r#"wd:Q1 a wb:Item ; wdt:P1659 wd:P5, wd:Q2 ; wdt:P31 wd:P5 ; wdt:P1082 "+123456789012345678901234567890"^^xsd:decimal ;
            wdt:P569 "-13798000000-01-02T00:00:00Z"^^xsd:dateTime .
        wd:Q2 a wb:Item ; wdt:P1659 wd:L5 ; wdt:P1082 7, "many" ; wdt:P569 "1950-03-04T00:00:00Z"^^xsd:dateTime .
        wd:Q3 a wb:Item ; wdt:P1659 "Q2" ; wdt:P1082 "+7.000"^^xsd:decimal, "-0.5"^^xsd:decimal ; wdt:P569 "1950-13-45" .
        wd:P5 a wb:Property ; rdfs:label "five"@en ; wb:propertyType wb:WikibaseItem .
        "#,
    );
    store.ask("P1659,P31,P1082,P1082.raw,P569,P569.raw", &[LISTED]).unwrap();
    for (condition, rows) in [
        ("P1659=L5", "Q2"),
        ("P1659=Q2", "Q1 Q3"),
        ("P1659.label=five", "Q1"),
        ("P31.label=five", "Q1"),
        ("P1082=7", "Q2 Q3"),
        ("P1082=many", "Q2"),
        ("P1082<0", "Q3"),
        ("P569=1950-03-04", "Q2"),
    ] {
        assert_eq!(store.ids(condition), rows, "{condition}");
    }
    assert!(store.ids("P1082>1e29").starts_with("Q1") && store.ids("P569<-1000").starts_with("Q1"));
}

#[test]
fn an_entity_that_spans_pages_and_is_too_long_for_a_row() {
    let (count, long) = (1500, "x".repeat(300));
    let mut body = format!("wd:Q1 a wb:Item ; rdfs:label \"{0}\"@en, \"{0}\"@de .\n", long.repeat(1000));
    for number in 0..count {
        body += &format!(
            "wd:Q1 wdt:P50 wd:Q{0} ; p:P50 s:Q1-a{number} ; wdt:P356 \"{long}{number}\" .
            s:Q1-a{number} NORMAL ; ps:P50 wd:Q{0} ; pq:P1545 \"{number}\" .\n",
            5000 + number * 7 % count
        );
    }
    let store = turtle(&(body + "wd:Q2 a wb:Item ; rdfs:label \"b\"@de ; wdt:P50 wd:Q5001 ; wdt:P356 \"short\" .\n"));
    let (rows, _) = store.ask("P50,P50/P1545,P356,label@de", &[LISTED]).unwrap();
    assert_eq!(Vec::from_iter(rows[0].split(',').map(|cell| cell.split('|').count())), [count, count, count, 1]);
    assert_eq!(rows[1], "Q5001,,short,b");
    assert_eq!([store.ids("P50=Q5001"), store.ids(&format!("P356={long}1499"))], ["Q1 Q2", "Q1"]);
}
