//! Finds the index that narrows a test down most, so that only its candidates need to be evaluated.

use std::ops::RangeInclusive;

use wikimill_disk::Resources;
use wikimill_model::EntityId;
use wikimill_model::value::{GridCell, Number, When};
use wikimill_store::{EntityField, INSTANCE_OF, Lookup, RankScope, SUBCLASS_OF, SitelinkPart, Size, Store, TermKind};

use super::source::{BYTES_PER_EVALUATION, Backwards, Fetched, Source, Way};
use crate::plan::{class_as_path, scope_of};
use crate::syntax::{Check, Condition, Operand, Operator, Path, PathStep, Pick, Property, Step, ValuePart, View};
use crate::{Context, Result};

/// Up to so many values are fetched at once, to see how many entities lead to them.
const FEW: u64 = 4096;

pub struct Finder<'a> {
    pub store: &'a Store,
    pub context: Context<'a>,
}

impl Finder<'_> {
    /// For the test that some member of the path passes `check`. `None` if no index helps.
    pub fn source_of_test(&self, path: &Path, check: &Check) -> Result<Option<Source>> {
        let (path, check) = class_as_path(self.store, self.context.ranks, path, check);
        self.source(&path.steps, &check)
    }

    fn source(&self, steps: &[PathStep], check: &Check) -> Result<Option<Source>> {
        let (PathStep { step, pick, .. }, rest) = (&steps[0], &steps[1..]);
        let equals = match check {
            Check::Compare(Operator::Equal, operands) if rest.is_empty() => Some(&operands[..]),
            _ => None,
        };
        match (step, equals) {
            (Step::Id, Some(operands)) => self.listed(entities_of(operands), true).map(Some),
            (Step::Term(TermKind::Label | TermKind::Alias, _), Some(operands)) => {
                self.index(Lookup::Names(texts_of(operands)), false)
            }
            (Step::Term(kind, only), None) if *check == Check::Present => {
                self.index(Lookup::Terms(*kind, self.context.languages.chain_for(*kind, only.as_deref())), true)
            }
            // An article that several items link to leads back to only one of them.
            (Step::Sitelink(site, SitelinkPart::Title), Some(titles))
                if self.store.manifest().counts.sitelink_conflicts == 0 =>
            {
                let mut items = Vec::new();
                if let Some(links) = self.store.site(&site.host) {
                    for title in titles {
                        items.extend(links.item_of(&title.text)?);
                    }
                }
                self.listed(items, false).map(Some)
            }
            (Step::Sitelink(site, part), _) => {
                self.index(Lookup::Site(site.host.clone()), *check == Check::Present && *part != SitelinkPart::Badges)
            }
            (Step::Field(field), _) if let Check::Compare(operator, operands) = check => {
                // A time of day is no date, and a year is enough to skip by.
                let end = if *field == EntityField::Modified { 4 } else { usize::MAX };
                let range = range_of(
                    *operator,
                    operands.iter().map(|operand| operand.text.get(..end).unwrap_or(&operand.text)),
                );
                range.map_or(Ok(None), |range| self.index(Lookup::FieldRange(*field, range), false))
            }
            (Step::Article(site, _), _) => self.index(Lookup::Site(site.host.clone()), false),
            (Step::Count(counted), _) if rules_out_zero(check) => {
                Ok(self.source(&counted.steps, &Check::Present)?.map(Source::inexact))
            }
            (Step::Property(property, _), _) if property.closure.is_some() => {
                self.of_closure(property, *pick, rest, check)
            }
            (Step::Property(property, view), _) => self.of_property(property, (*view, *pick), rest, check),
            _ => Ok(None),
        }
    }

    fn of_property(
        &self,
        property: &Property,
        (view, pick): (View, Pick),
        rest: &[PathStep],
        check: &Check,
    ) -> Result<Option<Source>> {
        let scope = scope_of(property, self.context.ranks);
        if scope == RankScope::Any {
            return Ok(None);
        }
        let is_plain = property.filter.is_none() && property.held_at.is_none() && pick == Pick::All;
        if property.is_reversed {
            let is_whole_test = view == View::default() && rest.is_empty() && *check == Check::Present;
            return self.values(property.number, scope, is_plain && is_whole_test && scope == RankScope::Best);
        }
        let by_value = self.of_values(property.number, is_plain.then_some(scope), view, rest, check)?;
        let by_filter = property.filter.as_deref().map(|filter| self.of_filter(property.number, filter)).transpose()?;
        match by_value.into_iter().chain(by_filter.flatten()).min_by_key(|source| source.size.rows) {
            None => self.index(Lookup::Property(property.number), false),
            found => Ok(found),
        }
    }

    /// `P131+=Q30` holds for the entities with `P131=Q30`, and for all that lead to those.
    fn of_closure(&self, property: &Property, pick: Pick, rest: &[PathStep], check: &Check) -> Result<Option<Source>> {
        let step = Backwards { property: property.number, scope: scope_of(property, self.context.ranks) };
        let Some(closure) = property.closure.as_ref().filter(|_| step.scope != RankScope::Any) else { return Ok(None) };
        let last_hop = Property { closure: None, all_ranks: step.scope != RankScope::Best, ..property.clone() };
        let is_plain = property.filters().next().is_none() && property.held_at.is_none() && pick == Pick::All;
        let ends = match (closure.includes_start, rest, check) {
            _ if property.is_reversed && closure.includes_start => None,
            (false, ..) => self.of_property(&last_hop, (View::default(), pick), rest, check)?,
            (true, [], Check::Compare(Operator::Equal, operands)) => Some(self.listed(entities_of(operands), true)?),
            (true, [], _) => None,
            (true, ..) => self.source(rest, check)?,
        };
        let Some(ends) = ends.map(|ends| if is_plain { ends } else { ends.inexact() }) else { return Ok(None) };
        if property.is_reversed {
            return Ok(Some(ends));
        }
        if !step.is_indexed(self.store)? {
            return if closure.includes_start { Ok(None) } else { self.index(Lookup::Property(step.property), false) };
        }
        let holders = self.store.estimate(&Lookup::Property(step.property))?.rows;
        let size = Size { rows: holders + ends.size.rows, bytes: ends.size.bytes + 4 * holders };
        // Most closures are small, and only walking them tells.
        let walked = match ends.size.rows {
            ..=FEW => step.repeat(
                self.store,
                ends.fetch(self.store, &Resources::default())?,
                16 * FEW,
                &Resources::default(),
            )?,
            _ => None,
        };
        let is_exact = ends.is_exact() && step.is_exact();
        let source = Source::new(Way::Closure(step, ends.into()), size, is_exact);
        Ok(Some(if let Some(walked) = walked { source.with_fetched(walked) } else { source }))
    }

    /// The entities that are values of the property. Lexemes and properties are in no index.
    fn values(&self, property: u32, scope: RankScope, is_exact: bool) -> Result<Option<Source>> {
        let step = Backwards { property, scope };
        if !step.is_indexed(self.store)? || !self.store.holds_items(property)? {
            return Ok(None);
        }
        let holders = self.store.estimate(&Lookup::Property(property))?.rows;
        // The index still has the values of the records that updates replaced.
        let is_exact = is_exact && self.store.manifest().layers().is_empty();
        Ok(Some(Source::new(Way::Values(step), Size { rows: holders, bytes: 4 * holders }, is_exact)))
    }

    fn of_filter(&self, property: u32, filter: &Condition) -> Result<Option<Source>> {
        let each =
            |parts: &[Condition]| parts.iter().map(|part| self.of_filter(property, part)).collect::<Result<Vec<_>>>();
        Ok(match filter {
            Condition::Has(path, check) => {
                let (path, check) = class_as_path(self.store, self.context.ranks, path, check);
                match path.steps[0].step {
                    Step::Own(view) => self.of_values(property, None, view, &path.steps[1..], &check)?,
                    _ => None,
                }
            }
            Condition::All(parts) => each(parts)?.into_iter().flatten().reduce(Source::narrower),
            Condition::Any(parts) => each(parts)?.into_iter().collect::<Option<_>>().map(Source::union),
            Condition::Not(_) => None,
        })
    }

    /// By the main values of a property. `plain` is the scope, if every statement in it counts.
    fn of_values(
        &self,
        property: u32,
        plain: Option<RankScope>,
        view: View,
        rest: &[PathStep],
        check: &Check,
    ) -> Result<Option<Source>> {
        let scope = plain.unwrap_or(RankScope::NotDeprecated);
        let is_class = matches!(property, INSTANCE_OF | SUBCLASS_OF);
        let is_exact = plain.is_some_and(|scope| scope == RankScope::Best || is_class);
        match (view, rest, check) {
            (View { qualifier: Some(_), .. }, ..) => Ok(None),
            (View { part: ValuePart::Value, .. }, [_, ..], _) => {
                self.backwards(Backwards { property, scope }, is_exact, self.source(rest, check)?)
            }
            (View { part: ValuePart::Value, .. }, [], Check::Compare(Operator::Equal, operands)) => {
                let items = self.store.resolve_all(&entities_of(operands))?;
                let (are_all_ids, has_ids) = (items.len() == operands.len(), !items.is_empty());
                let items = Lookup::Items { property, items, scope };
                let texts = Lookup::Texts(property, texts_of(operands));
                if is_class && are_all_ids {
                    return self.index(items, is_exact);
                }
                Ok(match self.index(texts, false)? {
                    Some(texts) if !has_ids => Some(texts),
                    Some(texts) => self.index(items, false)?.map(|items| Source::union(vec![items, texts])),
                    None if are_all_ids && self.holds_entities(property)? => self.index(items, is_exact)?,
                    None => self.range(property, Operator::Equal, operands)?,
                })
            }
            (
                View { part: ValuePart::Value | ValuePart::Amount | ValuePart::Year | ValuePart::Raw, .. },
                [],
                Check::Compare(operator, operands),
            ) => self.range(property, *operator, operands),
            (View { part: ValuePart::Distance(place), .. }, [], Check::Compare(operator, operands)) => {
                /// For more, reading every coordinate is quicker.
                const MAX_CELLS: usize = 4096;
                let range = range_of(*operator, operands.iter().map(|operand| &*operand.text));
                let cells = range
                    .map(|range| GridCell::around(place.degrees(), *range.end()))
                    .filter(|cells| cells.len() <= MAX_CELLS);
                cells.map_or(Ok(None), |cells| self.index(Lookup::Cells(property, cells), false))
            }
            _ => Ok(None),
        }
    }

    fn backwards(
        &self,
        step @ Backwards { property, .. }: Backwards,
        is_exact: bool,
        values: Option<Source>,
    ) -> Result<Option<Source>> {
        /// A look-up reads about so much, until there are so many that they pass through the property's whole index.
        const BYTES_PER_VALUE: u64 = 1024;
        let can_go_back = step.is_indexed(self.store)?;
        let Some(values) = values.filter(|_| can_go_back) else { return Ok(None) };
        let holders = self.store.estimate(&Lookup::Property(property))?.rows;
        let index_bytes =
            (values.size.rows * BYTES_PER_VALUE).min(4 * holders + values.size.rows * BYTES_PER_EVALUATION);
        let mut size = Size { rows: holders, bytes: values.size.bytes + index_bytes };
        if size.bytes > holders.max(FEW) * BYTES_PER_EVALUATION * 4 {
            return Ok(None);
        }
        if values.size.rows <= FEW {
            let lookup = step.lookup(self.store, values.fetch(self.store, &Resources::default())?)?;
            size.rows = holders.min(self.store.estimate(&lookup)?.rows);
        }
        let is_exact = is_exact && values.is_exact();
        Ok(Some(Source::new(Way::Backwards(step, values.into()), size, is_exact)))
    }

    fn range(&self, property: u32, operator: Operator, operands: &[Operand]) -> Result<Option<Source>> {
        let range = range_of(operator, operands.iter().map(|operand| &*operand.text));
        range.map_or(Ok(None), |range| self.index(Lookup::Range(property, range), false))
    }

    fn holds_entities(&self, property: u32) -> Result<bool> {
        Ok(self.store.datatype_of(property)?.is_some_and(|datatype| datatype.starts_with("Wikibase")))
    }

    fn index(&self, lookup: Lookup, is_exact: bool) -> Result<Option<Source>> {
        if !self.store.can_look_up(&lookup)? {
            return Ok(None);
        }
        let size = self.store.estimate(&lookup)?;
        Ok(Some(Source::new(Way::Index(lookup), size, is_exact)))
    }

    fn listed(&self, ids: Vec<EntityId>, is_exact: bool) -> Result<Source> {
        let mut listed = Fetched { is_exact, ..Fetched::default() };
        listed.add(self.store, &ids)?;
        Ok(Source::new(Way::Listed, Size::default(), is_exact).with_fetched(listed))
    }
}

