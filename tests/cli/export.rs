//! Subsets: `export` with a selection or compression, and slim stores.

use std::collections::{BTreeMap, BTreeSet};

use crate::support::{Sandbox, repository, shared};

const ENTITY: &str = "<http://www.wikidata.org/entity/";

fn with_cities(options: &[&str]) -> Sandbox {
    let (sandbox, dump) = (Sandbox::new(), repository().join("examples/cities.nt"));
    sandbox.ok(&[&["convert", dump.to_str().unwrap(), "-o", "wd"], options].concat());
    sandbox
}

/// Without what the export declares of itself.
fn sorted(text: &str) -> Vec<&str> {
    let mut lines: Vec<&str> = text.lines().filter(|line| !line.contains("#Dump> <urn:wikimill:")).collect();
    lines.sort_unstable();
    lines
}

/// The lines of a whole dump that a subset of `ids` needs, by following links in the text.
fn needed<'a>(dump: &'a str, ids: &[&str]) -> Vec<&'a str> {
    let (mut said, mut pointing) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
    for line in dump.lines() {
        let [subject, predicate, object] = line.trim_end_matches(" .").splitn(3, ' ').collect::<Vec<_>>()[..] else {
            panic!()
        };
        said.entry(subject).or_default().push((line, predicate, object));
        if predicate.ends_with("/about>") || predicate.ends_with("#sameAs>") {
            pointing.entry(object).or_default().push(subject);
        }
    }
    let is_merged =
        |term: &str| said.get(term).is_some_and(|lines| lines.iter().any(|line| line.1.ends_with("#sameAs>")));
    let roots: Vec<String> = ids.iter().map(|id| format!("{ENTITY}{id}>")).collect();
    let mut open: Vec<&str> = roots.iter().map(String::as_str).chain(["<http://wikiba.se/ontology#Dump>"]).collect();
    let (mut seen, mut lines) = (BTreeSet::new(), Vec::new());
    while let Some(subject) = open.pop() {
        if !seen.insert(subject) {
            continue;
        }
        open.extend(pointing.get(subject).into_iter().flatten());
        for &(line, predicate, object) in said.get(subject).into_iter().flatten() {
            lines.push(line);
            let is_node = ["entity/statement/", "reference/", "value/", "prop/"]
                .iter()
                .any(|path| object.starts_with(&format!("<http://www.wikidata.org/{path}")));
            let is_foreign_class = object.contains("/prop/novalue/") && predicate.ends_with("#type>");
            let is_part = ["/isPartOf>", "#lexicalForm>", "#sense>"].iter().any(|name| predicate.ends_with(name));
            if is_node && !is_foreign_class || is_part || object.starts_with("_:") || is_merged(object) {
                open.push(object);
            }
        }
    }
    lines.sort_unstable();
    lines
}

/// Every `step`th entity of the store `wd` gives exactly the triples that it needs, once each.
fn check_subset(sandbox: &Sandbox, step: usize) {
    let (whole, ids) =
        (sandbox.ok(&["export", "wd"]), sandbox.ok(&["extract", "wd", "--columns", "id", "--no-header"]));
    let ids: Vec<&str> = ids.lines().filter(|id| !id.contains('-')).step_by(step).collect();
    sandbox.write("ids", ids.join("\n"));
    let subset = sandbox.ok(&["export", "wd", "--ids", "ids"]);
    let (found, expected) = (sorted(&subset), needed(&whole, &ids));
    let odd = BTreeSet::from_iter(&found).symmetric_difference(&BTreeSet::from_iter(&expected)).next().copied();
    assert_eq!((odd, found.len()), (None, expected.len()));
    assert!(found.len() > ids.len() && subset == sandbox.ok(&["export", "wd", "--ids", "ids", "--threads", "1"]));
}

#[test]
fn a_subset_has_what_its_entities_use_and_no_more() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["generate", "--entities", "600", "-o", "dump.nt"]);
    sandbox.ok(&["convert", "dump.nt", "-o", "wd"]);
    check_subset(&sandbox, 3);
}

#[test]
fn a_subset_of_real_entities_is_whole() {
    let Some(dump) = shared("data/rdf/entities.nt.bz2") else { return };
    let sandbox = Sandbox::new();
    sandbox.ok(&["convert", &dump, "-o", "wd"]);
    [1, 2].into_iter().for_each(|step| check_subset(&sandbox, step));
}

