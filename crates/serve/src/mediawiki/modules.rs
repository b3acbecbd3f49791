//! The modules and their parameters: what `action=paraminfo` describes, and what a call is checked against.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use wikimill_model::language;

use super::call::{ASPECTS, Call, DEFAULT_ROWS, MAX_ROWS, MAX_VALUES, Result};
use Type::*;

#[derive(Clone, Copy)]
pub enum Type {
    Text,
    Texts,
    Flag,
    Integer,
    /// With its default and its largest value.
    Limit(usize, usize),
    /// The values, with spaces between.
    OneOf(&'static str),
    AnyOf(&'static str),
    Language,
    /// Names modules of the group that has the parameter's own name.
    Modules,
    Generator,
}

pub struct Module {
    /// The parameter that names it, such as `action` or `prop`.
    pub group: &'static str,
    pub name: &'static str,
    pub prefix: &'static str,
    pub parameters: &'static [(&'static str, Type)],
}

pub const GENERATOR: &str = "wblistentityusage";
pub const ENTITY_PROPS: &str = "info sitelinks sitelinks/urls aliases labels descriptions claims datatype";
pub const DEFAULT_HITS: usize = 7;
pub const MAX_HITS: usize = 50;
const SEARCHED_TYPES: &str = "item property lexeme form sense";
const ROWS: Type = Limit(DEFAULT_ROWS, MAX_ROWS);

const fn module(
    group: &'static str,
    name: &'static str,
    prefix: &'static str,
    parameters: &'static [(&'static str, Type)],
) -> Module {
    Module { group, name, prefix, parameters }
}

/// Of the main module's parameters, those about lag, caches and tokens cannot change an answer here.
#[rustfmt::skip]
pub const MODULES: &[Module] = &[
    module("", "main", "", &[
        ("action", Modules), ("format", OneOf("json")), ("formatversion", OneOf("1 2 latest")), ("utf8", Flag),
        ("ascii", Flag), ("callback", Text), ("requestid", Text), ("assert", OneOf("anon user bot")),
        ("assertuser", Text), ("errorformat", AnyOf("bc")), ("maxlag", Integer), ("maxage", Integer),
        ("smaxage", Integer), ("origin", Text), ("token", Text), ("uselang", Text), ("errorlang", Text),
    ]),
    module("action", "paraminfo", "", &[("modules", Texts), ("helpformat", Text)]),
    module("action", "query", "", &[
        ("prop", Modules), ("list", Modules), ("meta", Modules), ("generator", Generator), ("titles", Texts),
        ("pageids", Texts), ("redirects", Flag), ("indexpageids", Flag), ("continue", Text), ("rawcontinue", Flag),
    ]),
    module("action", "wbgetentities", "", &[
        ("ids", Texts), ("sites", Texts), ("titles", Texts), ("redirects", OneOf("yes no")),
        ("props", AnyOf(ENTITY_PROPS)), ("languages", Texts), ("languagefallback", Flag), ("normalize", Flag),
        ("sitefilter", Texts),
    ]),
    module("action", "wbgetclaims", "", &[
        ("entity", Text), ("property", Text), ("claim", Text), ("rank", OneOf("deprecated normal preferred")),
        ("props", AnyOf("references")),
    ]),
    module("action", "wbsearchentities", "", &[
        ("search", Text), ("language", Language), ("strictlanguage", Flag), ("type", OneOf(SEARCHED_TYPES)),
        ("limit", Limit(DEFAULT_HITS, MAX_HITS)), ("continue", Integer), ("props", AnyOf("url")), ("profile", Text),
    ]),
    module("prop", "info", "in", &[("prop", AnyOf("url protection")), ("continue", Text)]),
    // pywikibot asks for these two with every generator.
    module("prop", "imageinfo", "ii", &[("prop", Texts), ("limit", ROWS)]),
    module("prop", "categoryinfo", "ci", &[]),
    module("prop", "pageprops", "pp", &[("prop", Texts), ("continue", Text)]),
    module("prop", "wbentityusage", "wbeu", &[
        ("entities", Texts), ("aspect", AnyOf(ASPECTS)), ("prop", AnyOf("url")), ("limit", ROWS), ("continue", Text),
    ]),
    module("list", GENERATOR, "wbleu", &[
        ("entities", Texts), ("aspect", AnyOf(ASPECTS)), ("prop", AnyOf("url")), ("limit", ROWS), ("continue", Text),
    ]),
    module("list", "wbsubscribers", "wbls", &[
        ("entities", Texts), ("prop", AnyOf("url")), ("limit", ROWS), ("continue", Text),
    ]),
    module("meta", "siteinfo", "si", &[("prop", AnyOf("general namespaces namespacealiases extensions"))]),
    module("meta", "userinfo", "ui", &[("prop", AnyOf("groups rights blockinfo hasmsg ratelimits"))]),
    module("meta", "wikibase", "wb", &[("prop", AnyOf("url siteid"))]),
    module("meta", "tokens", "", &[("type", Texts)]),
];

