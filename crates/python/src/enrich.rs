//! The native half of `Store.enrich`: the added columns for one column of a data frame.

use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{RecordBatch, RecordBatchIterator};
use arrow_schema::SchemaRef;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use wikimill::enrich::{EnrichedKeys, Options, enrich_keys};
use wikimill::formats::arrow::Encoder;
use wikimill::table::Control;

use crate::error::{Result, offering_ids};
use crate::job::Job;
use crate::resolve::all_keys;
use crate::store::Store;
use crate::table::Arguments;
use crate::wikis::Wikis;

/// The site, the property, whether the keys are names, and for each column of evidence its name, path and cells.
type KeyKind = (Option<String>, Option<String>, bool, Vec<(String, String, Vec<String>)>);

#[pyclass(frozen, module = "wikimill._native")]
pub struct AddedColumns {
    schema: SchemaRef,
    batches: Vec<RecordBatch>,
    #[pyo3(get)]
    notes: Vec<String>,
}

#[pymethods]
impl AddedColumns {
    #[new]
    fn new(
        store: &Store,
        wikis: Option<&Wikis>,
        keys: &Bound<'_, PyAny>,
        kind: KeyKind,
        arguments: Arguments,
        taken: Vec<String>,
        job: &Job,
    ) -> Result<Self> {
        let (site, property, name, columns) = kind;
        let evidence = columns.iter().map(|(column, path, _)| (column.clone(), path.clone())).collect();
        let options =
            Options { site, property, name, evidence, table: arguments.definition(), wikis_are_optional: false };
        let (py, keys) = (keys.py(), all_keys(keys)?);
        let evidence_of = |row: usize| columns.iter().filter_map(move |(.., cells)| Some(cells.get(row)?.as_str()));
        let keys: Vec<&str> =
            keys.iter().zip(0..).flat_map(|(key, row)| [key.as_ref()].into_iter().chain(evidence_of(row))).collect();
        let make = |control: &Control<'_>| {
            let wikis = wikis.map(|wikis| wikis.0.snapshot()).transpose()?;
            let EnrichedKeys { enricher, batches, outcome } =
                enrich_keys(&store.0, wikis.as_ref(), &options, &keys, &taken, control)?;
            let encoder = Encoder::of_enricher(&enricher, control)?;
            let batches = batches.into_iter().map(|batch| encoder.encode(&batch)).collect::<Result<_, _>>()?;
            Ok(Self { schema: encoder.schema().clone(), batches, notes: [&outcome.notes, encoder.notes()].concat() })
        };
        offering_ids(py, &store.0, || job.control(py, make))
    }

    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        // Arrow's protocol lets a producer keep its own schema.
        _ = requested_schema;
        let reader = RecordBatchIterator::new(self.batches.clone().into_iter().map(Ok), self.schema.clone());
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(reader)), c"arrow_array_stream")
    }
}