#[test]
fn a_subset_gives_the_same_table() {
    let sandbox = with_cities(&[]);
    sandbox.ok(&["export", "wd", "--class", "Q515", "--where", "P1082>1000000", "-o", "large.nt"]);
    let columns = "id,label,P17,P1082,P1082/P585,P625.lat,enwiki";
    let table = sandbox.ok(&["extract", "wd", "--class", "Q515", "--where", "P1082>1000000", "--columns", columns]);
    assert!(table.lines().count() > 2);
    assert_eq!(sandbox.ok(&["extract", "large.nt", "--columns", columns]), table);
}

#[test]
fn shared_articles_and_stray_statements_stay_with_the_chosen_item() {
    let (sandbox, article) = (Sandbox::new(), "<https://en.wikipedia.org/wiki/A>");
    let stray = format!("{ENTITY}statement/Q3-x>");
    let common = format!(
        "{article} <http://www.w3.org/1999/02/22-rdf-syntax-ns#type> <http://schema.org/Article> .\n\
         {article} <http://schema.org/inLanguage> \"en\" .\n\
         {article} <http://schema.org/isPartOf> <https://en.wikipedia.org/> .\n\
         {article} <http://schema.org/name> \"A\"@en .\n\
         {stray} <http://www.wikidata.org/prop/statement/P1> \"x\" .\n"
    );
    let own = |id| {
        format!(
            "{article} <http://schema.org/about> {ENTITY}{id}> .\n{ENTITY}{id}> <http://www.wikidata.org/prop/P1> {stray} .\n"
        )
    };
    sandbox.write("dump.nt", common.clone() + &own("Q1") + &own("Q2"));
    sandbox.ok(&["convert", "dump.nt", "-o", "wd"]);
    for id in ["Q1", "Q2"] {
        let subset = sandbox.ok(&["export", "wd", "--where", &format!("id={id}")]);
        assert_eq!(sorted(&subset), sorted(&(common.clone() + &own(id))));
    }
}

#[test]
fn the_extension_picks_the_compression() {
    let sandbox = with_cities(&[]);
    for selection in [&[][..], &["--limit", "5"]] {
        let plain = sandbox.ok(&[&["export", "wd"], selection].concat());
        for (name, magic) in [("a.nt.gz", &b"\x1f\x8b"[..]), ("a.nt.bz2", b"BZh"), ("a.nt.zst", b"\x28\xb5")] {
            sandbox.ok(&[&["export", "wd", "-o", name], selection].concat());
            assert!(std::fs::read(sandbox.path(name)).unwrap().starts_with(magic));
            sandbox.ok(&["convert", name, "-o", "again", "--force"]);
            assert_eq!(sorted(&sandbox.ok(&["export", "again"])), sorted(&plain));
        }
    }
    assert!(sandbox.fails(2, &["export", "wd", "-o", "a.nt.xz"]).contains(".zst"));
    assert!(sandbox.fails(2, &["export", "wd", "-o", "a.csv.gz"]).contains("N-Triples"));
    sandbox.fails(1, &["export", "wd", "--class", "Q99999999", "-o", "none.nt"]);
    assert!(!sandbox.path("none.nt").exists());
}

#[test]
fn a_slim_store_remembers_what_it_lacks() {
    let (full, slim) = (with_cities(&[]), with_cities(&["--languages", "en", "--only", "terms,claims"]));
    let held = ["extract", "wd", "--class", "Q515", "--columns", "id,label,P17.label"];
    assert_eq!(slim.ok(&held), full.ok(&held));
    for (column, named) in [("label@de", "--languages"), ("enwiki", "sitelinks"), ("P1082/P585", "statements")] {
        let error = slim.fails(1, &["extract", "wd", "--columns", column]);
        assert!(error.contains(named), "{error}");
    }
    assert!(slim.fails(1, &["export", "wd", "--where", "enwiki"]).contains("sitelinks"));
    assert!(!slim.ok(&["export", "wd"]).contains("@de ."));
    slim.ok(&[&held[..], &["--report", "report.html"]].concat());
    assert!(slim.read("report.html").contains("Not checked"));
}

