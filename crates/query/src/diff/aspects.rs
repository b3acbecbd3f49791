//! Which aspects differ between two versions of an entity.

use std::collections::{BTreeMap, BTreeSet};

use wikimill_model::Rank;
use wikimill_model::site::Site;
use wikimill_store::{Content, PropertyContent};
use wikimill_usage::dispatch::CompactDiff;

/// Whether main values changed, and whether qualifiers or references did.
fn changes(old: &PropertyContent, new: &PropertyContent) -> (bool, bool) {
    let best_changed = old.best_values != new.best_values || best_snaks(old) != best_snaks(new);
    let (mut main_changed, mut rest_changed) = (best_changed, false);
    for (_, old, new) in differences(&old.statements, &new.statements) {
        match old.zip(new) {
            Some(((old, _), (new, _))) if old.main == new.main => rest_changed |= old.rest != new.rest || !best_changed,
            _ => main_changed = true,
        }
    }
    (main_changed, rest_changed)
}

/// For a store that has statements but not the best values that follow from them.
fn best_snaks(property: &PropertyContent) -> u64 {
    let best = Rank::best(property.statements.values().map(|&(_, rank)| rank));
    let statements = property.statements.values().filter(|&&(_, rank)| Some(rank) == best);
    statements.fold(0, |sum, (snaks, _)| sum.wrapping_add(snaks.main))
}

/// The keys whose values differ, with both values.
fn differences<'a, K: Ord, V: PartialEq>(
    old: &'a BTreeMap<K, V>,
    new: &'a BTreeMap<K, V>,
) -> impl Iterator<Item = (&'a K, Option<&'a V>, Option<&'a V>)> {
    let keys: BTreeSet<&K> = old.keys().chain(new.keys()).collect();
    keys.into_iter().map(|key| (key, old.get(key), new.get(key))).filter(|(_, old, new)| old != new)
}

/// `other` says that something outside the entity's own content changed.
pub fn compare(old: Content, new: Content, other: bool) -> CompactDiff {
    let mut diff = CompactDiff::default();
    diff.other = other || old.other != new.other;
    [diff.labels, diff.descriptions, diff.aliases] =
        [0, 1, 2].map(|kind| differences(&old.terms[kind], &new.terms[kind]).map(|(key, ..)| key.clone()).collect());
    let (none, are_paired) = (PropertyContent::default(), old.has_every_statement() && new.has_every_statement());
    for (number, old, new) in differences(&old.properties, &new.properties) {
        let (old, new) = (old.unwrap_or(&none), new.unwrap_or(&none));
        let (main_changed, rest_changed) = match are_paired {
            true => changes(old, new),
            false => {
                ((old.best_values, old.sums.main) != (new.best_values, new.sums.main), old.sums.rest != new.sums.rest)
            }
        };
        diff.statements.extend(main_changed.then(|| format!("P{number}")));
        diff.qualifiers_or_references.extend(rest_changed.then(|| format!("P{number}")));
    }
    let none = BTreeMap::new();
    for (host, old, new) in differences(&old.sitelinks, &new.sitelinks) {
        let (old, new) = (old.unwrap_or(&none), new.unwrap_or(&none));
        let only_in = |these: &BTreeMap<String, _>, those: &BTreeMap<String, _>| {
            these.keys().find(|title| !those.contains_key(*title)).cloned()
        };
        let badges_changed = !old.values().flatten().eq(new.values().flatten());
        let site = Site::from_host(host).map_or_else(|| host.clone(), |site| site.id);
        diff.sitelinks.insert(site, (only_in(old, new), only_in(new, old), badges_changed));
    }
    diff
}
