//! The parameters that every call may have, and warnings about those that wikimill does not act on.

use super::call::{Call, Result, wrong};
use super::modules::{GENERATOR, MODULES, Type, names_in};
use crate::response::is_callback;

/// The actions that change a wiki or a session, besides Wikibase's own.
const WRITES: &str = "edit delete undelete move protect rollback upload import purge watch patrol block unblock \
    mergehistory revisiondelete options createaccount login clientlogin logout";

/// How Wikibase's actions that edit begin.
const WIKIBASE_WRITES: [&str; 6] = ["wbedit", "wbcreate", "wbset", "wbremove", "wbmerge", "wbl"];

/// Returns the action.
pub fn check<'c>(call: &'c Call<'_>) -> Result<&'c str> {
    call.required("action")?;
    let action = call.text("action").unwrap_or_default();
    if WRITES.split(' ').any(|write| write == action) || WIKIBASE_WRITES.iter().any(|start| action.starts_with(start)) {
        // Clients wait and try again after `readonly`.
        return Err(wrong("permissiondenied", "wikimill is a copy that only reads; send edits to the wiki itself."));
    }
    call.choice("action", &names_in("action"))?;
    if call.text("callback").is_some_and(|name| !is_callback(name)) {
        return Err(wrong("badvalue", "A callback's name has only letters, digits and the signs _ $ . [ ]."));
    }
    // Every caller is anonymous.
    match call.text("assert") {
        Some("user") => return Err(wrong("assertuserfailed", "You are not logged in; wikimill has no accounts.")),
        Some("bot") => return Err(wrong("assertbotfailed", "You are not a bot; wikimill has no accounts.")),
        _ if call.text("assertuser").is_some() => {
            return Err(wrong("assertnameduserfailed", "You are not that user; wikimill has no accounts."));
        }
        _ => {}
    }
    check_modules(call, action).map(|()| action)
}

/// A module's parameters count only in a call that names the module.
fn check_modules(call: &Call<'_>, action: &str) -> Result<()> {
    let mut known = Vec::new();
    for module in MODULES {
        let is_named = |group| Ok::<_, super::Failure>(call.values(group)?.contains(&module.name));
        let is_called =
            module.group.is_empty() || (module.group == "action" || action == "query") && is_named(module.group)?;
        let is_generator = action == "query" && module.name == GENERATOR && is_named("generator")?;
        for start in is_called.then_some("").into_iter().chain(is_generator.then_some("g")) {
            for &(name, kind) in module.parameters {
                let name = [start, module.prefix, name].concat();
                match kind {
                    Type::OneOf(values) => _ = call.choice(&name, &Vec::from_iter(values.split(' ')))?,
                    Type::AnyOf(values) => warn_of_other_values(call, module.name, &name, values)?,
                    _ => {}
                }
                known.push(name);
            }
        }
    }
    let mut unknown = Vec::new();
    for (name, _) in &call.params.0 {
        if !known.iter().any(|known| known == name) && !unknown.contains(&&**name) {
            unknown.push(&**name);
        }
    }
    if !unknown.is_empty() {
        call.warn("main", format!("Unrecognized parameter{}: {}.", plural(&unknown), unknown.join(", ")));
    }
    Ok(())
}

fn warn_of_other_values(call: &Call<'_>, module: &'static str, name: &str, known: &str) -> Result<()> {
    let mut others = call.values(name)?;
    others.retain(|value| !known.split(' ').any(|known| known == *value));
    if !others.is_empty() {
        let (plural, others) = (plural(&others), others.join(", "));
        call.warn(module, format!("Unrecognized value{plural} for parameter \"{name}\": {others}"));
    }
    Ok(())
}

fn plural(things: &[&str]) -> &'static str {
    if things.len() == 1 { "" } else { "s" }
}
