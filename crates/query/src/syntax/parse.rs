//! Reads paths such as `P39[value=Q11696]/P580:first`, and conditions such as `P17=Q30 and not (P576 or P1082<1000)`.

use std::str::FromStr;
use std::sync::Arc;

use super::tree::{Check, Condition, Operand, Operator, Path, PathStep, Pick, Step, ValuePart, View};
use super::words::{self, Ending};
use crate::error::{Fragment, QueryError};

/// Every step multiplies the members of a cell.
const MAX_STEPS: usize = 8;

/// Conditions and filters are parsed and evaluated by recursion. A filter counts as several levels, as its path does.
const MAX_DEPTH: usize = 32;

/// Each stands before those that it starts with.
const OPERATORS: [(&str, Operator); 8] = [
    ("==", Operator::Equal),
    ("=", Operator::Equal),
    ("!=", Operator::Unequal),
    ("<>", Operator::Unequal),
    ("<=", Operator::AtMost),
    ("<", Operator::Less),
    (">=", Operator::AtLeast),
    (">", Operator::Greater),
];

impl FromStr for Path {
    type Err = QueryError;

    fn from_str(text: &str) -> Result<Self, QueryError> {
        let mut parser = Parser::new(text);
        let path = parser.path()?;
        if parser.is_done() { Ok(path) } else { Err(parser.rest.error("the path should end here")) }
    }
}

impl FromStr for Condition {
    type Err = QueryError;

    fn from_str(text: &str) -> Result<Self, QueryError> {
        let mut parser = Parser::new(text);
        let condition = parser.any()?;
        if parser.is_done() { Ok(condition) } else { Err(parser.unjoined()) }
    }
}

#[derive(Clone)]
pub(super) struct Parser {
    /// What is left to read, without leading space.
    pub rest: Fragment,
    /// Where the last thing that was read ends in the whole text.
    end: usize,
    depth: usize,
    is_in_filter: bool,
}

fn ends_word(character: char) -> bool {
    character.is_whitespace() || "()[]=!<>,.:/".contains(character)
}

impl Parser {
    pub fn new(text: &str) -> Self {
        Self { rest: Fragment::new(text).trim(), end: 0, depth: 0, is_in_filter: false }
    }

    pub fn is_done(&self) -> bool {
        self.rest.text().is_empty()
    }

    pub fn take(&mut self, length: usize) -> Fragment {
        let taken = self.rest.slice(0..length);
        self.rest = self.rest.slice(length..self.rest.range.len()).trim();
        self.end = taken.range.end;
        taken
    }

    pub fn length_until(&self, ends: impl Fn(char) -> bool) -> usize {
        self.rest.text().find(ends).unwrap_or(self.rest.range.len())
    }

    pub fn take_sign(&mut self, sign: &str) -> Option<Fragment> {
        self.rest.text().starts_with(sign).then(|| self.take(sign.len()))
    }

    fn take_word(&mut self) -> Fragment {
        self.take(self.length_until(ends_word))
    }

    fn take_keyword(&mut self, keyword: &str) -> bool {
        let length = self.length_until(ends_word);
        self.rest.text()[..length].eq_ignore_ascii_case(keyword).then(|| self.take(length)).is_some()
    }

    /// From where `start` begins to the end of what was last read.
    fn since(&self, start: &Fragment) -> Fragment {
        Fragment { whole: start.whole.clone(), range: start.range.start..self.end.max(start.range.start) }
    }

    fn unjoined(&self) -> QueryError {
        self.rest.error("join conditions with and or or, and put a value with spaces or brackets in quotes")
    }

    fn close(&mut self, opening: &Fragment, closing: &str) -> Result<(), QueryError> {
        match self.take_sign(closing) {
            Some(_) => Ok(()),
            None if self.rest.text().contains(closing) => Err(self.unjoined()),
            None => Err(opening.error("this bracket is not closed")),
        }
    }

