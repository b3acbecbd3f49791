//! An import of SQL or of siteinfo fails or leaves a sound directory.
#![no_main]

use wikimill_fuzz::{one_thread, shown};
use wikimill_usage::Wikis;

wikimill_fuzz::target!(|text| {
    let directory = tempfile::tempdir().unwrap();
    let (dump, wikis) = (directory.path().join("dump.sql"), Wikis::create(directory.path().join("wikis")).unwrap());
    std::fs::write(&dump, text).unwrap();
    shown(wikis.import(&[dump], Some("enwiki"), &one_thread(), |_| Ok(())));
    wikis.snapshot().unwrap().verify().unwrap();
});
