//! `wikimill extract`, from stores and from dumps.

use std::fmt::Write as _;
use std::io::Write as _;
use std::process::Stdio;

use crate::support::{Sandbox, repository, shared};

const PREFIXES: &str = "@prefix wd: <http://www.wikidata.org/entity/> . @prefix wds: <http://www.wikidata.org/entity/statement/> .
@prefix wdv: <http://www.wikidata.org/value/> . @prefix wdt: <http://www.wikidata.org/prop/direct/> .
@prefix p: <http://www.wikidata.org/prop/> . @prefix ps: <http://www.wikidata.org/prop/statement/> .
@prefix psv: <http://www.wikidata.org/prop/statement/value/> . @prefix pq: <http://www.wikidata.org/prop/qualifier/> .
@prefix psn: <http://www.wikidata.org/prop/statement/value-normalized/> . @prefix pqv: <http://www.wikidata.org/prop/qualifier/value/> .
@prefix wdno: <http://www.wikidata.org/prop/novalue/> . @prefix data: <https://www.wikidata.org/wiki/Special:EntityData/> .
@prefix wikibase: <http://wikiba.se/ontology#> . @prefix schema: <http://schema.org/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix geo: <http://www.opengis.net/ont/geosparql#> .
";

/// A dump in Turtle, and the part of it that a truthy dump has.
#[derive(Default)]
struct Dump {
    truthy: String,
    rest: String,
    names: u32,
}

impl Dump {
    fn node(&mut self, pairs: &str) -> String {
        self.names += 1;
        writeln!(self.rest, "wdv:{:032x} {pairs} .", self.names).unwrap();
        format!("wdv:{:032x}", self.names)
    }

    fn statement(&mut self, id: &str, property: &str, value: &str, rank: &str, more: &str) {
        self.names += 1;
        let name = format!("wds:{id}-s{}", self.names);
        writeln!(
            self.rest,
            "wd:{id} p:{property} {name} .\n{name} ps:{property} {value} ; wikibase:rank wikibase:{rank}Rank {more} ."
        )
        .unwrap();
    }

    fn claim(&mut self, id: &str, property: &str, value: &str, more: &str) {
        writeln!(self.truthy, "wd:{id} wdt:{property} {value} .").unwrap();
        self.statement(id, property, value, "Normal", more);
    }

    /// The literal and its node.
    fn time(&mut self, day: &str, precision: u8) -> (String, String) {
        let literal = format!("\"{day}T00:00:00Z\"^^xsd:dateTime");
        (literal.clone(), self.node(&format!("wikibase:timeValue {literal} ; wikibase:timePrecision {precision}")))
    }

    fn when(&mut self, qualifier: &str, year: u32) -> String {
        let (literal, node) = self.time(&format!("{year}-01-01"), 9);
        format!("; pq:{qualifier} {literal} ; pqv:{qualifier} {node}")
    }

    fn quantity(&mut self, id: &str, property: &str, amount: &str, unit: &str, more: &str) {
        let literal = format!("\"{amount}\"^^xsd:decimal");
        let node = self.node(&format!("wikibase:quantityAmount {literal} ; wikibase:quantityUnit wd:{unit}"));
        self.claim(id, property, &literal, &format!("; psv:{property} {node} {more}"));
    }

    fn link(&mut self, id: &str, title: &str, revision: u32) {
        writeln!(self.truthy, "data:{id} schema:version {revision} .").unwrap();
        let site = "<https://en.wikipedia.org/>";
        writeln!(self.rest, "<https://en.wikipedia.org/wiki/{title}> a schema:Article ; schema:about wd:{id} ; schema:inLanguage \"en\" ; schema:isPartOf {site} ; schema:name \"{title}\"@en .").unwrap();
    }

