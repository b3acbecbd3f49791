//! A key that needs a table which was never imported fails with the table's name.

use super::resolve::check;
use super::with_store;
use crate::support::Sandbox;

#[track_caller]
fn refused(sandbox: &Sandbox, arguments: &str, cause: &str) {
    let error = sandbox.fails(1, &Vec::from_iter(["resolve", "--wikis", "w"].into_iter().chain(arguments.split(' '))));
    assert!(error.contains(cause), "{arguments}: {error}");
}

#[test]
fn each_table_is_required_by_the_keys_that_need_it() {
    let sandbox = with_store();
    sandbox.import_table("w", "enwiki", "wbc_entity_usage", "(1,'Q1','S')");
    check(&sandbox, "--wikis w --store wd --site enwiki", &[("AC/DC", "Q1"), ("\"AC/DC\"", "Q1"), ("", "")]);
    refused(&sandbox, "--store wd --site enwiki ACDC", "enwiki's page and redirect dump");
    refused(&sandbox, "--store wd https://en.wikipedia.org/wiki/ACDC", "enwiki's page and redirect dump");
    refused(&sandbox, "--store wd --site dewiki ACDC", "dewiki's page and redirect dump");
    refused(&sandbox, "https://de.wikipedia.org/wiki/ACDC", "dewiki's page and redirect dump");
    refused(&sandbox, "--store wd --site enwiki --page-ids 1", "enwiki's page dump");
    refused(&sandbox, "--store wd Q1 --to enwiki.pageid", "enwiki's page dump");
    let run = sandbox.run(&["resolve", "--wikis", "w", "--store", "wd", "https://de.wikipedia.org/wiki/ACDC"]);
    assert!(run.code == 0 && run.stderr.contains("redirects on dewiki were not followed"), "{}", run.stderr);

    sandbox.import_table("w", "enwiki", "page", "(1,0,'AC/DC',0),(2,0,'ACDC',1),(3,0,'No_item',0)");
    check(&sandbox, "--wikis w --store wd --site enwiki", &[("No item", ""), ("Nothing", "")]);
    refused(&sandbox, "--store wd --site enwiki ACDC", "enwiki's redirect dump");
    refused(&sandbox, "--store wd --site enwiki --page-ids 2", "enwiki's redirect dump");
    refused(&sandbox, "https://en.wikipedia.org/wiki/AC/DC", "enwiki's page_props dump");

    sandbox.import_table("w", "enwiki", "redirect", "(2,0,'AC/DC','','')");
    check(&sandbox, "--wikis w --store wd --site enwiki", &[("ACDC", "Q1")]);
}

#[test]
fn a_made_up_id_is_never_given_as_a_page_id() {
    let sandbox = with_store();
    sandbox.ok(&["usage", "derive", "w", "wd", "--wiki", "dewiki", "--columns", "label"]);
    check(&sandbox, "--wikis w --site dewiki", &[("Australien", "Q2")]);
    refused(&sandbox, "Q2 --to dewiki.pageid", "dewiki's page dump");
    sandbox.import_table("w", "dewiki", "page", "(5,0,'Australien',0)");
    check(&sandbox, "--wikis w --to dewiki.pageid", &[("Q2", "5"), ("Q1", "")]);
}

