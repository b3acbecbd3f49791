//! Finds the index that narrows a test down most, so that only its candidates need to be evaluated.

use std::fmt;
use std::sync::OnceLock;

use wikimill_disk::Resources;
use wikimill_model::EntityId;
use wikimill_model::value::{Number, When};
use wikimill_store::{
    EntitySet, INSTANCE_OF, Lookup, RankScope, SUBCLASS_OF, SitelinkPart, Size, Store, TermKind, TextKind,
};

use crate::plan::scope_of;
use crate::syntax::{Check, Condition, Operand, Operator, PathStep, Pick, Property, Step, ValuePart, View};
use crate::{Languages, Ranks, Result};

/// Evaluating a test on one entity takes about as long as reading so many bytes of an index.
const BYTES_PER_EVALUATION: u64 = 64;

/// The entities that may pass a test. None that passes is missing.
pub struct Source {
    way: Way,
    pub size: Size,
    /// All of them pass.
    is_exact: bool,
    fetched: OnceLock<Fetched>,
}

enum Way {
    Index(Lookup),
    /// They are known already, from their ids or their titles.
    Listed(EntitySet),
    Union(Vec<Source>),
    /// Those whose value of the property is among the entities of another source.
    Backwards {
        property: u32,
        scope: RankScope,
        values: Box<Source>,
    },
}

pub struct Fetched {
    pub entities: EntitySet,
    pub is_exact: bool,
}

impl Source {
    fn new(way: Way, size: Size, is_exact: bool) -> Self {
        Self { way, size, is_exact, fetched: OnceLock::new() }
    }

    fn union(parts: Vec<Self>) -> Self {
        let total = |part: fn(&Self) -> u64| parts.iter().map(part).sum();
        let size = Size { rows: total(|part| part.size.rows), bytes: total(|part| part.size.bytes) };
        Self::new(Way::Union(parts), size, false)
    }

    /// For two tests of the same statement. Two ranges give what they have in common.
    fn narrower(self, other: Self) -> Self {
        match (&self.way, &other.way) {
            (Way::Index(Lookup::Range(property, a)), Way::Index(Lookup::Range(_, b))) => {
                let both = a.start().max(*b.start())..=a.end().min(*b.end());
                Self::new(Way::Index(Lookup::Range(*property, both)), self.size, false)
            }
            _ => std::cmp::min_by_key(self, other, |source| source.size.rows),
        }
    }

    pub fn is_exact(&self) -> bool {
        self.is_exact
    }

    /// The property whose step it has taken backwards, if it was fetched.
    pub fn skipped_step(&self) -> Option<u32> {
        match &self.way {
            Way::Backwards { property, .. } => self.fetched.get().map(|_| *property),
            Way::Union(parts) => parts.iter().find_map(Self::skipped_step),
            Way::Index(_) | Way::Listed(_) => None,
        }
    }

    /// Whether using it is quicker than evaluating the test on so many entities.
    pub fn is_worth_it(&self, entities: u64) -> bool {
        self.fetched.get().is_some() || self.size.bytes <= entities.saturating_mul(BYTES_PER_EVALUATION)
    }

    pub fn fetch(&self, store: &Store, resources: &Resources) -> Result<&Fetched> {
        if let Some(fetched) = self.fetched.get() {
            return Ok(fetched);
        }
        let (entities, is_exact) = match &self.way {
            Way::Index(lookup) => (store.look_up(lookup, resources)?, true),
            Way::Listed(entities) => (entities.clone(), true),
            Way::Union(parts) => {
                let sets = parts.iter().map(|part| Ok(part.fetch(store, resources)?.entities.clone()));
                (EntitySet::union(sets.collect::<Result<Vec<_>>>()?), false)
            }
            &Way::Backwards { property, scope, ref values } => {
                let values = values.fetch(store, resources)?;
                let ids = store.ids(&values.entities).collect::<Result<Vec<_>, _>>()?;
                // A step never arrives at a merged id.
                let items = store.resolve_all(&ids)?.into_iter().zip(ids).filter(|(target, id)| target == id);
                let lookup = Lookup::Items { property, items: items.map(|(id, _)| id).collect(), scope };
                match store.can_look_up(&lookup)? {
                    true => (store.look_up(&lookup, resources)?, values.is_exact),
                    false => (store.with_property(property)?, false),
                }
            }
        };
        Ok(self.fetched.get_or_init(|| Fetched { entities, is_exact: is_exact && self.is_exact }))
    }
}

