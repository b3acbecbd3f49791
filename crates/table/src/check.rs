//! Whether a store can answer a path, and with values of which type.

use wikimill_model::site::Site;
use wikimill_model::value::Date;
use wikimill_model::{EntityId, EntityKind, Family, Kind, Term, Vocab};
use wikimill_store::{Posting, Reader, Store};

use crate::error::{Place, Result};
use crate::request::{Languages, Ranks};
use crate::syntax::{Check, LinkPart, Part, Path, PathStep, Pick, Step, View};
use crate::value::Type;

pub(crate) const INSTANCE_OF: u32 = 31;
pub(crate) const SUBCLASS_OF: u32 = 279;

pub(crate) const FULL_DUMP: &str = "the full dump (latest-all.ttl.bz2, .nt.bz2 or .json.bz2)";

/// How many entities are searched for a value of a property that the store does not describe.
const SAMPLE: usize = 64;

/// A property's datatype, as far as tables tell them apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Datatype {
    Entity,
    Quantity,
    Time,
    Point,
    Text,
}

impl Datatype {
    /// From the object of `wikibase:propertyType`.
    pub fn named(name: Vocab) -> Self {
        use Vocab::*;
        match name {
            WikibaseItemType
            | WikibasePropertyType
            | WikibaseLexemeType
            | WikibaseFormType
            | WikibaseSenseType
            | WikibaseEntitySchemaType => Self::Entity,
            QuantityType => Self::Quantity,
            TimeType => Self::Time,
            GlobeCoordinateType => Self::Point,
            _ => Self::Text,
        }
    }

    /// `None` if the value could be of several.
    pub fn of(value: Term<'_>) -> Option<Self> {
        match (value, value.datatype().and_then(Vocab::from_iri)) {
            (Term::Entity(_), _) => Some(Self::Entity),
            (_, Some(Vocab::XsdDecimal | Vocab::XsdInteger | Vocab::XsdDouble)) => Some(Self::Quantity),
            (_, Some(Vocab::XsdDateTime)) => Some(Self::Time),
            (_, Some(Vocab::WktLiteral)) => Some(Self::Point),
            // A date that XML Schema cannot express is written as a plain literal.
            (Term::Text(text), _) if text.ends_with("T00:00:00Z") => None,
            _ => (!value.is_blank()).then_some(Self::Text),
        }
    }

    fn plural(self) -> &'static str {
        ["entities", "quantities", "dates", "coordinates", "text"][self as usize]
    }

    fn has(self, part: Part) -> bool {
        match part {
            Part::Value | Part::Simple | Part::Raw | Part::Rank => true,
            Part::Amount | Part::Unit | Part::Si | Part::Lower | Part::Upper => self == Self::Quantity,
            Part::Year | Part::Gregorian | Part::Calendar => self == Self::Time,
            Part::Precision => matches!(self, Self::Time | Self::Point),
            Part::Latitude | Part::Longitude | Part::Globe => self == Self::Point,
            Part::Language => self == Self::Text,
        }
    }
}

/// What a path gives in one store.
#[derive(Clone, Copy)]
pub(crate) struct Typing {
    pub value_type: Type,
    /// The type is a guess from a few values, or from none.
    pub is_guess: bool,
}

pub(crate) struct Checker<'a> {
    reader: Reader<'a>,
    languages: &'a Languages,
    ranks: Ranks,
    /// What may surprise the user without being wrong.
    pub notices: Vec<String>,
}

impl<'a> Checker<'a> {
    pub fn new(store: &'a Store, languages: &'a Languages, ranks: Ranks) -> Self {
        Self { reader: store.reader(), languages, ranks, notices: Vec::new() }
    }

