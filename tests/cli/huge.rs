//! An entity that spans dozens of pages, which readers take one at a time.

use crate::support::Sandbox;

fn dump(last_qualifier: &str) -> String {
    let mut dump =
        "@prefix wd: <http://www.wikidata.org/entity/> . @prefix s: <http://www.wikidata.org/entity/statement/> .
        @prefix p: <http://www.wikidata.org/prop/> . @prefix wdt: <http://www.wikidata.org/prop/direct/> .
        @prefix pq: <http://www.wikidata.org/prop/qualifier/> .\n"
            .to_owned();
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
