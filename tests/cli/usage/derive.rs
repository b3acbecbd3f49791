use super::*;
use crate::support::repository;

fn sample() -> String {
    std::fs::read_to_string(repository().join("examples/infoboxes.ttl")).unwrap()
}

/// Converts the sample with one piece of text replaced.
fn convert(sandbox: &Sandbox, store: &str, (old, new): (&str, &str)) {
    assert!(sample().contains(old));
    sandbox.feed(&format!("convert - -o {store} --force"), &sample().replace(old, new));
}

/// Each page that this edit to the sample reaches, as `wiki:title`.
fn reached(sandbox: &Sandbox, edit: (&str, &str)) -> Vec<String> {
    convert(sandbox, "new", edit);
    let titles = |notice: &Value| {
        let name = |title| format!("{}:{title}", notice["wiki"]).replace('"', "");
        notice["titles"].as_array().unwrap().iter().map(name).collect::<Vec<_>>()
    };
    parse_lines(&sandbox.feed("dispatch w", &sandbox.ask("diff old new"))).iter().flat_map(titles).collect()
}

fn derived(options: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    convert(&sandbox, "old", ("", ""));
    ["enwiki", "dewiki"]
        .iter()
        .for_each(|wiki| _ = sandbox.ask(&format!("usage derive w old --wiki {wiki} {options}")));
    sandbox
}

