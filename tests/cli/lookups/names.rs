//! `search` by name, and the scorer behind `enrich --name`.

use std::collections::BTreeMap;
use std::fmt::Write;

use wikimill_disk::Resources;
use wikimill_store::{NamePattern, Store};

use super::search::typos;
use super::store_of;
use crate::support::{Sandbox, parse_lines, repository};

const FACTS: &str = r#"
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
wd:Q5 rdfs:label "human"@en, "Mensch"@de . wd:Q515 rdfs:label "city"@en . wd:Q516 wdt:P279 wd:Q515 .
wd:Q4167410 rdfs:label "disambiguation page"@en .
wd:Q42 wdt:P31 wd:Q5 ; wdt:P569 "1952-03-11T00:00:00Z"^^xsd:dateTime ; wdt:P27 wd:Q145 ; wdt:P345 "nm1" ;
    rdfs:label "Douglas Adams"@mul, "ダグラス・アダムズ"@ja, "道格拉斯·亚当斯"@zh, "دوغلاس آدمز"@ar ;
    skos:altLabel "DNA"@en ; schema:description "writer"@en, "Schriftsteller"@de .
wd:Q43 wdt:P31 wd:Q5 ; wdt:P569 "1876-05-01T00:00:00Z"^^xsd:dateTime ; wdt:P27 wd:Q30 ; wdt:P345 "nm2" ;
    rdfs:label "Douglas Adams"@en ; schema:description "cricketer <b>"@en .
wd:Q44 wdt:P31 wd:Q5 ; rdfs:label "Wolfgang Amadeus Mozart"@en ; wdt:P569 "1756-01-27T00:00:00Z"^^xsd:dateTime .
wd:Q45 wdt:P31 wd:Q4167410 ; rdfs:label "München"@de .
wd:Q50 rdfs:label "Mercury"@en ; wdt:P27 wd:Q30 . wd:Q51 rdfs:label "Mercury"@en .
wd:Q52 rdfs:label "Iceland team"@en ; wdt:P569 "1946-07-17T00:00:00Z"^^xsd:dateTime .
wd:Q53 rdfs:label "Ireland team"@en ; wdt:P569 "1947-07-17T00:00:00Z"^^xsd:dateTime .
wd:Q54 rdfs:label "John Smith"@en ; wdt:P31 wd:Q4167410 . wd:Q55 rdfs:label "Embassy of France in Germany"@en .
wd:Q56 rdfs:label "University of Gambia"@en . wd:Q57 rdfs:label "Zambia"@en, "잠비아"@ko ; wdt:P1082 "+3000000000"^^xsd:decimal .
wd:Q46 rdfs:label "Nowhere"@en .
wd:Q145 rdfs:label "United Kingdom"@en ; skos:altLabel "UK"@en . wd:Q30 rdfs:label "United States"@en .
wd:Q1726 wdt:P31 wd:Q516 ; rdfs:label "Munich"@en, "München"@de ; wdt:P1082 "+1500000"^^xsd:decimal .
wd:Q1727 wdt:P31 wd:Q515 ; rdfs:label "Münchenstein"@de . wd:Q7430 rdfs:label "DNA"@en .
wd:Q900 rdfs:label "Q30"@en . wd:Q901 owl:sameAs wd:Q42 .
wd:P569 rdfs:label "date of birth"@en ; wikibase:propertyType wikibase:Time .
wd:P1082 rdfs:label "population"@en, "Einwohnerzahl"@de ; wikibase:propertyType wikibase:Quantity .
wd:P345 wikibase:propertyType wikibase:ExternalId .
wd:L7 wikibase:lemma "population"@en .
"#;

const LINKS: &[(&str, &str, u32)] = &[
    ("en.wikipedia.org", "Douglas Adams", 42),
    ("de.wikipedia.org", "Douglas Adams", 42),
    ("en.wikipedia.org", "Douglas Adams (cricketer)", 43),
    ("it.wikipedia.org", "Monaco di Baviera", 1726),
];

pub fn with_names() -> Sandbox {
    store_of(FACTS, LINKS)
}

