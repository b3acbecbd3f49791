//! Makes the conditions that speak of one statement test one statement.
//!
//! `P39=Q11696 and P39/P580>2000` means a presidency that began after 2000, and not any presidency beside any office
//! that began then. So it is rewritten as the filter `P39[value=Q11696 and /P580>2000]`.

use std::sync::Arc;

use super::tree::{Check, Condition, Operator, Path, PathStep, Pick, Property, Step, ValuePart, View};
use crate::error::QueryError;

/// Binding may repeat the rest of a chain for each of so many alternatives.
const MAX_BRANCHES: usize = 256;

/// Rewrites every chain of `and` in the condition, and joins alternatives on one path into a single list.
/// Filters are left for when they are planned.
pub fn bind_to_statements(condition: Condition) -> Result<Condition, QueryError> {
    let each = |parts: Vec<Condition>| parts.into_iter().map(bind_to_statements).collect::<Result<Vec<_>, _>>();
    let unwrapped = |mut parts: Vec<Condition>, join: fn(Vec<Condition>) -> Condition| match parts.len() {
        1 => parts.remove(0),
        _ => join(parts),
    };
    Ok(match condition {
        // A rank is no property of the best statements alone, so testing one is a filter even with nothing beside it.
        Condition::Has(ref path, _) if path.part() == Some(ValuePart::Rank) => match path.steps.last() {
            Some(PathStep { step: Step::Property(..), pick: Pick::All, .. }) => {
                as_filter(&path.steps.clone(), &[condition])
            }
            _ => condition,
        },
        Condition::Has(..) => condition,
        Condition::Not(inner) => Condition::Not(bind_to_statements(*inner)?.into()),
        Condition::Any(parts) => unwrapped(join_alternatives(each(parts)?), Condition::Any),
        Condition::All(parts) => {
            let mut chain = flatten(parts);
            match mixed_alternatives(&chain)? {
                None => unwrapped(each(bind_chain(chain)?)?, Condition::All),
                Some(index) => {
                    let Condition::Any(alternatives) = chain.remove(index) else { unreachable!("it was found as one") };
                    let with_rest = |alternative| Condition::All([chain.clone(), vec![alternative]].concat());
                    Condition::Any(each(alternatives.into_iter().map(with_rest).collect())?)
                }
            }
        }
    })
}

fn flatten(parts: Vec<Condition>) -> Vec<Condition> {
    parts
        .into_iter()
        .flat_map(|part| if let Condition::All(inner) = part { flatten(inner) } else { vec![part] })
        .collect()
}

/// `P17=Q20 or P17=Q34` becomes `P17 in (Q20, Q34)`, which reads the property once.
fn join_alternatives(parts: Vec<Condition>) -> Vec<Condition> {
    let mut joined: Vec<Condition> = Vec::new();
    for part in parts {
        let Condition::Has(path, Check::Compare(Operator::Equal, operands)) = part else {
            joined.push(part);
            continue;
        };
        let earlier = joined.iter_mut().find_map(|other| match other {
            Condition::Has(same, Check::Compare(Operator::Equal, operands)) if *same == path => Some(operands),
            _ => None,
        });
        match earlier {
            Some(earlier) => earlier.extend(operands),
            None => joined.push(Condition::Has(path, Check::Compare(Operator::Equal, operands))),
        }
    }
    joined
}

/// What a condition asks of the statements that some path leads to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    /// That there is a value, or something about the entity that is the value: `P39`, `P39.P17=Q30`.
    Value,
    /// `P39!=Q1`
    OtherValue,
    /// `P39=Q1`, `P39 is unknown`
    Equality,
    /// `P569<2000`
    Range,
    /// A qualifier or a part: `P39/P580>2000`, `not P39/P582`, `P625.lat>59`.
    Detail,
}

/// The steps that lead to some statements. The last is their property.
type Anchor = [PathStep];

/// The statements of which the chain tests a qualifier, a part or a range.
fn anchors_of(chain: &[Condition]) -> Vec<Vec<PathStep>> {
    let mut anchors: Vec<Vec<PathStep>> = Vec::new();
    for (path, check) in chain.iter().flat_map(Condition::tests) {
        for anchor in (1..=path.steps.len()).map(|length| &path.steps[..length]) {
            if role_of_test(path, check, anchor) >= Some(Role::Range) && !anchors.iter().any(|known| known == anchor) {
                anchors.push(anchor.to_vec());
            }
        }
    }
    // What is bound far along a path can then be bound again nearer to its start.
    anchors.sort_by_key(|anchor| std::cmp::Reverse(anchor.len()));
    anchors
}