/// Which index it uses, in plain words.
impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.way {
            Way::Index(Lookup::Property(property)) => write!(formatter, "the bitmap of entities with P{property}"),
            Way::Index(Lookup::Site(host)) => write!(formatter, "the bitmap of items linked to {host}"),
            Way::Index(Lookup::Items { property: property @ (INSTANCE_OF | SUBCLASS_OF), .. }) => {
                write!(formatter, "the class bitmaps of P{property}")
            }
            Way::Index(Lookup::Items { property, .. } | Lookup::Texts(TextKind::Values(property), _)) => {
                write!(formatter, "the reverse index of P{property}")
            }
            Way::Index(Lookup::Texts(TextKind::Names, _)) => formatter.write_str("the index of names"),
            Way::Index(Lookup::Range(property, _)) => {
                write!(formatter, "a scan of the column of P{property} that skips blocks outside the range")
            }
            Way::Index(Lookup::Terms(_, languages)) => {
                write!(formatter, "the column for {}", languages.join(" or "))
            }
            Way::Listed(_) => formatter.write_str("the index of ids or titles"),
            Way::Union(parts) => {
                let mut names = Vec::from_iter(parts.iter().map(Self::to_string));
                names.dedup();
                formatter.write_str(&names.join(" and "))
            }
            Way::Backwards { property, values, .. } => write!(formatter, "{values}, then back through P{property}"),
        }
    }
}

pub struct Finder<'a> {
    pub store: &'a Store,
    pub languages: &'a Languages,
    pub ranks: Ranks,
}

