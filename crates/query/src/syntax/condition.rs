//! Reads conditions such as `P17=Q30 and not (P576 or P1082<1000)`.

use std::str::FromStr;

use super::parse::Parser;
use super::tree::{Check, Condition, Operand, Operator, Path, PathStep, Pick, Step, View};
use super::words::class_id;
use crate::error::{Fragment, QueryError};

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

impl FromStr for Condition {
    type Err = QueryError;

    fn from_str(text: &str) -> Result<Self, QueryError> {
        let mut parser = Parser::new(text);
        let condition = parser.any()?;
        if parser.is_done() { Ok(condition) } else { Err(parser.unjoined()) }
    }
}

impl Parser {
    pub fn any(&mut self) -> Result<Condition, QueryError> {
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
        let start = self.rest.clone();
        if self.take_keyword("class") {
            return self.class(self.since(&start));
        }
        let path = self.path()?;
        if path.cast.is_some() {
            return Err(path.typed.error("only a column takes a type; leave it out of a condition"));
        }
        let (typed, word) = (path.typed.text(), self.clone().take_word());
        match &*word.text().to_ascii_lowercase() {
            "not" => Err(word.error(format!("not stands first, as in not {typed} in (Q20, Q34)"))),
            "class" => Err(word.error(format!("test the class of a value in a filter, as in {typed}[class Q515]"))),
            _ => Ok(Condition::Has(path, self.check()?)),
        }
    }

    /// What follows the word `class`, which is at `place`.
    fn class(&mut self, place: Fragment) -> Result<Condition, QueryError> {
        self.take_sign("=");
        let classes = self.operands()?;
        classes.iter().try_for_each(|class| class_id(&class.place).map(drop))?;
        let step = if self.is_in_filter { Step::Own(View::default()) } else { Step::Id };
        let steps = vec![PathStep { step, pick: Pick::All, place: place.clone() }];
        Ok(Condition::Has(Path { steps, typed: place.clone(), place, cast: None }, Check::Class(classes)))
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
        self.operands_until(&bracket).map(|operands| Check::Compare(Operator::Equal, operands))
    }

    /// Those in the `bracket` that has just been opened.
    pub fn operands_until(&mut self, bracket: &Fragment) -> Result<Vec<Operand>, QueryError> {
        let operands = self.operands()?;
        if self.rest.text().find(')').is_some_and(|at| at > 0) {
            return Err(self.rest.error("put commas between the values, and a value with spaces in quotes"));
        }
        self.close(bracket, ")").map(|()| operands)
    }

    /// With commas between them.
    fn operands(&mut self) -> Result<Vec<Operand>, QueryError> {
        let mut operands = vec![self.operand(",")?];
        while self.take_sign(",").is_some() {
            operands.push(self.operand(",")?);
        }
        Ok(operands)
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
