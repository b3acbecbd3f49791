//! Which terms and fields have a column.

use wikimill_model::InputFilter;

use crate::ColumnContents;
use crate::facts::EntityField;
use crate::read::TermKind;

/// Each language's descriptions add about a three-hundredth to a store, so all of them would add too much.
const DESCRIBED_LANGUAGES: [&str; 5] = ["de", "en", "es", "fr", "mul"];

/// A store that keeps only so many languages has the descriptions of each in a column.
const FEW_LANGUAGES: usize = 16;

impl ColumnContents {
    /// What wikimill writes for a store that was converted with this filter.
    pub fn usual(filter: &InputFilter) -> Self {
        let kept = filter.languages.iter().filter(|kept| kept.len() <= FEW_LANGUAGES).flatten();
        let languages = kept.map(String::as_str).filter(|tag| can_name_a_column(tag)).chain(DESCRIBED_LANGUAGES);
        let mut descriptions = Vec::from_iter(languages.map(str::to_ascii_lowercase));
        descriptions.sort_unstable();
        descriptions.dedup();
        Self { descriptions, statement_ids: true, common_texts: true }
    }

    /// The columns of a chain of languages, if all have one.
    pub fn term_columns(&self, kind: TermKind, languages: &[String]) -> Option<Vec<String>> {
        let column = |language: &String| match kind {
            TermKind::Label => can_name_a_column(language).then(|| language.to_ascii_lowercase()),
            TermKind::Description => self
                .descriptions
                .iter()
                .find(|own| own.eq_ignore_ascii_case(language))
                .map(|own| description_column(own)),
            TermKind::Alias => None,
        };
        languages.iter().map(column).collect()
    }
}

pub(super) fn description_column(language: &str) -> String {
    format!("{language}/description")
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
pub(super) fn can_name_a_column(language: &str) -> bool {
    !language.bytes().any(|byte| matches!(byte, 0 | b'/'))
}