    fn nested<T>(
        &mut self,
        levels: usize,
        read: impl FnOnce(&mut Self) -> Result<T, QueryError>,
    ) -> Result<T, QueryError> {
        self.depth += levels;
        if self.depth > MAX_DEPTH {
            return Err(self.rest.error(format!("conditions nest at most {MAX_DEPTH} deep, and filters 4")));
        }
        let inner = read(self);
        self.depth -= levels;
        inner
    }

    pub fn path(&mut self) -> Result<Path, QueryError> {
        let (start, mut steps) = (self.rest.clone(), Vec::new());
        self.first_step(&mut steps)?;
        let mut place = self.since(&start);
        loop {
            let last = steps.last_mut().expect("a path has a step");
            if self.take_sign(":").is_some() {
                apply(words::ending(&self.take_word())?, &mut steps).map_err(|why| self.since(&start).error(why))?;
                continue;
            } else if let Some(bracket) = self.take_sign("[") {
                self.filter(last, &bracket)?;
            } else if let Some(slash) = self.take_sign("/") {
                let qualifier = words::property_number(&self.take_word())?;
                let bare = last.step.view_mut().filter(|view| **view == View::default());
                bare.ok_or_else(|| slash.error("a qualifier follows a property, as in P39/P580"))?.qualifier =
                    Some(qualifier);
            } else if self.take_sign(".").is_some() {
                self.part_or_step(&mut steps)?;
            } else {
                return Ok(Path { steps, place, typed: self.since(&start) });
            }
            let last = steps.last_mut().expect("a path has a step");
            (last.place, place) = (self.since(&last.place), self.since(&start));
        }
    }

    /// In a filter, `value`, `/P580` and `.lat` are of the statement, and any other path starts from its value.
    fn first_step(&mut self, steps: &mut Vec<PathStep>) -> Result<(), QueryError> {
        let start = self.rest.slice(0..0);
        if self.is_in_filter {
            let is_own = self.take_keyword("value") || self.rest.text().starts_with(['/', '.']);
            steps.push(PathStep { step: Step::Own(View::default()), pick: Pick::All, place: self.since(&start) });
            if is_own {
                return Ok(());
            }
        }
        let place = self.take_word();
        steps.push(PathStep { step: words::step(&place, &[])?, pick: Pick::All, place });
        Ok(())
    }

    fn part_or_step(&mut self, steps: &mut Vec<PathStep>) -> Result<(), QueryError> {
        let (word, last) = (self.take_word(), steps.last_mut().expect("a path has a step"));
        let parts = words::part_names(&last.step);
        if words::take_part(&mut last.step, word.text()) {
            return match last.step.view() {
                Some(View { qualifier: Some(_), part: ValuePart::Rank }) => {
                    Err(word.error("a qualifier has no rank; ask for that of its statement, as in P39.rank"))
                }
                _ => Ok(()),
            };
        }
        if !last.step.gives_entities() {
            let advice = words::suggest(word.text(), parts, "end the path there");
            return Err(word.error(format!("{} has no .{}{advice}", last.place.text(), word.text())));
        }
        if steps.len() == MAX_STEPS {
            return Err(word.error(format!("a path has at most {MAX_STEPS} steps")));
        }
        steps.push(PathStep { step: words::step(&word, &parts)?, pick: Pick::All, place: word });
        Ok(())
    }

    fn filter(&mut self, last: &mut PathStep, bracket: &Fragment) -> Result<(), QueryError> {
        let (Step::Property(property, View { qualifier: None, part: ValuePart::Value }), Pick::All) =
            (&mut last.step, last.pick)
        else {
            return Err(bracket.error("a filter follows its property directly, as in P39[value=Q11696]/P580:first"));
        };
        let was_in_filter = std::mem::replace(&mut self.is_in_filter, true);
        let condition = self.nested(MAX_STEPS, Self::any)?;
        self.is_in_filter = was_in_filter;
        self.close(bracket, "]")?;
        property.filter = Some(Arc::new(match property.filter.take() {
            Some(earlier) => match Arc::unwrap_or_clone(earlier) {
                Condition::All(parts) => Condition::All([parts, vec![condition]].concat()),
                single => Condition::All(vec![single, condition]),
            },
            None => condition,
        }));
        Ok(())
    }

