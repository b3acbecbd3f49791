//! The dates and checksums by which a store and its tables name their inputs.

use serde_json::{Value, json};

use crate::support::{Sandbox, repository};

fn info(sandbox: &Sandbox, store: &str) -> Value {
    serde_json::from_str(&sandbox.ok(&["info", store, "--json"])).unwrap()
}

/// An item without a revision, whose one mayor left office at the start of 2020.
fn town(label: &str) -> String {
    let snak = |property, kind, value| json!({"snaktype": "value", "property": property, "datavalue": {"type": kind, "value": value}});
    let end = json!({"time": "+2020-01-01T00:00:00Z", "precision": 11, "timezone": 0, "before": 0, "after": 0, "calendarmodel": "http://www.wikidata.org/entity/Q1985727"});
    let mayor = snak("P6", "wikibase-entityid", json!({"entity-type": "item", "id": "Q2"}));
    let statement =
        json!({"id": "Q1$a", "rank": "normal", "mainsnak": mayor, "qualifiers": {"P582": [snak("P582", "time", end)]}});
    let labels = json!({"en": {"language": "en", "value": label}});
    format!("{}\n", json!({"type": "item", "id": "Q1", "labels": labels, "claims": {"P6": [statement]}}))
}

#[test]
fn the_date_in_a_name_or_an_option_is_now() {
    let sandbox = Sandbox::new();
    for (name, options, date, mayor) in [
        ("wikidata-20190105-all.json", &[][..], "2019-01-05", "Q2"),
        ("20210105.json", &[], "2021-01-05", ""),
        ("20210105.json", &["--date", "2019-06-01"], "2019-06-01", "Q2"),
        ("latest-all.json", &["--date", "20190601"], "2019-06-01", "Q2"),
    ] {
        sandbox.write(name, town("A"));
        sandbox.ok(&[&["convert", name, "-o", "wd", "--force"], options].concat());
        sandbox.ok(&[&["convert", name, "-o", "part", "--force", "--part", "1/1"], options].concat());
        sandbox.ok(&["link", "part", "-o", "linked", "--force"]);
        assert_eq!(info(&sandbox, "wd")["date"], format!("{date}T00:00:00Z"));
        assert_eq!(info(&sandbox, "wd")["inputs"], info(&sandbox, "linked")["inputs"]);
        for input in [&["wd"][..], &[&[name], options].concat()] {
            let table = sandbox.ok(&[&["extract", "--columns", "id,P6:one", "--no-header"], input].concat());
            assert_eq!(table, format!("Q1,{mayor}\n"), "{input:?}");
        }
    }
    let rdf = repository().join("examples/cities.nt");
    sandbox.ok(&["convert", rdf.to_str().unwrap(), "-o", "rdf", "--date", "2030-01-01"]);
    assert_eq!(info(&sandbox, "rdf")["date"], "2030-01-01T00:00:00Z");
    assert!(sandbox.fails(2, &["convert", "20210105.json", "-o", "x", "--date", "2021-02-30"]).contains("2026-01-05"));
}

#[test]
fn the_later_dump_wins_among_copies_without_a_revision() {
    let sandbox = Sandbox::new();
    sandbox.write("20140101.json", town("A"));
    sandbox.write("20150101.json", town("B"));
    for inputs in [["20140101.json", "20150101.json"], ["20150101.json", "20140101.json"]] {
        sandbox.ok(&[&["convert", "-o", "wd", "--force"][..], &inputs].concat());
        let export = sandbox.ok(&["export", "wd"]);
        assert!(export.contains("\"B\"@en") && !export.contains("\"A\"@en"), "{export}");
        assert_eq!(info(&sandbox, "wd")["superseded_revisions"], 1);
    }
}

