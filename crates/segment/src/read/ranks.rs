//! Which of an entity's statements are its best, also where a filter dropped their ranks or their values.

use std::collections::BTreeSet;

use wikimill_model::{Family, Rank, Term, Vocab};

use super::{Entity, Segment, Statement};
use crate::Result;
use crate::facts::Standing;

/// How many pages are searched for a sign that the input's ranks were dropped.
const SAMPLED_PAGES: u64 = 16;

/// A property and a best value of it, which is `None` for "no value".
pub(crate) type Claim<'a> = (u32, Option<Term<'a>>);

/// What one statement tells about its rank.
struct Evidence {
    /// Its place among the statements that are read.
    index: usize,
    property: u32,
    stated_rank: Option<Rank>,
    is_marked_best: bool,
    has_main_snak: bool,
    /// A `wdt:` triple repeats its value.
    is_claimed: bool,
    /// The outcome: `None` if the statement is left out.
    standing: Option<Standing>,
}

impl Evidence {
    /// Whether it is as Wikibase writes it, so that the ranks alone decide.
    fn is_complete(&self) -> bool {
        self.stated_rank.is_some() && self.has_main_snak
    }
}

impl Entity<'_, '_> {
    /// Visits the statements of one property, or of all, each with its rank and whether it is among the best.
    ///
    /// A missing rank follows from `wikibase:BestRank`, or else from the `wdt:` triples. A statement without its main
    /// snak is left out, and so is a whole property whose remaining statements lack some of its best values. For a
    /// property that gets no visit, read [`Self::claims`], as for an entity from a truthy dump.
    pub fn ranked_statements<'a>(
        &'a self,
        only: Option<u32>,
        mut visit: impl FnMut(&Statement<'a, '_>, Standing) -> Result<()>,
    ) -> Result<()> {
        let mut all = Vec::new();
        self.statements(only, |statement| {
            all.push(Evidence {
                index: all.len(),
                property: statement.property,
                stated_rank: statement.stated_rank(),
                is_marked_best: statement.is_marked_best(),
                has_main_snak: statement.main_snak().is_some(),
                is_claimed: false,
                standing: None,
            });
            Ok(())
        })?;
        let claims =
            if all.iter().all(Evidence::is_complete) { Vec::new() } else { self.find_claimed(only, &mut all)? };

        all.sort_unstable_by_key(|one| (one.property, one.index));
        for of_property in all.chunk_by_mut(|a, b| a.property == b.property) {
            let property = of_property[0].property;
            let claim_count = claims.partition_point(|claim| claim.0 <= property)
                - claims.partition_point(|claim| claim.0 < property);
            settle(of_property, claim_count, self.segment())?;
        }
        all.sort_unstable_by_key(|one| one.index);

        let mut standings = all.iter().map(|one| one.standing);
        self.statements(only, |statement| standings.next().flatten().map_or(Ok(()), |found| visit(statement, found)))
    }

    /// Sets `is_claimed`, and returns the claims in order.
    fn find_claimed(&self, only: Option<u32>, all: &mut [Evidence]) -> Result<Vec<Claim<'_>>> {
        // An unknown value has one blank node in its claim and another in its statement.
        let comparable = |(property, value): Claim<'_>| (property, value.is_some_and(|value| value.is_blank()));
        let claims = self.sorted_stated_claims()?;
        let mut unknown = Vec::from_iter(claims.iter().map(|&claim| comparable(claim)).filter(|claim| claim.1));
        unknown.dedup();
        let mut all = all.iter_mut();
        self.statements(only, |statement| {
            if let (Some(one), Some(value)) = (all.next(), statement.main_snak()) {
                let claim = (statement.property, value);
                one.is_claimed =
                    claims.binary_search(&claim).is_ok() || unknown.binary_search(&comparable(claim)).is_ok();
            }
            Ok(())
        })?;
        Ok(claims)
    }

    fn sorted_stated_claims(&self) -> Result<Vec<Claim<'_>>> {
        let mut claims = Vec::new();
        self.stated_claims(|predicate, object| match (predicate, object) {
            (Term::Property(Family::Wdt, property), _) => claims.push((property, Some(object))),
            (Term::Vocab(Vocab::Type), Term::Property(_, property)) => claims.push((property, None)),
            _ => {}
        })?;
        claims.sort_unstable();
        Ok(claims)
    }

    /// The best values of the properties that have statements but no `wdt:` triples, each once.
    pub fn implied_claims(&self) -> Result<Vec<Claim<'_>>> {
        if self.is_giant() && self.states_claims_of_every_property()? {
            return Ok(Vec::new());
        }
        let (stated, mut implied) = (self.sorted_stated_claims()?, Vec::new());
        self.ranked_statements(None, |statement, standing| {
            if standing.is_best && stated.binary_search_by_key(&statement.property, |claim| claim.0).is_err() {
                implied.extend(statement.main_snak().map(|value| (statement.property, value)));
            }
            Ok(())
        })?;
        implied.sort_unstable();
        implied.dedup();
        Ok(implied)
    }

    /// It holds only one page at a time.
    fn states_claims_of_every_property(&self) -> Result<bool> {
        let (mut claimed, mut with_statements) = (BTreeSet::new(), BTreeSet::new());
        self.each_piece(|piece| {
            claimed.extend(piece.sorted_stated_claims()?.iter().map(|claim| claim.0));
            piece.statements(None, |statement| {
                with_statements.insert(statement.property);
                Ok(())
            })
        })?;
        Ok(with_statements.is_subset(&claimed))
    }
}

