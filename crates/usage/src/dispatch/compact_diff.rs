//! Wikibase's `compactDiff`: which languages, properties and sites a change touched.

use std::collections::{BTreeMap, BTreeSet};

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::Value;

use super::Touched;
use crate::{Aspect, Code, Invalid};

/// The old title, the new title, and whether the badges changed. Both titles are `None` if only the badges did.
pub type SitelinkChange = (Option<String>, Option<String>, bool);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CompactDiff {
    pub labels: BTreeSet<String>,
    pub descriptions: BTreeSet<String>,
    pub aliases: BTreeSet<String>,
    /// Properties whose main values changed.
    pub statements: BTreeSet<String>,
    /// Properties with a statement that changed only in its qualifiers or references.
    pub qualifiers_or_references: BTreeSet<String>,
    pub sitelinks: BTreeMap<String, SitelinkChange>,
    pub other: bool,
    /// Aspects that may have changed although the diff does not list them, because it has an old or unknown format.
    implied: Touched,
}

const STATEMENTS: &str = "statementChangesExcludingQualOrRefOnlyChanges";
const QUALIFIERS_OR_REFERENCES: &str = "statementChangesQualOrRefOnly";

impl CompactDiff {
    /// Reads today's shape, and the one up to release 1.44 with its single list of statements.
    pub fn from_json(json: &Value) -> Result<Self, Invalid> {
        let fields = json.as_object().ok_or_else(|| Invalid(r#""compactDiff" must be an object"#.into()))?;
        let mut diff = Self::default();
        for (key, value) in fields {
            let wrong = |expected: &str| Invalid(format!("{key:?} must be {expected}"));
            let list = match key.as_str() {
                "labelChanges" => &mut diff.labels,
                "descriptionChanges" => &mut diff.descriptions,
                "aliasChanges" => &mut diff.aliases,
                "statementChanges" | STATEMENTS => &mut diff.statements,
                QUALIFIERS_OR_REFERENCES => &mut diff.qualifiers_or_references,
                "siteLinkChanges" => {
                    if value.as_array().is_none_or(|list| !list.is_empty()) {
                        diff.sitelinks = serde::Deserialize::deserialize(value)
                            .map_err(|_| wrong(r#"like {"enwiki":["Old title","New title",false]}"#))?;
                    }
                    continue;
                }
                "otherChanges" => {
                    diff.other = value.as_bool().ok_or_else(|| wrong("true or false"))?;
                    continue;
                }
                _ => {
                    let is_blank = value.is_null() || *value == false || value.as_array().is_some_and(Vec::is_empty);
                    if !(is_blank || (key == "arrayFormatVersion" && *value == 1)) {
                        diff.implied = Touched::everything();
                    }
                    continue;
                }
            };
            // PHP writes a list with gaps in its indexes as an object.
            let members: Vec<_> = match value {
                Value::Array(members) => members.iter().collect(),
                Value::Object(members) => members.values().collect(),
                _ => return Err(wrong("a list of strings")),
            };
            for member in members {
                list.insert(member.as_str().ok_or_else(|| wrong("a list of strings"))?.to_owned());
            }
        }
        if diff.other && fields.contains_key("statementChanges") && !fields.contains_key("aliasChanges") {
            diff.implied.add(Code::Aliases, "");
        }
        Ok(diff)
    }

    pub fn touched(self) -> Touched {
        let mut touched = self.implied;
        for (code, list) in [
            (Code::Label, self.labels),
            (Code::Description, self.descriptions),
            (Code::Aliases, self.aliases),
            (Code::Claims, self.statements),
            (Code::FullClaims, self.qualifiers_or_references),
        ] {
            list.iter().for_each(|modifier| touched.add(code, modifier));
        }
        for (site, (old, new, badges)) in &self.sitelinks {
            touched.aspects.insert(Aspect::bare(Code::Sitelinks));
            if old != new || !badges {
                touched.add_titles(site, old.iter().chain(new).map(String::as_str));
            }
        }
        touched.aspects.extend(self.other.then_some(Aspect::bare(Code::Other)));
        touched
    }
}

/// A [`CompactDiff`] to be written, from sorted lists of any type.
pub struct DiffLists<Languages, Properties> {
    /// Labels, descriptions and aliases.
    pub terms: [Languages; 3],
    pub statements: Properties,
    pub qualifiers_or_references: Properties,
    pub sitelinks: BTreeMap<String, SitelinkChange>,
    pub other: bool,
}

/// In today's shape, as Wikibase writes it.
impl<Languages: Serialize, Properties: Serialize> Serialize for DiffLists<Languages, Properties> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("arrayFormatVersion", &1)?;
        map.serialize_entry("labelChanges", &self.terms[0])?;
        map.serialize_entry("descriptionChanges", &self.terms[1])?;
        map.serialize_entry("aliasChanges", &self.terms[2])?;
        map.serialize_entry(STATEMENTS, &self.statements)?;
        map.serialize_entry(QUALIFIERS_OR_REFERENCES, &self.qualifiers_or_references)?;
        if self.sitelinks.is_empty() {
            map.serialize_entry("siteLinkChanges", &[(); 0])?;
        } else {
            map.serialize_entry("siteLinkChanges", &self.sitelinks)?;
        }
        map.serialize_entry("otherChanges", &self.other)?;
        map.end()
    }
}