    fn towns() -> Self {
        let mut dump = Self::default();
        dump.truthy += r#"wd:Q1 rdfs:label "Alpha"@en, "Alfa"@de ; skos:altLabel "b|c"@en, "a\\"@en .
            wd:Q2 rdfs:label "=1+1"@mul, "Beta"@en .
            wd:Q10 rdfs:label "say \"hi\",\tthen\ngo"@en ; wdt:P17 _:unknown ; a wdno:P6 .
            wd:Q20 rdfs:label "Zed"@en . wd:Q30 rdfs:label "Ay"@en . wd:Q21 owl:sameAs wd:Q20 . wd:Q516 owl:sameAs wd:Q515 .
            "#;
        for (id, property, value) in [
            ("Q1", "P31", "wd:Q515"),
            ("Q2", "P31", "wd:Q600"),
            ("Q10", "P31", "wd:Q516"),
            ("Q600", "P279", "wd:Q516"),
            ("Q515", "P279", "wd:Q600"),
            ("Q1", "P17", "wd:Q30"),
            ("Q1", "P17", "wd:Q21"),
            ("Q1", "P625", "\"Point(10.75 59.91)\"^^geo:wktLiteral"),
            ("Q2", "P625", "\"<http://www.wikidata.org/entity/Q405> Point(1 2)\"^^geo:wktLiteral"),
        ] {
            dump.claim(id, property, value, "");
        }
        dump.statement("Q2", "P17", "wd:Q30", "Deprecated", "");
        dump.truthy += "wd:Q2 wdt:P17 wd:Q20 .\n";
        dump.statement("Q2", "P17", "wd:Q20", "Preferred", "");
        dump.statement("Q2", "P17", "wd:Q40", "Normal", "");
        for (id, day, precision) in [
            ("Q1", "1952-01-01", 9),
            ("Q1", "1952-01-01", 11),
            ("Q1", "1952-03-01", 10),
            ("Q2", "-0043-03-13", 11),
            ("Q2", "-13798000000-01-01", 3),
        ] {
            let (literal, node) = dump.time(day, precision);
            dump.claim(id, "P571", &literal, &format!("; psv:P571 {node}"));
        }
        for (amount, year, ended) in [("+900", 2010, false), ("+1000", 2000, false), ("+80", 2020, true)] {
            let more = dump.when("P585", year) + &if ended { dump.when("P582", 2021) } else { String::new() };
            dump.quantity("Q1", "P1082", amount, "Q199", &more);
        }
        let standard = dump.node("wikibase:quantityAmount \"+1500000\"^^xsd:decimal ; wikibase:quantityUnit wd:Q25343");
        dump.quantity("Q1", "P2046", "+1.50", "Q712226", &format!("; psn:P2046 {standard}"));
        dump.quantity("Q2", "P2046", "-12345678901234567890.123", "Q35852", "");
        dump.link("Q1", "Alpha", 5);
        dump.link("Q10", "Alpha", 4);
        dump
    }

    fn save(&self, sandbox: &Sandbox, store: &str) {
        sandbox.write("full.ttl", format!("{PREFIXES}{}{}", self.truthy, self.rest));
        sandbox.write("truthy.ttl", format!("{PREFIXES}{}", self.truthy));
        sandbox.ok(&["convert", "full.ttl", "-o", store]);
    }
}

fn towns() -> Sandbox {
    let sandbox = Sandbox::new();
    Dump::towns().save(&sandbox, "wd");
    sandbox
}

/// The table of towns, which must be the same from the store and from the dump.
#[track_caller]
fn table(sandbox: &Sandbox, columns: &str, more: &[&str]) -> String {
    let from = |input| sandbox.ok(&[&["extract", input, "--class", "Q515", "--columns", columns], more].concat());
    assert_eq!(from("wd"), from("full.ttl"));
    from("wd")
}

#[test]
fn real_tables_equal_the_expected_ones_from_store_and_dump() {
    for (dump, class, columns, expected) in [
        ("rdf/entities.nt.bz2", "Q5", "id,label,P27,birthplace=P19.label,enwiki,jawiki", "humans"),
        ("json/2015-1000-entities.json.bz2", "Q515", "id,label,P17,enwiki", "cities-2015"),
    ] {
        let Some(dump) = shared(&format!("data/{dump}")) else { return };
        let expected = std::fs::read_to_string(shared(&format!("data/expected/{expected}.csv")).unwrap()).unwrap();
        let sandbox = Sandbox::new();
        sandbox.ok(&["convert", &dump, "-o", "wd"]);
        for input in ["wd", &dump] {
            sandbox.ok(&["extract", input, "--class", class, "--columns", columns, "-o", "out.csv"]);
            assert_eq!(sandbox.read("out.csv"), expected);
        }
        assert_eq!(std::fs::read_dir(sandbox.path("")).unwrap().count(), 2, "temporary files are left");
    }
}

