//! Inputs that are not whole, or not as Wikidata writes them.

use crate::support::{Sandbox, repository};

const PREFIXES: &str = "@prefix wd: <http://www.wikidata.org/entity/> .
@prefix wdt: <http://www.wikidata.org/prop/direct/> .
@prefix wdno: <http://www.wikidata.org/prop/novalue/> .
@prefix p: <http://www.wikidata.org/prop/> .
@prefix ps: <http://www.wikidata.org/prop/statement/> .
@prefix pq: <http://www.wikidata.org/prop/qualifier/> .
@prefix pr: <http://www.wikidata.org/prop/reference/> .
@prefix s: <http://www.wikidata.org/entity/statement/> .
@prefix ref: <http://www.wikidata.org/reference/> .
@prefix data: <https://www.wikidata.org/wiki/Special:EntityData/> .
@prefix wikibase: <http://wikiba.se/ontology#> .
@prefix schema: <http://schema.org/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
";

fn turtle(sandbox: &Sandbox, name: &str, text: &str) {
    sandbox.write(name, [PREFIXES, text, "\n"].concat());
}

fn cities() -> String {
    std::fs::read_to_string(repository().join("examples/cities.nt")).unwrap()
}

fn without(text: &str, words: &[&str]) -> String {
    text.split_inclusive('\n').filter(|line| !words.iter().any(|word| line.contains(word))).collect()
}

fn sorted_triples(text: &str) -> Vec<String> {
    let triples = oxttl::NTriplesParser::new().for_slice(text).map(|triple| format!("{} .", triple.unwrap()));
    Vec::from_iter(std::collections::BTreeSet::from_iter(triples))
}

fn table(sandbox: &Sandbox, arguments: &[&str], columns: &str) -> String {
    sandbox.ok(&[&["extract"], arguments, &["--columns", columns, "--no-header"]].concat())
}

/// The sample cities as the store `wd`.
fn with_cities() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("whole.nt", cities());
    sandbox.ok(&["convert", "whole.nt", "-o", "wd"]);
    sandbox
}

#[test]
fn what_a_filter_dropped_follows_from_the_rest() {
    let sandbox = with_cities();
    let columns = "id,label,P31,P17.label,P1082,enwiki,dewiki.title";
    let expected = table(&sandbox, &["wd", "--class", "Q515"], columns);
    let of_articles = ["/isPartOf>", "schema.org/name>", "/inLanguage>", "/Article>"];
    for dropped in [&["/prop/direct/"][..], &["/prop/direct/", "#BestRank>"], &["/direct/P279>"], &of_articles] {
        let filtered = without(&cities(), dropped);
        sandbox.write("filtered.nt", &filtered);
        sandbox.ok(&["convert", "filtered.nt", "-o", "filtered", "--force", "--index", "P17"]);
        sandbox.ok(&["verify", "filtered"]);
        assert_eq!(table(&sandbox, &["filtered", "--class", "Q515"], columns), expected, "{dropped:?}");
        assert_eq!(sorted_triples(&sandbox.ok(&["export", "filtered"])), sorted_triples(&filtered));
        assert_eq!(sandbox.ok(&["diff", "wd", "filtered"]), "");
        assert!(sandbox.ok(&["resolve", "--store", "filtered", "--property", "P17", "Q183"]).contains("Q64"));
        // From a pipe, only what the table needs is kept.
        let arguments = ["extract", "-", "--class", "Q515", "--columns", columns, "--no-header"];
        assert_eq!(sandbox.run_with_input(&arguments, filtered.as_bytes()).stdout, expected, "{dropped:?}");
    }
}

