//! The native half of `wikimill.Store`.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use wikimill::lookup::{EntityFilter, EntityFormat};
use wikimill::operations::lookup::entity;
use wikimill::operations::search::Search;

use crate::error::{Result, all_parsed, offering_ids};

/// The languages, the classes and the type of a search.
type Among = (Vec<String>, Vec<String>, Option<String>);

#[pyclass(frozen, module = "wikimill._native")]
pub struct Store(pub Arc<wikimill::Store>);

#[pymethods]
impl Store {
    #[new]
    fn new(py: Python<'_>, path: PathBuf) -> Result<Self> {
        Ok(Self(py.detach(|| wikimill::Store::open(&path))?.into()))
    }

    fn info(&self) -> String {
        self.0.summary().to_string()
    }

    fn get(
        &self,
        py: Python<'_>,
        id: &str,
        parts: Vec<String>,
        languages: Vec<String>,
        format: &str,
    ) -> Result<(Vec<u8>, Option<&'static str>)> {
        py.detach(|| {
            let format: EntityFormat = format.parse()?;
            let filter = EntityFilter::new(&self.0, &all_parsed("parts", &parts)?, &languages)?.in_format(format);
            Ok((entity(&self.0, id.parse()?, &filter)?, format.warning(&self.0)))
        })
    }

    fn search(
        &self,
        py: Python<'_>,
        text: &str,
        site: Option<&str>,
        among: Among,
        limit: usize,
    ) -> Result<(String, Vec<String>)> {
        let (languages, classes, kind) = &among;
        let [languages, classes] = [languages, classes].map(|list| Vec::from_iter(list.iter().map(String::as_str)));
        let search = Search { text, site, languages: &languages, classes: &classes, kind: kind.as_deref(), limit };
        let (hits, note) = offering_ids(py, &self.0, || py.detach(|| Ok(search.run(&self.0)?)))?;
        Ok((serde_json::to_string(&hits)?, Vec::from_iter(note)))
    }
}