#[test]
fn values_are_ordered_exact_and_at_their_precision() {
    let sandbox = towns();
    for (columns, rows) in [
        ("id,P17,P17.label", "Q1,Q20|Q30,Zed|Ay\nQ2,Q20,Zed\nQ10,,\n"),
        ("P571,P571.precision", "1952|1952-01-01|1952-03,9|11|10\n-13798499998/-13797499999|-0043-03-13,3|11\n,\n"),
        ("P1082,P1082/P585,P1082:one,P1082/P585:one", "80|900|1000,2020|2010|2000,900,2010\n,,,\n,,,\n"),
        ("P625.lat,P625.lon,P625.globe", "59.91,10.75,Q2\n,,Q405\n,,\n"),
        ("P2046.si,P2046.raw,P6", "1500000,+1.50,\n,-12345678901234567890.123,\n,,\n"),
    ] {
        assert_eq!(table(&sandbox, columns, &[]), format!("{columns}\n{rows}"));
    }
    let mixed = "area,area_unit\n1.50,Q712226\n-12345678901234567890.123,Q35852\n,\n";
    assert_eq!(table(&sandbox, "area=P2046", &[]), mixed);
    assert_eq!(table(&sandbox, "area=P2046", &["--limit", "1"]), "area\n1.50\n");
    assert_eq!(table(&sandbox, "P17", &["--ranks", "all", "--where", "id=Q2"]), "P17\nQ20|Q40\n");
}

/// Q1 was born in year 0, and has a whole and a fractional population.
fn flawed() -> Sandbox {
    let (sandbox, mut dump) = (Sandbox::new(), Dump::default());
    dump.truthy += "wd:P569 wikibase:propertyType wikibase:Time .\n";
    dump.claim("Q1", "P569", "\"+0000-00-00T00:00:00Z\"", "");
    for amount in ["+7", "+113.398"] {
        dump.quantity("Q1", "P1082", amount, "Q199", "");
    }
    dump.save(&sandbox, "wd");
    sandbox
}

#[test]
fn a_date_in_year_0_is_compared_as_a_date() {
    let sandbox = flawed();
    for (condition, rows) in [("<-500", ""), (">-500", "Q1\n"), ("=0", "Q1\n"), ("<100", "Q1\n"), (">100", "")] {
        assert_eq!(sandbox.ask(&format!("extract wd -c id --no-header --where P569{condition}")), rows, "{condition}");
    }
}

#[test]
fn a_report_holds_only_the_shown_values_to_a_type() {
    let sandbox = flawed();
    sandbox.ask("extract wd -c P1082:first::int --where P1082 -o t.csv --report t.html");
    assert_eq!(sandbox.read("t.csv").lines().nth(1), Some("7"));
    let said = sandbox.fails(1, &["extract", "wd", "-c", "born=P569::date", "-o", "t.csv", "--report", "t.html"]);
    assert!(said.contains("in born, which is not a day"), "{said}");
}

#[test]
fn text_stays_text_in_every_format() {
    let sandbox = towns();
    let as_format =
        |more: &[&str]| table(&sandbox, "label,aliases@en,n=P1082:one", &[&["--lang", "de,en"], more].concat());
    let csv = "label,aliases@en,n\nAlfa,a\\\\|b\\|c,900\n'=1+1,,\n\"say \"\"hi\"\",\tthen\ngo\",,\n";
    assert_eq!(as_format(&[]), csv);
    assert_eq!(as_format(&["--verbatim"]), csv.replace("'=", "="));
    as_format(&["--ddl", "postgres", "-o", "load.csv"]);
    assert_eq!(sandbox.read("load.csv"), csv.replace("'=", "="));
    let tsv = "Alfa\ta\\\\\\\\|b\\\\|c\t900\n=1+1\t\\N\t\\N\nsay \"hi\",\\tthen\\ngo\t\\N\t\\N\n";
    assert_eq!(as_format(&["--format", "tsv", "--no-header"]), tsv);
    let json = r#"{"label":"Alfa","aliases@en":["a\\","b|c"],"n":900}
{"label":"=1+1","aliases@en":[],"n":null}
{"label":"say \"hi\",\tthen\ngo","aliases@en":[],"n":null}
"#;
    assert_eq!(as_format(&["--format", "jsonl"]), json);
    let aligned = "label                aliases@en    n\nAlfa                 a\\\\|b\\|c    900\n=1+1\nsay \"hi\",\\tthen\\ngo\n";
    assert_eq!(as_format(&["--format", "table"]), aligned);
    assert!(sandbox.run(&["extract", "wd", "-c", "label@fr"]).stderr.contains("1 cell given a leading apostrophe"));
}