#[test]
fn a_name_is_found_however_it_is_typed() {
    let sandbox = with_names();
    let search = |query: &str, options: &[&str]| sandbox.ok(&[&["search", "wd", query], options].concat());
    let ids = |query, options| {
        Vec::from_iter(search(query, options).lines().map(|line| line.split('\t').next().unwrap())).join(" ")
    };
    assert_eq!(
        search("douglas a", &["--lang", "de-at"]),
        "Q42\tDouglas Adams\t2\tDouglas Adams\tSchriftsteller\nQ43\tDouglas Adams\t1\tDouglas Adams\tcricketer <b>\n"
    );
    for query in ["Adams, Douglas", "ＤＯＵＧＬＡＳ", "duoglas", "souglas adams", "ouglas adams", "douglsa adms", "d"]
    {
        assert!(ids(query, &[]).starts_with("Q42 Q43"), "{query}");
    }
    for query in ["ﾀﾞｸﾞﾗｽ", "だぐらす あだむず", "アダムズ ダグラス", "道格", "道格拉斯亚当思", "دوغلاس ادمز", "q901"]
    {
        assert_eq!(ids(query, &[]), "Q42", "{query}");
    }
    assert_eq!(ids("DNA", &[]), "Q7430 Q42");
    assert_eq!(ids("munchen", &["--lang", "de"]), "Q1726 Q45 Q1727");
    assert_eq!(ids("munchen ", &["--class", "Q515"]), "Q1726");
    assert_eq!(ids("잠ㅂ", &[]), "Q57");
    assert_eq!(ids("Q30", &[]), "Q30 Q900");
    assert_eq!(
        (ids("popul", &["--type", "property"]), ids("popul", &["--type", "lexeme"])),
        ("P1082".into(), "L7".into())
    );
    assert_eq!(ids("xyzzy", &[]), "");
    let hit = &parse_lines(&search("monaco di", &["--json"]))[0];
    let fields = ["text", "match", "language", "label"].map(|field| hit[field].as_str().unwrap());
    assert_eq!(fields, ["Monaco di Baviera", "title", "it", "Munich"]);

    let refused = |code, options: &[&str]| sandbox.fails(code, &[&["search", "wd", "a"], options].concat());
    assert!(refused(2, &["--type", "human"]).contains("item, property or lexeme"));
    assert!(refused(2, &["--class", "human"]).contains("Q5"));
    assert!(refused(2, &["--class", "Q5", "--site", "enwiki"]).contains("leave out the site"));
}

/// The plain edit distance, with swaps.
fn distance(a: &[char], b: &[char]) -> usize {
    typos(&[a, &['$'; 4]].concat(), &[b, &['$'; 4]].concat())
}

#[test]
fn the_index_agrees_with_comparing_every_name() {
    let (mut random, mut facts, mut titles) = (fastrand::Rng::with_seed(17), String::new(), Vec::new());
    let letters = ['a', 'b', 'c', 'я', 'ю', '語'];
    let word = |random: &mut fastrand::Rng, length| String::from_iter((0..length).map(|_| letters[random.usize(..6)]));
    let mut names = Vec::new();
    for item in 1..=6000 {
        let links = usize::from(item % 7 == 0) + usize::from(item % 301 == 0);
        titles.extend(
            ["en.wikipedia.org", "de.wikipedia.org"]
                .into_iter()
                .take(links)
                .map(|host| (host, format!("{item}"), item)),
        );
        // The endings make the index long enough for several shards.
        for (language, ending) in [("en", 0), ("de", 0), ("fr", 400)] {
            let length = random.usize(1..11);
            let name = word(&mut random, length + ending);
            writeln!(facts, "wd:Q{item} rdfs:label \"{}\"@{language} .", name.to_uppercase()).unwrap();
            names.push((2 - links, name, item));
        }
    }
    names.sort_unstable();
    let sandbox =
        store_of(&facts, &Vec::from_iter(titles.iter().map(|(host, title, item)| (*host, title.as_str(), *item))));
    sandbox.ok(&["verify", "wd"]);
    let (store, resources) = (Store::open(&sandbox.path("wd")).unwrap(), Resources::default());
    let names = Vec::from_iter(names.iter().map(|(_, name, item)| (Vec::from_iter(name.chars().take(14)), *item)));
    let mut counts = BTreeMap::<_, usize>::new();
    for round in 0..60 {
        let (query, is_whole) = (word(&mut random, 1 + round % 10), round / 10 % 2 == 0);
        let (typed, allowed) = (Vec::from_iter(query.chars()), query.chars().count() / 4);
        let pattern =
            if is_whole { NamePattern::Whole(&query, allowed) } else { NamePattern::Beginning(&query, allowed) };
        let found = Vec::from_iter(store.names(&resources).bearers(pattern).unwrap().map(|it| it.unwrap().id.number()));
        let apart = |name: &[char]| if is_whole { distance(&typed, name) } else { typos(&typed, name) };
        let starts_well = |name: &[char]| name[0] as u32 / 128 == typed[0] as u32 / 128 || typed.get(1) == name.first();
        let bearers = |is_wanted: &dyn Fn(&[char]) -> bool| {
            let (mut seen, fitting) =
                (std::collections::BTreeSet::new(), names.iter().filter(|(name, _)| starts_well(name)));
            Vec::from_iter(fitting.filter(|(name, item)| is_wanted(name) && seen.insert(*item)).map(|&(_, item)| item))
        };
        let possible = bearers(&|name| apart(name) <= allowed);
        if allowed < 2 {
            assert_eq!(found, possible, "{pattern:?}");
        } else {
            let certain = bearers(&|name| name.starts_with(&typed[..4]) && apart(name) == 2 || apart(name) < 2);
            assert!(found.iter().all(|item| possible.contains(item)), "{pattern:?}");
            assert!(certain.iter().all(|item| found.contains(item)), "{pattern:?}");
        }
        *counts.entry((is_whole, allowed)).or_default() += found.len();
    }
    assert!(counts.len() == 6 && counts.values().all(|&count| count > 5), "{counts:?}");
}

