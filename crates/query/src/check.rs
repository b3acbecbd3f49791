//! Whether a store can answer a path, and with values of which type.

use wikimill_model::site::Site;
use wikimill_model::value::{DataValue, Datatype, Date};
use wikimill_model::{EntityKind, Kind};
use wikimill_store::{Access, Detail, INSTANCE_OF, RankScope, Reader, SUBCLASS_OF, StatementsWanted, Store, Wanted};

use crate::articles::Sources;
use crate::articles::columns::check_tables;
use crate::error::{Error, Fragment, Result};
use crate::kinds::{FULL_DUMP, need};
use crate::seen::Seen;
use crate::syntax::{
    ArticlePart, Check, EntityField, Path, PathStep, Pick, Property, SitelinkPart, Step, ValuePart, View,
};
use crate::value::Type;
use crate::{Context, Ranks};

/// It holds points even in an input that neither describes nor uses it.
const COORDINATE_LOCATION: u32 = 625;

/// How many entities are searched for a value of a property that the store does not describe.
const SAMPLE: usize = 64;

fn has_part(datatype: Datatype, part: ValuePart) -> bool {
    use ValuePart::*;
    match part {
        Value | Simple | Raw | Rank | StatementId => true,
        Amount | Unit | Si | Lower | Upper => datatype == Datatype::Quantity,
        Year | Gregorian | Calendar => datatype == Datatype::Time,
        Precision => matches!(datatype, Datatype::Time | Datatype::Coordinate),
        Latitude | Longitude | Globe | Distance(_) => datatype == Datatype::Coordinate,
        Language => datatype == Datatype::Text,
    }
}

/// What a path gives in one store.
#[derive(Clone, Copy)]
pub(crate) struct Typing {
    pub value_type: Type,
    /// The type is a guess from a few values, or from none.
    pub is_guess: bool,
    /// The members are whole coordinates.
    pub is_point: bool,
}

pub(crate) struct Checker<'a> {
    reader: Reader<'a>,
    context: Context<'a>,
    /// What may surprise the user without being wrong.
    pub notices: Vec<String>,
}

impl<'a> Checker<'a> {
    pub fn new(store: &'a Store, context: Context<'a>) -> Self {
        Self { reader: store.reader(), context, notices: Vec::new() }
    }

