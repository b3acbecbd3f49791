//! Reads paths such as `P39[value=Q11696]/P580:first`, `P131+.label` and `count(^P57)`.

use std::str::FromStr;
use std::sync::Arc;

use wikimill_model::value::When;
use wikimill_model::value::calendar::days_in_month;
use wikimill_model::{EntityId, EntityKind};

use super::parse::Parser;
use super::tree::{Closure, Condition, Operand, Path, PathStep, Pick, Place, Property, Step, ValuePart, View};
use super::words::{self, DISTANCE, Ending};
use crate::error::{Fragment, QueryError};

/// Every step multiplies the members of a cell.
const MAX_STEPS: usize = 8;

impl FromStr for Path {
    type Err = QueryError;

    fn from_str(text: &str) -> Result<Self, QueryError> {
        let mut parser = Parser::new(text);
        let path = parser.path()?;
        if parser.is_done() { Ok(path) } else { Err(parser.rest.error("the path should end here")) }
    }
}

impl Parser {
    pub fn path(&mut self) -> Result<Path, QueryError> {
        let (start, mut steps) = (self.rest.clone(), Vec::new());
        self.first_step(&mut steps)?;
        let mut place = self.since(&start);
        loop {
            let last = steps.last_mut().expect("a path has a step");
            if self.take_sign("::").is_some() {
                let cast = Some(words::cast(&self.take_word())?);
                if self.rest.text().starts_with([':', '.', '/', '[']) {
                    return Err(self.rest.error("the type comes last, as in P1082:one::int"));
                }
                return Ok(Path { steps, place, typed: self.since(&start), cast });
            } else if self.take_sign(":").is_some() {
                self.ending(&mut steps, &start)?;
                continue;
            } else if let Some(bracket) = self.take_sign("[") {
                self.filter(last, &bracket)?;
            } else if let Some(sign) = self.take_sign("+").or_else(|| self.take_sign("*")) {
                repeat(last, &sign)?;
            } else if let Some(slash) = self.take_sign("/") {
                let qualifier = words::property_number(&self.take_word())?;
                let bare = last.step.view_mut().filter(|view| **view == View::default());
                bare.ok_or_else(|| slash.error("a qualifier follows a property, as in P39/P580"))?.qualifier =
                    Some(qualifier);
            } else if self.take_sign(".").is_some() {
                self.part_or_step(&mut steps)?;
            } else {
                return Ok(Path { steps, place, typed: self.since(&start), cast: None });
            }
            let last = steps.last_mut().expect("a path has a step");
            (last.place, place) = (self.since(&last.place), self.since(&start));
            check_closure(last)?;
        }
    }

    /// In a filter, `value`, `/P580` and `.lat` are of the statement, and any other path starts from its value.
    fn first_step(&mut self, steps: &mut Vec<PathStep>) -> Result<(), QueryError> {
        let start = self.rest.slice(0..0);
        // What a count there counts starts at the statement instead.
        if self.is_in_filter && !self.clone().take_keyword("count") {
            let is_own = self.take_keyword("value") || self.rest.text().starts_with(['/', '.']);
            steps.push(PathStep { step: Step::Own(View::default()), pick: Pick::All, place: self.since(&start) });
            if is_own {
                return Ok(());
            }
        }
        steps.push(self.step(&[])?);
        Ok(())
    }

    /// `parts` could also have stood in its place.
    fn step(&mut self, parts: &[&str]) -> Result<PathStep, QueryError> {
        let start = self.rest.clone();
        let step = if self.take_keyword("count") {
            let bracket = self.open("say what to count, as in count(P40)")?;
            let counted = self.nested(MAX_STEPS, Self::path)?;
            if counted.cast.is_some() {
                return Err(counted.typed.error("a count is a whole number already; leave the type out"));
            }
            self.close(&bracket, ")").map(|()| Step::Count(counted.into()))?
        } else if let Some(caret) = self.take_sign("^") {
            let mut step = words::step(&self.take_word(), &[])?;
            let Step::Property(property, _) = &mut step else {
                return Err(caret.error("only a property can be read backwards, as in ^P57"));
            };
            property.is_reversed = true;
            step
        } else {
            words::step(&self.take_word(), parts)?
        };
        Ok(PathStep { step, pick: Pick::All, place: self.since(&start) })
    }

