//! The columns that a report reads: the table's own, and the extra ones that its checks need.

use wikimill_model::site::Site;
use wikimill_query::syntax::{Column, Path, Step, ValuePart};
use wikimill_query::{Error, Plan, Request, Result, Table, Type};
use wikimill_store::TermKind;

/// Where a column is in the plan, or why the store cannot give it.
pub type ProbeColumn = Result<usize, String>;

pub struct Probes {
    pub plan: Plan,
    pub columns: Vec<ColumnProbe>,
    /// The name and the place of each of the table's columns of labels, or else of `label`.
    pub labels: Result<Vec<(String, usize)>, String>,
    /// The wiki whose articles are checked.
    pub site: Site,
    pub sitelink: Result<SitelinkProbe, String>,
}

/// One of the table's columns.
pub struct ColumnProbe {
    pub name: String,
    pub path: Path,
    pub cell: usize,
    /// A column with all the values, if this column keeps only one of them.
    pub choices: Option<usize>,
    /// A column with the units, if this column holds amounts that are not normalised.
    pub units: Option<usize>,
    /// A column with those amounts in standard units, if the input has them.
    pub standard: Option<usize>,
}

#[derive(Clone)]
pub struct SitelinkProbe {
    pub title: usize,
    pub badges: usize,
    /// The label in the wiki's language.
    pub label: ProbeColumn,
}

/// A request for the extra columns that a report on `request` reads, so that a temporary store keeps their data too.
pub fn wishes(request: &Request) -> Result<Request> {
    let site = site_of(request);
    let columns = format!("label,label@{},{}", language_of(&site), site.id);
    Ok(Request { languages: request.languages.clone(), ..Request::new(&columns)? })
}

/// The wiki whose articles are checked: that of the key, or else of the first sitelink column, or else the Wikipedia of
/// the first language.
fn site_of(request: &Request) -> Site {
    let in_columns = request.columns.iter().find_map(|column| match column.path.only_step()? {
        Step::Sitelink(site, _) => Some(site.clone()),
        _ => None,
    });
    let languages = request.languages.chain(None).into_iter().filter(|tag| tag != "mul").chain(["en".to_owned()]);
    let mut wikipedias = languages.filter_map(|tag| Site::from_id(&format!("{}wiki", tag.split('-').next()?)));
    request.selection.key.clone().or(in_columns).or_else(|| wikipedias.next()).expect("enwiki is a site")
}

pub fn language_of(site: &Site) -> &str {
    site.language.split('-').next().filter(|code| matches!(code.len(), 2 | 3)).unwrap_or("en")
}

struct Builder<'a> {
    table: &'a Table,
    columns: Vec<Column>,
}

impl Builder<'_> {
    fn add(&mut self, path: Path) -> usize {
        self.add_named(String::new(), path)
    }

    /// An error about one of its values tells the name.
    fn add_named(&mut self, name: String, path: Path) -> usize {
        self.columns.push(Column { name, path });
        self.columns.len() - 1
    }

    fn add_if_held(&mut self, path: Path) -> Result<ProbeColumn> {
        match plan(self.table, &[Column { name: String::new(), path: path.clone() }]) {
            Ok(_) => Ok(Ok(self.add(path))),
            Err(Error::Unanswerable(why)) => Ok(Err(why.message)),
            Err(error) => Err(error),
        }
    }
}

pub fn plan(table: &Table, columns: &[Column]) -> Result<Plan> {
    Plan::in_context(table.store(), columns, table.request().context())
}

impl Probes {
    pub fn new(table: &Table) -> Result<Self> {
        let (mut builder, mut columns, mut own_labels) =
            (Builder { table, columns: Vec::new() }, Vec::new(), Vec::new());
        for field in table.fields().iter().filter(|field| field.unit_of.is_none()) {
            let Some(path) = &field.path else { continue };
            let cell = builder.add_named(field.name.clone(), path.clone());
            if matches!(path.only_step(), Some(Step::Term(TermKind::Label, _))) {
                own_labels.push((field.name.clone(), cell));
            }
            let all = path.with_all_values();
            let choices = (all != *path && all.is_list()).then(|| {
                // Only the chosen value must fit the column's type.
                builder.add(Path { cast: None, ..all })
            });
            let part = path.part().filter(|_| field.value_type == Type::Decimal || path.cast.is_some());
            let units = match part {
                Some(ValuePart::Value | ValuePart::Amount | ValuePart::Lower | ValuePart::Upper) => {
                    builder.add_if_held(path.with_part(ValuePart::Unit))?.ok()
                }
                _ => None,
            };
            let standard = units.map(|_| builder.add_if_held(path.with_part(ValuePart::Si))).transpose()?;
            let (name, standard) = (field.name.clone(), standard.and_then(Result::ok));
            columns.push(ColumnProbe { name, path: path.clone(), cell, choices, units, standard });
        }
        let labels = match own_labels.is_empty() {
            false => Ok(own_labels),
            true => builder.add_if_held("label".parse()?)?.map(|cell| vec![("label".into(), cell)]),
        };
        let site = site_of(table.request());
        let sitelink = match builder.add_if_held(format!("{}.title", site.id).parse()?)? {
            Err(why) => Err(why),
            Ok(title) => Ok(SitelinkProbe {
                title,
                badges: builder.add(format!("{}.badges", site.id).parse()?),
                label: builder.add_if_held(format!("label@{}", language_of(&site)).parse()?)?,
            }),
        };
        Ok(Self { plan: plan(table, &builder.columns)?, columns, labels, site, sitelink })
    }
}