#[test]
fn rows_are_chosen_by_conditions_keys_and_lists() {
    let sandbox = towns();
    for (condition, ids) in [
        ("P17=Q21", "Q1 Q2"),
        ("not P17 or P17 is unknown", "Q10"),
        ("P1082>999 or (enwiki and not P625)", "Q1 Q10"),
        ("P571<0", "Q2"),
        ("P571=1952-03 AND label='Alpha'", "Q1"),
        ("P31=Q515", "Q1 Q10"),
        ("P17.label!=Zed", "Q1"),
    ] {
        assert_eq!(
            table(&sandbox, "id", &["--where", condition]).replace('\n', " "),
            format!("id {ids} "),
            "{condition}"
        );
    }
    let keyed = sandbox.run(&["extract", "wd", "--class", "Q515", "-c", "id,enwiki", "--key", "enwiki"]);
    assert_eq!(keyed.stdout, "id,enwiki\nQ1,https://en.wikipedia.org/wiki/Alpha\n");
    assert!(
        keyed.stderr.contains("1 row left out for having no enwiki")
            && keyed.stderr.contains("1 row left out in a conflict")
    );
    assert_eq!(table(&sandbox, "id,c=P17", &["--explode", "c"]), "id,c\nQ1,Q20\nQ1,Q30\nQ2,Q20\n");

    for list in [
        "Q21\nq2\nQ999\n",
        "\u{feff}Q21\r\n\r\nhttps://www.wikidata.org/wiki/Q2 # a town\r\nQ999",
        "Q21, Q2, Q999",
        "name;Item;P17\n\"a;b\";wd:Q21;Q30\nc;;Q30\nd;Q2;Q30\ne;Q999;Q30\n",
        "My towns\n\nname,code\nx,Q21\ny,Q2\nz,Q999\n",
    ] {
        let run = sandbox.run_with_input(&["extract", "wd", "-c", "id", "--ids", "-"], list.as_bytes());
        assert_eq!(run.stdout, "id\nQ2\nQ20\n", "{list}: {}", run.stderr);
        assert!(run.stderr.contains("1 listed id not found: Q999"));
    }
    for (list, message) in [("Q1\nQ2x\n", "ids.csv:2:"), ("Q1x\nQ2\n", "ids.csv:1:"), ("a,b\nQ1,Q2\n", "--ids-column")]
    {
        sandbox.write("ids.csv", list);
        assert!(sandbox.fails(1, &["extract", "wd", "-c", "id", "--ids", "ids.csv"]).contains(message), "{list}");
    }
}

