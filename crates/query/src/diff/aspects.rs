//! Which aspects differ between two versions of an entity.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use wikimill_model::Rank;
use wikimill_model::site::Site;
use wikimill_store::{Content, LanguageTag, LinkContent, StatementContent};
use wikimill_usage::dispatch::DiffLists;

pub struct Language<'a>(&'a LanguageTag);

impl Serialize for Language<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.with_text(|text| serializer.serialize_str(text))
    }
}

pub struct Property(u32);

impl Serialize for Property {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("P{}", self.0))
    }
}

pub type Aspects<'a> = DiffLists<Vec<Language<'a>>, Vec<Property>>;

pub fn is_empty(diff: &Aspects<'_>) -> bool {
    diff.terms.iter().all(Vec::is_empty)
        && diff.statements.is_empty()
        && diff.qualifiers_or_references.is_empty()
        && diff.sitelinks.is_empty()
        && !diff.other
}

/// Pairs the members of two lists that ascend by `key`, and gives the keys whose members differ, with both.
fn differences<T: Copy + PartialEq, K: Ord>(
    old: impl IntoIterator<Item = T>,
    new: impl IntoIterator<Item = T>,
    key: impl Fn(T) -> K,
) -> impl Iterator<Item = (K, Option<T>, Option<T>)> {
    let (mut old, mut new) = (old.into_iter().peekable(), new.into_iter().peekable());
    let pairs = std::iter::from_fn(move || {
        let order = match (old.peek(), new.peek()) {
            (Some(&old), Some(&new)) => key(old).cmp(&key(new)),
            (Some(_), None) => Ordering::Less,
            (None, _) => Ordering::Greater,
        };
        let (old, new) = (old.next_if(|_| order.is_le()), new.next_if(|_| order.is_ge()));
        Some((key(old.or(new)?), old, new))
    });
    pairs.filter(|(_, old, new)| old != new)
}

/// Whether main values changed, and whether qualifiers or references did.
fn changes(old: &[StatementContent], new: &[StatementContent], best_values_changed: bool) -> (bool, bool) {
    let best_changed = best_values_changed || best_snaks(old) != best_snaks(new);
    let (mut main_changed, mut rest_changed) = (best_changed, false);
    for (_, old, new) in differences(old, new, |statement| statement.name) {
        match old.zip(new).map(|(old, new)| (old.snaks, new.snaks)) {
            Some((old, new)) if old.main == new.main => rest_changed |= old.rest != new.rest || !best_changed,
            _ => main_changed = true,
        }
    }
    (main_changed, rest_changed)
}

/// For a store that has statements but not the best values that follow from them.
fn best_snaks(statements: &[StatementContent]) -> u64 {
    let best = Rank::best(statements.iter().map(|statement| statement.rank));
    let statements = statements.iter().filter(|statement| Some(statement.rank) == best);
    statements.fold(0, |sum, statement| sum.wrapping_add(statement.snaks.main))
}

/// Orders properties as their ids' texts are, with P10 before P9.
fn place_as_text(&Property(number): &Property) -> (u64, u32) {
    let digits = number.checked_ilog10().unwrap_or(0);
    (u64::from(number) * 10u64.pow(9 - digits), digits)
}

fn by_host(content: &Content) -> impl Iterator<Item = &[LinkContent]> {
    content.sitelinks.chunk_by(|a, b| a.host == b.host)
}

/// `other` says that something outside the entity's own content changed.
pub fn compare<'a>(old: &'a Content, new: &'a Content, other: bool) -> Aspects<'a> {
    let terms = [0, 1, 2].map(|kind| {
        let mut languages = Vec::with_capacity(old.terms[kind].len() + new.terms[kind].len());
        languages.extend(differences(&old.terms[kind], &new.terms[kind], |term| &term.0).map(|each| Language(each.0)));
        languages
    });
    let (mut statements, mut qualifiers_or_references) = (Vec::new(), Vec::new());
    for (number, before, after) in differences(&old.properties, &new.properties, |property| property.number) {
        let (before, after) = (before.copied().unwrap_or_default(), after.copied().unwrap_or_default());
        let best_changed = before.best_values != after.best_values;
        let (main_changed, rest_changed) = match old.has_every_statement() && new.has_every_statement() {
            true => changes(old.statements_of(number), new.statements_of(number), best_changed),
            false => (best_changed || before.sums.main != after.sums.main, before.sums.rest != after.sums.rest),
        };
        statements.extend(main_changed.then_some(Property(number)));
        qualifiers_or_references.extend(rest_changed.then_some(Property(number)));
    }
    [&mut statements, &mut qualifiers_or_references]
        .into_iter()
        .for_each(|list| list.sort_by_cached_key(place_as_text));
    let mut sitelinks = BTreeMap::new();
    for (host, old, new) in differences(by_host(old), by_host(new), |links| &*links[0].host) {
        let (old, new) = (old.unwrap_or_default(), new.unwrap_or_default());
        let only_in = |these: &[LinkContent], those: &[LinkContent]| {
            let link = these.iter().find(|link| !those.iter().any(|other| other.title == link.title));
            link.map(|link| String::from(&*link.title))
        };
        let badges = |links: &'a [LinkContent]| links.iter().flat_map(|link| &link.badges);
        let site = Site::from_host(host).map_or_else(|| host.to_owned(), |site| site.id);
        sitelinks.insert(site, (only_in(old, new), only_in(new, old), !badges(old).eq(badges(new))));
    }
    DiffLists { terms, statements, qualifiers_or_references, sitelinks, other: other || old.other != new.other }
}