#[test]
fn a_slim_store_has_the_claims_that_only_statements_give() {
    let sandbox = with_cities();
    let question = |store| table(&sandbox, &[store, "--class", "Q515", "--where", "P17"], "id,P17,P1082");
    let of_berlin = "/Q64> <http://www.wikidata.org/prop/direct/P1082>";
    // A few statements that are marked as best give their claims without being kept.
    for (dropped, keeps) in
        [(&["/prop/direct/"][..], true), (&["/direct/P17>", "#BestRank>"], true), (&[of_berlin], false)]
    {
        sandbox.write("filtered.nt", without(&cities(), dropped));
        for only in ["claims", "terms,claims", "claims,sitelinks", "claims,references", "claims,statements"] {
            let run = sandbox.run(&["convert", "filtered.nt", "-o", "slim", "--force", "--only", only]);
            let is_widened = keeps && !only.contains("statements");
            assert_eq!(run.stderr.contains("statements are kept too"), is_widened, "{dropped:?} {}", run.stderr);
            assert_eq!(question("slim"), question("wd"), "{dropped:?} {only}");
        }
    }
    // A pipe and a part are read once, which is enough if the start of the input shows the lack.
    let filtered = without(&cities(), &["/prop/direct/"]);
    sandbox.write("filtered.nt", &filtered);
    sandbox.run_with_input(&["convert", "-", "-o", "piped", "--only", "claims"], filtered.as_bytes());
    sandbox.ok(&["convert", "filtered.nt", "--part", "1/1", "-o", "part", "--only", "claims"]);
    sandbox.ok(&["link", "part", "-o", "linked"]);
    assert_eq!([question("piped"), question("linked")], [question("wd"), question("wd")]);

    sandbox.write("filtered.nt", without(&cities(), &["/direct/P17>", "#BestRank>"]));
    sandbox.ok(&["convert", "filtered.nt", "--part", "1/1", "-o", "part", "--force", "--only", "claims"]);
    assert!(sandbox.fails(1, &["link", "part", "-o", "refused"]).contains("statements of P17 but no wdt:"));
}

#[test]
fn a_slim_store_of_a_whole_dump_has_no_statements() {
    let sandbox = Sandbox::new();
    for dump in ["dump.nt", "dump.ttl", "dump.json"] {
        sandbox.ok(&["generate", "--entities", "800", "-o", dump]);
        sandbox.ok(&["convert", dump, "-o", "slim", "--force", "--only", "terms,claims"]);
        assert!(sandbox.ok(&["info", "slim"]).contains("holds       terms, claims\n"), "{dump}");
        assert!(!sandbox.ok(&["export", "slim"]).contains("/entity/statement/"), "{dump}");
    }
}

#[test]
fn a_slim_store_has_every_claim_however_many_are_missing() {
    let sandbox = Sandbox::new();
    let dump = sandbox.ok(&["generate", "--entities", "500"]);
    sandbox.run_with_input(&["convert", "-", "-o", "wd"], dump.as_bytes());
    let question = |store| table(&sandbox, &[store], "id,P31,P17,P50,P2860");
    for one_in in [1, 5, 100] {
        let is_dropped = |line: &str| {
            let number = line.split(['Q', '>']).nth(1).and_then(|number| number.parse::<u32>().ok());
            line.contains("/prop/direct/P")
                && !line.contains("/P31>")
                && number.is_some_and(|number| number % one_in == 0)
        };
        sandbox.write("filtered.nt", String::from_iter(dump.split_inclusive('\n').filter(|line| !is_dropped(line))));
        sandbox.ok(&["convert", "filtered.nt", "-o", "slim", "--force", "--only", "claims"]);
        assert_eq!(question("slim"), question("wd"), "{one_in}");
    }
}

#[test]
fn a_slim_store_of_real_entities_stays_slim() {
    let Some(dump) = crate::support::shared("data/rdf/entities.nt.bz2") else { return };
    let sandbox = Sandbox::new();
    sandbox.ok(&["convert", &dump, "-o", "slim", "--only", "terms,claims"]);
    assert!(sandbox.ok(&["info", "slim"]).contains("holds       terms, claims\n"));
    // This entity has statements and no `wdt:` triples.
    assert_eq!(table(&sandbox, &["slim", "--where", "id=Q37599471"], "P119"), "Q533697\n");
}