    fn any(&mut self) -> Result<Condition, QueryError> {
        self.joined("or", Condition::Any, |parser| parser.joined("and", Condition::All, Self::single))
    }

    fn joined(
        &mut self,
        keyword: &str,
        join: fn(Vec<Condition>) -> Condition,
        part: impl Fn(&mut Self) -> Result<Condition, QueryError>,
    ) -> Result<Condition, QueryError> {
        let mut parts = vec![part(self)?];
        while self.take_keyword(keyword) {
            parts.push(part(self)?);
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { join(parts) })
    }

    fn single(&mut self) -> Result<Condition, QueryError> {
        if self.take_keyword("not") {
            return Ok(Condition::Not(self.nested(1, Self::single)?.into()));
        }
        if let Some(bracket) = self.take_sign("(") {
            let inner = self.nested(1, Self::any)?;
            return self.close(&bracket, ")").map(|()| inner);
        }
        Ok(Condition::Has(self.path()?, self.check()?))
    }

    fn check(&mut self) -> Result<Check, QueryError> {
        if let Some(&(_, operator)) = OPERATORS.iter().find(|(sign, _)| self.take_sign(sign).is_some()) {
            return Ok(Check::Compare(operator, vec![self.operand("")?]));
        }
        if self.take_keyword("is") {
            let word = self.take_word();
            return match word.text().to_ascii_lowercase().as_str() {
                "unknown" => Ok(Check::Unknown),
                "none" => Ok(Check::NoValue),
                _ => Err(word.error("write is unknown or is none; to compare, use =, and put not before the path")),
            };
        }
        if !self.take_keyword("in") {
            return Ok(Check::Present);
        }
        let bracket = self.take_sign("(").ok_or_else(|| self.rest.error("list the values, as in (Q20, Q34)"))?;
        let mut operands = vec![self.operand(",")?];
        while self.take_sign(",").is_some() {
            operands.push(self.operand(",")?);
        }
        self.close(&bracket, ")").map(|()| Check::Compare(Operator::Equal, operands))
    }

    /// Without quotes, it ends at a space, a bracket or one of `separators`.
    fn operand(&mut self, separators: &str) -> Result<Operand, QueryError> {
        let mut characters = self.rest.text().char_indices();
        let Some((_, quote @ ('"' | '\''))) = characters.next() else {
            let brackets = if self.is_in_filter { "()]" } else { "()" };
            let ends = |next: char| next.is_whitespace() || brackets.contains(next) || separators.contains(next);
            let place = self.take(self.length_until(ends));
            if place.text().is_empty() {
                return Err(place.error("a value is missing here, such as Q30, 1000, 1952-03 or \"some text\""));
            }
            return Ok(Operand { text: place.text().to_owned(), place });
        };
        let mut text = String::new();
        while let Some((at, character)) = characters.next() {
            match character {
                '\\' => text.extend(characters.next().map(|(_, escaped)| escaped)),
                _ if character == quote => return Ok(Operand { text, place: self.take(at + 1) }),
                _ => text.push(character),
            }
        }
        Err(self.rest.error("this quote is not closed"))
    }
}

/// An ending applies to every step before it, except those that already keep one value.
fn apply(ending: Ending, steps: &mut [PathStep]) -> Result<(), &'static str> {
    if matches!(ending, Ending::Pick(_)) && steps.iter().all(|step| step.pick != Pick::All) {
        return Err("this path already keeps one value; use only one of :one, :latest and :first");
    }
    for PathStep { step, pick, .. } in steps {
        match (ending, step) {
            (Ending::Pick(chosen), _) if *pick == Pick::All => *pick = chosen,
            (Ending::AllRanks, Step::Property(property, _)) => property.all_ranks = true,
            _ => {}
        }
    }
    Ok(())
}
