//! Amounts in standard units for entities that were updated from JSON, which unlike RDF does not state them.

use std::collections::BTreeMap;

use bigdecimal::BigDecimal;
use wikimill_model::value::{DataValue, Quantity, UNITLESS};
use wikimill_model::{EntityId, Span};
use wikimill_segment::{Access, Detail, Facts, Projection, Result, StatementsWanted, Wanted};

use crate::Reader;

pub const CONVERSION_TO_SI_UNIT: u32 = 2370;

/// No real amount comes near it, and a longer one would be slow to multiply.
const MAX_DIGITS: usize = 200;

fn number(text: &str) -> Option<BigDecimal> {
    text.parse().ok().filter(|number: &BigDecimal| {
        text.len() <= MAX_DIGITS && number.fractional_digit_count().unsigned_abs() <= MAX_DIGITS as u64
    })
}

impl Reader<'_> {
    /// Gives each quantity that lacks a wanted amount in standard units the one that follows from its unit.
    pub(crate) fn add_standard_amounts(&self, projection: &Projection, facts: &mut [Facts]) -> Result<()> {
        for (wanted, Facts { values, qualifiers, text, .. }) in projection.wanted.iter().zip(facts) {
            let Wanted::Statements(wanted) = wanted else { continue };
            let details = [wanted.detail].into_iter().chain(wanted.qualifiers.iter().map(|qualifier| qualifier.1));
            let lists =
                [values].into_iter().chain(qualifiers).zip(details).filter(|(_, detail)| *detail == Detail::Normalised);
            let lacking =
                Vec::from_iter(lists.flat_map(|(lists, _)| &mut lists.members).filter_map(lacking_standard_amount));
            let factors = self.factors_of(lacking.iter().map(|(unit, _)| *unit))?;
            for (unit, quantity) in lacking {
                if let Some((amount, factor)) = number(text.get(quantity.amount)).zip(factors.get(&unit)) {
                    quantity.normalised = text.push(&(amount * factor).normalized().to_plain_string());
                }
            }
        }
        Ok(())
    }

    /// For those of `units` that state exactly one.
    fn factors_of(&self, units: impl Iterator<Item = EntityId>) -> Result<BTreeMap<EntityId, BigDecimal>> {
        let (mut units, mut factors) = (Vec::from_iter(units), BTreeMap::new());
        units.sort_unstable();
        units.dedup();
        let wanted = Wanted::Statements(StatementsWanted { property: CONVERSION_TO_SI_UNIT, ..Default::default() });
        self.read_in_pieces(&units, &vec![wanted].into(), Access::Random, |units, facts| {
            for (&unit, values) in units.iter().zip(facts[0].values.iter()) {
                if let [DataValue::Quantity(factor)] = values {
                    factors.extend(Some(unit).zip(number(facts[0].text.get(factor.amount))));
                }
            }
        })?;
        Ok(factors)
    }
}

fn lacking_standard_amount(value: &mut DataValue<Span>) -> Option<(EntityId, &mut Quantity<Span>)> {
    let DataValue::Quantity(quantity) = value else { return None };
    Some((quantity.unit.filter(|&unit| unit != UNITLESS && quantity.normalised.is_empty())?, quantity))
}