/// Sets the standings of one property's statements.
fn settle(statements: &mut [Evidence], claim_count: usize, store: &Segment) -> Result<()> {
    let has_marks = statements.iter().any(|one| one.is_marked_best);
    let seems_best = |one: &Evidence| if has_marks { one.is_marked_best } else { one.is_claimed };
    // The ranks of those that state none: if they seem best, and if they do not.
    let (upper, lower) = if statements.iter().all(|one| one.stated_rank.is_some()) {
        (Rank::Normal, Rank::Normal)
    } else if !has_marks && claim_count == 0 {
        let rank = if store.has_dropped_ranks()? { Rank::Deprecated } else { Rank::Normal };
        (rank, rank)
    } else if statements.iter().any(|one| seems_best(one) && one.stated_rank == Some(Rank::Normal)) {
        (Rank::Normal, Rank::Deprecated)
    } else {
        // Nothing tells an outranked statement from a deprecated one here, and outranked ones are more common.
        let is_lower = |one: &Evidence| !seems_best(one) && one.stated_rank != Some(Rank::Deprecated);
        let has_preferred = statements.iter().any(|one| is_lower(one) || one.stated_rank == Some(Rank::Preferred));
        (if has_preferred { Rank::Preferred } else { Rank::Normal }, Rank::Normal)
    };
    let rank_of = |one: &Evidence| one.stated_rank.unwrap_or(if seems_best(one) { upper } else { lower });
    let best = Rank::best(statements.iter().map(rank_of));

    let gives_a_claim = |one: &&Evidence| one.is_claimed && Some(rank_of(one)) == best;
    if !statements.iter().all(Evidence::is_complete) && statements.iter().filter(gives_a_claim).count() < claim_count {
        return Ok(());
    }
    for one in statements.iter_mut().filter(|one| one.has_main_snak) {
        let rank = rank_of(one);
        one.standing = Some(Standing { rank, is_best: Some(rank) == best });
    }
    Ok(())
}

impl Segment {
    /// Whether the input shows which statements are best, but not their ranks.
    ///
    /// A property without a best statement then has only deprecated ones. In hand-made RDF, which shows neither, a
    /// statement without a rank is a normal one.
    fn has_dropped_ranks(&self) -> Result<bool> {
        if let Some(&known) = self.has_dropped_ranks.get() {
            return Ok(known);
        }
        let (count, mut found) = (self.pages.count(), false);
        for number in (0..count).step_by(count.div_ceil(SAMPLED_PAGES).max(1) as usize) {
            let page = self.page(number)?;
            let search = |slot| {
                let (record, mut claims) = (page.record(slot)?, Vec::new());
                record.claims(|predicate, object| {
                    claims.push((predicate, object));
                    Ok(())
                })?;
                claims.sort_unstable();
                record.statements(None, |statement| {
                    let direct = Term::Property(Family::Wdt, statement.property);
                    let is_claimed =
                        statement.value().is_some_and(|value| claims.binary_search(&(direct, value)).is_ok());
                    found |= statement.stated_rank().is_none() && (statement.is_marked_best() || is_claimed);
                    Ok(())
                })
            };
            (0..page.slots).try_for_each(search).map_err(|fault| fault.at(self.pages.path()))?;
        }
        Ok(*self.has_dropped_ranks.get_or_init(|| found))
    }
}