#[test]
fn a_subset_with_labels_shows_them_without_further_rows() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["generate", "--entities", "1500", "-o", "dump.nt"]);
    sandbox.ok(&["convert", "dump.nt", "-o", "wd"]);
    let columns = "id,label,P31.label,P17.label,P17.label@de,P131.label,P6:all.label,P2046.unit.label,P1082/P459.label";
    let expected = sandbox.ok(&["extract", "wd", "--class", "Q515", "--columns", columns]);
    sandbox.ok(&["export", "wd", "--class", "Q515", "--with-labels", "-o", "subset.nt"]);
    let subset = sandbox.read("subset.nt");
    assert!(subset.contains("/P17> <http://www.w3.org/2000/01/rdf-schema#label> \"country\"@en"));
    assert_eq!(BTreeSet::from_iter(subset.lines()).len(), subset.lines().count());

    sandbox.ok(&["convert", "subset.nt", "-o", "subset"]);
    sandbox.ok(&["verify", "subset"]);
    sandbox.ok(&["export", "subset", "-o", "again.nt"]);
    sandbox.ok(&["export", "subset", "--class", "Q515", "--with-labels", "-o", "within.nt"]);
    for input in ["subset", "subset.nt", "again.nt", "within.nt"] {
        assert_eq!(sandbox.ok(&["extract", input, "--columns", columns]), expected, "{input}");
    }

    // Of a stub, it is not known that it has no links or classes.
    let country = sandbox.ask("extract subset -c P17:first --where P17 --limit 1 --no-header");
    sandbox.write("in.csv", format!("key\n{country}"));
    let enriched = sandbox.ask("enrich subset in.csv --by key --columns sitelinks,count(P31)");
    assert!(enriched.ends_with(",exact,,,\n"), "{enriched}");
}

#[test]
fn brought_labels_are_no_entities_and_yield_to_newer_ones() {
    let sandbox = with_cities(&[]);
    let dump = std::fs::read_to_string(repository().join("examples/cities.nt")).unwrap();
    sandbox.write("new.nt", dump.replace("\"Norway\"@en", "\"Norwegia\"@en").replace("2025-01-06", "2025-02-06"));
    sandbox.ok(&["convert", "new.nt", "-o", "new"]);
    for store in ["wd", "new"] {
        sandbox.ok(&["export", store, "--where", "id=Q585", "--with-labels", "-o", &format!("{store}-oslo.nt")]);
        sandbox.ok(&["convert", &format!("{store}-oslo.nt"), "-o", &format!("{store}-oslo")]);
    }
    let table = |arguments: &[&str]| sandbox.run(&[&["extract", "--no-header"], arguments].concat());
    assert_eq!(table(&["wd-oslo", "--where", "label=Norway", "--columns", "id"]).stdout, "");
    assert_eq!(table(&["wd-oslo", "--where", "P17.label=Norway", "--columns", "id"]).stdout, "Q585\n");
    assert!(table(&["wd-oslo", "--columns", "P17.enwiki"]).stderr.contains("1 value left out"));
    sandbox.write("ids.txt", "Q20\nQ585\n");
    assert!(table(&["wd-oslo", "--ids", "ids.txt", "--columns", "id"]).stderr.contains("not found: Q20"));
    assert!(sandbox.fails(1, &["get", "wd-oslo", "Q20"]).contains("outside its subset"));
    assert!(sandbox.run_with_input(&["get", "wd-oslo"], b"Q20\n").stdout.contains("missing"));

    let changes = sandbox.ok(&["diff", "wd-oslo", "new-oslo"]);
    assert!(changes.lines().count() == 1 && changes.contains(r#"~update","object_id":"Q20""#), "{changes}");
    sandbox.ok(&["export", "wd", "--where", "id=Q64", "--with-labels", "-o", "berlin.nt"]);
    sandbox.ok(&["convert", "berlin.nt", "-o", "berlin"]);
    assert_eq!(sandbox.ok(&["diff", "--force", "wd-oslo", "berlin"]).lines().count(), 2);

    for inputs in [["wd-oslo.nt", "new-oslo.nt"], ["new-oslo.nt", "wd-oslo.nt"], ["wd-oslo.nt", "new.nt"]] {
        let arguments = [&inputs[..], &["--where", "id=Q585", "--columns", "P17.label"]].concat();
        assert_eq!(table(&arguments).stdout, "Norwegia\n", "{inputs:?}");
    }
}

#[test]
fn a_subset_in_json_says_that_it_is_one_and_keeps_its_class_edges() {
    let (sandbox, cities) = (with_cities(&[]), "--class Q515 --columns id,label");
    for command in ["export wd -o all.json", "export wd --class Q515 -o some.json.gz", "convert some.json.gz -o some"] {
        sandbox.ask(command);
    }
    for command in ["convert all.json -o all", "export some -o again.json", "convert again.json -o again"] {
        sandbox.ask(command);
    }
    let expected = sandbox.ask(&format!("extract wd {cities}"));
    assert!(
        sandbox.read("again.json").contains(r#""subclassOf":[["Q"#) && !sandbox.read("all.json").contains("wikimill")
    );
    for store in ["some", "again"] {
        assert_eq!(sandbox.ask(&format!("extract {store} {cities}")), expected);
        assert_eq!(sandbox.ask(&format!("extract {store} --columns id,label")), expected);
        assert!(sandbox.run(&["diff", "all", store]).stderr.contains("the subset --class Q515"));
    }
}
