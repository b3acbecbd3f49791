//! Gives stored JSON the datatypes that it lacks. Without one, a URL or a file's name could not be told from a string.

use hashbrown::HashMap;
use memchr::memmem;
use wikimill_model::EntityId;
use wikimill_segment::Layers;

use crate::Result;

/// Within a string its quotes would be escaped, and only snaks have it as a key.
const PROPERTY: &str = r#""property""#;

/// Those that a value's own type does not tell: as the ontology calls each, and what to add to its snaks.
const NEEDED: [(&str, &str); 5] = [
    ("ExternalId", r#","datatype":"external-id""#),
    ("Url", r#","datatype":"url""#),
    ("CommonsMedia", r#","datatype":"commonsMedia""#),
    ("GeoShape", r#","datatype":"geo-shape""#),
    ("TabularData", r#","datatype":"tabular-data""#),
];

/// The id in `:"P31"`, and what follows it.
fn property_in(text: &[u8]) -> Option<(EntityId, &[u8])> {
    let quoted = text.trim_ascii_start().strip_prefix(b":")?.trim_ascii_start().strip_prefix(b"\"")?;
    let length = quoted.iter().position(|&byte| byte == b'"')?;
    Some((EntityId::parse(&quoted[..length])?, &quoted[length + 1..]))
}

pub struct Datatypes<'a> {
    store: &'a Layers,
    finder: memmem::Finder<'static>,
    /// `None` for a property that the store does not describe.
    additions: HashMap<EntityId, Option<&'static str>>,
}

impl<'a> Datatypes<'a> {
    pub fn new(store: &'a Layers) -> Self {
        Self { store, finder: memmem::Finder::new(PROPERTY), additions: HashMap::new() }
    }

    /// Takes note of a property that the store may not have yet.
    pub fn learn(&mut self, line: &[u8]) {
        #[derive(serde::Deserialize)]
        struct Property {
            id: EntityId,
            datatype: String,
        }
        if let Ok(Property { id, datatype }) = serde_json::from_slice(line) {
            let addition =
                NEEDED.iter().map(|needed| needed.1).find(|text| text.ends_with(&format!(":\"{datatype}\"")));
            self.additions.insert(id, Some(addition.unwrap_or_default()));
        }
    }

    /// Appends `line` with the datatypes. Returns whether the store describes all its properties.
    pub fn add(&mut self, mut line: &[u8], out: &mut Vec<u8>) -> Result<bool> {
        let mut are_all_known = true;
        while let Some(at) = self.finder.find(line) {
            let after = &line[at + PROPERTY.len()..];
            let (property, rest) = property_in(after).map_or((None, after), |(id, rest)| (Some(id), rest));
            let addition = property.map(|id| self.addition(id)).transpose()?;
            are_all_known &= addition != Some(None);
            out.extend_from_slice(&line[..line.len() - rest.len()]);
            out.extend_from_slice(addition.flatten().unwrap_or_default().as_bytes());
            line = rest;
        }
        out.extend_from_slice(line);
        Ok(are_all_known)
    }

    fn addition(&mut self, property: EntityId) -> Result<Option<&'static str>> {
        if let Some(&known) = self.additions.get(&property) {
            return Ok(known);
        }
        let datatype = self.store.reader().entity(property)?.map_or(Ok(None), |entity| entity.datatype())?;
        let addition = datatype.map(|name| NEEDED.iter().find(|needed| needed.0 == name).map_or("", |needed| needed.1));
        Ok(*self.additions.entry(property).or_insert(addition))
    }
}
