//! The native half of `wikimill.Store`.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use wikimill::lookup::{EntityFilter, EntityFormat, search};
use wikimill::operations::lookup::entity;

use crate::error::{Result, all_parsed};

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

    fn search(&self, py: Python<'_>, query: &str, site: &str, limit: usize) -> Result<String> {
        py.detach(|| Ok(serde_json::to_string(&search(&self.0, site, query, limit)?)?))
    }
}