#[test]
fn namespaces_need_their_names() {
    let sandbox = with_store();
    sandbox.import_table("w", "dewiki", "page", "(1,0,'Ulm',0),(2,14,'Ulm',0),(3,100,'Alte_Stadt',0)");
    let items = "(1,'wikibase_item','Q51'),(2,'wikibase_item','Q52'),(3,'wikibase_item','Q53')";
    sandbox.import_table("w", "dewiki", "page_props", items);
    sandbox.import_table("w", "dewiki", "wbc_entity_usage", "(3,'Q53','S')");
    check(&sandbox, "--wikis w --site dewiki", &[("Ulm", "Q51"), ("Category:Ulm", "Q52"), ("Film: Unbekannt", "")]);
    for arguments in [
        "--site dewiki Kategorie:Ulm",
        "--site dewiki portal:alte_Stadt",
        "https://de.wikipedia.org/wiki/Kategorie%3AUlm",
        "--to dewiki.title Q52",
        "--to dewiki Q53",
    ] {
        refused(&sandbox, arguments, "siteinfo-namespaces.json");
    }
    assert!(
        sandbox.fails(1, &["usage", "entities", "w", "Portal:Alte Stadt", "--wiki", "dewiki"]).contains("siteinfo")
    );
    let run = sandbox.run(&["usage", "pages", "w", "Q53"]);
    assert!(run.stdout == "dewiki\t3\t\n" && run.stderr.contains("siteinfo"), "{}{}", run.stdout, run.stderr);
    let newly_linked = r#"{"type":"wikibase-item~update","object_id":"Q9",
        "compactDiff":{"siteLinkChanges":{"dewiki":[null,"Kategorie:Ulm",false]}}}"#;
    let run = sandbox.run_with_input(&["dispatch", "w"], newly_linked.replace('\n', "").as_bytes());
    assert!(run.stdout.contains(r#""pages":[2]"#), "{}{}", run.stdout, run.stderr);

    sandbox.write("names.json", r#"{"namespaces":[{"id":14,"name":"Kategorie"},{"id":100,"name":"Portal"}]}"#);
    sandbox.ok(&["import", "w", "names.json", "--wiki", "dewiki"]);
    let cases = [("Kategorie:Ulm", "Kategorie:Ulm"), ("portal:alte_Stadt", "Portal:Alte Stadt"), ("Film:Ulm", "")];
    check(&sandbox, "--wikis w --site dewiki --to dewiki.title", &cases);
}

#[test]
#[cfg(feature = "serve")]
fn the_server_names_what_is_missing() {
    let sandbox = with_store();
    sandbox.import_table("w", "enwiki", "page", "(2,0,'ACDC',1)");
    let server = super::http::Server::start(&sandbox, "--store wd --wikis w --token secret");
    server.get("/v1/resolve?site=enwiki&key=ACDC").refuses(422, "redirect dump");
    assert_eq!(server.get("/v1/resolve?site=enwiki&key=AC%26%2347;DC").json()["answers"][0], "Q1");
    let unknown = server.get("/v1/resolve?site=dewiki&key=ACDC").json();
    assert!(unknown["warnings"][0].as_str().unwrap().contains("dewiki"), "{unknown}");
    server.post("/v1/changes", r#"{"type":"wikibase-item~update","object_id":"Q1"}"#).refuses(422, "no usage");

    sandbox.import_table("w", "enwiki", "wbc_entity_usage", "(1,'Q1','C.P17'),(2,'Q1','X'),(3,'Q1','S')");
    let rows = |query| server.get(&format!("/v1/entities/Q1/usage?{query}")).json()["rows"].as_array().unwrap().len();
    assert_eq!(["aspect=C.P17", "aspect=C.P17&exact=true"].map(rows), [2, 1]);
}

#[test]
fn a_table_shows_page_ids_and_redirects_from_the_wikis_tables() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["convert", crate::support::repository().join("examples/infoboxes.ttl").to_str().unwrap(), "-o", "s"]);
    let table =
        "extract s --where enwiki --limit 2 --columns id,enwiki.pageid,enwiki.redirects,n=count(enwiki.redirects)";
    let refusal = |command: &str| sandbox.fails(1, &Vec::from_iter(command.split(' ')));
    assert!(refusal(table).contains("pass --wikis"));
    sandbox.import_table(
        "w",
        "enwiki",
        "page",
        "(7,0,'London',0),(8,0,'Paris',0),(9,0,'The_Smoke',1),(10,0,'Lundun',1),(11,0,'Away',1)",
    );
    assert!(refusal(&format!("{table} --wikis w")).contains("page and redirect dump"));
    sandbox.import_table(
        "w",
        "enwiki",
        "redirect",
        "(9,0,'London','',''),(10,0,'The_Smoke','',''),(11,0,'Paris','fr','')",
    );
    assert_eq!(
        sandbox.ask(&format!("{table} --wikis w")),
        "id,enwiki.pageid,enwiki.redirects,n\nQ84,7,Lundun|The Smoke,2\nQ90,8,,0\n"
    );
    assert_eq!(
        sandbox.ask("extract s --wikis w --where enwiki.redirects=Lundun --columns id,sitelinks"),
        "id,sitelinks\nQ84,2\n"
    );
    assert_eq!(
        ["sitelinks>1", "sitelinks=2", "sitelinks<1"]
            .map(|test| sandbox.ask(&format!("extract s --where {test} -c id --limit 1"))),
        ["id\nQ84\n", "id\nQ84\n", "id\nQ1035\n"]
    );
    assert_eq!(sandbox.ask("resolve --store s --wikis w Q84 --to enwiki.redirects"), "Q84\tLundun|The Smoke\n");
}