#[test]
fn a_mayors_label_reaches_that_city_on_the_wikis_that_show_it() {
    let sandbox = derived("--class Q515 --columns label,P6.label");
    let paris = r#""Anne Hidalgo"@en"#;
    for (edit, pages) in [
        ((r#""Sadiq Khan"@en"#, r#""Sir Sadiq Khan"@en"#), &["enwiki:London"][..]),
        ((r#""Sadiq Khan"@de"#, r#""Sir Sadiq Khan"@de"#), &["dewiki:London"]),
        ((paris, r#""A. Hidalgo"@en"#), &["dewiki:Paris", "enwiki:Paris"]),
        ((paris, r#""Anne Hidalgo"@en, "Anne Hidalgo"@mul"#), &["dewiki:Paris"]),
        ((paris, r#""Anne Hidalgo"@en, "Anne Hidalgo"@fr"#), &[]),
        (("wdt:P6 wd:Q334155", "wdt:P6 wd:Q1035"), &["dewiki:London", "enwiki:London"]),
        (("Charles Darwin", "C. Darwin"), &[]),
    ] {
        assert_eq!(reached(&sandbox, edit), pages, "{edit:?}");
    }
}

#[test]
fn a_books_author_reaches_the_page_that_cites_it() {
    let sandbox = derived("--columns label,P6.label,P1343.label,P1343.P50.label");
    assert_eq!(reached(&sandbox, (r#"Darwin"@en"#, r#"R. Darwin"@en"#)), ["enwiki:Natural selection"]);
    assert_eq!(
        reached(&sandbox, ("P50 wd:Q1035", "P50 wd:Q42")),
        ["dewiki:Selektion (Evolution)", "enwiki:Natural selection"]
    );
    assert!(reached(&sandbox, ("P50 wd:Q1035", "P50 wd:Q1035 ; wdt:P123 wd:Q1")).is_empty());
}

#[test]
fn each_kind_of_column_records_its_aspect() {
    let sandbox = Sandbox::new();
    convert(
        &sandbox,
        "old",
        ("wdt:P6 wd:Q334155", "wdt:P6 wd:Q7 . wd:Q7 <http://www.w3.org/2002/07/owl#sameAs> wd:Q334155"),
    );
    for (columns, expected) in [
        ("id", "Q84#S"),
        ("description,aliases@de", "Q84#A.de Q84#A.mul Q84#D.en Q84#D.mul Q84#S"),
        ("P6.enwiki", "Q7#O Q84#C.P6 Q84#S Q334155#T"),
        ("P6.dewiki", "Q7#O Q84#C.P6 Q84#S Q334155#S"),
        ("P6.enwiki.badges", "Q7#O Q84#C.P6 Q84#S Q334155#S"),
        ("label --add --lang de", "Q7#O Q84#C.P6 Q84#L.de Q84#S Q334155#S"),
    ] {
        sandbox.ask(&format!("usage derive w old --wiki enwiki --columns {columns}"));
        assert_eq!(
            sandbox.ask("usage entities w London --wiki enwiki").trim().replace('\t', "#").replace('\n', " "),
            expected
        );
    }
    sandbox.ok(&["convert", repository().join("examples/cities.nt").to_str().unwrap(), "-o", "cities"]);
    for options in ["P1082/P585", "P1082:one", "P1082 --ranks all"] {
        sandbox.ask(&format!("usage derive full cities --wiki enwiki --columns {options}"));
        assert_eq!(sandbox.ask("usage entities full Paris --wiki enwiki"), "Q90\tCQR.P1082\nQ90\tS\n");
    }
}

#[test]
fn a_quantity_uses_its_units_label() {
    let area = r#"wdt:P2046 1572.0 ; <http://www.wikidata.org/prop/P2046> <http://www.wikidata.org/entity/statement/Q84-a> .
        @prefix prop: <http://www.wikidata.org/prop/statement/> . @prefix value: <http://www.wikidata.org/prop/statement/value/> .
        <http://www.wikidata.org/entity/statement/Q84-a> a wikibase:BestRank ; wikibase:rank wikibase:NormalRank ;
            prop:P2046 1572.0 ; value:P2046 <http://www.wikidata.org/value/11111111111111111111111111111111> .
        <http://www.wikidata.org/value/11111111111111111111111111111111> a wikibase:QuantityValue ;
            wikibase:quantityAmount 1572.0 ; wikibase:quantityUnit wd:Q712226 .
        wd:Q712226 rdfs:label "km²"@mul"#;
    let sandbox = Sandbox::new();
    convert(&sandbox, "old", ("wdt:P6 wd:Q334155", area));
    sandbox.ask("usage derive w old --wiki dewiki --columns P2046");
    assert_eq!(
        sandbox.ask("usage entities w London --wiki dewiki"),
        "Q84\tC.P2046\nQ84\tS\nQ712226\tL.de\nQ712226\tL.mul\n"
    );
}

#[test]
fn made_up_ids_give_way_to_real_ones() {
    let sandbox = derived("--columns label");
    let pages =
        || ["Q84", "Q90", "Q43478"].map(|item| sandbox.ask(&format!("usage pages w {item} --wiki enwiki"))).concat();
    assert_eq!(
        pages(),
        "enwiki\t3000000084\tLondon\nenwiki\t3000000090\tParis\nenwiki\t3000043478\tNatural selection\n"
    );
    for text in [
        "CREATE TABLE page (page_id x, page_namespace x, page_title x); INSERT INTO page VALUES (17867,0,'London');",
        "CREATE TABLE page_props (pp_page x, pp_propname x, pp_value x); INSERT INTO page_props VALUES (22989,'wikibase_item','Q90');",
    ] {
        sandbox.feed("import w --wiki enwiki", text);
    }
    convert(&sandbox, "new", ("schema:about wd:Q43478", "schema:about wd:Q20124"));
    sandbox.ask("usage derive w new --wiki enwiki --columns label");
    assert_eq!(pages(), "enwiki\t17867\tLondon\nenwiki\t22989\tParis\n");
    sandbox.ask("verify w");
}

fn usages_of(sandbox: &Sandbox, page: &str) -> String {
    sandbox.ask(&format!("usage entities w {page} --wiki enwiki")).trim().replace('\t', "#").replace('\n', " ")
}

#[test]
fn every_order_of_learning_a_page_id_ends_the_same() {
    let steps: [fn(&Sandbox); 5] = [
        |sandbox| _ = sandbox.ask("usage derive w old --wiki enwiki --where P6=Q334155 --columns label"),
        |sandbox| sandbox.import_table("w", "enwiki", "page", "(7,0,'London',0)"),
        |sandbox| sandbox.import_table("w", "enwiki", "page_props", "(7,'wikibase_item','Q84')"),
        |sandbox| _ = sandbox.feed("usage set w", r#"{"wiki":"enwiki","page":7,"title":"London"}"#),
        |sandbox| _ = sandbox.feed("usage set w", r#"{"wiki":"enwiki","page":7,"item":"Q84"}"#),
    ];
    for order in [&[0, 1][..], &[1, 0], &[0, 2], &[2, 0], &[0, 3], &[3, 0], &[0, 4], &[4, 0], &[0, 2, 1], &[0, 1, 2, 0]]
    {
        let sandbox = Sandbox::new();
        convert(&sandbox, "old", ("", ""));
        order.iter().for_each(|&step| steps[step](&sandbox));
        assert_eq!(
            parse_lines(&sandbox.ask("usage export w --format jsonl")),
            [json!({"wiki": "enwiki", "page": 7, "title": "London", "item": "Q84", "usages": ["Q84#L.en", "Q84#S"]})],
            "{order:?}"
        );
        assert_eq!(sandbox.ask("resolve --wikis w --site enwiki London --to enwiki.pageid"), "London\t7\n");
        sandbox.ask("usage derive w old --wiki enwiki --columns id");
        assert_eq!(usages_of(&sandbox, "London"), "Q84#S", "{order:?}");
    }
}

#[test]
fn deriving_keeps_imported_usage_and_clears_only_its_own() {
    let sandbox = Sandbox::new();
    convert(&sandbox, "old", ("", ""));
    sandbox.import_table("w", "enwiki", "page", "(7,0,'London',0),(8,0,'Paris',0)");
    sandbox.import_table("w", "enwiki", "wbc_entity_usage", "(7,'Q84','L.en'),(7,'Q5','X')");
    sandbox.ask("usage derive w old --wiki enwiki --columns label,P6");
    assert_eq!(usages_of(&sandbox, "7"), "Q5#X Q84#C.P6 Q84#L.en Q84#S");
    sandbox.ask("usage derive w old --wiki enwiki --columns P31");
    assert_eq!(usages_of(&sandbox, "7"), "Q5#X Q84#C.P31 Q84#L.en Q84#S");

    // Without enwiki's links, the store does not know the site at all.
    convert(&sandbox, "new", ("en.wikipedia.org", "sco.wikipedia.org"));
    sandbox.ask("usage derive w new --wiki enwiki --columns P31");
    assert_eq!(sandbox.ask("usage export w"), "enwiki\t7\tQ5\tX\nenwiki\t7\tQ84\tL.en\n");
    assert_eq!(sandbox.ask("resolve --store new --wikis w --site enwiki Paris"), "Paris\t\n");
}

#[test]
fn importing_usage_keeps_derived_usage_under_real_ids() {
    let sandbox = Sandbox::new();
    convert(&sandbox, "old", ("", ""));
    sandbox.ask("usage derive w old --wiki enwiki --class Q515 --columns label");
    sandbox.import_table("w", "enwiki", "wbc_entity_usage", "(7,'Q84','L.en'),(7,'Q5','X')");
    sandbox.import_table("w", "enwiki", "page", "(7,0,'London',0)");
    assert_eq!([usages_of(&sandbox, "7"), usages_of(&sandbox, "Paris")], ["Q5#X Q84#L.en Q84#S", "Q90#L.en Q90#S"]);
    sandbox.import_table("w", "enwiki", "wbc_entity_usage", "(7,'Q6','X')");
    assert_eq!(usages_of(&sandbox, "7"), "Q6#X Q84#L.en Q84#S");
    sandbox.ask("usage derive w old --wiki enwiki --class Q515 --columns id");
    assert_eq!(usages_of(&sandbox, "7"), "Q6#X Q84#S");
    sandbox.ask("verify w");
}

#[test]
fn a_page_is_cleared_when_its_items_link_leads_to_another() {
    for selection in ["", " --where P1343"] {
        let sandbox = Sandbox::new();
        convert(&sandbox, "old", ("", ""));
        sandbox.import_table("w", "enwiki", "page", "(8,0,'Paris',0),(9,0,'Lutetia',0)");
        sandbox.ask("usage derive w old --wiki enwiki --columns id");
        assert_eq!(usages_of(&sandbox, "8"), "Q90#S");
        convert(&sandbox, "new", ("Paris", "Lutetia"));
        sandbox.ask(&format!("usage derive w new --wiki enwiki --columns id{selection}"));
        assert_eq!([usages_of(&sandbox, "8"), usages_of(&sandbox, "London")], ["", "Q84#S"]);
    }
}

#[test]
fn a_missing_item_counts_as_deleted_only_in_a_whole_store() {
    let sandbox = Sandbox::new();
    let convert = |store: &str, items: &[u32]| {
        let item = |n| json!({"type": "item", "id": format!("Q{n}"), "labels": {}, "claims": {}, "sitelinks": {"enwiki": {"site": "enwiki", "title": format!("T{n}"), "badges": []}}});
        sandbox.feed(&format!("convert - -o {store}"), &json_lines(items.iter().map(item)));
    };
    let pages_after = |store: &str| {
        sandbox.ask(&format!("usage derive w {store} --wiki enwiki --columns id"));
        sandbox.ask("usage export w").lines().count()
    };
    convert("all", &[1, 2, 3]);
    convert("sample", &[4]);
    convert("later", &[1, 2]);
    sandbox.write("ids.txt", "Q1\nQ2\n");
    sandbox.feed("convert - -o subset", &sandbox.ask("export all --ids ids.txt"));
    assert_eq!(["all", "subset", "sample", "later"].map(pages_after), [3, 3, 4, 2]);
}

#[test]
fn a_store_without_sitelinks_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.feed("convert - -o terms --only terms", &sample());
    assert!(
        sandbox
            .fails(1, &["usage", "derive", "w", "terms", "--wiki", "enwiki", "--columns", "label"])
            .contains("sitelinks")
    );
    sandbox.fails(2, &["usage", "derive", "w", "terms", "--wiki", "enwiki", "--columns", "labl"]);
    assert!(!sandbox.path("w").exists());
}

/// Runs each `sh` block of the guide, and compares its output with the `text` block that follows it.
#[test]
#[cfg(unix)]
fn the_guide_shows_what_happens() {
    let (sandbox, guide) = (Sandbox::new(), std::fs::read_to_string(repository().join("docs/usage.md")).unwrap());
    std::os::unix::fs::symlink(repository().join("examples"), sandbox.path("examples")).unwrap();
    let blocks: Vec<&str> = guide.split("```").skip(1).step_by(2).collect();
    let examples: Vec<_> =
        blocks.windows(2).filter_map(|pair| Some((pair[0].strip_prefix("sh\n")?, pair[1]))).collect();
    assert!(examples.len() >= 4);
    for (commands, expected) in examples {
        let script = format!("set -e; wikimill() {{ \"$WIKIMILL\" \"$@\"; }}\n{commands}");
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &script]).env("WIKIMILL", env!("CARGO_BIN_EXE_wikimill")).current_dir(sandbox.path(""));
        let output = shell.output().unwrap();
        assert!(output.status.success(), "{commands}{}", String::from_utf8_lossy(&output.stderr));
        assert_eq!(format!("text\n{}", String::from_utf8_lossy(&output.stdout)), expected);
    }
}

#[test]
fn deriving_gives_no_advice_about_tables() {
    let run =
        derived("--columns label").run(&["usage", "derive", "w", "old", "--wiki", "enwiki", "--columns", "label"]);
    assert!(run.stderr.contains("derived the usage") && !run.stderr.contains("primary key"), "{}", run.stderr);
}