#[test]
fn a_name_matches_only_if_one_candidate_clearly_wins() {
    let sandbox = with_names();
    let rows = [
        ("Douglas Adams,,,", ",ambiguous,,Q42|Q43"),
        ("Douglas Adams,1952,,", "Q42,exact,Q42,"),
        ("\"ADAMS, DOUGLAS\",1 May 1876,,", "Q43,exact,Q43,"),
        ("Douglas Adams,,uk,", "Q42,exact,Q42,"),
        ("Douglas Adams,,Q30|Q31,", "Q43,exact,Q43,"),
        ("Douglas Adams,1999,,", ",ambiguous,,Q42|Q43"),
        ("Douglas Adams,1952,United States,", ",ambiguous,,Q42|Q43"),
        ("Duoglas Adams,1952,,", "Q42,exact,Q42,"),
        ("Duoglas Adams,,,", ",none,,Q42|Q43"),
        ("Someone Else,,,nm2", "Q43,exact,Q43,"),
        ("Wolfgang Amadeus Mozrat,,,", ",none,,Q44"),
        ("Someone Else,1800,,nm2", ",ambiguous,,Q43"),
        ("Mercury,,UK,", ",ambiguous,,Q51|Q50"),
        ("Mercury,,British,", ",ambiguous,,Q50|Q51"),
        ("Iceland team,1947,,", ",ambiguous,,Q53|Q52"),
        ("John Smith,1950,,", ",ambiguous,,Q54"),
        ("Embassy of Germany in France,,,", ",ambiguous,,Q55"),
        ("\"Germany, Embassy of France in\",,,", "Q55,exact,Q55,"),
        ("p569,,,", ",none,,"),
        ("Wolfgang Amadeus Mozart,1900,,", ",ambiguous,,Q44"),
        ("Munchen,,,", "Q1726,exact,Q1726,"),
        ("UK,,,", "Q145,exact,Q145,"),
        ("Uk,,,", ",ambiguous,,Q145"),
        ("Munick,,,", ",none,,Q1726"),
        ("Atlantis,1952,,", ",none,,"),
    ];
    sandbox.write(
        "people.csv",
        rows.iter().fold("name,Born,country,imdb\n".to_owned(), |table, row| table + row.0 + "\n"),
    );
    let command = "enrich wd people.csv --by name --name --columns id --evidence born=P569 --evidence 3=P27 --evidence";
    let enriched = sandbox.ask(&format!("{command} imdb=P345"));
    assert_eq!(Vec::from_iter(enriched.lines().skip(1)), rows.map(|(row, added)| format!("{row},{added}")));
    for (evidence, message) in
        [("died=P570", "no column named \"died\""), ("imdb", "has no ="), ("imdb=P1,P2", "one path")]
    {
        let error = sandbox.fails(2, &Vec::from_iter(command.split(' ').chain([evidence])));
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn a_store_of_the_first_release_is_searched_like_a_new_one() {
    let (sandbox, released) = (Sandbox::new(), repository().join("tests/released/0.1.0"));
    sandbox.ok(&["convert", released.join("inputs/dump.ttl").to_str().unwrap(), "-o", "wd"]);
    let search = |store: &str| sandbox.ok(&["search", store, "birchwik", "--json"]);
    assert!(search("wd").contains("\"typos\":1"));
    assert_eq!(search(released.join("store").to_str().unwrap()), search("wd"));
}
