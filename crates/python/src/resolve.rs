//! `resolve`, which stores and wikis directories share.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyBool, PyByteArray, PyBytes, PyFloat, PyInt, PyList, PyString};
use wikimill::lookup::{Answers, Query, Resolver, Sources};
use wikimill::operations::lookup::{bare_titles, resolve_warnings};
use wikimill::usage::{Snapshot, Wikis};

use crate::error::{Result, offering_ids, warn};
use crate::job::thread_count;

/// Ctrl-C is noticed between two portions. One of these takes about 50 ms.
const QUICK_KEYS_AT_A_TIME: usize = 1 << 18;
const SLOW_KEYS_AT_A_TIME: usize = 1 << 14;

/// How many kinds of query a loop may alternate between without preparing them again.
const KEPT_QUERIES: usize = 8;

/// How long an update through another handle may go unseen by single look-ups.
const SNAPSHOT_AGE: Duration = Duration::from_millis(50);

/// Site, page ids, property, column and languages.
type Question<T> = (Option<T>, bool, Option<T>, T, T);

struct Asked {
    question: Question<String>,
    store: Option<Arc<wikimill::Store>>,
    snapshot: Option<Arc<Snapshot>>,
    is_quick: bool,
}

self_cell::self_cell!(
    struct Prepared {
        owner: Asked,
        #[not_covariant]
        dependent: Resolver,
    }
);

/// Where answers come from.
#[pyclass(frozen, subclass, module = "wikimill._native")]
pub struct Source {
    store: Option<Arc<wikimill::Store>>,
    wikis: Option<Arc<Wikis>>,
    prepared: Mutex<Vec<Arc<Prepared>>>,
}

#[pymethods]
impl Source {
    #[new]
    fn new(store: Option<&crate::store::Store>, wikis: Option<&crate::wikis::Wikis>) -> Self {
        let (store, wikis) = (store.map(|store| store.0.clone()), wikis.map(|wikis| wikis.0.clone()));
        Self { store, wikis, prepared: Mutex::default() }
    }

    /// Turns titles, URLs, page ids or external ids into entities, and those into any column.
    ///
    /// One key gives one answer, and a list, Series or Arrow array of keys a list of answers in the same order. An
    /// answer is a string, or None for an unknown or missing key. Where a key can have several, as with `property` or
    /// a column like `P17`, each answer is a list instead.
    #[pyo3(signature = (keys, /, site=None, *, to="id", property=None, page_ids=false, lang=None, threads=None))]
    #[allow(clippy::too_many_arguments)]
    fn resolve<'py>(
        &self,
        keys: &Bound<'py, PyAny>,
        site: Option<&str>,
        to: &str,
        property: Option<&str>,
        page_ids: bool,
        lang: Option<&Bound<'py, PyAny>>,
        threads: Option<i64>,
    ) -> Result<Bound<'py, PyAny>> {
        let (py, lang) = (keys.py(), lang.map(joined).transpose()?.unwrap_or_default());
        let single = key_of(keys)?;
        let age = if single.is_some() { SNAPSHOT_AGE } else { Duration::ZERO };
        let prepare = || self.prepare((site, page_ids, property, to, &lang), age);
        let prepared = self.store.as_ref().map_or_else(prepare, |store| offering_ids(py, store, prepare))?;
        prepared.with_dependent(|asked, resolver| {
            let warn_of = |titles| warn(py, resolve_warnings(resolver, titles, "site='enwiki'"));
            if let Some(key) = single {
                let resolve = || resolver.resolve_all(&[&key], 1);
                // Giving up the GIL and taking it back would cost more than a quick look-up.
                let answers = if asked.is_quick { resolve() } else { py.detach(resolve) }?;
                if answers.get(0).len() == 0 || resolver.gives_lists() {
                    warn_of(bare_titles(resolver, &[key], &answers))?;
                }
                return Ok(answer(py, resolver, &answers, 0)?);
            }
            let (threads, mut keys, found) = (thread_count(threads)?, as_list(keys)?.into_iter(), PyList::empty(py));
            let at_a_time = if asked.is_quick { QUICK_KEYS_AT_A_TIME } else { SLOW_KEYS_AT_A_TIME };
            let mut titles = 0;
            while keys.len() > 0 {
                py.check_signals()?;
                let portion =
                    keys.by_ref().take(at_a_time).zip(found.len()..).map(key_at).collect::<PyResult<Vec<_>>>()?;
                let answers = py.detach(|| resolver.resolve_all(&portion, threads))?;
                titles += bare_titles(resolver, &portion, &answers);
                (0..answers.len()).try_for_each(|index| found.append(answer(py, resolver, &answers, index)?))?;
            }
            warn_of(titles)?;
            Ok(found.into_any())
        })
    }
}

fn joined(languages: &Bound<'_, PyAny>) -> PyResult<String> {
    languages.extract().or_else(|_| Ok(languages.extract::<Vec<String>>()?.join(",")))
}

