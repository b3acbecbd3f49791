//! Reconciles a batch of names.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wikimill_disk::run_ordered;
use wikimill_model::{EntityId, Kind};
use wikimill_query::lookup::{Clues, Scored, Scorer, instances_of, require_names};
use wikimill_query::syntax::parse_columns;
use wikimill_query::{Batch, Plan, Progress, Ranks, require};
use wikimill_store::EntitySet;

use super::paths::path_of;
use super::{Named, Service, check_count, class_of};
use crate::enrich::report;
use crate::error::{Error, Result};

const DEFAULT_CANDIDATES: usize = 25;
const MOST_CANDIDATES: usize = 100;

/// Of different properties in a batch, of different types in it, and of values of one property in a query.
const MOST_PROPERTIES: usize = 50;
const MOST_TYPES: usize = 50;
const MOST_VALUES: usize = 100;

/// Enough to pay for a thread.
const QUERIES_PER_JOB: usize = 32;

/// Each query by the key that its result is to have.
#[derive(Deserialize)]
pub struct Queries(BTreeMap<String, Query>);

impl Queries {
    pub fn count(&self) -> usize {
        self.0.len()
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = r#"a query like {"query":"Oslo","type":"Q515"}"#)]
struct Query {
    #[serde(default)]
    query: Value,
    #[serde(default, rename = "type")]
    types: Value,
    type_strict: Option<Strictness>,
    #[serde(default)]
    limit: Value,
    properties: Option<Vec<Property>>,
    /// Later versions have it. The address says the language.
    #[serde(rename = "lang")]
    _language: Option<String>,
}

/// How many of a query's types a candidate must have.
#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Strictness {
    #[serde(alias = "should")]
    Any,
    All,
}

#[derive(Deserialize)]
struct Property {
    pid: String,
    v: Value,
}

/// The texts in a value or a list of values. A cell that is reconciled already counts by its id.
fn texts_of(value: &Value) -> Vec<String> {
    match value {
        Value::Null => Vec::new(),
        Value::Array(values) => values.iter().flat_map(texts_of).collect(),
        Value::Object(entity) => entity.get("id").or(entity.get("name")).map(texts_of).unwrap_or_default(),
        Value::String(text) => Vec::from_iter(Some(text.trim().to_owned()).filter(|text| !text.is_empty())),
        Value::Bool(_) | Value::Number(_) => vec![value.to_string()],
    }
}

#[derive(Serialize)]
struct Candidate {
    #[serde(flatten)]
    entity: Named,
    score: f64,
    #[serde(rename = "match")]
    is_match: bool,
    #[serde(rename = "type")]
    types: Vec<Named>,
    features: Vec<Value>,
}

#[derive(Serialize)]
struct Answer {
    result: Vec<Candidate>,
}

/// What all queries of a batch share.
struct Context<'a> {
    scorer: Scorer<'a>,
    /// As the client spells them, in the order of the scorer's paths.
    properties: Vec<&'a str>,
    /// For the classes of candidates, if the store has any.
    classes: Option<Plan>,
}