    fn store(&self) -> &'a Store {
        self.reader.store()
    }

    pub fn note(&mut self, notice: String) {
        if !self.notices.contains(&notice) {
            self.notices.push(notice);
        }
    }

    fn need(&self, kind: Kind, wanted: &str, instead: &str, place: &Fragment) -> Result<()> {
        need(self.store(), kind, wanted, instead, place)
    }

    pub fn need_property(&self, number: u32, place: &Fragment) -> Result<()> {
        self.need(Kind::Claims, "claims", "", place)?;
        if self.context.ranks == Ranks::All {
            self.need(Kind::Statements, "statements below the best rank", "leave out --ranks all, or ", place)?;
        }
        match &self.store().manifest().filter.claims_of {
            Some(kept) if !kept.contains(&number) => Err(place.unanswerable(format!("P{number} was not converted"))),
            _ => Ok(()),
        }
    }

    pub fn need_site(&mut self, site: &Site, place: &Fragment) -> Result<()> {
        self.need(Kind::Sitelinks, "sitelinks", "", place)?;
        if self.store().manifest().filter.hosts.as_ref().is_some_and(|kept| !kept.contains(&site.host)) {
            return Err(place.unanswerable(format!("the links to {} were not converted", site.id)));
        }
        if self.store().site(&site.host).is_none() {
            self.note(nothing_links_to(site));
        }
        Ok(())
    }

    /// `within` is the property in whose filter the path stands. Filters of the path itself are not checked.
    pub fn path(&mut self, path: &Path, within: Option<&Property>) -> Result<Typing> {
        let known = |value_type| Typing { value_type, is_guess: false, is_point: false };
        let mut typing = known(Type::Entity);
        for (index, PathStep { step, pick, place }) in path.steps.iter().enumerate() {
            let next = path.steps.get(index + 1).map(|next| &next.place);
            typing = match step {
                Step::Id => known(Type::Entity),
                Step::Term(_, language) => self.need_terms(language.as_deref(), place).map(|()| known(Type::Text))?,
                Step::Sitelink(site, part) => {
                    self.need_site(site, place)?;
                    known(if *part == SitelinkPart::Badges { Type::Entity } else { Type::Text })
                }
                Step::Article(site, part) => {
                    self.need_site(site, place)?;
                    let sources = Sources { store: Some(self.store()), wikis: self.context.wikis };
                    check_tables(sources, site, *part).map_err(|error| place.unanswerable(error.to_string()))?;
                    known(if *part == ArticlePart::PageId { Type::Integer } else { Type::Text })
                }
                Step::Field(field) => self.field(*field, place).map(known)?,
                Step::Count(counted) => {
                    let tested = counted.as_tested(&Check::Present);
                    self.path(&tested, within.filter(|_| index == 0)).map(|_| known(Type::Integer))?
                }
                Step::Own(view) => {
                    self.property(within.map_or(0, |property| property.number), *view, place, next, path)?
                }
                Step::Property(property, view) => {
                    if property.all_ranks {
                        self.need(Kind::Statements, "statements below the best rank", "leave out :all, or ", place)?;
                    }
                    if property.held_at.is_some() {
                        self.need(Kind::Statements, "dates of statements", "", place)?;
                    }
                    if *pick == Pick::One && !self.store().manifest().kinds().contains(Kind::Statements) {
                        self.note(format!(
                            "the input has no end times, so {} may be a former value",
                            path.typed.text()
                        ));
                    }
                    if property.is_reversed && self.store().manifest().is_subset {
                        self.note(format!("this store is a subset, so {} finds only what is in it", place.text()));
                    }
                    let typing = self.property(property.number, *view, place, next, path)?;
                    if property.is_direct() { typing } else { self.indirect(property.number, *view, typing, place)? }
                }
            };
        }
        Ok(typing)
    }

    fn field(&mut self, field: EntityField, place: &Fragment) -> Result<Type> {
        let (store, manifest) = (self.store(), self.store().manifest());
        let lacks_edits = manifest.newest_edit.as_deref() == Some("") && manifest.updates.is_none();
        let is_absent = match field {
            EntityField::Modified => lacks_edits,
            EntityField::Revision if lacks_edits => {
                let sample = store.ids(&store.entities()?.spread(SAMPLE as u64)).collect::<Result<Vec<_>, _>>()?;
                store.revisions_of(&sample)?.iter().all(Option::is_none)
            }
            _ => false,
        };
        if is_absent {
            self.note(format!("the input does not state {}, so it is empty", place.text()));
        }
        match field {
            EntityField::Sitelinks => self.need(Kind::Sitelinks, "sitelinks", "", place).map(|()| Type::Integer),
            EntityField::Type | EntityField::Datatype | EntityField::Modified => Ok(Type::Text),
            EntityField::Revision => Ok(Type::Integer),
        }
    }

    /// A reverse step or a closure needs a property whose values are entities.
    fn indirect(&mut self, number: u32, view: View, typing: Typing, place: &Fragment) -> Result<Typing> {
        match self.datatype(number, None)?.0 {
            Some(datatype) if datatype != Datatype::Entity => Err(place
                .unanswerable(format!("P{number} holds {}, not entities; leave out ^, + and *", datatype.plural()))),
            _ if view == View::default() => Ok(Typing { value_type: Type::Entity, is_guess: false, is_point: false }),
            _ => Ok(typing),
        }
    }

    /// That of a property or of one of its qualifiers, and whether it is only a guess from some values.
    fn datatype(&mut self, number: u32, qualifier: Option<u32>) -> Result<(Option<Datatype>, bool)> {
        if let Some(name) = self.described_type(qualifier.unwrap_or(number))? {
            return Ok((Some(Datatype::named(&name)), false));
        }
        if self.store().with_property(number)?.is_empty() {
            self.note(format!("no entity in the input has P{number}"));
        }
        Ok((self.sample(number, qualifier, Detail::Literal, Datatype::of)?.only(), true))
    }

    /// Notes that a condition compares amounts as they are stated, if a sample shows several units.
    pub fn note_mixed_units(&mut self, path: &Path, within: Option<&Property>) -> Result<()> {
        let Some((property, View { qualifier, part: ValuePart::Value })) = last_property(path, within) else {
            return Ok(());
        };
        let unit =
            |value: DataValue<&str>| if let DataValue::Quantity(quantity) = value { quantity.unit } else { None };
        if self.sample(property.number, qualifier, Detail::Units, unit)? == Seen::Several {
            let shown = qualifier.unwrap_or(property.number);
            let standard = if has_standard_amounts(self.store()) { ".si, or " } else { "" };
            self.note(format!(
                "P{shown} has several units, and its amounts are compared as stated; test {standard}.unit beside .amount"
            ));
        }
        Ok(())
    }

    fn need_terms(&self, only: Option<&str>, place: &Fragment) -> Result<()> {
        self.need(Kind::Terms, "labels, descriptions or aliases", "", place)?;
        let Some(kept) = &self.store().manifest().filter.languages else { return Ok(()) };
        let Some(dropped) = self.context.languages.chain(only).into_iter().find(|tag| !kept.contains(tag)) else {
            return Ok(());
        };
        let kept = kept.iter().map(String::as_str).collect::<Vec<_>>().join(", ");
        Err(place.unanswerable(format!(
            "this store has no terms in {dropped}, only in {kept}; choose from those with --lang, \
             or convert again with {dropped} in --languages"
        )))
    }

    fn property(
        &mut self,
        number: u32,
        view: View,
        place: &Fragment,
        next: Option<&Fragment>,
        path: &Path,
    ) -> Result<Typing> {
        let (View { qualifier, part }, shown) = (view, view.qualifier.unwrap_or(number));
        self.need_property(number, place)?;
        if qualifier.is_some() {
            self.need(Kind::Statements, "qualifiers", "", place)?;
        }
        let (datatype, is_guess) = self.datatype(number, qualifier)?;
        if let Some(datatype) = datatype {
            let holds = format!("P{shown} holds {}", datatype.plural());
            if !has_part(datatype, part) {
                return Err(place.unanswerable(format!("{holds}, so it has no such part; leave that out")));
            }
            if let Some(next) = next.filter(|_| part == ValuePart::Value && datatype != Datatype::Entity) {
                return Err(next.unanswerable(format!("{holds}, not entities; end the path before .{}", next.text())));
            }
        }
        let typed = path.place.text();
        let (bare, manifest) = (typed.rsplit_once('.').map_or(typed, |(bare, _)| bare), self.store().manifest());
        match (part, datatype) {
            (ValuePart::Value | ValuePart::Gregorian, Some(Datatype::Time)) => {
                let (wanted, instead) = date_advice(if part == ValuePart::Value { typed } else { bare });
                self.need(Kind::Statements, wanted, &instead, place)?;
            }
            (ValuePart::Simple | ValuePart::Year, Some(Datatype::Time))
                if !manifest.kinds().contains(Kind::Statements) =>
            {
                self.note(format!(
                    "the input has no date precision, so in P{shown} a century counts as one of its years"
                ));
            }
            (ValuePart::Rank, _) => self.need(Kind::Statements, "ranks", "", place)?,
            (ValuePart::StatementId, _) => self.need(Kind::Statements, "statements", "", place)?,
            (ValuePart::Value, Some(Datatype::Quantity)) if !manifest.kinds().contains(Kind::Statements) => {
                self.note(format!("the input has no units, so the amounts in {typed} may be in different ones"));
            }
            (ValuePart::Precision | ValuePart::Calendar, _) => {
                self.need(Kind::Statements, "precisions or calendars", "", place)?
            }
            _ if part.is_in_node() => {
                let instead = if next.is_none() { format!("ask for {bare}.amount, or ") } else { String::new() };
                self.need(Kind::Statements, "units or bounds", &instead, place)?;
            }
            _ => {}
        }
        if part == ValuePart::Si && !has_standard_amounts(self.store()) {
            let instead = format!("ask for {bare}.amount and {bare}.unit, or use latest-all.ttl.bz2 or .nt.bz2");
            return Err(place.unanswerable(format!("like a JSON dump, the input has no normalised amounts; {instead}")));
        }
        let is_point = datatype.map_or(shown == COORDINATE_LOCATION, |datatype| datatype == Datatype::Coordinate)
            && matches!(part, ValuePart::Value | ValuePart::Raw);
        Ok(Typing { value_type: type_of(part, datatype), is_guess: is_guess && part == ValuePart::Value, is_point })
    }

    /// Whether the members of a path are known to be items.
    pub fn gives_items(&self, path: &Path, within: Option<&Property>) -> Result<bool> {
        let (number, View { qualifier, part }) = match last_property(path, within) {
            Some((property, view)) if property.is_direct() || view != View::default() => (property.number, view),
            _ => return Ok(matches!(path.last_step(), Step::Sitelink(_, SitelinkPart::Badges))),
        };
        if part != ValuePart::Value {
            return Ok(type_of(part, None) == Type::Entity);
        }
        let shown = qualifier.unwrap_or(number);
        if let Some(name) = self.described_type(shown)? {
            return Ok(name == "WikibaseItem");
        }
        let is_item = |value: DataValue<&str>| value.entity().is_some_and(|id| id.kind() == EntityKind::Item);
        let seen = self.sample(number, qualifier, Detail::Literal, |value| value.is_known().then(|| is_item(value)))?;
        Ok(seen.only().unwrap_or(matches!(shown, INSTANCE_OF | SUBCLASS_OF)))
    }

    fn described_type(&self, number: u32) -> Result<Option<String>> {
        Ok(self.reader.datatype_of(number)?)
    }

    /// What `classify` makes of the first few values.
    fn sample<T: Copy + PartialEq>(
        &self,
        property: u32,
        qualifier: Option<u32>,
        detail: Detail,
        classify: impl Fn(DataValue<&str>) -> Option<T>,
    ) -> Result<Seen<T>> {
        let ids =
            self.store().ids(&self.store().with_property(property)?).take(SAMPLE).collect::<Result<Vec<_>, _>>()?;
        let qualifiers = Vec::from_iter(qualifier.map(|number| (number, detail)));
        let scope = if qualifier.is_some() { RankScope::Any } else { RankScope::Best };
        let (wanted, mut read) =
            (StatementsWanted { property, scope, detail, qualifiers, ..Default::default() }, Vec::new());
        self.reader.read(&ids, &vec![Wanted::Statements(wanted)].into(), Access::Random, &mut read)?;
        let values = &read[0].qualifiers.first().unwrap_or(&read[0].values).members;
        Ok(values.iter().filter_map(|&value| classify(read[0].value(value))).collect())
    }
}

