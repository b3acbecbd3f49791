//! The stream of record batches that library users read.
#![cfg(feature = "parquet")]

use std::sync::{Arc, mpsc};

use wikimill_disk::Resources;
use wikimill_output::arrow::{Encoder, RecordBatch, RecordBatchReader, Stream};
use wikimill_query::{Control, Request, Table};
use wikimill_store::Store;

use crate::support::Sandbox;

#[test]
fn a_stream_gives_every_row_and_stops_when_told() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["generate", "--entities", "1000", "-o", "dump.nt"]);
    sandbox.ok(&["convert", "dump.nt", "-o", "wd"]);
    let (store, control) = (Store::open(&sandbox.path("wd")).unwrap(), Control::default());
    let table = Arc::new(Table::new(store.into(), &Request::new("id,P31,P1082:one").unwrap(), &control).unwrap());
    let encoder = Arc::new(Encoder::new(&table, &control).unwrap());
    let start = |observe: Box<dyn Fn() -> bool + Send + Sync>| {
        Stream::start(table.clone(), encoder.clone(), Resources::default(), move |_| observe())
    };

    let mut stream = start(Box::new(|| true));
    let batches: Vec<RecordBatch> = stream.by_ref().collect::<Result<_, _>>().unwrap();
    assert_eq!(batches.iter().map(RecordBatch::num_rows).sum::<usize>(), 1000);
    assert_eq!((stream.summary().unwrap().rows, stream.schema()), (1000, batches[0].schema()));

    let failure = start(Box::new(|| false)).last().unwrap().unwrap_err();
    assert!(failure.to_string().contains("interrupted"), "{failure}");

    // The channel closes when the workers end and let go of the observer.
    let (sender, reports) = mpsc::channel();
    drop(start(Box::new(move || sender.send(()).is_ok())));
    assert!(reports.iter().count() < batches.len());
}