impl Source {
    fn prepare(&self, question: Question<&str>, age: Duration) -> Result<Arc<Prepared>> {
        let snapshot = self.wikis.as_ref().map(|wikis| wikis.recent(age)).transpose()?;
        let mut kept = self.prepared.lock().unwrap_or_else(PoisonError::into_inner);
        kept.retain(|kept| {
            kept.borrow_owner().snapshot.as_ref().map(Arc::as_ptr) == snapshot.as_ref().map(Arc::as_ptr)
        });
        let is_same = |kept: &&Arc<Prepared>| {
            let (site, page_ids, property, to, lang) = &kept.borrow_owner().question;
            (site.as_deref(), *page_ids, property.as_deref(), to.as_str(), lang.as_str()) == question
        };
        if let Some(prepared) = kept.iter().find(is_same) {
            return Ok(prepared.clone());
        }
        let (site, page_ids, property, to, lang) = question;
        let asked = Asked {
            question: (site.map(String::from), page_ids, property.map(String::from), to.into(), lang.into()),
            store: self.store.clone(),
            snapshot,
            is_quick: Query::is_quick_column(to),
        };
        let languages = &Vec::from_iter(lang.split(',').filter(|_| !lang.is_empty()));
        let prepared = Arc::new(Prepared::try_new(asked, |asked| {
            let sources = Sources { store: asked.store.as_deref(), wikis: asked.snapshot.as_deref() };
            Resolver::new(sources, &Query { site, page_ids, property, to: Some(to), languages })
        })?);
        kept.truncate(KEPT_QUERIES - 1);
        kept.insert(0, prepared.clone());
        Ok(prepared)
    }
}

pub enum Key {
    Text(PyBackedStr),
    Number(String),
    Missing,
}

impl AsRef<str> for Key {
    fn as_ref(&self) -> &str {
        match self {
            Self::Text(text) => text,
            Self::Number(digits) => digits,
            Self::Missing => "",
        }
    }
}

/// `None` if it is no single key. Data frames hold numbers for page ids, and None, NaN or NA for gaps.
#[inline]
fn key_of(value: &Bound<'_, PyAny>) -> PyResult<Option<Key>> {
    if let Ok(text) = value.cast::<PyString>() {
        // No title holds a lone surrogate.
        return Ok(Some(text.clone().try_into().map_or(Key::Missing, Key::Text)));
    }
    Ok(match value.cast::<PyFloat>().map(|number| number.value()) {
        Ok(number) if number.is_nan() => Some(Key::Missing),
        Ok(number) => Some(Key::Number(number.to_string())),
        _ if value.is_instance_of::<PyBool>() => None,
        _ if value.is_instance_of::<PyInt>() => Some(Key::Number(value.to_string())),
        _ if value.is_none() || matches!(value.get_type().name()?.to_str()?, "NAType" | "NaTType") => {
            Some(Key::Missing)
        }
        // NumPy's numbers.
        _ if value.len().is_err() && value.hasattr("item")? => return key_of(&value.call_method0("item")?),
        _ => None,
    })
}

/// One of several keys, with its position.
#[inline]
fn key_at((key, index): (Bound<'_, PyAny>, usize)) -> PyResult<Key> {
    key_of(&key)?.ok_or_else(|| not_a_key(&key, &format!(" at position {index}")))
}

/// The keys in a list, a Series or an Arrow array.
pub fn all_keys(keys: &Bound<'_, PyAny>) -> PyResult<Vec<Key>> {
    as_list(keys)?.into_iter().zip(0..).map(key_at).collect()
}

fn not_a_key(value: &Bound<'_, PyAny>, place: &str) -> PyErr {
    let found = value.get_type().name().map(|name| name.to_string()).unwrap_or_default();
    PyTypeError::new_err(format!(
        "a key is a string or a number, not {found}{place}; pass one key, or one column of them"
    ))
}

fn as_list<'py>(keys: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyList>> {
    // Going through a data frame would give the names of its columns.
    if keys.is_instance_of::<PyBytes>() || keys.is_instance_of::<PyByteArray>() || keys.get_type().hasattr("columns")? {
        return Err(not_a_key(keys, ""));
    }
    for method in ["to_pylist", "to_list", "tolist"] {
        if keys.hasattr(method)? {
            return Ok(keys.call_method0(method)?.cast_into()?);
        }
    }
    Ok(keys.py().get_type::<PyList>().call1((keys,))?.cast_into()?)
}

#[inline]
fn answer<'py>(py: Python<'py>, resolver: &Resolver<'_>, all: &Answers, index: usize) -> PyResult<Bound<'py, PyAny>> {
    let mut texts = all.get(index);
    match resolver.gives_lists() {
        true => Ok(PyList::new(py, texts)?.into_any()),
        false => Ok(texts.next().into_pyobject(py)?),
    }
}