/// Whether `.si` can be asked for.
pub(crate) fn has_standard_amounts(store: &Store) -> bool {
    !store.manifest().lacks("normalised values") && !store.manifest().has_only_raw_quantities
}

/// The property whose statements a path ends in. `within` is that of the filter in which the path stands.
fn last_property<'p>(path: &'p Path, within: Option<&'p Property>) -> Option<(&'p Property, View)> {
    match path.steps.iter().map(|step| &step.step).rfind(|step| **step != Step::Id)? {
        Step::Property(property, view) => Some((property, *view)),
        Step::Own(view) => Some((within?, *view)),
        _ => None,
    }
}

pub(crate) fn nothing_links_to(site: &Site) -> String {
    format!("nothing in the input links to {} ({})", site.id, site.host)
}

/// The error for a column of dates, when the dump `name` turns out to be a truthy one.
pub(crate) fn truthy_has_no_dates(name: &str, path: &Fragment) -> Error {
    let (wanted, instead) = date_advice(path.text());
    path.unanswerable(format!("{name} is a truthy dump, which has no {wanted}; {instead}use {FULL_DUMP}"))
}

impl Path {
    /// The least that an input must have to answer the test: only a month or a day needs the precision of dates.
    pub(crate) fn as_tested(&self, check: &Check) -> Self {
        let names_month = matches!(check, Check::Compare(_, operands)
            if operands.iter().any(|operand| Date::parse(&operand.text).is_some_and(|date| date.month > 0)));
        let is_direct = self.last_step().property().is_none_or(Property::is_direct);
        if self.part() == Some(ValuePart::Value) && !names_month && is_direct {
            self.with_part(ValuePart::Simple)
        } else {
            self.clone()
        }
    }
}

