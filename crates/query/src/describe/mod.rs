//! Which properties the selected entities have, for someone who does not know the ids.
//!
//! The counts are exact and come from the store's bitmaps. Qualifiers and examples come from a few entities, so the
//! time does not grow with the selection.

mod qualifiers;
mod rows;

use std::cmp::Reverse;

use hashbrown::HashMap;
use serde::Serialize;
use wikimill_disk::run_ordered;
use wikimill_model::value::{DataValue, UNITLESS};
use wikimill_model::{EntityId, Kind};
use wikimill_store::{Access, Detail, EntitySet, Reader, StatementsWanted, Store, TermKind, Wanted};

use crate::evaluate::shown_value;
use crate::kinds::require;
use crate::lookup::terms_of;
use crate::{Control, Languages, Result, Selection};

/// How many entities, evenly spread over the selection, are read for their qualifiers.
const SAMPLED: u64 = 1000;

/// A property that fewer of those have gets this many of its own entities added, until the sample has grown to
/// [`MOST_SAMPLED`]. Its example comes from them too.
const SAMPLED_PER_PROPERTY: u64 = 4;
const MOST_SAMPLED: u64 = 3000;

const PROPERTIES_PER_JOB: usize = 64;

#[derive(Clone, Debug, Serialize)]
pub struct Description {
    /// How many were selected.
    pub entities: u64,
    /// How many of them were read for the qualifiers.
    pub sampled: u64,
    /// The fullest first.
    pub properties: Vec<Property>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Property {
    pub id: EntityId,
    pub label: Option<String>,
    /// As Wikibase's ontology calls it, such as `WikibaseItem`. Absent if the store does not describe the property.
    pub datatype: Option<String>,
    /// How many of the selected entities have a statement of it that is not deprecated.
    pub entities: u64,
    /// Those as a share of all selected, from 0 to 1.
    pub share: f64,
    /// The usual ones, the most usual first.
    pub qualifiers: Vec<Qualifier>,
    /// Absent if the entities that were read have only unknown values or "no value".
    pub example: Option<Example>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Qualifier {
    pub id: EntityId,
    pub label: Option<String>,
    /// The share of the property's sampled statements that have it.
    pub share: f64,
}

/// A best-rank value of one of the selected entities.
#[derive(Clone, Debug, Serialize)]
pub struct Example {
    pub entity: EntityId,
    /// As a table shows it.
    pub value: String,
    /// The label of the value if that is an entity, or of its unit if it is a quantity.
    pub label: Option<String>,
    /// The entity that has that label.
    #[serde(skip)]
    labelled: Option<EntityId>,
}

/// A property as its bitmap shows it.
struct Counted {
    property: Property,
    /// Entities to add to the sample for its sake.
    further_sample: EntitySet,
}

/// `languages` are those of the labels, and of any terms in the selection's conditions.
pub fn describe(
    store: &Store,
    selection: &Selection,
    languages: &Languages,
    control: &Control<'_>,
) -> Result<Description> {
    describe_fullest(store, selection, languages, usize::MAX, control)
}

/// As [`describe`], with only the `most` properties that are fullest.
pub fn describe_fullest(
    store: &Store,
    selection: &Selection,
    languages: &Languages,
    most: usize,
    control: &Control<'_>,
) -> Result<Description> {
    require(store, Kind::Claims)?;
    let rows = selection.rows(store, languages, control)?;
    let (selected, mut notes) = (&rows.entities, rows.notices);
    if let Some(first) = rows.unknown_ids.iter().next() {
        notes.push(format!("{} of the listed ids not found, such as {first}", rows.unknown_ids.len()));
    }

    let mut sample = selected.spread(SAMPLED);
    let counted = fullest(store, most, |properties| count(store, properties, selected, &sample, control))?;
    for Counted { further_sample, .. } in &counted {
        if sample.len() + further_sample.len() <= MOST_SAMPLED {
            sample |= further_sample;
        }
    }
    if !store.manifest().kinds().contains(Kind::Statements) {
        sample = EntitySet::default();
        notes.push("the store has only best values, so no qualifiers are shown".into());
    } else if sample.len() < selected.len() {
        notes.push(format!("the counts are exact; the qualifiers are those of a sample of {} entities", sample.len()));
    }
    let mut usual = qualifiers::usual(store, &sample, control)?;
    let mut properties = Vec::from_iter(counted.into_iter().map(|counted| counted.property));
    properties.iter_mut().for_each(|it| it.qualifiers = usual.remove(&it.id.number()).unwrap_or_default());
    add_labels_and_datatypes(store, &mut properties, languages)?;
    Ok(Description { entities: selected.len(), sampled: sample.len(), properties, notes })
}

/// No property is fuller in a selection than in the whole store, so once the common ones are counted, most need not be.
fn fullest(store: &Store, most: usize, count: impl Fn(&[u32]) -> Result<Vec<Counted>>) -> Result<Vec<Counted>> {
    let (mut waiting, mut counted) = (store.properties_in_use()?, Vec::<Counted>::new());
    let order = |counted: &Counted| (Reverse(counted.property.entities), counted.property.id);
    if most < waiting.len() {
        let bounded = waiting.iter().map(|&number| Ok((store.most_with_property(number)?, number)));
        let mut bounded = bounded.collect::<Result<Vec<_>>>()?;
        bounded.sort_unstable();
        let common = bounded.split_off(bounded.len().saturating_sub(2 * most));
        counted = count(&Vec::from_iter(common.into_iter().map(|(_, number)| number)))?;
        counted.sort_by_key(order);
        let least = counted.get(most.saturating_sub(1)).map_or(0, |last| last.property.entities);
        waiting = bounded.into_iter().filter(|&(bound, _)| bound >= least).map(|(_, number)| number).collect();
    }
    counted.extend(count(&waiting)?);
    counted.sort_by_key(order);
    counted.truncate(most);
    Ok(counted)
}

/// Each of `properties` that some of `selected` have, with its count and its example.
fn count(
    store: &Store,
    properties: &[u32],
    selected: &EntitySet,
    sample: &EntitySet,
    control: &Control<'_>,
) -> Result<Vec<Counted>> {
    let count_some = |reader: &mut Reader<'_>, numbers: &[u32]| -> Result<_> {
        let mut counted = Vec::new();
        for &number in numbers {
            let holders = store.with_property_among(number, selected)?;
            if holders.is_empty() {
                continue;
            }
            let few = holders.spread(SAMPLED_PER_PROPERTY);
            let property = Property {
                id: EntityId::property(number),
                label: None,
                datatype: None,
                entities: holders.len(),
                share: holders.len() as f64 / selected.len() as f64,
                qualifiers: Vec::new(),
                example: example(reader, number, &few)?,
            };
            let is_sampled = (holders & sample).len() >= few.len();
            counted.push(Counted { property, further_sample: if is_sampled { EntitySet::default() } else { few } });
        }
        Ok((numbers.len() as u64, counted))
    };
    let (mut all, mut done) = (Vec::new(), 0);
    let keep = |(tried, counted): (u64, Vec<Counted>)| {
        all.extend(counted);
        done += tried;
        control.report("counts", selected.len() * done / properties.len() as u64, selected.len())
    };
    let mut jobs = properties.chunks(PROPERTIES_PER_JOB);
    let threads = control.resources.threads_within(qualifiers::BYTES_PER_THREAD).min(jobs.len());
    run_ordered(threads, || Ok(jobs.next()), || store.reader(), count_some, keep)?;
    Ok(all)
}

/// The first known value that one of `holders` has.
fn example(reader: &Reader<'_>, property: u32, holders: &EntitySet) -> Result<Option<Example>> {
    let wanted = StatementsWanted { property, detail: Detail::Units, ..Default::default() };
    let (wanted, mut facts) = (vec![Wanted::Statements(wanted)].into(), Vec::new());
    for entity in reader.store().ids(holders) {
        let entity = entity?;
        reader.read(&[entity], &wanted, Access::Sequential, &mut facts)?;
        let known = facts[0].values.members.iter().filter(|value| value.is_known()).map(|&value| facts[0].value(value));
        if let Some(value) = known.min_by(|a, b| a.order(*b)) {
            let labelled = match value {
                DataValue::Quantity(quantity) => quantity.unit.filter(|&unit| unit != UNITLESS),
                other => other.entity(),
            };
            return Ok(Some(Example { entity, value: shown_value(value), label: None, labelled }));
        }
    }
    Ok(None)
}

fn add_labels_and_datatypes(store: &Store, properties: &mut [Property], languages: &Languages) -> Result<()> {
    let ids = Vec::from_iter(properties.iter().map(|property| property.id));
    let mut datatypes = HashMap::new();
    store.reader().visit(&ids, |entity| entity.datatype().map(|name| _ = datatypes.insert(entity.id(), name)))?;

    let qualifiers = properties.iter().flat_map(|property| &property.qualifiers).map(|qualifier| qualifier.id);
    let in_examples = properties.iter().filter_map(|property| property.example.as_ref()?.labelled);
    let labels = terms_of(store, ids.iter().copied().chain(qualifiers).chain(in_examples), TermKind::Label, languages)?;
    for property in properties {
        (property.label, property.datatype) =
            (labels.get(&property.id).cloned(), datatypes.remove(&property.id).flatten());
        property.qualifiers.iter_mut().for_each(|qualifier| qualifier.label = labels.get(&qualifier.id).cloned());
        property.example.iter_mut().for_each(|it| it.label = it.labelled.and_then(|id| labels.get(&id)).cloned());
    }
    Ok(())
}
