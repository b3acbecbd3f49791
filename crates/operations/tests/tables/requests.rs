//! Small hand-made inputs on which a careless reading gives a wrong table.

use std::sync::Arc;

use tempfile::TempDir;
use wikimill_output::text::{self, Format};
use wikimill_query::{Control, Error, Request, Table, read_ids};
use wikimill_store::Store;

const PREFIXES: &str =
    "@prefix wd: <http://www.wikidata.org/entity/> . @prefix s: <http://www.wikidata.org/entity/statement/> .
@prefix v: <http://www.wikidata.org/value/> . @prefix wdt: <http://www.wikidata.org/prop/direct/> .
@prefix p: <http://www.wikidata.org/prop/> . @prefix ps: <http://www.wikidata.org/prop/statement/> .
@prefix psv: <http://www.wikidata.org/prop/statement/value/> . @prefix pq: <http://www.wikidata.org/prop/qualifier/> .
@prefix wikibase: <http://wikiba.se/ontology#> . @prefix schema: <http://schema.org/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
";

/// A best-rank statement of Q1, with its claim and the pairs of its value node.
fn statement(number: u32, property: &str, value: &str, node: &str, year: Option<u32>) -> String {
    let name = format!("s:Q1-s{number}");
    let mut text = format!(
        "wd:Q1 wdt:{property} {value} ; p:{property} {name} .\n\
         {name} ps:{property} {value} ; wikibase:rank wikibase:NormalRank .\n"
    );
    text.extend(year.map(|year| format!("{name} pq:P585 \"{year}-05-05T00:00:00Z\"^^xsd:dateTime .\n")));
    if !node.is_empty() {
        text += &format!("{name} psv:{property} v:{number:032x} . v:{number:032x} {node} .\n");
    }
    text
}

fn quantities(property: &str, values: &[(u32, &str, Option<u32>)]) -> String {
    let each = |(&(amount, unit, year), number): (&(u32, &str, Option<u32>), u32)| {
        let literal = format!("\"+{amount}\"^^xsd:decimal");
        let node = format!("wikibase:quantityAmount {literal} ; wikibase:quantityUnit wd:{unit}");
        statement(number, property, &literal, &node, year)
    };
    values.iter().zip(1..).map(each).collect()
}

fn store(turtle: &str) -> (TempDir, Arc<Store>) {
    let directory = tempfile::tempdir().unwrap();
    let [dump, store] = ["dump.ttl", "store"].map(|name| directory.path().join(name));
    std::fs::write(&dump, format!("{PREFIXES}{turtle}")).unwrap();
    let options = wikimill_ingest::Options { temporary: true, ..Default::default() };
    wikimill_ingest::convert(&[dump], &store, &options, &|_| true).unwrap();
    (directory, Store::open(&store).unwrap().into())
}

fn request(columns: &str, options: &[(&str, &str)]) -> Request {
    let mut request = Request::new(columns).unwrap();
    for &(name, value) in options {
        match name {
            "class" => request.selection.add_classes(value).unwrap(),
            "where" => request.selection.conditions.push(value.parse().unwrap()),
            "lang" => request.languages = value.parse().unwrap(),
            "key" => request.set_key(value).unwrap(),
            "explode" => request.set_explode(value).unwrap(),
            _ => unreachable!(),
        }
    }
    request
}

fn table(store: &Arc<Store>, columns: &str, options: &[(&str, &str)]) -> Result<Table, Error> {
    Table::new(store.clone(), &request(columns, options), &Control::default())
}

fn changes(old: &Arc<Store>, new: &Arc<Store>, columns: &str, options: &[(&str, &str)]) -> Result<Table, Error> {
    Table::changed_since(new.clone(), old.clone(), &request(columns, options), &Control::default())
}

/// The rows as CSV with spaces between them, and the notes.
fn run(table: Result<Table, Error>) -> (String, String) {
    let (table, mut out) = (table.unwrap(), Vec::new());
    let options = text::Options { header: false, ..Format::Csv.into() };
    let summary = text::write(&table, options, &Control::default(), &mut out).unwrap();
    (String::from_utf8(out).unwrap().trim_end().replace('\n', " "), table.notes(&summary).join("\n"))
}

fn ids(list: &str, column: Option<&str>) -> String {
    match read_ids(list.as_bytes(), "list", column) {
        Ok(ids) => ids.iter().map(|id| id.to_string()).collect::<Vec<_>>().join(" "),
        Err(error) => error.to_string(),
    }
}

