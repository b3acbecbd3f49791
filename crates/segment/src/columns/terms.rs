//! Which terms and fields have a column.

use crate::facts::EntityField;
use crate::read::TermKind;

/// Descriptions in all languages would add much to a store, so only the default ones have columns.
const DESCRIPTION_COLUMNS: [(&str, &str); 2] = [("en", "en/description"), ("mul", "mul/description")];

/// The name of the column that would hold these terms. `None` if they are only in the pages.
fn term_column(kind: TermKind, language: &str) -> Option<String> {
    match kind {
        TermKind::Label => can_name_a_column(language).then(|| language.to_ascii_lowercase()),
        TermKind::Description => description_column(language).map(String::from),
        TermKind::Alias => None,
    }
}

/// The columns of a chain of languages, if all have one.
pub fn term_columns(kind: TermKind, languages: &[String]) -> Option<Vec<String>> {
    languages.iter().map(|language| term_column(kind, language)).collect()
}

/// A field's column is listed among those of terms, under a name that no language can have.
pub fn field_column(field: EntityField) -> Option<&'static str> {
    match field {
        EntityField::Revision => Some("/revision"),
        EntityField::Modified => Some("/modified"),
        EntityField::Sitelinks | EntityField::Type | EntityField::Datatype => None,
    }
}

#[inline]
pub(super) fn description_column(language: &str) -> Option<&'static str> {
    DESCRIPTION_COLUMNS.iter().find(|column| column.0.eq_ignore_ascii_case(language)).map(|column| column.1)
}

#[inline]
pub(super) fn can_name_a_column(language: &str) -> bool {
    !language.bytes().any(|byte| matches!(byte, 0 | b'/'))
}