#[test]
fn mistakes_are_shown_in_place_and_leave_no_file() {
    let sandbox = towns();
    sandbox.ok(&["convert", "full.ttl", "-o", "slim", "--languages", "de", "--only", "terms,claims"]);
    for (code, request, message) in [
        (2, "absent.nt -c id,enwki", "did you mean enwiki?\n  id,enwki\n     ^^^^^"),
        (2, "wd -c Q17.label", "did you mean P17?"),
        (2, "wd -c id --class P515", "did you mean Q515?"),
        (2, "wd -c id --where (P17", "not closed"),
        (2, "wd -c id,id", "two columns"),
        (1, "wd -c id --class Q777", "never mentions Q777"),
        (1, "wd -c P1082.label", "holds quantities"),
        (1, "wd -c id --where P17=Norway", "P17.label=Norway"),
        (1, "truthy.ttl -c enwiki", "latest-all"),
        (1, "truthy.ttl -c P571", "P571.raw"),
        (1, "truthy.ttl -c P2046.unit", "P2046.amount"),
        (1, "truthy.ttl -c P1082/P585", "no qualifiers"),
        (1, "truthy.ttl -c P1082:one", ":first"),
        (1, "slim -c label", "no terms in en"),
        (1, "slim -c enwiki", "converted without sitelinks"),
        (1, "wd -c id --changed-since slim", "differ in kinds"),
    ] {
        let arguments: Vec<&str> = ["extract", "-o", "out.csv"].into_iter().chain(request.split(' ')).collect();
        let error = sandbox.fails(code, &arguments);
        assert!(error.contains(message), "{request}: {error}");
    }
    assert_eq!(std::fs::read_dir(sandbox.path("")).unwrap().count(), 4);
}

#[test]
fn changes_include_those_a_step_away() {
    let (sandbox, mut dump) = (towns(), Dump::towns());
    dump.truthy = dump.truthy.replace("\"Ay\"", "\"Aye\"").replace("wd:Q10 wdt:P31 wd:Q516 .", "");
    dump.rest = dump.rest.replace("Alpha", "Omega").replace("wd:Q10 p:P31", "wd:Q10 p:P1552");
    dump.claim("Q3", "P31", "wd:Q515", "");
    dump.save(&sandbox, "new");
    let changes = |input, more: &[&str]| {
        sandbox.ok(&[&["extract", input, "--changed-since", "wd", "--class", "Q515", "--no-header"], more].concat())
    };
    for input in ["new", "full.ttl"] {
        assert_eq!(changes(input, &["-c", "id,P17.label"]), "update,Q1,Zed|Aye\ninsert,Q3,\ndelete,Q10,\n");
    }
    assert_eq!(changes("new", &["-c", "id,c=P17.label", "--explode", "c"]), "delete,Q1,Ay\ninsert,Q1,Aye\n");
    assert_eq!(changes("new", &["-c", "enwiki.title", "--key", "enwiki"]), "delete,Alpha\ninsert,Omega\n");
    assert_eq!(changes("wd", &["-c", "id,label,P571"]), "");
}

#[test]
fn spec_files_give_the_same_tables_from_a_slim_pass_as_from_a_store() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["generate", "--entities", "3000", "-o", "dump.nt"]);
    sandbox.ok(&["convert", "dump.nt", "-o", "wd"]);
    for name in ["cities", "people", "films"] {
        let spec = repository().join(format!("examples/{name}.toml"));
        for (input, output) in [("wd", "a"), ("dump.nt", "b")] {
            sandbox.ok(&["extract", input, "--spec", spec.to_str().unwrap(), "-o", output]);
        }
        assert!(sandbox.read(&format!("a/{name}.csv")).lines().count() > 1, "{name}");
    }
    for file in std::fs::read_dir(sandbox.path("a")).unwrap() {
        let name = file.unwrap().file_name().into_string().unwrap();
        assert_eq!(sandbox.read(&format!("a/{name}")), sandbox.read(&format!("b/{name}")), "{name}");
    }
    sandbox.write("bad.toml", "[towns]\ncolums = 'id'\n");
    assert!(sandbox.fails(2, &["extract", "wd", "--spec", "bad.toml"]).contains("line 2"));
}

#[test]
#[cfg(unix)]
fn an_interrupted_pass_leaves_nothing() {
    let sandbox = Sandbox::new();
    let dump = sandbox.ok(&["generate", "--entities", "300"]);
    let mut command = sandbox.command(&["extract", "-", "-c", "id", "-o", "out.csv"]);
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    input.write_all(dump.as_bytes()).unwrap();
    assert_eq!(std::fs::read_dir(sandbox.path("")).unwrap().count(), 1);
    let interrupt = format!("kill -INT {}", child.id());
    assert!(std::process::Command::new("sh").args(["-c", &interrupt]).status().unwrap().success());
    assert!(!child.wait().unwrap().success());
    assert_eq!(std::fs::read_dir(sandbox.path("")).unwrap().count(), 0);
}
