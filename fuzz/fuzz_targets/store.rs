//! Every reader of a store gives an answer or an error for forged files. The input is a list of edits.
#![no_main]

use std::io::sink;
use std::sync::{Arc, LazyLock};

use wikimill_fuzz::sample::Sample;
use wikimill_fuzz::{Forger, control, one_thread, request, shown};
use wikimill_model::EntityId;
use wikimill_operations::search::Search;
use wikimill_output::text;
use wikimill_query::lookup::{Query, Resolver, Sources, backlinks, fact_sheet};
use wikimill_query::{Languages, Request, Table};
use wikimill_store::{ClassEdges, Store, Subset};

static STORE: LazyLock<(Forger, Sample)> = LazyLock::new(|| {
    let sample = Sample::store(true);
    (Forger::new(&sample.path, &|_, _, _| None), sample)
});

/// The same store before its update.
static BASE: LazyLock<(Store, Sample)> = LazyLock::new(|| {
    let sample = Sample::base(true);
    (Store::open(&sample.path).unwrap(), sample)
});

static REQUESTS: LazyLock<[Request; 8]> = LazyLock::new(|| {
    [
        "id,label,label@de,description,aliases,enwiki,dewiki.title,enwiki.badges,sitelinks,revision,modified,datatype",
        "P6:one.label,P6:all.statement,P6/P580,P1082:at(2015),P2046.lower,P571,P625.lat,P214,P856,P1448.language",
        "P131+.label,count(^P6),^P279*\n--class Q4",
        "P31,P1082,P625,P571.raw\nP6=Q3 or label=Ashby or P214=101 or P1082>100",
        "\n--long statements",
        "\n--long terms",
        "\n--long sitelinks",
        "\n--long redirects",
    ]
    .map(|typed| request(typed).unwrap())
});

fn look_up(store: &Store) {
    for id in ["Q1", "Q2", "Q9", "Q10", "Q15", "L7"].map(|id| id.parse::<EntityId>().unwrap()) {
        shown(fact_sheet(store, id, &Languages::default()));
    }
    shown(backlinks(store, EntityId::item(3), &Languages::default()));
    for (text, site) in [("a", None), ("birchwik", None), ("", Some("enwiki")), ("Eschenfort", Some("dewiki"))] {
        shown(Search { text, site, languages: &[], classes: &[], kind: None, limit: 20 }.run(store));
    }
    for (key, site, property) in [("Eschenfurt", Some("dewiki"), None), ("101", None, Some("P214"))] {
        let (sources, query) =
            (Sources { store: Some(store), wikis: None }, Query { site, property, ..Query::default() });
        shown(Resolver::new(sources, &query).and_then(|resolver| resolver.resolve(key)));
    }
}

fn read_all(store: &Store) {
    let (resources, pack) = (one_thread(), &|_: &mut Vec<u8>| Ok(()));
    shown(store.verify(&resources));
    shown(store.export(&resources, pack, &mut sink()));
    shown(store.export_json(None, &resources, pack, &mut sink()));
    shown(wikimill_query::diff::diff(&BASE.0, store, &resources, &mut sink(), |_, _| ()));
    if let Ok(entities) = store.entities() {
        let subset =
            Subset { entities, selection: String::new(), class_edges: ClassEdges::AllRanks, with_labels: true };
        shown(store.export_subset(subset, &resources, pack, &mut sink()));
    }
}

wikimill_fuzz::target!(|edits| {
    let _forgery = STORE.0.forge(edits);
    let opened = Store::open(&STORE.1.path).map(Arc::new);
    assert!(!edits.is_empty() || opened.as_ref().is_ok_and(|store| store.verify(&one_thread()).is_ok()));
    let Some(store) = shown(opened) else { return };
    store.summary();
    look_up(&store);
    for table in REQUESTS.iter().filter_map(|request| shown(Table::new(store.clone(), request, &control()))) {
        shown(text::write(&table, text::Format::JsonLines.into(), &control(), &mut sink()));
    }
    read_all(&store);
});
