//! What some requests read, so that a conversion made for them alone can leave out the rest.

use std::collections::{BTreeSet, HashMap};

use wikimill_model::value::Datatype;
use wikimill_model::{InputFilter, Kind, Kinds};
use wikimill_store::{INSTANCE_OF, SUBCLASS_OF};

use crate::check::truthy_has_no_dates;
use crate::error::{Error, Fragment};
use crate::evaluate::ENDINGS;
use crate::syntax::{self, Check, Condition, EntityField, PathStep, Pick, Step, ValuePart, View};
use crate::{Long, LongKind, Ranks, Request};

#[derive(Clone, Default)]
pub struct Needs {
    /// Those known before the pass.
    datatypes: HashMap<u32, Datatype>,
    /// A path that is known to show dates.
    date: Option<Fragment>,
    /// The kinds without which they fail.
    pub required: Kinds,
    languages: BTreeSet<String>,
    claims: BTreeSet<u32>,
    statements: BTreeSet<u32>,
    hosts: BTreeSet<String>,
    /// Some step is read backwards, which takes the reverse index.
    pub reverse_index: bool,
    /// The kinds that are wanted in every language, of every property or on every site.
    whole: Kinds,
    /// The statements of every property are wanted, and not only for the precision of dates.
    all_statements: bool,
}

impl Needs {
    pub fn new(datatypes: HashMap<u32, Datatype>) -> Self {
        Self { datatypes, ..Self::default() }
    }

    /// What to say if the dump `name` is a truthy one, where some column shows dates.
    pub fn date_error(&self, name: &str) -> Option<Error> {
        self.date.as_ref().map(|path| truthy_has_no_dates(name, path))
    }

    pub fn add(&mut self, request: &Request) {
        let selection = &request.selection;
        request.long.iter().for_each(|long| self.add_long(long, selection.ranks));
        for column in &request.columns {
            self.add_path(&column.path, None, request);
        }
        selection.conditions.iter().for_each(|condition| self.add_condition(condition, None, request));
        if !selection.classes.is_empty() {
            self.add_classes(selection.ranks);
        }
        selection.key.iter().for_each(|site| self.add_host(&site.host));
    }

    fn add_classes(&mut self, ranks: Ranks) {
        [INSTANCE_OF, SUBCLASS_OF].into_iter().for_each(|number| self.add_property(number, ranks == Ranks::All));
        self.statements.extend((ranks == Ranks::Usual).then_some(INSTANCE_OF));
    }

    fn add_long(&mut self, long: &Long, ranks: Ranks) {
        let required = Kinds::from_iter(long.required());
        self.required |= required;
        self.languages.extend(long.languages.iter().cloned());
        long.sites.iter().for_each(|site| self.add_host(&site.host));
        for &number in &long.properties {
            self.add_property(number, long.kind == LongKind::Statements || ranks == Ranks::All);
            self.statements
                .extend(matches!(self.datatypes.get(&number), None | Some(Datatype::Time)).then_some(number));
        }
        if long.languages.is_empty() && long.sites.is_empty() && long.properties.is_empty() {
            // Claims need their statements for the precision of dates.
            let has_values = matches!(long.kind, LongKind::Claims | LongKind::Statements);
            self.whole |= if has_values { Kinds::of(Kind::Claims) | Kinds::of(Kind::Statements) } else { required };
            self.all_statements |= long.kind == LongKind::Statements || has_values && ranks == Ranks::All;
        }
    }

    fn add_condition(&mut self, condition: &Condition, within: Option<u32>, request: &Request) {
        for (path, check) in condition.tests() {
            self.add_path(&path.as_tested(check), within, request);
            if let Check::Class(_) = check {
                self.add_classes(request.selection.ranks);
            }
        }
    }

    /// `within` is the property in whose filter the path stands.
    fn add_path(&mut self, path: &syntax::Path, within: Option<u32>, request: &Request) {
        for (index, PathStep { step, pick, .. }) in path.steps.iter().enumerate() {
            let is_last = index + 1 == path.steps.len();
            match step {
                Step::Field(EntityField::Sitelinks) => {
                    self.required |= Kinds::of(Kind::Sitelinks);
                    self.whole |= Kinds::of(Kind::Sitelinks);
                }
                Step::Id | Step::Field(_) => {}
                Step::Count(counted) => self.add_path(&counted.as_tested(&Check::Present), within, request),
                Step::Term(_, only) => {
                    self.required |= Kinds::of(Kind::Terms);
                    self.languages.extend(request.languages.chain(only.as_deref()));
                }
                Step::Sitelink(site, _) | Step::Article(site, _) => self.add_host(&site.host),
                Step::Own(view) => self.add_view(within.unwrap_or_default(), *view, is_last, path),
                Step::Property(property, view) => {
                    let is_beyond_best = property.all_ranks || property.held_at.is_some();
                    self.add_property(property.number, is_beyond_best || request.selection.ranks == Ranks::All);
                    self.reverse_index |= property.is_reversed;
                    self.add_view(property.number, *view, is_last, path);
                    property.filters().for_each(|filter| self.add_condition(filter, Some(property.number), request));
                    self.statements.extend(matches!(pick, Pick::One | Pick::Latest).then_some(property.number));
                    if *pick == Pick::One {
                        self.claims.extend(ENDINGS);
                        self.statements.extend(ENDINGS);
                    }
                }
            }
        }
    }

    fn add_view(&mut self, number: u32, view: View, is_last: bool, path: &syntax::Path) {
        self.add_property(number, view.is_of_statement() || view.part.is_in_node());
        let datatype = self.datatypes.get(&number);
        if (view.part, datatype) == (ValuePart::Value, Some(&Datatype::Time)) {
            self.required |= Kinds::of(Kind::Statements);
            self.date = Some(path.place.clone());
        }
        let may_have_nodes = match datatype {
            None | Some(Datatype::Time) => true,
            Some(Datatype::Quantity) => matches!(view.part, ValuePart::Value | ValuePart::Amount),
            Some(_) => false,
        };
        self.statements.extend((is_last && may_have_nodes).then_some(number));
    }

    fn add_property(&mut self, number: u32, requires_statements: bool) {
        self.required |= Kinds::of(Kind::Claims);
        self.claims.insert(number);
        if requires_statements {
            self.required |= Kinds::of(Kind::Statements);
            self.statements.insert(number);
        }
    }

    fn add_host(&mut self, host: &str) {
        self.required |= Kinds::of(Kind::Sitelinks);
        self.hosts.insert(host.to_owned());
    }

    pub fn filter(self) -> InputFilter {
        let statements = if self.statements.is_empty() { Kinds::NONE } else { Kinds::of(Kind::Statements) };
        InputFilter {
            kinds: self.required | self.whole | statements,
            languages: (!self.whole.contains(Kind::Terms)).then_some(self.languages),
            claims_of: (!self.whole.contains(Kind::Claims)).then_some(self.claims),
            undated_statements_of: (self.whole.contains(Kind::Statements) && !self.all_statements)
                .then(|| self.statements.clone()),
            statements_of: (!self.whole.contains(Kind::Statements)).then_some(self.statements),
            hosts: (!self.whole.contains(Kind::Sitelinks)).then_some(self.hosts),
            every_entity: true,
        }
    }
}