#[test]
fn standard_units_are_refused_in_the_export_of_a_json_store() {
    let sandbox = Sandbox::new();
    for (dump, code) in [("dump.nt", 0), ("dump.json", 1)] {
        sandbox.ok(&["generate", "--entities", "400", "-o", dump]);
        sandbox.ok(&["convert", dump, "-o", "wd", "--force"]);
        sandbox.ok(&["export", "wd", "-o", "export.nt"]);
        let messages = sandbox.fails(code, &["extract", "export.nt", "--columns", "P2046.si"]);
        assert_eq!(messages.contains("no normalised amounts"), code == 1, "{messages}");
    }
}

#[test]
fn classes_are_refused_where_p31_means_something_else() {
    let sandbox = Sandbox::new();
    for (label, code) in [("instance of", 0), ("founder", 1)] {
        let filler = format!("wd:Q9 schema:description \"{}\"@fr .", "x".repeat(1 << 20));
        let text = format!(
            "{PREFIXES}data:Q1 a schema:Dataset ; schema:about wd:Q1 .\nwd:Q1 a wikibase:Item ; wdt:P31 wd:Q5 .
             wd:P31 a wikibase:Property ; rdfs:label \"{label}\"@en .\n{filler}\n"
        );
        sandbox.write("other.ttl", text.replace("www.wikidata.org", "other.example"));
        sandbox.ok(&["convert", "other.ttl", "-o", "other", "--force"]);
        for input in ["other", "other.ttl"] {
            let run = sandbox.run(&["extract", input, "--class", "Q5", "--columns", "id", "--no-header"]);
            assert_eq!((run.code, &*run.stdout), (code, if code == 0 { "Q1\n" } else { "" }), "{}", run.stderr);
            assert_eq!(run.stderr.contains("not labelled"), code == 1);
        }
    }
}

#[test]
fn ranks_alone_give_the_best_values() {
    let sandbox = Sandbox::new();
    turtle(
        &sandbox,
        "ranks.ttl",
        "wd:Q1 p:P17 s:Q1-a, s:Q1-b . s:Q1-a ps:P17 wd:Q7 . s:Q1-b ps:P17 wd:Q8 ; wikibase:rank wikibase:PreferredRank .
         wd:Q2 p:P17 s:Q2-a . s:Q2-a ps:P17 wd:Q7 ; wikibase:rank wikibase:DeprecatedRank .
         wd:Q3 p:P17 s:Q3-a, s:Q3-b . s:Q3-a ps:P17 wd:Q7 . s:Q3-b a wdno:P17 ; wikibase:rank wikibase:PreferredRank .
         wd:Q4 p:P17 [ ps:P17 wd:Q9 ] .",
    );
    assert_eq!(table(&sandbox, &["ranks.ttl"], "id,P17"), "Q1,Q8\nQ2,\nQ3,\nQ4,Q9\n");
    assert_eq!(table(&sandbox, &["ranks.ttl", "--where", "P17"], "id"), "Q1\nQ4\n");
}

/// Q1 has a statement of each rank, Q2 only a deprecated one, and Q3 a class that a preferred one outranks.
fn ranked_entities() -> String {
    let mut text = String::new();
    for (index, (id, property, value, rank, is_best)) in [
        (1, 1082, "100", "Normal", false),
        (1, 1082, "200", "Preferred", true),
        (1, 1082, "300", "Deprecated", false),
        (1, 31, "wd:Q7", "Normal", true),
        (2, 31, "wd:Q7", "Deprecated", false),
        (3, 31, "wd:Q7", "Normal", false),
        (3, 31, "wd:Q8", "Preferred", true),
    ]
    .into_iter()
    .enumerate()
    {
        let node = format!("s:Q{id}-{index}");
        text += &format!("wd:Q{id} p:P{property} {node} .\n{node} ps:P{property} {value} .\n");
        text += &format!("{node} wikibase:rank wikibase:{rank}Rank .\n");
        if is_best {
            text += &format!("{node} a wikibase:BestRank .\nwd:Q{id} wdt:P{property} {value} .\n");
        }
    }
    text
}