/// Whether a count that passes is at least 1.
fn rules_out_zero(check: &Check) -> bool {
    let Check::Compare(operator, operands) = check else { return false };
    let zero = Number::parse("0");
    operands.iter().all(|operand| !operator.accepts(zero.cmp(&Number::parse(&operand.text))))
}

fn entities_of(operands: &[Operand]) -> Vec<EntityId> {
    operands.iter().filter_map(|operand| operand.text.parse().ok()).collect()
}

fn texts_of(operands: &[Operand]) -> Vec<String> {
    operands.iter().map(|operand| operand.text.clone()).collect()
}

/// Amounts and years that lie between the least and the greatest that an operand can mean.
fn range_of<'a>(operator: Operator, operands: impl Iterator<Item = &'a str>) -> Option<RangeInclusive<f64>> {
    let mut ends = Vec::new();
    for text in operands {
        let before = ends.len();
        ends.extend(Number::parse(text).and_then(|_| text.parse::<f64>().ok()));
        match When::parse(text) {
            Some(When::On(date)) => ends.push(date.year as f64),
            Some(When::Between(first, last)) => ends.extend([first as f64, last as f64]),
            None => {}
        }
        if ends.len() == before {
            return None;
        }
    }
    // Amounts are rounded to floats on both sides.
    let least = ends.iter().fold(f64::MAX, |least, &end| least.min(end));
    let greatest = ends.iter().fold(f64::MIN, |greatest, &end| greatest.max(end));
    let (least, greatest) = (least - least.abs() * 1e-12, greatest + greatest.abs() * 1e-12);
    Some(match operator {
        _ if !least.is_finite() || !greatest.is_finite() => return None,
        Operator::Unequal => return None,
        Operator::Equal => least..=greatest,
        Operator::Less | Operator::AtMost => f64::NEG_INFINITY..=greatest,
        Operator::Greater | Operator::AtLeast => least..=f64::INFINITY,
    })
}