    fn part_or_step(&mut self, steps: &mut Vec<PathStep>) -> Result<(), QueryError> {
        let (word, last) = (self.clone().take_word(), steps.last_mut().expect("a path has a step"));
        let parts = words::part_names(&last.step);
        if parts.contains(&DISTANCE) && self.take_keyword(DISTANCE) {
            let part = ValuePart::Distance(self.place()?);
            last.step.view_mut().into_iter().for_each(|view| view.part = part);
            return Ok(());
        }
        if words::take_part(&mut last.step, word.text()) {
            self.take_word();
            return match last.step.view() {
                Some(View { qualifier: Some(_), part: ValuePart::Rank | ValuePart::StatementId }) => {
                    let part = word.text();
                    Err(word.error(format!("a qualifier has no {part}; ask its property, as in P39.{part}")))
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
        let was_in_filter = std::mem::replace(&mut self.is_in_filter, false);
        steps.push(self.step(&parts)?);
        self.is_in_filter = was_in_filter;
        Ok(())
    }

    fn open(&mut self, advice: &str) -> Result<Fragment, QueryError> {
        self.take_sign("(").ok_or_else(|| self.rest.error(advice))
    }

    /// So many values in brackets.
    fn arguments<const COUNT: usize>(&mut self, advice: &str) -> Result<[Operand; COUNT], QueryError> {
        let bracket = self.open(advice)?;
        let operands = self.operands_until(&bracket)?;
        operands.try_into().map_err(|_| self.since(&bracket).error(advice))
    }

    fn place(&mut self) -> Result<Place, QueryError> {
        let [latitude, longitude] = self.arguments("give a latitude and a longitude, as in P625.km(59.91,10.75)")?;
        let degrees = |Operand { text, place }, name: &str, most: f64| {
            let number = text.parse().ok().filter(|number: &f64| number.abs() <= most);
            number.ok_or_else(|| {
                place.error(format!("a {name} is a number from -{most} to {most}; the latitude comes first"))
            })
        };
        Ok(Place::new(degrees(latitude, "latitude", 90.0)?, degrees(longitude, "longitude", 180.0)?))
    }

    /// An ending applies to every step before it, except those that already have one of its kind.
    fn ending(&mut self, steps: &mut [PathStep], start: &Fragment) -> Result<(), QueryError> {
        let ending = words::ending(&self.take_word())?;
        let has_property = steps.iter().any(|step| step.step.property().is_some());
        if !has_property && matches!(steps.last(), Some(PathStep { step: Step::Count(_), .. })) {
            return Err(self.since(start).error("a count is one number; put the ending inside, as in count(P39:all)"));
        }
        let mut open = steps.iter_mut().filter(|step| step.pick == Pick::All).peekable();
        match ending {
            Ending::Pick(_) if open.peek().is_none() => {
                let advice = "use only one of :one, :latest and :first";
                return Err(self.since(start).error(format!("this path already keeps one value; {advice}")));
            }
            Ending::Pick(pick) => open.for_each(|step| step.pick = pick),
            Ending::AllRanks => properties_of(steps).for_each(|property| property.all_ranks = true),
            Ending::At => {
                const ADVICE: &str = "give one date, as in P6:at(2010-06-01) or P1082:at(2010)";
                let [date] = self.arguments(ADVICE)?;
                let when = When::parse(&date.text).filter(
                    |when| !matches!(when, When::On(day) if day.day > days_in_month(day.year, day.month.max(1))),
                );
                let when = when.ok_or_else(|| date.place.error(ADVICE))?;
                if properties_of(steps).filter(|it| it.held_at.is_none()).map(|it| it.held_at = Some(when)).count() == 0
                {
                    return Err(self.since(start).error(":at needs a property before it that has no date yet"));
                }
            }
        }
        Ok(())
    }

    fn filter(&mut self, last: &mut PathStep, bracket: &Fragment) -> Result<(), QueryError> {
        let (Step::Property(property, View { qualifier: None, part: ValuePart::Value }), Pick::All) =
            (&mut last.step, last.pick)
        else {
            return Err(bracket.error("a filter follows its property directly, as in P39[value=Q11696]/P580:first"));
        };
        let word = self.clone().take_word();
        if word.text().parse().is_ok_and(|id: EntityId| id.kind() == EntityKind::Item) {
            return Err(word.error(format!("a filter is a condition; did you mean value={}?", word.text())));
        }
        let was_in_filter = std::mem::replace(&mut self.is_in_filter, true);
        let condition = self.nested(MAX_STEPS, Self::any)?;
        self.is_in_filter = was_in_filter;
        self.close(bracket, "]")?;
        property.filter = Some(Arc::new(match property.filter.take() {
            Some(earlier) => match Arc::unwrap_or_clone(earlier) {
                Condition::All(mut parts) => {
                    parts.push(condition);
                    Condition::All(parts)
                }
                single => Condition::All(vec![single, condition]),
            },
            None => condition,
        }));
        Ok(())
    }
}

fn properties_of(steps: &mut [PathStep]) -> impl Iterator<Item = &mut Property> {
    steps
        .iter_mut()
        .filter_map(|step| if let Step::Property(property, _) = &mut step.step { Some(property) } else { None })
}

/// Makes the step a closure. A filter that it has so far is for each hop.
fn repeat(last: &mut PathStep, sign: &Fragment) -> Result<(), QueryError> {
    match (&mut last.step, last.pick) {
        (Step::Property(property @ Property { closure: None, .. }, view), Pick::All) if *view == View::default() => {
            property.closure = Some(Closure { includes_start: sign.text() == "*", hop_filter: property.filter.take() });
            Ok(())
        }
        (Step::Property(Property { number, .. }, View { qualifier: Some(next), .. }), _) => Err(sign.error(format!(
            "a slash names a qualifier, and a dot takes a step; write P{number}.P{next}{}",
            sign.text()
        ))),
        _ => Err(sign.error(format!("{0} follows a property or its filter, as in P131{0}:first", sign.text()))),
    }
}

/// A closure gives entities, which several statements may have led to.
fn check_closure(last: &PathStep) -> Result<(), QueryError> {
    let Step::Property(Property { closure: Some(_), filter, .. }, view) = &last.step else { return Ok(()) };
    let tested = filter.iter().flat_map(|filter| filter.tests());
    if view.is_of_statement() || tested.into_iter().any(|(path, _)| path.view_of_statement().is_of_statement()) {
        let advice = "to test each statement on the way, put a filter before the sign, as in P131[not /P582]+";
        return Err(last.place.error(format!("a closure gives entities, which have no qualifier or rank; {advice}")));
    }
    Ok(())
}