#[test]
fn a_hash_starts_a_comment_only_outside_a_table() {
    for list in [
        "label,id\n#MeToo,Q1\ntwo,Q2\n",
        "#MeToo,Q1\ntwo,Q2\n",
        "#a,Q1\n#b,Q2\n",
        "#,country,qid\n1,Q9,Q1\n2,Q9,Q2\n",
        "# towns, old, and new\nQ1\n# Q7, Q8\nQ2 # a town\n",
        "# a\n# b\n# c\n# d\n# e\ncountry,id\nQ9,Q1\nQ9,Q2\n",
        "# saved, today\ncountry,id\nQ9,Q1\nQ9,Q2\n",
        "# towns\nQ1, Q2",
    ] {
        assert_eq!(ids(list, None), "Q1 Q2", "{list}");
    }
    assert_eq!(ids("#,a,b\n#1,Q9,Q1\n", Some("b")), "Q1");
    assert!(ids("id,label\nQ1,a\n#Q2,b\n", None).starts_with("list:3:"));
}

#[test]
fn the_column_of_ids_is_judged_by_every_row() {
    let late = format!("city,country\n{}Q1,Q2\n", ",Q3\n".repeat(2000));
    for list in ["city,country\n,Q3\nQ1,Q2\n", "a,b\nQ1,Q2\n", "Q1,Q3\nQ2,Q3\n", "id,item\nQ1,Q2\n", &late] {
        assert!(ids(list, None).contains("several columns"), "{list}");
    }
    assert_eq!(ids("city,country\n,Q3\nQ1,Q2\n", Some("city")), "Q1");
    for list in [
        "name,code\na,\nb,\nc,\nd,\ne,\nf,Q1\ng,Q2\n",
        "\u{feff}Q1\r\n\r\nhttps://www.wikidata.org/wiki/Q2 # a town\r\n",
        "name;Item;P17\n\"a;b\";wd:Q1;Q30\nc;;Q30\nd;Q2;Q30\n",
        "My towns\n\nname,code\nx,Q1\ny,Q2\n",
        "id,qid\n7,Q1\n8,Q2\n",
        "id\nQ1, Q2\n",
    ] {
        assert_eq!(ids(list, None), "Q1 Q2", "{list}");
    }
    assert!(ids("Q1\nQ2x\n", None).starts_with("list:2:") && ids("Q1x\nQ2\n", None).starts_with("list:1:"));
}

#[test]
fn changes_matched_by_link_are_not_keyed_by_id() {
    let [(_a, old), (_b, new)] = ["One", "Uno"].map(|title| {
        store(&format!(
            "wd:Q1 rdfs:label \"a\"@en . <https://en.wikipedia.org/wiki/{title}> a schema:Article ; schema:about wd:Q1 ;
             schema:inLanguage \"en\" ; schema:isPartOf <https://en.wikipedia.org/> ; schema:name \"{title}\"@en ."
        ))
    });
    let keyed = |columns| changes(&old, &new, columns, &[("key", "enwiki")]);
    let key = |columns| keyed(columns).unwrap().fields().iter().position(|field| field.is_key);
    assert_eq!((key("id"), key("id,enwiki")), (None, Some(2)));
    let (rows, notes) = run(keyed("id"));
    assert_eq!(rows, "delete,Q1 insert,Q1");
    assert!(notes.contains("no primary key") && run(keyed("id,enwiki")).1.is_empty());
}

#[test]
fn a_year_is_ordered_as_its_first_day() {
    let day = "\"1952-01-01T00:00:00Z\"^^xsd:dateTime";
    let node = format!("wikibase:timeValue {day} ; wikibase:timePrecision 9");
    let (_directory, store) = store(&statement(1, "P569", day, &node, None));
    for (condition, rows) in [
        ("P569>=1952-01-01 and P569<1953-01-01", "1952"),
        ("P569>=1952-01 and P569<1952-01-02 and P569=1952", "1952"),
        ("P569<1952-01-01 or P569<1952-01 or P569>1952-01-01 or P569=1952-01-01", ""),
    ] {
        assert_eq!(run(table(&store, "P569", &[("where", condition)])).0, rows, "{condition}");
    }
}

