//! Which properties the selected entities have.

use wikimill_query::describe::{Description, describe_fullest};
use wikimill_query::spec::Definition;
use wikimill_query::{Control, Languages, Selection};
use wikimill_store::Store;

use crate::error::Result;
use crate::table::{conversion_report, listed_ids};

/// The options of `wikimill describe`, parsed.
pub struct Request {
    pub selection: Selection,
    /// For the labels, and for terms in conditions.
    pub languages: Languages,
    /// Only so many properties, the fullest.
    pub most: usize,
}

impl Request {
    /// From the options that choose entities, and `lang`. The ids may be given as a list instead of a file.
    pub fn new(definition: &Definition, ids: Option<&[impl AsRef<str>]>) -> Result<Self> {
        let mut selection = definition.selection()?;
        selection.ids = ids.map(listed_ids).transpose()?.or(selection.ids);
        let languages =
            if definition.lang.is_empty() { Languages::default() } else { definition.lang.join(",").parse()? };
        Ok(Self { selection, languages, most: usize::MAX })
    }
}

pub fn describe(store: &Store, request: &Request, control: &Control<'_>) -> Result<Description> {
    let mut description = describe_fullest(store, &request.selection, &request.languages, request.most, control)?;
    description.notes.extend(conversion_report(store).notes());
    Ok(description)
}