#[test]
fn info_and_tables_cite_each_input() {
    /// An empty gzip member, and what `sha1sum` gives for it.
    const EMPTY_GZIP: [u8; 20] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3, 3, 0, 0, 0, 0, 0, 0, 0, 0, 0];
    const SHA1: &str = "sha1:46c6643f07aa7f6bfe7118de926b86defc5087c4";
    /// From the pipeline in the manual.
    const XXH: &str = "xxh128-blocks-8M:1ebc20515d95249f6da3a6d9edfe8568";
    const LINE: &str = "<http://www.wikidata.org/entity/Q1> <http://www.w3.org/2000/01/rdf-schema#label> \"A\"@en .\n";

    let sandbox = Sandbox::new();
    sandbox.write("a.nt", LINE);
    sandbox.write("b.nt.gz", EMPTY_GZIP);
    sandbox.ok(&["convert", "./a.nt", "b.nt.gz", "-o", "wd", "--date", "2026-01-05"]);
    let text = sandbox.ok(&["info", "wd"]);
    assert!(
        text.contains(&format!("{} bytes, {XXH}", LINE.len())) && text.contains(&format!("20 bytes, {SHA1}")),
        "{text}"
    );
    for (input, checksum) in [(LINE.as_bytes(), XXH), (&EMPTY_GZIP, SHA1)] {
        sandbox.run_with_input(&["convert", "-", "-o", "piped", "--force"], input);
        let piped = &info(&sandbox, "piped")["inputs"][0];
        assert_eq!([&piped["bytes"], &piped["checksum"]], [&json!(input.len()), &json!(checksum)]);
    }

    let cite = |name, bytes, checksum| json!({"name": name, "date": "2026-01-05T00:00:00Z", "bytes": bytes, "checksum": checksum});
    let cited = format!("inputs: {}", json!([cite("a.nt", LINE.len(), XXH), cite("b.nt.gz", 20, SHA1)]));
    for input in [&["wd"][..], &["a.nt", "b.nt.gz", "--date", "2026-01-05"]] {
        let definition =
            sandbox.ok(&[&["extract", "--columns", "id", "--ddl", "postgres", "--table-name", "t"], input].concat());
        assert!(definition.contains(&cited), "{definition}");
    }
}

#[test]
fn a_subset_has_the_date_of_its_store_and_a_store_takes_no_other() {
    let (sandbox, cities) = (Sandbox::new(), crate::support::repository().join("examples/cities.nt"));
    sandbox.ok(&["convert", &cities.to_string_lossy(), "--date", "2019-01-01", "-o", "wd"]);
    sandbox.feed("convert - -o subset", &sandbox.ask("export wd --where label=Toronto"));
    for store in ["wd", "subset"] {
        assert_eq!(sandbox.ask(&format!("extract {store} --where label=Toronto -c P1082:all:one")), "P1082\n2731571\n");
    }
    assert!(sandbox.fails(2, &["extract", "wd", "--date", "2017-01-01", "-c", "id"]).contains(":at(DATE)"));
    assert!(sandbox.run(&["extract", "subset", "-c", "count(^P17)"]).stderr.contains("finds only what is in it"));
}

#[test]
fn revisions_and_edit_times_that_the_input_lacks_are_noted() {
    let sandbox = Sandbox::new();
    sandbox.feed("convert - -o wd", r#"{"type":"item","id":"Q1","claims":{}}"#);
    assert_eq!(sandbox.run(&["extract", "wd", "-c", "revision,modified"]).stderr.matches("does not state").count(), 2);
}

#[test]
fn a_subset_and_a_subset_of_that_cite_the_first_dump() {
    let sandbox = Sandbox::new();
    sandbox.write("20190105.json", town("A"));
    sandbox.ask("convert ./20190105.json -o wd");
    let input = &info(&sandbox, "wd")["inputs"][0];
    let cited = json!([{"name": "20190105.json", "date": input["date"], "bytes": input["bytes"], "checksum": input["checksum"]}]);
    for (source, subset) in [("wd", "subset"), ("subset", "inner")] {
        sandbox.feed(&format!("convert - -o {subset}"), &sandbox.ask(&format!("export {source} --where P6")));
        assert_eq!(info(&sandbox, subset)["inputs"][0]["declared"]["sources"], cited);
        assert!(sandbox.ask(&format!("info {subset}")).contains("taken from 20190105.json, 2019-01-05"));
        let definition = sandbox.ask(&format!("extract {subset} -c id --ddl postgres --table-name t"));
        assert!(definition.contains(&format!("\"sources\":{cited}")), "{definition}");
    }
}

#[test]
fn a_whole_export_keeps_a_date_that_is_in_no_header() {
    let sandbox = Sandbox::new();
    sandbox.feed("convert - -o undated", &town("A"));
    assert!(!sandbox.ask("export undated").contains("# wikimill"));
    sandbox.feed("convert - -o wd --date 2019-06-01", &town("A"));
    for (source, copy) in [("wd", "copy"), ("copy", "again")] {
        sandbox.feed(&format!("convert - -o {copy}"), &sandbox.ask(&format!("export {source}")));
        assert_eq!(info(&sandbox, copy)["date"], "2019-06-01T00:00:00Z");
        assert_eq!(sandbox.ask(&format!("extract {copy} -c P6:one --no-header")), "Q2\n");
    }
}
