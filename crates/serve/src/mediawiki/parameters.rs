//! The parameters that every call may have, and warnings about those that wikimill does not act on.

use super::call::{Call, Result, wrong};

/// Of these, the ones about lag, caches, tokens and languages cannot change an answer here.
const GENERAL: &str = "action format formatversion utf8 ascii requestid assert assertuser errorformat \
    maxlag maxage smaxage origin token uselang errorlang \
    list prop meta generator titles pageids redirects indexpageids continue rawcontinue";

/// Each module's parameters, which count only in a call that names the module.
const MODULES: [(&str, &str, &str); 6] = [
    ("list", "wblistentityusage", "wbleuentities wbleuaspect wbleuprop wbleulimit wbleucontinue"),
    ("generator", "wblistentityusage", "gwbleuentities gwbleuaspect gwbleuprop gwbleulimit gwbleucontinue"),
    ("prop", "wbentityusage", "wbeuentities wbeuaspect wbeuprop wbeulimit wbeucontinue"),
    ("list", "wbsubscribers", "wblsentities wblsprop wblslimit wblscontinue"),
    ("meta", "siteinfo", "siprop"),
    ("meta", "userinfo", "uiprop"),
];

/// For these, any other value is passed over with a warning: module, parameter, values.
const VALUES: [(&str, &str, &str); 3] = [
    ("main", "errorformat", "bc"),
    ("siteinfo", "siprop", "general namespaces namespacealiases"),
    ("userinfo", "uiprop", "groups rights blockinfo hasmsg"),
];

pub fn check(call: &Call<'_>) -> Result<()> {
    call.required("action")?;
    call.choices("action", &["query"])?;
    call.choices("format", &["json"])?;
    call.choices("formatversion", &["1", "2", "latest"])?;
    // Every caller is anonymous.
    match call.choices("assert", &["anon", "user", "bot"])?[..] {
        ["user"] => return Err(wrong("assertuserfailed", "You are not logged in; wikimill has no accounts.")),
        ["bot"] => return Err(wrong("assertbotfailed", "You are not a bot; wikimill has no accounts.")),
        _ if call.text("assertuser").is_some() => {
            return Err(wrong("assertnameduserfailed", "You are not that user; wikimill has no accounts."));
        }
        _ => {}
    }

    let mut known: Vec<&str> = GENERAL.split(' ').collect();
    for (kind, module, names) in MODULES {
        if call.values(kind)?.contains(&module) {
            known.extend(names.split(' '));
        }
    }
    let mut unknown = Vec::new();
    for (name, _) in &call.params.0 {
        if !known.contains(&&**name) && !unknown.contains(&&**name) {
            unknown.push(&**name);
        }
    }
    if !unknown.is_empty() {
        call.warn("main", format!("Unrecognized parameter{}: {}.", plural(&unknown), unknown.join(", ")));
    }
    for (module, name, values) in VALUES.into_iter().filter(|(_, name, _)| known.contains(name)) {
        let mut others = call.values(name)?;
        others.retain(|value| !values.split(' ').any(|known| known == *value));
        if !others.is_empty() {
            let (plural, others) = (plural(&others), others.join(", "));
            call.warn(module, format!("Unrecognized value{plural} for parameter \"{name}\": {others}"));
        }
    }
    Ok(())
}

fn plural(things: &[&str]) -> &'static str {
    if things.len() == 1 { "" } else { "s" }
}