pub fn names_in(group: &str) -> Vec<&'static str> {
    MODULES.iter().filter(|module| module.group == group).map(|module| module.name).collect()
}

impl Module {
    fn path(&self) -> String {
        [if matches!(self.group, "" | "action") { "" } else { "query+" }, self.name].concat()
    }

    fn describe(&self, call: &Call<'_>) -> Value {
        let parameters = self.parameters.iter().zip(1..).map(|(&(name, kind), index)| {
            let mut parameter = describe_type(call, name, kind);
            (parameter["name"], parameter["index"]) = (name.into(), index.into());
            if matches!(kind, Texts | AnyOf(_)) || matches!(kind, Modules) && name != "action" {
                parameter["multi"] = call.yes();
                ["limit", "lowlimit", "highlimit"].into_iter().for_each(|key| parameter[key] = MAX_VALUES.into());
            }
            parameter
        });
        let mut module = json!({
            "name": self.name, "path": self.path(), "prefix": self.prefix, "readrights": call.yes(),
            "parameters": Vec::from_iter(parameters), "templatedparameters": [], "helpurls": [],
        });
        if !self.group.is_empty() {
            module["group"] = self.group.into();
        }
        if self.name == GENERATOR {
            module["generator"] = call.yes();
        }
        module
    }
}

fn describe_type(call: &Call<'_>, name: &str, kind: Type) -> Value {
    match kind {
        Text | Texts => json!({"type": "string"}),
        Flag => json!({"type": "boolean"}),
        Integer => json!({"type": "integer"}),
        Limit(default, most) => json!({"type": "limit", "default": default, "min": 1, "max": most, "highmax": most}),
        OneOf(values) | AnyOf(values) => json!({"type": Vec::from_iter(values.split(' '))}),
        Language => {
            let manifest = call.store.map(|store| store.manifest());
            let stored = manifest.into_iter().flat_map(|it| it.term_columns.iter().chain(&it.link_languages));
            let stored = stored.filter(|tag| !tag.contains('/')).map(|tag| tag.to_ascii_lowercase());
            json!({"type": BTreeSet::from_iter(stored.chain(language::with_fallbacks().map(String::from)))})
        }
        Modules | Generator => {
            let is_named = |module: &&Module| module.group == name || name == "generator" && module.name == GENERATOR;
            let paths = MODULES.iter().filter(is_named).map(|module| (module.name, module.path()));
            json!({"type": Vec::from_iter(paths.clone().map(|path| path.0)), "submodules": Value::from_iter(paths)})
        }
    }
}

pub fn paraminfo(call: &Call<'_>) -> Result<Value> {
    let mut modules = Vec::new();
    // A plus sign that is not escaped arrives as a space.
    for path in BTreeSet::from_iter(call.values("modules")?.into_iter().map(|path| path.replace(' ', "+"))) {
        let is_named = |module: &&Module| match &*path {
            "*" | "main+*" => module.group == "action",
            "query+*" => module.path().contains('+'),
            _ => module.path() == path,
        };
        let before = modules.len();
        modules.extend(MODULES.iter().filter(is_named).map(|module| module.describe(call)));
        if modules.len() == before {
            call.warn("paraminfo", format!("wikimill has no module \"{path}\"."));
        }
    }
    Ok(json!({"paraminfo": {"helpformat": "none", "modules": modules}}))
}