#[test]
fn the_best_values_survive_the_loss_of_ranks() {
    let sandbox = Sandbox::new();
    let rank = "wikibase:rank";
    for dropped in
        [&[][..], &[rank], &[rank, "BestRank"], &[rank, "wdt:"], &["PreferredRank"], &["DeprecatedRank", "NormalRank"]]
    {
        turtle(&sandbox, "in.ttl", &without(&ranked_entities(), dropped));
        sandbox.ok(&["convert", "in.ttl", "-o", "wd", "--force"]);
        let expected = "Q1,200,200,Q7\nQ2,,,\nQ3,,,Q8\n";
        assert_eq!(table(&sandbox, &["wd"], "id,P1082,P1082:one,P31"), expected, "{dropped:?}");
        assert_eq!(table(&sandbox, &["wd", "--class", "Q7"], "id"), "Q1\nQ3\n", "{dropped:?}");
        assert!(sandbox.ok(&["get", "wd", "Q2"]).contains(r#""rank":"deprecated""#), "{dropped:?}");
        assert_eq!(sandbox.ok(&["get", "wd", "Q3"]).matches(r#""rank":"preferred""#).count(), 1, "{dropped:?}");
    }
}

#[test]
fn claims_stand_in_for_statements_that_lost_their_values() {
    let sandbox = Sandbox::new();
    for dropped in [&["ps:", "wikibase:"][..], &["ps:"], &["ps:P1082"], &["ps:P1082 200"]] {
        turtle(&sandbox, "in.ttl", &without(&ranked_entities(), dropped));
        sandbox.ok(&["convert", "in.ttl", "-o", "wd", "--force"]);
        let expected = "Q1,200,200,Q7\nQ2,,,\nQ3,,,Q8\n";
        assert_eq!(table(&sandbox, &["wd"], "id,P1082,P1082:one,P31:one"), expected, "{dropped:?}");
        let entity: serde_json::Value = serde_json::from_str(&sandbox.ok(&["get", "wd", "Q1"])).unwrap();
        let [population, class] = ["P1082", "P31"].map(|property| entity["claims"][property].to_string());
        assert!(population.contains("200") && !population.contains("100") && class.contains("Q7"), "{entity}");
    }
}

#[test]
fn https_in_place_of_http_is_named() {
    let sandbox = Sandbox::new();
    let (entity, label) = ("://www.wikidata.org/entity/", "<http://www.w3.org/2000/01/rdf-schema#label>");
    for line in [
        format!("<https{entity}Q9> {label} \"x\"@en ."),
        format!("<http{entity}Q9> <https://www.wikidata.org/prop/direct/P17> <http{entity}Q1> ."),
        format!("<http{entity}Q9> <http://www.wikidata.org/prop/direct/P31> <https{entity}Q515> ."),
        format!("<http{entity}Q9> <http://www.wikidata.org/prop/direct/P17> <https{entity}Q1> ."),
        format!("<https://en.wikipedia.org/wiki/X> <http://schema.org/about> <https{entity}Q9> ."),
        format!("<http{entity}Q9> <http://www.wikidata.org/prop/P17> <https{entity}statement/Q9-a> ."),
        format!("<https://en.wikipedia.org/wiki/X> <https://schema.org/about> <http{entity}Q9> ."),
    ] {
        sandbox.write("mixed.nt", cities() + &line + "\n");
        assert!(sandbox.fails(1, &["convert", "mixed.nt", "-o", "wd"]).contains("http and https"), "{line}");
        assert!(sandbox.fails(1, &["extract", "mixed.nt", "--columns", "label,P17,enwiki"]).contains("http and https"));
    }
    // A URL value may be anything.
    turtle(&sandbox, "value.ttl", &format!("wd:Q1 wdt:P856 <https{entity}Q5> ."));
    assert_eq!(table(&sandbox, &["value.ttl"], "P856"), format!("https{entity}Q5\n"));

    for (evidence, code) in [
        ("wd:P9000 wikibase:propertyType wikibase:WikibaseItem .", 1),
        ("wd:Q2 wdt:P9000 wd:Q6 .", 1),
        ("wd:Q2 wdt:P9000 wd:Q6 . wd:P9000 wikibase:propertyType wikibase:Url .", 0),
        ("wd:Q2 wdt:P9000 wd:Q6, <https://example.org/> .", 0),
    ] {
        turtle(&sandbox, "value.ttl", &format!("wd:Q1 wdt:P9000 <https{entity}Q5> . {evidence}"));
        let run = sandbox.run(&["extract", "value.ttl", "--columns", "P9000"]);
        assert_eq!((run.code, run.stderr.contains("http and https")), (code, code == 1), "{evidence}");
    }

    sandbox.write("http.nt", cities());
    sandbox.write("https.nt", cities().replace("http://www.wikidata.org", "https://www.wikidata.org"));
    assert!(sandbox.fails(1, &["convert", "http.nt", "https.nt", "-o", "wd"]).contains("http and https"));
    let as_given = ["https.nt", "--concept-uri", "https://www.wikidata.org/entity/"];
    assert_eq!(table(&sandbox, &as_given, "id,P17.label"), table(&sandbox, &["http.nt"], "id,P17.label"));

    sandbox.write("other.nt", cities().replace("www.wikidata.org", "example.org"));
    assert!(sandbox.fails(1, &["convert", "http.nt", "other.nt", "-o", "wd"]).contains("one Wikibase"));
}

#[test]
fn simplified_json_is_named() {
    let sandbox = Sandbox::new();
    let ordinary = r#"{"id":"Q1","labels":{"en":{"language":"en","value":"x"}}}"#;
    for simplified in [
        r#""labels":{"en":"x"}"#,
        r#""claims":{"P31":["Q5"]}"#,
        r#""claims":{"P31":[{"value":"Q5","qualifiers":{}}]}"#,
        r#""sitelinks":{"enwiki":"X"}"#,
        r#""label":"x""#,
        r#""P31":["Q5"]"#,
        r#""enwiki":"X""#,
        r#""statements":{"P31":[{"property":{"id":"P31"},"value":{"type":"value","content":"Q5"}}]}"#,
    ] {
        for before in ["", ordinary] {
            sandbox.write("a.json", format!("{before}\n{{\"id\":\"Q2\",{simplified}}}\n"));
            assert!(sandbox.fails(1, &["convert", "a.json", "-o", "wd"]).contains("a.json:2: this is simplified JSON"));
        }
    }
}

#[test]
fn claims_are_read_under_the_key_statements() {
    let sandbox = Sandbox::new();
    let snak = r#"{"snaktype":"value","property":"P31","datavalue":{"type":"wikibase-entityid","value":{"id":"Q5"}}}"#;
    sandbox.write("a.json", format!(r#"{{"id":"Q1","statements":{{"P31":[{{"mainsnak":{snak}}}]}}}}"#));
    assert_eq!(table(&sandbox, &["a.json"], "id,P31"), "Q1,Q5\n");
}

#[test]
fn a_subset_keeps_the_date_of_its_source() {
    let sandbox = Sandbox::new();
    let time = |year| format!("\"{year}-06-01T00:00:00Z\"^^<http://www.w3.org/2001/XMLSchema#dateTime>");
    let [edited, elected, newest] = [2015, 2020, 2025].map(time);
    let text = format!(
        "data:Q1 schema:dateModified {edited} . data:Q2 schema:dateModified {newest} . wd:Q2 a wikibase:Item .
         wd:Q1 p:P6 s:Q1-a, s:Q1-b . s:Q1-a ps:P6 wd:Q7 ; pq:P582 {elected} . s:Q1-b ps:P6 wd:Q8 ; pq:P580 {elected} ."
    );
    turtle(&sandbox, "source.ttl", &text);
    sandbox.ok(&["convert", "source.ttl", "-o", "source"]);
    sandbox.ok(&["export", "source", "--where", "id=Q1", "-o", "subset.nt"]);
    sandbox.ok(&["convert", "subset.nt", "-o", "subset"]);
    sandbox.ok(&["export", "subset", "-o", "again.nt"]);
    for input in ["subset.nt", "again.nt"] {
        assert_eq!(table(&sandbox, &[input], "id,P6:one"), "Q1,Q8\n");
    }
}

#[test]
fn claims_that_only_late_entities_lack_are_not_lost() {
    let sandbox = Sandbox::new();
    let label = "x".repeat(500);
    let early =
        String::from_iter((10..2500).map(|id| format!("wd:Q{id} rdfs:label \"{label}\"@en ; wdt:P17 wd:Q7 .\n")));
    for (rank, cell) in [("Normal", "Q8"), ("Deprecated", "")] {
        let late = format!("wd:Q1 p:P17 s:Q1-a .\ns:Q1-a wikibase:rank wikibase:{rank}Rank ; ps:P17 wd:Q8 .");
        turtle(&sandbox, "late.ttl", &format!("{early}wd:Q1 a wikibase:Item .\n{late}"));
        assert!(table(&sandbox, &["late.ttl"], "id,P17").starts_with(&format!("Q1,{cell}\n")));
        sandbox.ok(&["convert", "late.ttl", "-o", "slim", "--force", "--only", "claims"]);
        assert!(table(&sandbox, &["slim"], "id,P17").starts_with(&format!("Q1,{cell}\n")));
        let arguments = ["extract", "-", "--columns", "id,P17.id", "--no-header"];
        let run = sandbox.run_with_input(&arguments, sandbox.read("late.ttl").as_bytes());
        if cell.is_empty() {
            assert!(run.stdout.starts_with("Q1,\n"), "{}", run.stderr);
        } else {
            assert!(run.code == 1 && run.stderr.contains("Q1 has statements of P17 but no wdt:"), "{}", run.stderr);
        }
    }
}

#[test]
fn a_cut_export_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["generate", "--entities", "30", "-o", "dump.nt"]);
    let property = "wd:P9000 wikibase:claim p:P9000 ; wikibase:directClaim wdt:P9000 .
                    p:P9000 a rdfs:Resource . wdt:P9000 a rdfs:Resource .";
    turtle(&sandbox, "property.ttl", property);
    sandbox.ok(&["convert", "dump.nt", "property.ttl", "-o", "wd"]);
    let export = sandbox.ok(&["export", "wd"]);
    let pipe = ["extract", "-", "--columns", "id,enwiki"];
    let article = export.find("#type> <http://schema.org/Article>").unwrap();
    let subject = |start: &str| export.find(&format!("\n<http://www.wikidata.org/{start}")).unwrap() + 1;
    let places = [article / 2, article, article + 3000, subject("reference/"), subject("value/"), subject("prop/")];
    for (index, place) in places.into_iter().enumerate() {
        let cut = &export[..=place + export.as_bytes()[place..].iter().position(|&byte| byte == b'\n').unwrap()];
        sandbox.write("cut.nt", cut);
        assert!(sandbox.fails(1, &["convert", "cut.nt", "-o", "cut", "--force"]).contains("cut short"), "{index}");
        sandbox.ok(&["convert", "cut.nt", "-o", "cut", "--force", "--allow-truncated"]);
        assert!(sandbox.ok(&["info", "cut"]).contains("partial"), "{index}");
        // The later cuts lose nothing that this table shows.
        assert!(index > 2 || sandbox.run_with_input(&pipe, cut.as_bytes()).stderr.contains("cut short"), "{index}");
    }
    for dropped in ["no line has this", "wikipedia.org", "/reference/", "/value/", "#wikiGroup>", "/statement/"] {
        let filtered = without(&export, &[dropped]);
        sandbox.write("filtered.nt", &filtered);
        sandbox.ok(&["convert", "filtered.nt", "-o", "filtered", "--force"]);
        assert_eq!(sandbox.run_with_input(&pipe, filtered.as_bytes()).code, 0, "{dropped}");
    }
}

#[test]
fn an_entity_without_a_revision_yields() {
    let sandbox = Sandbox::new();
    let header = |revision: &str| format!("data:Q1 a schema:Dataset ; schema:about wd:Q1 {revision} .\n");
    let old = "wd:Q1 a wikibase:Item ; rdfs:label \"A\"@en ; wdt:P17 wd:Q7 .\n";
    let new = header("; schema:version 5") + "wd:Q1 a wikibase:Item ; rdfs:label \"B\"@en ; wdt:P17 wd:Q8 .\n";
    turtle(&sandbox, "old.ttl", old);
    turtle(&sandbox, "new.ttl", &new);
    turtle(&sandbox, "merged.ttl", "wd:Q1 <http://www.w3.org/2002/07/owl#sameAs> wd:Q2 .");
    turtle(&sandbox, "both.ttl", &(new + &header("") + old));
    for inputs in [&["old.ttl", "new.ttl"][..], &["new.ttl", "old.ttl"], &["new.ttl", "merged.ttl"], &["both.ttl"]] {
        let run = sandbox.run(&[&["extract", "--columns", "id,label,P17", "--no-header"], inputs].concat());
        assert_eq!(run.stdout, "Q1,B,Q8\n", "{inputs:?}");
        assert!(run.stderr.contains("1 older revision"), "{}", run.stderr);
    }
}

#[test]
fn copies_at_one_revision_do_not_double_unknown_values() {
    let sandbox = Sandbox::new();
    let entity = format!(
        "data:Q1 a schema:Dataset ; schema:version 5 .
         wd:Q1 a wikibase:Item ; wdt:P50 _:a, _:b ; p:P50 s:Q1-a . s:Q1-a ps:P50 _:c ; pq:P580 _:d .
         s:Q1-a <http://www.w3.org/ns/prov#wasDerivedFrom> ref:{0} .\n",
        "1".repeat(40)
    );
    let reference = format!("ref:{} pr:P50 _:e .\n", "1".repeat(40));
    turtle(&sandbox, "one.ttl", &(entity.clone() + &reference));
    turtle(&sandbox, "twice.ttl", &[&*entity, &entity.replace("_:", "_:other"), &reference].concat());
    for inputs in [&["one.ttl", "one.ttl"][..], &["twice.ttl"]] {
        sandbox.ok(&[&["convert", "-o", "wd", "--force"], inputs].concat());
        assert_eq!(sandbox.ok(&["export", "wd"]).matches("_:").count(), 5, "{inputs:?}");
    }
}

#[test]
fn a_subset_stays_known_as_one() {
    let sandbox = with_cities();
    sandbox.ok(&["export", "wd", "--where", "P17=Q183", "-o", "german.nt"]);
    sandbox.write("sorted.nt", sorted_triples(&sandbox.read("german.nt")).join("\n"));
    sandbox.ok(&["convert", "sorted.nt", "-o", "german"]);
    sandbox.ok(&["export", "german", "-o", "again.nt.gz"]);
    sandbox.ok(&["export", "wd", "--where", "id=Q90", "-o", "paris.nt"]);
    turtle(&sandbox, "more.ttl", "wd:Q1 a wikibase:Item .");
    for inputs in [&["again.nt.gz"][..], &["german.nt", "paris.nt"], &["german.nt", "more.ttl"]] {
        sandbox.ok(&[&["convert", "-o", "subset", "--force"], inputs].concat());
        sandbox.ok(&["verify", "subset"]);
        assert!(sandbox.ok(&["info", "subset"]).contains("full, subset\nselection   --where"));
        assert!(sandbox.fails(1, &["diff", "wd", "subset"]).contains("subset --where"));
    }
    assert!(
        sandbox
            .fails(1, &["extract", "german.nt", "--changed-since", "wd", "--columns", "id"])
            .contains("subset --where")
    );

    sandbox.ok(&["convert", "again.nt.gz", "-o", "again"]);
    assert_eq!(sandbox.ok(&["diff", "german", "again"]), "");
    sandbox.ok(&["convert", "paris.nt", "-o", "paris"]);
    sandbox.fails(1, &["diff", "german", "paris"]);

    let subset = sandbox.read("german.nt");
    sandbox.write("cut.nt", &subset[..=subset.trim_end().rfind('\n').unwrap()]);
    assert!(sandbox.fails(1, &["convert", "cut.nt", "-o", "cut"]).contains("cut short"));
}

#[test]
fn a_subset_has_its_class_tree_and_no_rows_for_it() {
    let sandbox = with_cities();
    for selection in [&["--class", "Q515"][..], &["--class", "Q515", "--ranks", "all"]] {
        let expected = table(&sandbox, &[&["wd"], selection].concat(), "id,label");
        sandbox.ok(&[&["export", "wd", "-o", "cities.nt"], selection].concat());
        sandbox.ok(&["convert", "cities.nt", "-o", "cities", "--force"]);
        sandbox.ok(&["export", "cities", "-o", "again.nt"]);
        for input in ["cities.nt", "cities", "again.nt"] {
            assert_eq!(table(&sandbox, &[&[input], selection].concat(), "id,label"), expected);
            assert_eq!(table(&sandbox, &[input], "id,label"), expected);
        }
        sandbox.ok(&["convert", "cities.nt", "whole.nt", "-o", "merged", "--force"]);
        assert_eq!(sorted_triples(&sandbox.ok(&["export", "merged"])), sorted_triples(&cities()));
        assert_eq!(sandbox.ok(&["diff", "wd", "merged"]), "");
    }
    // An edge that a dump has dropped does not come back from the subset.
    sandbox.write("later.nt", without(&cities(), &["/P279>"]));
    sandbox.ok(&["convert", "cities.nt", "later.nt", "-o", "later"]);
    assert!(!sandbox.ok(&["export", "later"]).contains("/P279>"));
}

#[test]
fn the_export_of_a_slim_or_partial_store_says_so() {
    let sandbox = with_cities();
    sandbox.write("cut.nt", &cities().as_bytes()[..cities().len() - 9]);
    for (options, lacking) in [
        (&["whole.nt", "--languages", "en"][..], Some("label@de")),
        (&["whole.nt", "--only", "terms,claims"], Some("enwiki")),
        (&["cut.nt", "--allow-truncated"], None),
    ] {
        sandbox.ok(&[&["convert", "-o", "first", "--force"], options].concat());
        sandbox.ok(&["export", "first", "-o", "first.nt"]);
        sandbox.ok(&["convert", "first.nt", "-o", "second", "--force"]);
        assert_eq!(sandbox.ok(&["diff", "first", "second"]), "");
        sandbox.fails(1, &["diff", "wd", "second"]);
        sandbox.fails(1, &["extract", "first.nt", "--changed-since", "wd", "--columns", "id,label"]);
        for (input, column) in ["second", "first.nt"].into_iter().filter_map(|input| Some((input, lacking?))) {
            sandbox.fails(1, &["extract", input, "--columns", column]);
        }
    }
}

#[test]
fn a_newer_slim_dump_replaces_only_its_languages() {
    let sandbox = Sandbox::new();
    for (name, revision) in [("old", 1), ("new", 2)] {
        let text = format!("data:Q1 schema:version {revision} . wd:Q1 rdfs:label \"{name}\"@en, \"{name}\"@de .");
        turtle(&sandbox, &format!("{name}.ttl"), &text);
    }
    sandbox.ok(&["convert", "new.ttl", "--languages", "en", "-o", "slim"]);
    sandbox.ok(&["export", "slim", "-o", "slim.nt"]);
    assert_eq!(table(&sandbox, &["old.ttl", "slim.nt"], "label@en,label@de"), "new,old\n");
}
