//! The best-rank values of a property that has statements but no `wdt:` triples, as subsetting tools write it.

use std::collections::BTreeSet;

use wikimill_model::{Family, Term, Vocab};

use super::{Entity, Node, Rank, Statement};
use crate::Result;

/// A statement that may be among the best of its property.
struct Candidate<'a> {
    property: u32,
    rank: Rank,
    /// `None` for "no value". The outer `None` is a statement that lost its main snak to a filter.
    value: Option<Option<Term<'a>>>,
}

impl<'a> Candidate<'a> {
    fn of(statement: &Statement<'a, '_>) -> Self {
        let no_value = (Vocab::Type.into(), Term::Property(Family::Wdno, statement.property));
        let value = statement.value().map(Some).or(statement.pairs.contains(&no_value).then_some(None));
        Self { property: statement.property, rank: statement.rank(), value }
    }
}

impl<'s> Entity<'_, 's> {
    /// The property and value of each such claim, once. The value is `None` for "no value".
    pub fn implied_claims(&self) -> Result<Vec<(u32, Option<Term<'_>>)>> {
        let (mut claimed, mut candidates) = (BTreeSet::from([0]), Vec::new());
        self.stated_claims(|predicate, object| {
            if let (Term::Property(Family::Wdt, property), _) | (Term::Vocab(_), Term::Property(_, property)) =
                (predicate, object)
            {
                claimed.insert(property);
            }
        })?;
        self.each_record(|record| {
            record.statements(None, |statement| {
                candidates.extend((!claimed.contains(&statement.property)).then(|| Candidate::of(statement)));
                Ok(())
            })
        })?;
        for (property, node) in self.unowned_statements()?.iter().filter(|(property, _)| !claimed.contains(property)) {
            candidates.push(Candidate::of(&Statement {
                node: Term::Entity(self.id),
                property: *property,
                pairs: &node.pairs()?,
            }));
        }
        candidates.sort_unstable_by_key(|one| (one.property, one.value));

        let mut claims = Vec::new();
        for of_property in candidates.chunk_by(|a, b| a.property == b.property) {
            let rank = Rank::best(of_property.iter().map(|candidate| candidate.rank));
            let best = of_property.iter().filter(|candidate| Some(candidate.rank) == rank);
            claims.extend(best.filter_map(|candidate| Some((candidate.property, candidate.value?))));
        }
        claims.dedup();
        Ok(claims)
    }

    /// The property and node of each statement that is a blank node, or whose name starts with no entity's id.
    fn unowned_statements(&self) -> Result<&[(u32, Node<'s>)]> {
        if !self.reader.store().manifest().has_stray_statements {
            return Ok(&[]);
        }
        if let Some(nodes) = self.unowned_statements.get() {
            return Ok(nodes);
        }
        let mut nodes = Vec::new();
        for triple in self.head()? {
            if let [Term::Entity(_), Term::Property(Family::P, property), node @ Term::Stored(_)] = triple {
                nodes.push((property, self.reader.node(node)?));
            }
        }
        Ok(self.unowned_statements.get_or_init(|| nodes))
    }
}
