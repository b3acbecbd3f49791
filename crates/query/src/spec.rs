//! Tables as people describe them, on the command line or in a TOML file that defines several.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::Spanned;
use wikimill_dump::container::open_user_text;
use wikimill_model::text::shortened;
use wikimill_usage::Wikis;

use crate::{Error, Long, LongKind, QueryError, Request, Result, Selection, read_ids};

/// Far more than anyone writes. A larger file is something else, given by mistake.
const SPEC_BYTES: usize = 1 << 20;

/// The options of one table as typed. Each is called like the option of `wikimill extract`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case", expecting = "a [section] named after its table")]
pub struct Definition {
    #[serde(deserialize_with = "one_or_many")]
    pub columns: Vec<String>,
    #[serde(deserialize_with = "one_or_many")]
    pub class: Vec<String>,
    #[serde(deserialize_with = "one_or_many", rename = "where")]
    pub conditions: Vec<String>,
    /// `-` is standard input.
    pub ids: Option<PathBuf>,
    pub ids_column: Option<String>,
    pub limit: Option<u64>,
    pub ranks: Option<String>,
    pub wikis: Option<PathBuf>,
    #[serde(deserialize_with = "one_or_many")]
    pub lang: Vec<String>,
    pub key: Option<String>,
    pub explode: Option<String>,
    /// The kind of a long table, which has no `columns`.
    pub long: Option<String>,
    #[serde(deserialize_with = "one_or_many")]
    pub site: Vec<String>,
    #[serde(deserialize_with = "one_or_many")]
    pub property: Vec<String>,
    pub output: Option<PathBuf>,
    pub split_size: Option<String>,
}

fn one_or_many<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected text in quotes, or a list of such texts")]
    enum Texts {
        One(String),
        Many(Vec<String>),
    }
    Ok(match Texts::deserialize(deserializer)? {
        Texts::One(text) => vec![text],
        Texts::Many(texts) => texts,
    })
}

impl Definition {
    /// Parses the options that choose rows, and reads the list of ids.
    pub fn selection(&self) -> Result<Selection> {
        let mut selection = Selection {
            conditions: self.conditions.iter().map(|condition| condition.parse()).collect::<Result<_, _>>()?,
            ranks: self.ranks.as_deref().map(str::parse).transpose()?.unwrap_or_default(),
            limit: self.limit,
            wikis: self.wikis.as_ref().map(|path| Wikis::open(path)?.snapshot()).transpose()?,
            ..Selection::default()
        };
        selection.condition()?;
        self.class.iter().try_for_each(|classes| selection.add_classes(classes))?;
        let column = self.ids_column.as_deref();
        let read = |path: &PathBuf| {
            let name = if path == Path::new("-") { "standard input".into() } else { path.to_string_lossy() };
            read_ids(open_user_text(path).map_err(Error::Input)?, &name, column)
        };
        selection.ids = self.ids.as_ref().map(read).transpose()?;
        Ok(selection)
    }

    pub fn request(&self) -> Result<Request> {
        let mut request = match &self.long {
            Some(kind) => Request::long(self.long(kind.parse()?)?),
            None if !self.site.is_empty() || !self.property.is_empty() => {
                let advice = "add --long, or choose entities with --where";
                return Err(QueryError::new(format!("--site and --property narrow a long table; {advice}")).into());
            }
            None if self.columns.is_empty() => {
                return Err(QueryError::new("a table needs columns, such as id,label,enwiki").into());
            }
            None => Request::new(&self.columns.join(","))?,
        };
        if !self.lang.is_empty() {
            request.languages = self.lang.join(",").parse()?;
        }
        self.explode.iter().try_for_each(|column| request.set_explode(column))?;
        request.selection = self.selection()?;
        self.key.iter().try_for_each(|key| request.set_key(key))?;
        Ok(request)
    }

    fn long(&self, kind: LongKind) -> Result<Long, QueryError> {
        let others =
            [("columns", !self.columns.is_empty()), ("key", self.key.is_some()), ("explode", self.explode.is_some())];
        if let Some((option, _)) = others.iter().find(|(_, is_given)| *is_given) {
            return Err(QueryError::new(format!("a long table has fixed columns and no key; leave out --{option}")));
        }
        let mut long = Long::new(kind);
        // In other tables, the languages serve only the conditions.
        if kind == LongKind::Terms {
            self.lang.iter().try_for_each(|languages| long.add_languages(languages))?;
        }
        self.site.iter().try_for_each(|sites| long.add_sites(sites))?;
        self.property.iter().try_for_each(|properties| long.add_properties(properties))?;
        Ok(long)
    }
}

/// The tables of a spec file with their names, in its order. Lists of ids and wikis directories are found relative to it.
pub fn read(path: &Path) -> Result<Vec<(String, Definition)>> {
    let refuse = |why: &str| Error::Invalid(QueryError::new(format!("{}: {}", path.display(), why.trim_end())));
    let mut bytes = Vec::new();
    let read = open_user_text(path).and_then(|text| text.take(SPEC_BYTES as u64 + 1).read_to_end(&mut bytes));
    if read.map_err(Error::Input)? > SPEC_BYTES {
        return Err(refuse(
            "it is larger than 1 MiB, which no spec file is; put long lists of ids in files of their own",
        ));
    }
    let text = str::from_utf8(&bytes).ok().filter(|text| !text.contains('\0'));
    let text = text.ok_or_else(|| refuse("it is not UTF-8; save it as that"))?;
    let tables: BTreeMap<Spanned<String>, Definition> = toml::from_str(text).map_err(|error| {
        refuse(&Vec::from_iter(error.to_string().lines().map(|line| shortened(line, 400))).join("\n"))
    })?;
    if tables.is_empty() {
        return Err(refuse("it defines no table; start one with a line such as [cities]"));
    }
    let mut tables: Vec<_> = tables.into_iter().collect();
    tables.sort_by_key(|(name, _)| name.span().start);
    let settle = |(name, mut table): (Spanned<String>, Definition)| {
        let name = name.into_inner();
        if name.is_empty() || !name.chars().all(|character| character.is_alphanumeric() || "_-".contains(character)) {
            let name = shortened(&name, 200);
            return Err(refuse(&format!("name the table {name:?} with only letters, digits, - and _")));
        }
        if [&table.ids, &table.output].into_iter().flatten().any(|file| file.as_os_str().is_empty()) {
            return Err(refuse(&format!("[{name}] has an empty ids or output; name a file, or remove the line")));
        }
        table.ids = table.ids.map(|ids| wikimill_disk::publish::parent_of(path).join(ids));
        table.wikis = table.wikis.map(|wikis| wikimill_disk::publish::parent_of(path).join(wikis));
        Ok((name, table))
    };
    tables.into_iter().map(settle).collect()
}