/// What a date column needs of statements, and the ways to do without.
fn date_advice(path: &str) -> (&'static str, String) {
    let instead = format!("ask for {path}.raw, the literal as written, or {path}.year, or ");
    ("date precision to tell 1952 from 1 January 1952", instead)
}

fn type_of(part: ValuePart, datatype: Option<Datatype>) -> Type {
    match (part, datatype) {
        (ValuePart::Value | ValuePart::Simple, Some(Datatype::Entity))
        | (ValuePart::Unit | ValuePart::Calendar | ValuePart::Globe, _) => Type::Entity,
        (ValuePart::Value | ValuePart::Simple, Some(Datatype::Time)) | (ValuePart::Gregorian, _) => Type::Date,
        (ValuePart::Value | ValuePart::Simple, Some(Datatype::Quantity)) => Type::Decimal,
        (ValuePart::Amount | ValuePart::Si | ValuePart::Lower | ValuePart::Upper, _) => Type::Decimal,
        (ValuePart::Year, _) | (ValuePart::Precision, Some(Datatype::Time)) => Type::Integer,
        (ValuePart::Latitude | ValuePart::Longitude | ValuePart::Distance(_) | ValuePart::Precision, _) => Type::Float,
        (
            ValuePart::Value
            | ValuePart::Simple
            | ValuePart::Raw
            | ValuePart::Language
            | ValuePart::Rank
            | ValuePart::StatementId,
            _,
        ) => Type::Text,
    }
}