    fn store(&self) -> &'a Store {
        self.reader.store()
    }

    pub fn note(&mut self, notice: String) {
        if !self.notices.contains(&notice) {
            self.notices.push(notice);
        }
    }

    fn need(&self, kind: Kind, wanted: &str, instead: &str, place: &Place) -> Result<()> {
        need(self.store(), kind, wanted, instead, place)
    }

    pub fn need_property(&self, number: u32, place: &Place) -> Result<()> {
        self.need(Kind::Claims, "claims", "", place)?;
        if self.ranks == Ranks::All {
            self.need(Kind::Statements, "statements below the best rank", "leave out --ranks all, or ", place)?;
        }
        match &self.store().manifest().keep.claims_of {
            Some(kept) if !kept.contains(&number) => Err(place.unanswerable(format!("P{number} was not converted"))),
            _ => Ok(()),
        }
    }

    pub fn need_site(&mut self, site: &Site, place: &Place) -> Result<()> {
        self.need(Kind::Sitelinks, "sitelinks", "", place)?;
        if self.store().manifest().keep.hosts.as_ref().is_some_and(|kept| !kept.contains(&site.host)) {
            return Err(place.unanswerable(format!("the links to {} were not converted", site.id)));
        }
        if self.store().sitelinks().site(&site.host).is_none() {
            self.note(format!("nothing in the input links to {} ({})", site.id, site.host));
        }
        Ok(())
    }

    /// `within` is the property in whose filter the path stands. Filters of the path itself are not checked.
    pub fn path(&mut self, path: &Path, within: Option<u32>) -> Result<Typing> {
        let known = |value_type| Typing { value_type, is_guess: false };
        let mut typing = known(Type::Entity);
        for (index, PathStep { step, pick, place }) in path.steps.iter().enumerate() {
            let next = path.steps.get(index + 1).map(|next| &next.place);
            typing = match step {
                Step::Id => known(Type::Entity),
                Step::Term(_, language) => self.need_terms(language.as_deref(), place).map(|()| known(Type::Text))?,
                Step::Link(site, part) => {
                    self.need_site(site, place)?;
                    known(if *part == LinkPart::Badges { Type::Entity } else { Type::Text })
                }
                Step::Own(view) => self.property(within.unwrap_or_default(), *view, place, next, path)?,
                Step::Property(property, view) => {
                    if property.all_ranks {
                        self.need(Kind::Statements, "statements below the best rank", "leave out :all, or ", place)?;
                    }
                    if *pick == Pick::One && !self.store().manifest().kinds().contains(Kind::Statements) {
                        self.note(format!(
                            "the input has no end times, so {} may be a former value",
                            path.typed.text()
                        ));
                    }
                    self.property(property.number, *view, place, next, path)?
                }
            };
        }
        Ok(typing)
    }

    fn need_terms(&self, only: Option<&str>, place: &Place) -> Result<()> {
        self.need(Kind::Terms, "labels, descriptions or aliases", "", place)?;
        let Some(kept) = &self.store().manifest().keep.languages else { return Ok(()) };
        let Some(dropped) = self.languages.chain(only).into_iter().find(|tag| !kept.contains(tag)) else {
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
        place: &Place,
        next: Option<&Place>,
        path: &Path,
    ) -> Result<Typing> {
        let (View { qualifier, part }, shown) = (view, view.qualifier.unwrap_or(number));
        self.need_property(number, place)?;
        if qualifier.is_some() {
            self.need(Kind::Statements, "qualifiers", "", place)?;
        }
        let described = self.described_type(shown)?.map(Datatype::named);
        let datatype = if described.is_some() { described } else { self.sampled_datatype(number, qualifier)? };
        if let Some(datatype) = datatype {
            let holds = format!("P{shown} holds {}", datatype.plural());
            if !datatype.has(part) {
                return Err(place.unanswerable(format!("{holds}, so it has no such part; leave that out")));
            }
            if let Some(next) = next.filter(|_| part == Part::Value && datatype != Datatype::Entity) {
                return Err(next.unanswerable(format!("{holds}, not entities; end the path before .{}", next.text())));
            }
        }
        let typed = path.place.text();
        let (bare, manifest) = (typed.rsplit_once('.').map_or(typed, |(bare, _)| bare), self.store().manifest());
        match (part, datatype) {
            (Part::Value | Part::Gregorian, Some(Datatype::Time)) => {
                let (wanted, instead) = date_advice(if part == Part::Value { typed } else { bare });
                self.need(Kind::Statements, wanted, &instead, place)?;
            }
            (Part::Simple | Part::Year, Some(Datatype::Time)) if !manifest.kinds().contains(Kind::Statements) => {
                self.note(format!(
                    "the input has no date precision, so in P{shown} a century counts as one of its years"
                ));
            }
            (Part::Rank, _) => self.need(Kind::Statements, "ranks", "", place)?,
            (Part::Value, Some(Datatype::Quantity)) if !manifest.kinds().contains(Kind::Statements) => {
                self.note(format!("the input has no units, so the amounts in {typed} may be in different ones"));
            }
            (Part::Precision | Part::Calendar, _) => {
                self.need(Kind::Statements, "precisions or calendars", "", place)?
            }
            _ if part.is_in_node() => {
                let instead = if next.is_none() { format!("ask for {bare}.amount, or ") } else { String::new() };
                self.need(Kind::Statements, "units or bounds", &instead, place)?;
            }
            _ => {}
        }
        if part == Part::Si && manifest.lacks("normalised values") {
            let instead = format!("ask for {bare}.amount and {bare}.unit, or use latest-all.ttl.bz2 or .nt.bz2");
            return Err(place.unanswerable(format!("a JSON dump has no normalised amounts; {instead}")));
        }
        Ok(Typing { value_type: type_of(part, datatype), is_guess: described.is_none() && part == Part::Value })
    }

    /// Whether the members of a path are known to be items.
    pub fn gives_items(&self, path: &Path, within: Option<u32>) -> Result<bool> {
        let (number, View { qualifier, part }) =
            match path.steps.iter().map(|step| &step.step).rfind(|step| **step != Step::Id) {
                Some(Step::Property(property, view)) => (property.number, *view),
                Some(Step::Own(view)) => (within.unwrap_or_default(), *view),
                step => return Ok(matches!(step, Some(Step::Link(_, LinkPart::Badges)))),
            };
        if part != Part::Value {
            return Ok(type_of(part, None) == Type::Entity);
        }
        let shown = qualifier.unwrap_or(number);
        if let Some(name) = self.described_type(shown)? {
            return Ok(name == Vocab::WikibaseItemType);
        }
        let is_item = |value: Term<'_>| matches!(value, Term::Entity(id) if id.kind() == EntityKind::Item);
        let seen = self.sample(number, qualifier, |value| (!value.is_blank()).then(|| is_item(value)))?;
        Ok(seen.unwrap_or(matches!(shown, INSTANCE_OF | SUBCLASS_OF)))
    }

    fn described_type(&self, number: u32) -> Result<Option<Vocab>> {
        let Some(property) = self.reader.entity(EntityId::property(number))? else { return Ok(None) };
        Ok(property.head_value(Vocab::PropertyType)?.and_then(Term::vocab))
    }

    fn sampled_datatype(&mut self, number: u32, qualifier: Option<u32>) -> Result<Option<Datatype>> {
        if self.store().posting(Posting::HasProperty(number))?.is_empty() {
            self.note(format!("no entity in the input has P{number}"));
        }
        self.sample(number, qualifier, Datatype::of)
    }

    /// What `classify` makes of the first few values, if they agree.
    fn sample<T: Copy + PartialEq>(
        &self,
        number: u32,
        qualifier: Option<u32>,
        classify: impl Fn(Term<'_>) -> Option<T>,
    ) -> Result<Option<T>> {
        let (users, mut seen) = (self.store().posting(Posting::HasProperty(number))?, Vec::new());
        for ordinal in users.iter().take(SAMPLE) {
            let entity = self.reader.entity_in(self.store().id_of(ordinal)?, self.store().record_of(ordinal)?)?;
            match qualifier {
                Some(qualifier) => entity.statements(Some(number), |statement| {
                    seen.extend(statement.objects(Family::Pq, qualifier).filter_map(&classify));
                    Ok(())
                })?,
                None => entity.claims(|predicate, object| {
                    seen.extend(classify(object).filter(|_| predicate == Term::Property(Family::Wdt, number)));
                })?,
            }
        }
        seen.dedup();
        Ok(if let [only] = seen[..] { Some(only) } else { None })
    }
}

/// Fails unless the store holds `kind`, in which `wanted` is. `instead` is a further way out.
pub(crate) fn need(store: &Store, kind: Kind, wanted: &str, instead: &str, place: &Place) -> Result<()> {
    let (manifest, name) = (store.manifest(), kind.name());
    let message = if manifest.kinds().contains(kind) {
        return Ok(());
    } else if manifest.input_kinds().contains(kind) {
        format!(
            "this store has no {wanted}: it was converted without {name}; {instead}convert again with {name} in --only"
        )
    } else if manifest.flavour() == "truthy" && kind != Kind::Terms {
        format!("a truthy dump has no {wanted}; {instead}use {FULL_DUMP}")
    } else {
        format!("the input has no {wanted}; {instead}use {FULL_DUMP}")
    };
    Err(place.unanswerable(message))
}

impl Path {
    /// The least that an input must have to answer the test: only a month or a day needs the precision of dates.
    pub(crate) fn as_tested(&self, check: &Check) -> Self {
        let names_month = matches!(check, Check::Compare(_, operands)
            if operands.iter().any(|operand| Date::parse(&operand.text).is_some_and(|date| date.month > 0)));
        if self.part() == Some(Part::Value) && !names_month { self.with_part(Part::Simple) } else { self.clone() }
    }
}

/// What a date column needs of statements, and the ways to do without.
pub(crate) fn date_advice(path: &str) -> (&'static str, String) {
    let instead = format!("ask for {path}.raw, the literal as written, or {path}.year, or ");
    ("date precision to tell 1952 from 1 January 1952", instead)
}

fn type_of(part: Part, datatype: Option<Datatype>) -> Type {
    match (part, datatype) {
        (Part::Value | Part::Simple, Some(Datatype::Entity)) | (Part::Unit | Part::Calendar | Part::Globe, _) => {
            Type::Entity
        }
        (Part::Value | Part::Simple, Some(Datatype::Time)) | (Part::Gregorian, _) => Type::Date,
        (Part::Value | Part::Simple, Some(Datatype::Quantity)) => Type::Decimal,
        (Part::Amount | Part::Si | Part::Lower | Part::Upper, _) => Type::Decimal,
        (Part::Year, _) | (Part::Precision, Some(Datatype::Time)) => Type::Integer,
        (Part::Latitude | Part::Longitude | Part::Precision, _) => Type::Float,
        (Part::Value | Part::Simple | Part::Raw | Part::Language | Part::Rank, _) => Type::Text,
    }
}
