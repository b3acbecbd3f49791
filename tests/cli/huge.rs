//! An entity that spans dozens of pages, which readers take one at a time.

use crate::support::Sandbox;

const PREFIXES: &str = "
    @prefix wd: <http://www.wikidata.org/entity/> . @prefix s: <http://www.wikidata.org/entity/statement/> .
    @prefix p: <http://www.wikidata.org/prop/> . @prefix wdt: <http://www.wikidata.org/prop/direct/> .
    @prefix pq: <http://www.wikidata.org/prop/qualifier/> . @prefix ps: <http://www.wikidata.org/prop/statement/> .
    @prefix wikibase: <http://wikiba.se/ontology#> .\n";

fn dump(last_qualifier: &str) -> String {
    let mut dump = PREFIXES.to_owned();
    dump += "wd:Q1 wdt:P17 wd:Q2 .\nwd:Q3 wdt:P17 wd:Q2 .\n";
    dump.extend((10..200_020).map(|number| format!("wd:Q2 wdt:P2 wd:Q{number} .\n")));
    dump.extend((0..51_000).map(|number| format!("wd:Q2 p:P1 s:Q2-{number} .\n")));
    dump + &format!("wd:Q2 wdt:P17 wd:Q3 ; p:P9 s:Q2-last .\ns:Q2-last pq:P3 \"{last_qualifier}\" .\n")
}

#[test]
fn it_is_exported_compared_and_extracted_or_refused_by_name() {
    let sandbox = Sandbox::new();
    for store in ["old", "new"] {
        sandbox.write("dump.ttl", dump(store));
        sandbox.ok(&["convert", "dump.ttl", "-o", store]);
    }
    let subset = sandbox.run_with_input(&["export", "old", "--ids", "-"], b"Q2").stdout;
    let lines = std::collections::BTreeSet::from_iter(subset.lines());
    // Four of them say that it is a subset, and of what.
    assert_eq!((subset.lines().count(), lines.len()), (251_017, 251_017));

    let change: serde_json::Value = serde_json::from_str(&sandbox.ok(&["diff", "old", "new"])).unwrap();
    let listed = |field: &str| change["compactDiff"][field].to_string();
    assert_eq!(listed("statementChangesQualOrRefOnly"), r#"["P9"]"#);
    assert_eq!(listed("statementChangesExcludingQualOrRefOnlyChanges"), "[]");

    assert_eq!(sandbox.ok(&["extract", "old", "--columns", "id,P17"]), "id,P17\nQ1,Q2\nQ2,Q3\nQ3,Q2\n");
    assert!(sandbox.fails(1, &["extract", "old", "--columns", "P2"]).contains("Q2 has more than 200000 values"));
}

#[test]
fn its_claims_follow_from_ranks_in_other_pages_and_outlast_compaction() {
    let statement = |name: &str, property: &str, value: &str, rank: &str| {
        format!(
            "wd:Q2 p:{property} s:Q2-{name} . s:Q2-{name} ps:{property} {value} ; wikibase:rank wikibase:{rank}Rank .\n"
        )
    };
    let mut dump = PREFIXES.to_owned() + "wd:Q1 wdt:P17 wd:Q2 .\n";
    dump.extend((100..40_100).map(|number| statement(&number.to_string(), "P31", &format!("wd:Q{number}"), "Normal")));
    dump += &statement("z", "P31", "wd:Q5", "Preferred");
    dump += &statement("0", "P17", "wd:Q1", "Normal");
    dump += &statement("y", "P17", "wd:Q3", "Deprecated");
    dump += &statement("x", "P214", "\"123\"", "Normal");
    let sandbox = Sandbox::new();
    sandbox.write("dump.ttl", dump);
    sandbox.ask("convert dump.ttl -o wd --index P214");
    sandbox.feed("update wd -", r#"{"type":"item","id":"Q9","lastrevid":1}"#);
    for _ in 0..2 {
        let ids = |condition: &str| sandbox.ask(&format!("extract wd -c id --no-header --where {condition}"));
        assert_eq!(["P31=Q5", "P17=Q1", "P214=123"].map(ids), ["Q2\n"; 3]);
        assert_eq!(["P31=Q100", "P17=Q3"].map(ids), [""; 2]);
        sandbox.ask("compact wd");
        sandbox.ask("verify wd");
    }
}
