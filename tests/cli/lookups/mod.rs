//! `get`, `resolve`, `enrich`, `describe`, `search` and `serve`, on one small store and one small wiki.

mod describe;
mod enrich;
mod get;
#[cfg(feature = "serve")]
pub mod http;
#[cfg(feature = "serve")]
mod limits;
#[cfg(feature = "serve")]
mod mediawiki;
mod missing_tables;
mod names;
#[cfg(feature = "serve")]
mod page;
#[cfg(feature = "serve")]
mod reconcile;
mod resolve;
mod search;
#[cfg(feature = "serve")]
mod serve;

use wikimill_model::title::write_article_url;

use crate::support::Sandbox;

const PREFIXES: &str = "
@prefix wd: <http://www.wikidata.org/entity/> . @prefix wdt: <http://www.wikidata.org/prop/direct/> .
@prefix p: <http://www.wikidata.org/prop/> . @prefix ps: <http://www.wikidata.org/prop/statement/> .
@prefix psv: <http://www.wikidata.org/prop/statement/value/> . @prefix pq: <http://www.wikidata.org/prop/qualifier/> .
@prefix pr: <http://www.wikidata.org/prop/reference/> . @prefix wdno: <http://www.wikidata.org/prop/novalue/> .
@prefix wds: <http://www.wikidata.org/entity/statement/> . @prefix wdv: <http://www.wikidata.org/value/> .
@prefix wdref: <http://www.wikidata.org/reference/> . @prefix wikibase: <http://wikiba.se/ontology#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix schema: <http://schema.org/> .
@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix prov: <http://www.w3.org/ns/prov#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
";

const FACTS: &str = r#"
wd:Q1 rdfs:label "AC/DC"@en, "AC \"DC\""@de, "ACDC"@mul ; wdt:P345 "nm1" ; wdt:P17 wd:Q99 ; wdt:P373 "not an id" ;
    p:P17 wds:Q1-a, wds:Q1-b ; p:P571 wds:Q1-c ; p:P40 wds:Q1-d .
wds:Q1-a wikibase:rank wikibase:DeprecatedRank ; ps:P17 wd:Q3 .
wds:Q1-b a wikibase:BestRank, wdno:P582 ; wikibase:rank wikibase:PreferredRank ; ps:P17 wd:Q99 ; pq:P580 _:unknown ;
    prov:wasDerivedFrom wdref:0123456789012345678901234567890123456789 .
wdref:0123456789012345678901234567890123456789 pr:P854 <https://example.org/a> .
wds:Q1-c wikibase:rank wikibase:NormalRank ; ps:P571 "1973-11-01T00:00:00Z"^^xsd:dateTime ;
    psv:P571 wdv:01234567890123456789012345678901 .
wdv:01234567890123456789012345678901 wikibase:timeValue "1973-11-01T00:00:00Z"^^xsd:dateTime ;
    wikibase:timePrecision 10 ; wikibase:timeCalendarModel wd:Q1985727 .
wds:Q1-d a wdno:P40 ; wikibase:rank wikibase:NormalRank .
wd:Q2 rdfs:label "Australia"@en, "Australien"@de ; wdt:P345 "shared" .
wd:Q10 wdt:P345 "shared", "nm10" ; wdt:P214 "123" .
wd:Q99 owl:sameAs wd:Q2 .
wd:P345 wikibase:propertyType wikibase:ExternalId .
wd:P373 wikibase:propertyType wikibase:String .
"#;

const LINKS: &[(&str, &str, u32)] = &[
    ("en.wikipedia.org", "AC/DC", 1),
    ("de.wikipedia.org", "AC/DC (Band)", 1),
    ("en.wikipedia.org", "Australia", 2),
    ("de.wikipedia.org", "Australien", 2),
    ("fr.wikipedia.org", "Australie", 2),
    ("en.wikipedia.org", "100%", 3),
    ("en.wikipedia.org", "C++", 4),
    ("en.wikipedia.org", "C", 5),
    ("en.wikipedia.org", "Café society", 6),
    ("en.wikipedia.org", "Q2", 7),
    ("en.wikipedia.org", "Who?", 8),
    ("en.wikipedia.org", "Who", 9),
    ("en.wikipedia.org", "Category:Bands", 10),
    ("en.wikipedia.org", "Austin", 11),
    ("en.wikipedia.org", "Angus Young", 12),
    ("en.wiktionary.org", "café", 20),
    ("en.wiktionary.org", "Café", 21),
    ("en.wiktionary.org", "Haus", 22),
    ("ka.wikipedia.org", "თბილისი", 23),
    ("ka.wikipedia.org", "Ბათუმი", 24),
    ("tr.wikipedia.org", "İzmir", 25),
    ("tr.wikipedia.org", "Izmir", 26),
];

fn dump_with(facts: &str, links: &[(&str, &str, u32)]) -> String {
    let mut dump = format!("{PREFIXES}{facts}");
    for (host, title, item) in links {
        let mut url = Vec::new();
        write_article_url(host, title, &mut url);
        let (url, language) = (String::from_utf8(url).unwrap(), &host[..2]);
        let title = title.replace('"', "\\\"");
        dump += &format!(
            "wd:Q{item} a wikibase:Item . <{url}> a schema:Article ; schema:about wd:Q{item} ; \
             schema:inLanguage \"{language}\" ; schema:isPartOf <https://{host}/> ; schema:name \"{title}\"@{language} .\n"
        );
    }
    dump
}

/// The store `wd`, with other content.
fn store_of(facts: &str, links: &[(&str, &str, u32)]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("dump.ttl", dump_with(facts, links));
    sandbox.ok(&["convert", "dump.ttl", "-o", "wd"]);
    sandbox
}

/// The store `wd`.
fn with_store() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("dump.ttl", dump_with(FACTS, LINKS));
    sandbox.ok(&["convert", "dump.ttl", "-o", "wd", "--index", "external-ids"]);
    sandbox
}

/// Adds `wikis`, with enwiki's pages and redirects.
fn import_pages(sandbox: &Sandbox) {
    let tables = [
        (
            "page",
            "(1,0,'AC/DC',0),(2,0,'ACDC',1),(3,0,'Acca_Dacca',1),(4,0,'Ping',1),(5,0,'Pong',1),(6,0,'Angus_Young',1),\
             (7,0,'Elsewhere',1),(8,0,'No_item',0),(9,0,'Oz',0),(10,14,'Bands',0)",
        ),
        (
            "page_props",
            "(1,'wikibase_item','Q1'),(6,'wikibase_item','Q12'),(9,'wikibase_item','Q99'),(10,'wikibase_item','Q10')",
        ),
        (
            "redirect",
            "(2,0,'AC/DC','',''),(3,0,'ACDC','',''),(4,0,'Pong','',''),(5,0,'Ping','',''),(6,0,'AC/DC','','Members'),\
             (7,0,'AC/DC','de','')",
        ),
    ];
    tables.iter().for_each(|(table, rows)| sandbox.import_table("wikis", "enwiki", table, rows));
}
