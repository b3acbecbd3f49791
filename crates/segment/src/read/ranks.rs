//! Which of an entity's statements are its best, also where a filter dropped their ranks or their values.

use wikimill_model::{Family, Rank, Term, Vocab};

use super::{Entity, Segment, Statement};
use crate::Result;
use crate::facts::Standing;

/// How many pages are searched for a sign that the input's ranks were dropped.
const SAMPLED_PAGES: u64 = 16;

/// A property and a best value of it, which is `None` for "no value".
pub(crate) type Claim<'a> = (u32, Option<Term<'a>>);

/// What a statement itself tells about its rank.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Signs {
    property: u32,
    stated_rank: Option<Rank>,
    is_marked_best: bool,
    has_main_snak: bool,
}

impl Signs {
    #[inline]
    fn of(statement: &Statement<'_, '_>) -> Self {
        Self {
            property: statement.property,
            stated_rank: statement.stated_rank(),
            is_marked_best: statement.is_marked_best(),
            has_main_snak: statement.main_snak().is_some(),
        }
    }
}

/// All that tells about one statement's rank.
struct Evidence {
    /// Its place among the statements that are read.
    index: usize,
    signs: Signs,
    /// A `wdt:` triple repeats its value.
    is_claimed: bool,
    /// The outcome: `None` if the statement is left out.
    standing: Option<Standing>,
}

impl Evidence {
    fn new((index, signs): (usize, Signs)) -> Self {
        Self { index, signs, is_claimed: false, standing: None }
    }

    /// Whether it is as Wikibase writes it, so that the ranks alone decide.
    fn is_complete(&self) -> bool {
        self.signs.stated_rank.is_some() && self.signs.has_main_snak
    }

    fn is_of_same_property(&self, other: &Self) -> bool {
        self.signs.property == other.signs.property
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
            all.push(Evidence::new((all.len(), Signs::of(statement))));
            Ok(())
        })?;
        let claims =
            if all.iter().all(Evidence::is_complete) { Vec::new() } else { self.find_claimed(only, &mut all)? };

        all.sort_unstable_by_key(|one| (one.signs.property, one.index));
        for of_property in all.chunk_by_mut(Evidence::is_of_same_property) {
            let property = of_property[0].signs.property;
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
        let mut implied = Vec::new();
        self.visit_statements_like(&self.implying_signs()?, |claim| {
            implied.push(claim);
            Ok(())
        })?;
        sort_distinct(&mut implied);
        Ok(implied)
    }

    /// As [`Self::implied_claims`], but it holds only one page at a time, and may visit a claim more than once.
    pub fn each_implied_claim(&self, mut visit: impl FnMut(Claim<'_>) -> Result<()>) -> Result<()> {
        let implying = self.implying_signs()?;
        self.each_piece(|piece| piece.visit_statements_like(&implying, &mut visit))
    }

    fn visit_statements_like<'a>(
        &'a self,
        signs: &[Signs],
        mut visit: impl FnMut(Claim<'a>) -> Result<()>,
    ) -> Result<()> {
        if signs.is_empty() {
            return Ok(());
        }
        self.statements(None, |statement| match statement.main_snak() {
            Some(value) if signs.binary_search(&Signs::of(statement)).is_ok() => visit((statement.property, value)),
            _ => Ok(()),
        })
    }

    /// The signs of the statements that imply a claim, ascending. Where a property has no claims, statements with the
    /// same signs have the same standing, so one of each is enough to settle all.
    fn implying_signs(&self) -> Result<Vec<Signs>> {
        let (mut claimed, mut signs) = (Vec::new(), Vec::new());
        self.each_piece(|piece| {
            claimed.extend(piece.sorted_stated_claims()?.iter().map(|claim| claim.0));
            piece.statements(None, |statement| {
                signs.push(Signs::of(statement));
                Ok(())
            })?;
            sort_distinct(&mut claimed);
            sort_distinct(&mut signs);
            Ok::<_, crate::Error>(())
        })?;
        signs.retain(|signs| claimed.binary_search(&signs.property).is_err());
        let mut all = Vec::from_iter(signs.into_iter().enumerate().map(Evidence::new));
        all.chunk_by_mut(Evidence::is_of_same_property).try_for_each(|some| settle(some, 0, self.segment()))?;
        Ok(all.iter().filter(|one| one.standing.is_some_and(|it| it.is_best)).map(|one| one.signs).collect())
    }
}

fn sort_distinct<T: Ord>(list: &mut Vec<T>) {
    list.sort_unstable();
    list.dedup();
}

/// Sets the standings of one property's statements.
fn settle(statements: &mut [Evidence], claim_count: usize, store: &Segment) -> Result<()> {
    let has_marks = statements.iter().any(|one| one.signs.is_marked_best);
    let seems_best = |one: &Evidence| if has_marks { one.signs.is_marked_best } else { one.is_claimed };
    // The ranks of those that state none: if they seem best, and if they do not.
    let (upper, lower) = if statements.iter().all(|one| one.signs.stated_rank.is_some()) {
        (Rank::Normal, Rank::Normal)
    } else if !has_marks && claim_count == 0 {
        let rank = if store.has_dropped_ranks()? { Rank::Deprecated } else { Rank::Normal };
        (rank, rank)
    } else if statements.iter().any(|one| seems_best(one) && one.signs.stated_rank == Some(Rank::Normal)) {
        (Rank::Normal, Rank::Deprecated)
    } else {
        // Nothing tells an outranked statement from a deprecated one here, and outranked ones are more common.
        let is_lower = |one: &Evidence| !seems_best(one) && one.signs.stated_rank != Some(Rank::Deprecated);
        let has_preferred =
            statements.iter().any(|one| is_lower(one) || one.signs.stated_rank == Some(Rank::Preferred));
        (if has_preferred { Rank::Preferred } else { Rank::Normal }, Rank::Normal)
    };
    let rank_of = |one: &Evidence| one.signs.stated_rank.unwrap_or(if seems_best(one) { upper } else { lower });
    let best = Rank::best(statements.iter().map(rank_of));

    let gives_a_claim = |one: &&Evidence| one.is_claimed && Some(rank_of(one)) == best;
    if !statements.iter().all(Evidence::is_complete) && statements.iter().filter(gives_a_claim).count() < claim_count {
        return Ok(());
    }
    for one in statements.iter_mut().filter(|one| one.signs.has_main_snak) {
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