/// Finds an `or` that is only partly about a statement which the rest of the chain is about too, as in
/// `P39=Q1 and (P39/P580>2000 or P570)`. Each of its alternatives has to be bound to the rest on its own.
fn mixed_alternatives(chain: &[Condition]) -> Result<Option<usize>, QueryError> {
    let (anchors, mut found, mut branches) = (anchors_of(chain), None, 1usize);
    for (index, condition) in chain.iter().enumerate() {
        let Condition::Any(alternatives) = condition else { continue };
        let is_mixed = |anchor: &Vec<PathStep>| {
            let highest = |part: &Condition| {
                part.tests().iter().map(|(path, check)| role_of_test(path, check, anchor)).max().flatten()
            };
            let others = chain.iter().enumerate().filter(|&(other, _)| other != index);
            let (own, rest) = (highest(condition), others.map(|(_, other)| highest(other)).max().flatten());
            role_of(condition, anchor).is_none() && own.min(rest).is_some() && own.max(rest) >= Some(Role::Range)
        };
        if anchors.iter().any(is_mixed) {
            (found, branches) = (found.or(Some(index)), branches.saturating_mul(weight(alternatives)));
        }
        if branches > MAX_BRANCHES {
            let advice = "put what one statement must meet in brackets, as in P39[value=Q1 and /P580>2000]";
            return Err(condition.tests()[0]
                .0
                .place
                .error(format!("too many alternatives are about the same statement; {advice}")));
        }
    }
    Ok(found)
}

/// How many chains of `and` some alternatives come to, at most.
fn weight(alternatives: &[Condition]) -> usize {
    fn of(condition: &Condition) -> usize {
        match condition {
            Condition::Any(parts) => weight(parts),
            Condition::All(parts) => parts.iter().map(of).fold(1, usize::saturating_mul),
            _ => 1,
        }
    }
    alternatives.iter().map(of).fold(0, usize::saturating_add)
}

fn bind_chain(mut chain: Vec<Condition>) -> Result<Vec<Condition>, QueryError> {
    for anchor in &anchors_of(&chain) {
        let members = members_of(&chain, anchor)?;
        if members.len() < 2 || !members.iter().any(|&index| needs_a_statement(&chain[index])) {
            continue;
        }
        let mut bound = Vec::from_iter(members.iter().rev().map(|&index| chain.remove(index)));
        bound.reverse();
        chain.insert(members[0], as_filter(anchor, &bound));
    }
    Ok(chain)
}

/// The indexes of the conditions that one statement at `anchor` must meet together.
fn members_of(chain: &[Condition], anchor: &Anchor) -> Result<Vec<usize>, QueryError> {
    let roles: Vec<Option<Role>> = chain.iter().map(|condition| role_of(condition, anchor)).collect();
    let count = |role| roles.iter().filter(|&&found| found == Some(role)).count();
    let (equalities, has_detail) = (count(Role::Equality), count(Role::Detail) > 0);
    if !has_detail && count(Role::Range) == 0 {
        return Ok(Vec::new());
    }
    let mut equated: Vec<&Path> = Vec::new();
    for (condition, role) in chain.iter().zip(&roles).filter(|(_, role)| has_detail && role.is_some()) {
        let path = condition.tests()[0].0;
        let is_equality = matches!(condition, Condition::Has(_, Check::Compare(Operator::Equal, _)));
        if *role == Some(Role::Equality) && equalities > 1 || is_equality && equated.contains(&path) {
            return Err(ambiguous(path, anchor));
        }
        equated.extend(is_equality.then_some(path));
    }
    let joins = |role| match role {
        Role::Value | Role::Range | Role::Detail => true,
        // Several `=`, or `=` beside `!=`, ask for several statements.
        Role::Equality => equalities == 1,
        Role::OtherValue => equalities == 0,
    };
    Ok((0..chain.len()).filter(|&index| roles[index].is_some_and(joins)).collect())
}