#[test]
fn columns_through_the_exploded_path_follow_it() {
    let (_directory, store) = store(
        "wd:Q1 wdt:P17 wd:Q20, wd:Q30, wd:Q40 ; wdt:P31 wd:Q5, wd:Q6 . wd:Q2 wdt:P17 wd:Q40 .
         wd:Q30 rdfs:label \"b\"@en ; wdt:P36 wd:Q7, wd:Q8 . wd:Q40 rdfs:label \"a\"@en .",
    );
    let exploded = |columns, by| table(&store, columns, &[("explode", by)]);
    assert_eq!(
        run(exploded("P17.label,P17,P17.P36,P31", "P17")).0,
        ",Q20,,Q5|Q6 b,Q30,Q7|Q8,Q5|Q6 a,Q40,,Q5|Q6 a,Q40,,"
    );
    assert_eq!(run(exploded("P17,P17.label,P17.P36", "P17.P36")).0, "Q30,b,Q7 Q30,b,Q8");
    let table = exploded("P17,P17.label,P17.P36", "P17").unwrap();
    assert_eq!(table.fields().iter().map(|field| field.is_list).collect::<Vec<_>>(), [false, false, true]);
}

#[test]
fn qualifiers_stay_with_their_exploded_values() {
    let counts =
        |last| [(5, "Q199", None), (9, "Q199", Some(1990)), (9, "Q199", Some(2000)), (last, "Q199", Some(2000))];
    let [(_a, old), (_b, new)] = [7, 8].map(|last| store(&quantities("P1082", &counts(last))));
    let columns = "n=P1082,year=P1082/P585.year";
    assert_eq!(run(table(&old, columns, &[("explode", "n")])).0, "5, 7,2000 9,1990 9,2000");
    assert_eq!(run(table(&old, columns, &[("explode", "year")])).0, "7,2000 9,1990 9,2000");
    assert_eq!(run(changes(&old, &new, columns, &[("explode", "year")])).0, "delete,7,2000 insert,8,2000");

    let (_c, areas) = store(&quantities("P2046", &[(5, "Q11", Some(2000)), (5, "Q12", Some(1990))]));
    for by in ["a", "year"] {
        let rows = run(table(&areas, "a=P2046,year=P2046/P585.year", &[("explode", by)])).0;
        assert_eq!(rows, "5,Q11,2000 5,Q12,1990");
    }
}

#[test]
fn guesses_of_one_are_counted() {
    let full = statement(1, "P17", "wd:Q20", "", Some(1990)) + &statement(2, "P17", "wd:Q30", "", Some(2000));
    let (_directory, store) = store(&(full + "wd:Q2 wdt:P17 wd:Q20, wd:Q30 . wd:Q3 wdt:P17 wd:Q30 ; wdt:P131 wd:Q2 ."));
    let (rows, notes) = run(table(&store, "a=P17:one,b=P131.P17:one,c=P17:first", &[]));
    assert_eq!(rows, "Q30,,Q20 Q20,,Q20 Q30,Q20,Q30");
    assert!(notes.contains("1 cell in a took") && notes.contains("1 cell in b took") && !notes.contains("in c"));
}

#[test]
fn a_class_must_be_known_as_one_to_some_store() {
    let [(_a, old), (_b, new)] = [5, 6].map(|class| store(&format!("wd:Q1 wdt:P31 wd:Q{class} ; wdt:P17 wd:Q7 .")));
    let of = |class| changes(&old, &new, "id", &[("class", class)]);
    assert_eq!([run(of("Q5")).0, run(of("Q6")).0], ["delete,Q1", "insert,Q1"]);
    for refused in [of("Q7"), table(&new, "id", &[("class", "Q7")])] {
        assert!(refused.err().unwrap().to_string().contains("never mentions Q7 as a class"));
    }
}

#[test]
fn a_property_in_place_of_an_item_is_a_mistake() {
    let (_directory, store) = store(
        "wd:Q1 wdt:P17 wd:Q7 ; wdt:P19 wd:Q7 ; wdt:P1687 wd:P515 .
         wd:P19 a wikibase:Property ; wikibase:propertyType wikibase:WikibaseItem .",
    );
    for condition in ["P31=P515", "P17=P515", "P19!=P515"] {
        let error = table(&store, "id", &[("where", condition)]).err().unwrap();
        assert!(matches!(&error, Error::Invalid(mistake) if mistake.message.ends_with("mean Q515?")), "{error}");
    }
    assert_eq!(run(table(&store, "id", &[("where", "P1687=P515")])).0, "Q1");
}

#[test]
fn a_label_column_that_is_always_empty_gets_a_note() {
    let (_directory, store) = store("wd:Q1 rdfs:label \"a\"@en . wd:Q2 wdt:P17 wd:Q1 .");
    let notes = |language| run(table(&store, "id,label", &[("lang", language)])).1;
    assert!(notes("eng").contains("label is empty in every row: no label in eng or mul"));
    assert_eq!(notes("en"), "");
}