impl Service<'_> {
    /// The candidates for each query, by its key.
    pub fn reconcile(&self, queries: &Queries) -> Result<impl Serialize + use<>> {
        require_names(self.store)?;
        let mut properties = Vec::from_iter(
            queries.0.values().flat_map(|query| query.properties.iter().flatten()).map(|it| it.pid.as_str()),
        );
        properties.sort_unstable();
        properties.dedup();
        check_count(properties.len(), MOST_PROPERTIES, "different properties")?;
        let paths = Vec::from_iter(properties.iter().map(|property| path_of(property)));
        let classes = || Ok::<_, Error>(Plan::new(self.store, &parse_columns("P31")?, &self.languages, Ranks::Usual)?);
        let context = Context {
            scorer: Scorer::new(self.store, &paths, &self.languages, false, &self.control.resources)?,
            properties,
            classes: require(self.store, Kind::Claims).is_ok().then(classes).transpose()?,
        };
        let (mut sets, mut typed) = (BTreeMap::new(), Vec::new());
        for query in queries.0.values() {
            typed.push((query, self.instances(query, &mut sets)?));
        }
        let (mut jobs, mut answers) = (typed.chunks(QUERIES_PER_JOB), Vec::new());
        let keep = |some: Vec<Answer>| {
            answers.extend(some);
            Ok(())
        };
        let threads = self.control.resources.threads.min(jobs.len());
        run_ordered(threads, || Ok(jobs.next()), || (), |(), queries| self.answer(&context, queries), keep)?;
        Ok(BTreeMap::from_iter(queries.0.keys().cloned().zip(answers)))
    }

    /// The entities of the query's types. `known` has those of the batch's earlier queries.
    fn instances(
        &self,
        query: &Query,
        known: &mut BTreeMap<(Vec<EntityId>, bool), Arc<EntitySet>>,
    ) -> Result<Option<Arc<EntitySet>>> {
        let mut classes = texts_of(&query.types).iter().map(|typed| class_of(typed)).collect::<Result<Vec<_>>>()?;
        let needs_all = query.type_strict == Some(Strictness::All);
        classes.retain(|class| class.is_some() || !needs_all);
        let Some(classes) = classes.into_iter().collect::<Option<Vec<_>>>().filter(|it| !it.is_empty()) else {
            return Ok(None);
        };
        let key = (classes, needs_all);
        if let Some(set) = known.get(&key) {
            return Ok(Some(set.clone()));
        }
        check_count(known.len() + key.0.len(), MOST_TYPES, "different types")?;
        let (first, others) = key.0.split_at(if needs_all { 1 } else { key.0.len() });
        let mut set = instances_of(self.store, first)?;
        for &class in others {
            *Arc::make_mut(&mut set) &= &*instances_of(self.store, &[class])?;
        }
        Ok(Some(known.entry(key).or_insert(set).clone()))
    }

    fn answer(&self, context: &Context<'_>, queries: &[(&Query, Option<Arc<EntitySet>>)]) -> Result<Vec<Answer>> {
        let mut scored = Vec::new();
        for (query, among) in queries {
            report(&self.control, Progress { phase: "queries", done: scored.len() as u64, total: Progress::UNKNOWN })?;
            scored.push(score(context, query, among.as_deref())?);
        }
        let ids = Vec::from_iter(scored.iter().flat_map(|scored| &scored.candidates).map(|candidate| candidate.id));
        let classes = context.classes.as_ref().map(|plan| plan.evaluator(self.store).evaluate(&ids)).transpose()?;
        let classes_of =
            |row| classes.iter().flat_map(move |batch: &Batch| batch.cell(row, 0).filter_map(|value| value.entity()));
        let class_names = self.names(&Vec::from_iter((0..ids.len()).flat_map(classes_of)), false)?;
        let (names, mut rows) = (self.names(&ids, true)?, 0..);
        let answer = |Scored { candidates, is_match }| {
            let candidate = |((place, candidate), row): ((usize, wikimill_query::lookup::Candidate), usize)| {
                let agreements = context.properties.iter().zip(&candidate.agreements);
                let evidence =
                    agreements.filter_map(|(id, agreement)| Some(json!({"id": id, "value": (*agreement)?.score()})));
                Candidate {
                    entity: names[&candidate.id].clone(),
                    score: candidate.score,
                    is_match: is_match && place == 0,
                    types: classes_of(row).map(|class| class_names[&class].clone()).collect(),
                    features: [json!({"id": "name", "value": candidate.name_score().round()})]
                        .into_iter()
                        .chain(evidence)
                        .collect(),
                }
            };
            Answer { result: candidates.into_iter().enumerate().zip(&mut rows).map(candidate).collect() }
        };
        Ok(scored.into_iter().map(answer).collect())
    }
}

fn score(context: &Context<'_>, query: &Query, among: Option<&EntitySet>) -> Result<Scored> {
    let values_of = |pid: &&str| {
        let values = Vec::from_iter(
            query.properties.iter().flatten().filter(|it| it.pid == *pid).flat_map(|it| texts_of(&it.v)),
        );
        check_count(values.len(), MOST_VALUES, "values of one property in a query").map(|()| values)
    };
    let values = context.properties.iter().map(values_of).collect::<Result<Vec<_>>>()?;
    let evidence = &Vec::from_iter(values.iter().map(|values| Vec::from_iter(values.iter().map(String::as_str))));
    let limit = texts_of(&query.limit)
        .first()
        .and_then(|limit| limit.parse::<f64>().ok())
        .filter(|&limit| limit >= 1.0)
        .map_or(DEFAULT_CANDIDATES, |limit| MOST_CANDIDATES.min(limit as usize));
    let name = &texts_of(&query.query).join(" ");
    Ok(context.scorer.score(&Clues { name, evidence, among, may_guess: true, limit })?)
}