fn ambiguous(path: &Path, anchor: &Anchor) -> QueryError {
    let number = anchor.last().and_then(|last| last.step.property()).map_or(0, |property| property.number);
    path.place.error(format!(
        "P{number} has more than one = beside a qualifier or part, so it is ambiguous which statement that belongs to; \
         put what one statement must meet in brackets, as in P{number}[value=Q1 and /P580>2000] and P{number}=Q2"
    ))
}

/// `None` unless all of the condition is about the statements at `anchor`.
fn role_of(condition: &Condition, anchor: &Anchor) -> Option<Role> {
    match condition {
        Condition::Has(path, check) => role_of_test(path, check, anchor),
        // `not P17=Q20` is about all of an entity's values.
        Condition::Not(inner) => {
            role_of(inner, anchor).filter(|&role| role == Role::Detail && !needs_value(inner, anchor))
        }
        Condition::All(parts) | Condition::Any(parts) => {
            let most = parts.iter().try_fold(Role::Value, |most, part| Some(most.max(role_of(part, anchor)?)))?;
            // `(P39=Q1 and P39=Q2 or P39=Q3)` cannot be about one statement.
            (matches!(condition, Condition::Any(_)) || most >= Role::Range).then_some(most)
        }
    }
}

fn role_of_test(path: &Path, check: &Check, anchor: &Anchor) -> Option<Role> {
    let (last, before) = anchor.split_last()?;
    let (own, wanted) = (path.steps.get(before.len())?, last.step.property()?);
    let Step::Property(property, view) = &own.step else { return None };
    let is_same = Property { all_ranks: wanted.all_ranks, ..property.clone() } == *wanted;
    // With `:one` or `:first`, the path has already chosen its statement.
    if !is_same || own.pick != Pick::All || path.steps[..before.len()] != *before {
        return None;
    }
    Some(match check {
        _ if *view != View::default() => Role::Detail,
        _ if path.steps.len() > anchor.len() => Role::Value,
        Check::Present | Check::Class(_) => Role::Value,
        Check::Unknown | Check::NoValue | Check::Compare(Operator::Equal, _) => Role::Equality,
        Check::Compare(Operator::Unequal, _) => Role::OtherValue,
        Check::Compare(..) => Role::Range,
    })
}

/// Whether some test in it is about the main value. `not (P39=Q1 and P39/P582)` is then about all statements.
fn needs_value(condition: &Condition, anchor: &Anchor) -> bool {
    condition.tests().iter().any(|(path, check)| role_of_test(path, check, anchor) != Some(Role::Detail))
}

/// Whether only an entity with a statement can meet it. A chain of nothing but `not` asks for no statement.
fn needs_a_statement(condition: &Condition) -> bool {
    match condition {
        Condition::Has(..) => true,
        Condition::Not(_) => false,
        Condition::All(parts) => parts.iter().any(needs_a_statement),
        Condition::Any(parts) => parts.iter().all(needs_a_statement),
    }
}

fn as_filter(anchor: &Anchor, members: &[Condition]) -> Condition {
    let depth = anchor.len() - 1;
    let tests = || members.iter().flat_map(Condition::tests).map(|(path, _)| path);
    let all_ranks = tests().any(|path| path.steps[depth].step.property().is_some_and(|property| property.all_ranks));
    let mut path = tests().next().expect("a condition has a test").clone();
    path.steps.truncate(depth + 1);
    if let Step::Property(property, view) = &mut path.steps[depth].step {
        let earlier = property.filter.take().map(Arc::unwrap_or_clone);
        let parts = earlier.into_iter().chain(members.iter().map(|member| from_statement(member, depth)));
        (property.filter, property.all_ranks) = (Some(Arc::new(Condition::All(parts.collect()))), all_ranks);
        *view = View::default();
    }
    Condition::Has(path, Check::Present)
}

/// The condition as a filter would spell it, with its paths starting at the statement of step `depth`.
fn from_statement(condition: &Condition, depth: usize) -> Condition {
    let each = |parts: &[Condition]| parts.iter().map(|part| from_statement(part, depth)).collect();
    match condition {
        Condition::Has(path, check) => {
            let mut path = path.clone();
            path.steps.drain(..depth);
            path.steps[0].step = Step::Own(path.steps[0].step.view().unwrap_or_default());
            Condition::Has(path, check.clone())
        }
        Condition::Not(inner) => Condition::Not(from_statement(inner, depth).into()),
        Condition::All(parts) => Condition::All(each(parts)),
        Condition::Any(parts) => Condition::Any(each(parts)),
    }
}
