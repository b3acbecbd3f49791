//! Tables straight from dumps: a conversion that keeps only what they need, into a store that is thrown away.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use hashbrown::HashMap;
use wikimill_convert::{Observer, Options, Report};
use wikimill_dump::container::Input;
use wikimill_dump::syntax::{Scanner, Syntax};
use wikimill_model::{Family, Graph, Keep, Kind, Kinds};
use wikimill_store::Store;

use crate::check::{Datatype, FULL_DUMP, INSTANCE_OF, SUBCLASS_OF, date_advice};
use crate::evaluate::ENDINGS;
use crate::syntax::{self, Condition, Part, PathStep, Pick, Step, View};
use crate::{Place, Ranks, Request, Result};

const SMALL_DUMP_BYTES: u64 = 1 << 20;

/// Converts `dumps` in one pass into a store within the directory `scratch`, on which `requests` give the same tables
/// as on a full store. It also keeps what `wishes` read, as far as the dumps have it. `options` says how to read them.
pub fn convert(
    dumps: &[PathBuf],
    requests: &[&Request],
    wishes: &[Request],
    scratch: &Path,
    options: Options,
    observe: Observer<'_>,
) -> Result<(Store, Report)> {
    let is_small = |dump: &PathBuf| dump.metadata().is_ok_and(|file| file.is_file() && file.len() < SMALL_DUMP_BYTES);
    let are_small = dumps.iter().all(is_small);
    let datatypes = if are_small { HashMap::new() } else { sample_datatypes(dumps, &options)? };
    let mut needs = Needs { datatypes, ..Needs::default() };
    requests.iter().for_each(|request| needs.add(request));

    let (date, mut options) = (needs.date.take(), Options { temporary: true, needs: needs.required, ..options });
    wishes.iter().for_each(|request| needs.add(request));
    options.keep = needs.keep();
    if are_small {
        // Leaving things out saves nothing here.
        options.keep = Keep { kinds: Kinds::ALL, claims_of: None, statements_of: None, ..options.keep };
    }
    let path = scratch.join("store");
    match (wikimill_convert::convert(dumps, &path, &options, observe), date) {
        (Err(wikimill_convert::Error::Truthy { name, kind: Kind::Statements }), Some(date)) => {
            let (wanted, instead) = date_advice(date.text());
            Err(date.unanswerable(format!("{name} is a truthy dump, which has no {wanted}; {instead}use {FULL_DUMP}")))
        }
        (report, _) => {
            let report = report?;
            Ok((Store::open(&path)?, report))
        }
    }
}

/// The datatypes of the properties that the first entities use. Most need no statements, which are most of a dump.
fn sample_datatypes(dumps: &[PathBuf], options: &Options) -> Result<HashMap<u32, Datatype>> {
    let mut datatypes = HashMap::new();
    let Some(path) = dumps.iter().find(|dump| dump.is_file()) else { return Ok(datatypes) };
    let input = Input::open(path, &options.container).map_err(wikimill_convert::Error::from)?;
    let syntax = options.syntax.unwrap_or_else(|| Syntax::detect(input.name(), input.head(), false));
    let mut graph = Graph::new(&options.namespaces, &Keep::slim(Kinds::of(Kind::Claims), None), 0);
    Scanner::new(syntax, false).scan(input.head(), false, &mut graph, &mut |_, _| ControlFlow::Continue(()));
    for triple in graph.triples() {
        if let Some((Family::Wdt, number)) = triple.predicate.as_property() {
            datatypes.extend(Datatype::of(graph.term(triple.object)).map(|datatype| (number, datatype)));
        }
    }
    Ok(datatypes)
}

/// What some requests read.
#[derive(Default)]
struct Needs {
    /// Those known before the pass.
    datatypes: HashMap<u32, Datatype>,
    /// A path that is known to show dates.
    date: Option<Place>,
    /// The kinds without which they fail.
    required: Kinds,
    languages: BTreeSet<String>,
    claims: BTreeSet<u32>,
    statements: BTreeSet<u32>,
    hosts: BTreeSet<String>,
}

impl Needs {
    fn add(&mut self, request: &Request) {
        let selection = &request.selection;
        for column in &request.columns {
            self.add_path(&column.path, None, request);
        }
        selection.conditions.iter().for_each(|condition| self.add_condition(condition, None, request));
        if !selection.classes.is_empty() {
            [INSTANCE_OF, SUBCLASS_OF]
                .into_iter()
                .for_each(|number| self.add_property(number, selection.ranks == Ranks::All));
            self.statements.extend((selection.ranks == Ranks::Usual).then_some(INSTANCE_OF));
        }
        selection.key.iter().for_each(|site| self.add_host(&site.host));
    }

    fn add_condition(&mut self, condition: &Condition, within: Option<u32>, request: &Request) {
        condition.tests().into_iter().for_each(|(path, check)| self.add_path(&path.as_tested(check), within, request));
    }

    /// `within` is the property in whose filter the path stands.
    fn add_path(&mut self, path: &syntax::Path, within: Option<u32>, request: &Request) {
        for (index, PathStep { step, pick, .. }) in path.steps.iter().enumerate() {
            let is_last = index + 1 == path.steps.len();
            match step {
                Step::Id => {}
                Step::Term(_, only) => {
                    self.required |= Kinds::of(Kind::Terms);
                    self.languages.extend(request.languages.chain(only.as_deref()));
                }
                Step::Link(site, _) => self.add_host(&site.host),
                Step::Own(view) => self.add_view(within.unwrap_or_default(), *view, is_last, path),
                Step::Property(property, view) => {
                    self.add_property(property.number, property.all_ranks || request.selection.ranks == Ranks::All);
                    self.add_view(property.number, *view, is_last, path);
                    property
                        .filter
                        .iter()
                        .for_each(|filter| self.add_condition(filter, Some(property.number), request));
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
        if (view.part, datatype) == (Part::Value, Some(&Datatype::Time)) {
            self.required |= Kinds::of(Kind::Statements);
            self.date = Some(path.place.clone());
        }
        let may_have_nodes = match datatype {
            None | Some(Datatype::Time) => true,
            Some(Datatype::Quantity) => matches!(view.part, Part::Value | Part::Amount),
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

    fn keep(self) -> Keep {
        let statements = if self.statements.is_empty() { Kinds::NONE } else { Kinds::of(Kind::Statements) };
        Keep {
            kinds: self.required | statements,
            languages: Some(self.languages),
            claims_of: Some(self.claims),
            statements_of: Some(self.statements),
            hosts: Some(self.hosts),
            every_entity: true,
        }
    }
}
