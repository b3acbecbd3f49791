//! The part of an entity that a page depends on.

use std::fmt;
use std::str::FromStr;

use wikimill_model::{EntityId, EntityKind};

use crate::Invalid;

/// An aspect without its modifier, which is the language or property: the `L` of `L.en`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Code {
    /// `A`
    Aliases,
    /// `C`: the main values of statements.
    Claims,
    /// `CQR`: statements with their qualifiers and references.
    FullClaims,
    /// `D`
    Description,
    /// `L`
    Label,
    /// `O`: existence, redirects and whatever no other aspect covers.
    Other,
    /// `S`
    Sitelinks,
    /// `T`: the title of the sitelink to the page's own wiki.
    Title,
    /// `X`
    Everything,
}

impl Code {
    pub const ALL: [Self; 9] = {
        use Code::*;
        [Aliases, Claims, FullClaims, Description, Label, Other, Sitelinks, Title, Everything]
    };

    pub const fn as_str(self) -> &'static str {
        ["A", "C", "CQR", "D", "L", "O", "S", "T", "X"][self as usize]
    }

    fn takes(self, modifier: &[u8]) -> bool {
        match self {
            Self::Claims | Self::FullClaims => {
                EntityId::parse(modifier).is_some_and(|id| id.kind() == EntityKind::Property)
            }
            Self::Aliases | Self::Description | Self::Label => {
                (1..=MAX_MODIFIER).contains(&modifier.len())
                    && modifier.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(byte))
            }
            _ => false,
        }
    }
}

/// Wikibase's column holds 37 bytes, of which a code and its dot take two.
const MAX_MODIFIER: usize = 35;

/// An aspect key such as `S`, `L.en` or `C.P31`. Aspects sort as their text does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Aspect {
    code: Code,
    /// Padded with zeros.
    modifier: [u8; MAX_MODIFIER],
    length: u8,
}

impl Aspect {
    /// The aspect without a modifier, such as `L`. It stands for every language or property.
    pub const fn bare(code: Code) -> Self {
        Self { code, modifier: [0; MAX_MODIFIER], length: 0 }
    }

    /// The aspect with this language or property, such as `L.en`. `None` if the code takes no such modifier.
    pub fn modified(code: Code, modifier: impl AsRef<[u8]>) -> Option<Self> {
        let text = modifier.as_ref();
        code.takes(text).then(|| {
            let mut aspect = Self { length: text.len() as u8, ..Self::bare(code) };
            aspect.modifier[..text.len()].copy_from_slice(text);
            aspect
        })
    }

    pub fn parse(text: &[u8]) -> Result<Self, Invalid> {
        let mut parts = text.splitn(2, |&byte| byte == b'.');
        let name = parts.next().unwrap_or_default();
        let code = Code::ALL.into_iter().find(|code| code.as_str().as_bytes() == name);
        code.and_then(|code| parts.next().map_or(Some(Self::bare(code)), |modifier| Self::modified(code, modifier)))
            .ok_or_else(|| {
                Invalid(format!(
                    "{:?} is not an aspect; write S, T, O or X, or L, D or A with an optional language (L.en), \
                     or C or CQR with an optional property (C.P31)",
                    String::from_utf8_lossy(text)
                ))
            })
    }

    pub const fn code(&self) -> Code {
        self.code
    }

    pub const fn is_bare(&self) -> bool {
        self.length == 0
    }

    /// The language or property; empty for a bare key.
    pub fn modifier(&self) -> &str {
        str::from_utf8(&self.modifier[..usize::from(self.length)]).unwrap_or_default()
    }

    /// Whether a page that holds this key depends on `other` too: `L` covers `L.en`, and `X` covers everything.
    pub fn covers(&self, other: &Self) -> bool {
        self == other || self.code == Code::Everything || (self.is_bare() && self.code == other.code)
    }

    /// Whether this aspect is one of `asked` or, with `overlapping`, overlaps one. An empty `asked` matches every
    /// aspect.
    pub fn is_among(&self, asked: &[Self], overlapping: bool) -> bool {
        asked.is_empty() || asked.iter().any(|asked| asked == self || overlapping && asked.overlaps(self))
    }

    /// Whether a change to either can matter to a page that holds the other.
    pub fn overlaps(&self, other: &Self) -> bool {
        let is_claim = |aspect: &Self| matches!(aspect.code, Code::Claims | Code::FullClaims);
        let share_property = self.is_bare() || other.is_bare() || self.modifier == other.modifier;
        self.covers(other) || other.covers(self) || (is_claim(self) && is_claim(other) && share_property)
    }
}

impl FromStr for Aspect {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        Self::parse(text.trim().as_bytes())
    }
}

impl fmt::Display for Aspect {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.code.as_str())?;
        if self.is_bare() { Ok(()) } else { write!(formatter, ".{}", self.modifier()) }
    }
}

/// What one page uses of one entity, written `Q7#L.nl`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Usage {
    pub entity: EntityId,
    pub aspect: Aspect,
}

impl FromStr for Usage {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let (entity, aspect) = text
            .rsplit_once('#')
            .ok_or_else(|| Invalid(format!("{text:?} is not a usage; write an entity and an aspect, like Q42#L.en")))?;
        let entity = entity.parse::<EntityId>().map_err(|error| Invalid(error.to_string()))?;
        Ok(Self { entity, aspect: aspect.parse()? })
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}#{}", self.entity, self.aspect)
    }
}

macro_rules! written_as_text {
    ($($name:ty),*) => {$(
        impl fmt::Debug for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, formatter)
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    )*};
}

written_as_text!(Aspect, Usage);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn aspects_round_trip_and_sort_as_text() {
        let texts = ["A", "A.de", "C", "C.P10", "C.P9", "CQR", "CQR.P1", "D", "L.pt", "L.pt-br", "O", "S", "T", "X"];
        let aspects = texts.map(|text| text.parse::<Aspect>().unwrap());
        assert!(texts.is_sorted() && aspects.is_sorted());
        assert_eq!(aspects.map(|aspect| aspect.to_string()), texts);
        for text in ["", "Z", "L.", "S.enwiki", "C.Q5", "C.p31", "l.en", "L.e n", &format!("L.{}", "x".repeat(36))] {
            assert!(text.parse::<Aspect>().is_err(), "{text}");
        }
    }
}
