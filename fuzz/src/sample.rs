//! A small store and a small wikis directory, made by today's code, with something in every file.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use wikimill_ingest::{Options, Transaction, convert};
use wikimill_model::EntityId;
use wikimill_usage::dispatch::{Change, Dispatcher, Outbox};
use wikimill_usage::{Articles, Limits, StoredInfobox, Update, Wikis};

use crate::one_thread;

fn own(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("sample").join(name)
}

fn released(name: &str) -> PathBuf {
    own("../../tests/released/0.1.0/inputs").join(name)
}

/// A directory that is removed when it is dropped.
pub struct Sample {
    pub path: PathBuf,
    _parent: TempDir,
}

impl Sample {
    fn empty() -> Self {
        let parent = tempfile::tempdir().unwrap();
        Self { path: parent.path().join("sample"), _parent: parent }
    }

    pub fn copy(&self) -> Self {
        let copy = Self::empty();
        for file in files_under(&self.path) {
            let to = copy.path.join(file.strip_prefix(&self.path).unwrap());
            fs::create_dir_all(to.parent().unwrap()).and_then(|()| fs::copy(file, to)).unwrap();
        }
        copy
    }

    /// A store as it is converted, with or without columns and the indexes that come with them.
    pub fn base(columns: bool) -> Self {
        let (store, index) = (Self::empty(), "external-ids".parse().unwrap());
        let options = Options { resources: one_thread(), index, columns, ..Options::default() };
        convert(&[released("dump.ttl"), own("more.ttl")], &store.path, &options, &|_| true).unwrap();
        store
    }

    /// The same with a layer, which changes, adds, merges and deletes.
    pub fn store(columns: bool) -> Self {
        let store = Self::base(columns);
        let update = |transaction: &mut Transaction<'_>| {
            transaction.apply_file(&own("update.jsonl")).and_then(|()| transaction.commit())
        };
        assert_eq!(Transaction::run(&store.path, &one_thread(), &|_| true, update).unwrap(), None);
        store
    }

    /// Two wikis with tables, a journal, an infobox and an outbox.
    pub fn wikis() -> Self {
        let sample = Self::empty();
        let wikis = Wikis::create(&sample.path).unwrap();
        let tables = ["page.sql", "page_props.sql", "redirect.sql", "siteinfo-namespaces.json", "wbc_entity_usage.sql"];
        let tables = tables.map(|table| released(&format!("enwiki-20250301-{table}")));
        wikis.import(&tables, None, &one_thread(), |_| Ok(())).unwrap();

        let apply = |lines: &str| {
            let updates = lines.lines().map(|line| Update::parse(line.as_bytes()).unwrap());
            wikis.apply(&Vec::from_iter(updates), Limits::default()).unwrap();
        };
        let line = |page: u32| {
            let usages = format!(r#"["Q1#L.en","Q{}#C.P{}","Q{page}000#S","L7-S1#X"]"#, page % 9 + 1, page % 3 + 1);
            format!(r#"{{"wiki":"dewiki","page":{page},"title":"Page {page}","item":"Q{page}","usages":{usages}}}"#)
        };
        apply(&Vec::from_iter((1..30).map(line)).join("\n"));
        wikis.compact(&one_thread()).unwrap();
        apply(&fs::read_to_string(released("updates.jsonl")).unwrap());

        let articles = Articles { classes: vec![EntityId::item(5)], conditions: Vec::new(), ids: None, ranks: None };
        let (columns, languages) = (vec!["P6.label".into()], "en".into());
        let infobox = StoredInfobox { articles, columns, languages, limits: Limits::default(), adds: false };
        wikis.remember_infobox("enwiki", infobox).unwrap();

        let (outbox, snapshot) = (Outbox::of(&wikis), wikis.snapshot().unwrap());
        let mut queue = outbox.queue();
        Dispatcher::new(&snapshot).dispatch(changes(), |notice| queue.push(&notice)).unwrap();
        queue.commit().unwrap();
        sample
    }
}

/// Some changes that reach the pages of [`Sample::wikis`].
pub fn changes() -> Vec<Change> {
    let lines = fs::read_to_string(released("changes.jsonl")).unwrap();
    lines.lines().filter_map(|line| Change::parse(line.as_bytes(), "wikidatawiki").unwrap()).collect()
}

pub(crate) fn files_under(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(path) else { return vec![path.to_owned()] };
    let mut files = Vec::from_iter(entries.flat_map(|entry| files_under(&entry.unwrap().path())));
    files.sort();
    files
}