impl Finder<'_> {
    /// For the test that some member of the path passes `check`. `None` if no index helps.
    pub fn source(&self, steps: &[PathStep], check: &Check) -> Result<Option<Source>> {
        let (PathStep { step, pick, .. }, rest) = (&steps[0], &steps[1..]);
        let equals = match check {
            Check::Compare(Operator::Equal, operands) if rest.is_empty() => Some(&operands[..]),
            _ => None,
        };
        match (step, equals) {
            (Step::Id, Some(operands)) => self.listed(entities_of(operands)).map(Some),
            (Step::Term(TermKind::Label | TermKind::Alias, _), Some(operands)) => {
                self.index(Lookup::Texts(TextKind::Names, texts_of(operands)), false)
            }
            (Step::Term(kind, only), None) if *check == Check::Present => {
                self.index(Lookup::Terms(*kind, self.languages.chain_for(*kind, only.as_deref())), true)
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
                self.listed(items).map(Some)
            }
            (Step::Sitelink(site, part), _) => {
                self.index(Lookup::Site(site.host.clone()), *check == Check::Present && *part != SitelinkPart::Badges)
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
        let scope = scope_of(property, self.ranks);
        if scope == RankScope::Any {
            return Ok(None);
        }
        let is_plain = property.filter.is_none() && pick == Pick::All;
        let by_value = self.of_values(property.number, is_plain.then_some(scope), view, rest, check)?;
        let by_filter = property.filter.as_deref().map(|filter| self.of_filter(property.number, filter)).transpose()?;
        match by_value.into_iter().chain(by_filter.flatten()).min_by_key(|source| source.size.rows) {
            None => self.index(Lookup::Property(property.number), false),
            found => Ok(found),
        }
    }

    fn of_filter(&self, property: u32, filter: &Condition) -> Result<Option<Source>> {
        let each =
            |parts: &[Condition]| parts.iter().map(|part| self.of_filter(property, part)).collect::<Result<Vec<_>>>();
        Ok(match filter {
            Condition::Has(path, check) => match path.steps[0].step {
                Step::Own(view) => self.of_values(property, None, view, &path.steps[1..], check)?,
                _ => None,
            },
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
            (View { part: ValuePart::Value, .. }, [next, ..], _) if next.step != Step::Id => {
                self.backwards(property, scope, is_exact, self.source(rest, check)?)
            }
            (View { part: ValuePart::Value, .. }, [], Check::Compare(Operator::Equal, operands)) => {
                let items = self.store.resolve_all(&entities_of(operands))?;
                let (are_all_ids, has_ids) = (items.len() == operands.len(), !items.is_empty());
                let items = Lookup::Items { property, items, scope };
                let texts = Lookup::Texts(TextKind::Values(property), texts_of(operands));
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
            _ => Ok(None),
        }
    }

    fn backwards(
        &self,
        property: u32,
        scope: RankScope,
        is_exact: bool,
        values: Option<Source>,
    ) -> Result<Option<Source>> {
        /// Up to so many values are fetched at once, to see how many entities lead to them.
        const FEW: u64 = 4096;
        /// A look-up reads about so much.
        const BYTES_PER_VALUE: u64 = 1024;
        let can_go_back = self.store.can_look_up(&Lookup::Items { property, items: Vec::new(), scope })?;
        let Some(values) = values.filter(|_| can_go_back) else { return Ok(None) };
        let holders = self.store.estimate(&Lookup::Property(property))?.rows;
        let mut size = Size { rows: holders, bytes: values.size.bytes + values.size.rows * BYTES_PER_VALUE };
        if size.bytes > holders.max(FEW) * BYTES_PER_EVALUATION * 4 {
            return Ok(None);
        }
        if values.size.rows <= FEW {
            let items =
                self.store.ids(&values.fetch(self.store, &Resources::default())?.entities).collect::<Result<_, _>>()?;
            size.rows = holders.min(self.store.estimate(&Lookup::Items { property, items, scope })?.rows);
        }
        let is_exact = is_exact && values.is_exact;
        Ok(Some(Source::new(Way::Backwards { property, scope, values: values.into() }, size, is_exact)))
    }

    /// Amounts and years that lie between the least and the greatest that an operand can mean.
    fn range(&self, property: u32, operator: Operator, operands: &[Operand]) -> Result<Option<Source>> {
        let mut ends = Vec::new();
        for Operand { text, .. } in operands {
            let before = ends.len();
            ends.extend(Number::parse(text).and_then(|_| text.parse::<f64>().ok()));
            match When::parse(text) {
                Some(When::On(date)) => ends.push(date.year as f64),
                Some(When::Between(first, last)) => ends.extend([first as f64, last as f64]),
                None => {}
            }
            if ends.len() == before {
                return Ok(None);
            }
        }
        // Amounts are rounded to floats on both sides.
        let least = ends.iter().fold(f64::MAX, |least, &end| least.min(end));
        let greatest = ends.iter().fold(f64::MIN, |greatest, &end| greatest.max(end));
        let (least, greatest) = (least - least.abs() * 1e-12, greatest + greatest.abs() * 1e-12);
        let range = match operator {
            _ if !least.is_finite() || !greatest.is_finite() => return Ok(None),
            Operator::Unequal => return Ok(None),
            Operator::Equal => least..=greatest,
            Operator::Less | Operator::AtMost => f64::NEG_INFINITY..=greatest,
            Operator::Greater | Operator::AtLeast => least..=f64::INFINITY,
        };
        self.index(Lookup::Range(property, range), false)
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

    fn listed(&self, ids: Vec<EntityId>) -> Result<Source> {
        let entities = self.store.set_of(ids, |_| ())?;
        let size = Size { rows: entities.len(), bytes: 0 };
        Ok(Source::new(Way::Listed(entities), size, false))
    }
}

fn entities_of(operands: &[Operand]) -> Vec<EntityId> {
    operands.iter().filter_map(|operand| operand.text.parse().ok()).collect()
}

fn texts_of(operands: &[Operand]) -> Vec<String> {
    operands.iter().map(|operand| operand.text.clone()).collect()
}
