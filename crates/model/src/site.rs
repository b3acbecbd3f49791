//! Wikimedia sites: converts between a site id such as `enwiki` and its host.

/// A wiki that sitelinks can point to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    /// `enwiki`
    pub id: String,
    /// `en.wikipedia.org`
    pub host: String,
    /// The `wikibase:wikiGroup`: `wikipedia`, or a special wiki's own code.
    pub group: String,
    /// The `schema:inLanguage` tag of its articles.
    pub language: String,
}

const FAMILIES: [&str; 8] =
    ["wikipedia", "wikibooks", "wikinews", "wikiquote", "wikisource", "wikiversity", "wikivoyage", "wiktionary"];

/// Wikis that are no language edition. Their id is the group plus `wiki`.
const SPECIAL_HOSTS: [(&str, &str); 11] = [
    ("abstract", "abstract.wikipedia.org"),
    ("commons", "commons.wikimedia.org"),
    ("foundation", "foundation.wikimedia.org"),
    ("mediawiki", "www.mediawiki.org"),
    ("meta", "meta.wikimedia.org"),
    ("outreach", "outreach.wikimedia.org"),
    ("sources", "wikisource.org"),
    ("species", "species.wikimedia.org"),
    ("wikidata", "www.wikidata.org"),
    ("wikifunctions", "www.wikifunctions.org"),
    ("wikimania", "wikimania.wikimedia.org"),
];

/// Subdomains that are not their language's BCP 47 tag.
const LANGUAGE_TAGS: [(&str, &str); 17] = [
    ("als", "gsw"),
    ("bat-smg", "sgs"),
    ("bh", "bho"),
    ("cbk-zam", "cbk-x-zam"),
    ("crh", "crh-Latn"),
    ("eml", "egl"),
    ("fiu-vro", "vro"),
    ("map-bms", "jv-x-bms"),
    ("nds-nl", "nds-NL"),
    ("no", "nb"),
    ("nrm", "fr-x-nrm"),
    ("roa-rup", "rup"),
    ("roa-tara", "it-x-tara"),
    ("simple", "en-simple"),
    ("zh-classical", "lzh"),
    ("zh-min-nan", "nan"),
    ("zh-yue", "yue"),
];

impl Site {
    /// As [`Self::from_id`], for an id that a user typed.
    pub fn parse(id: &str) -> Result<Self, &'static str> {
        Self::from_id(id).ok_or("expected a site id such as enwiki, dewikivoyage or commonswiki")
    }

    /// The site with this id. Ids are derived by rule, so a wiki founded tomorrow works too.
    pub fn from_id(id: &str) -> Option<Self> {
        if let Some(code) = id.strip_suffix("wiki") {
            return match SPECIAL_HOSTS.iter().find(|(group, _)| *group == code) {
                Some((group, host)) => Some(Self::special(group, host)),
                None => Self::edition(&code.replace('_', "-"), "wikipedia"),
            };
        }
        FAMILIES[1..].iter().find_map(|family| Self::edition(&id.strip_suffix(family)?.replace('_', "-"), family))
    }

    /// The site at this host, spelled as in dumps: lower case, and not the mobile host.
    pub fn from_host(host: &str) -> Option<Self> {
        if let Some((group, _)) = SPECIAL_HOSTS.iter().find(|(_, special)| *special == host) {
            return Some(Self::special(group, host));
        }
        let (subdomain, family) = host.strip_suffix(".org")?.split_once('.')?;
        FAMILIES.contains(&family).then(|| Self::edition(subdomain, family))?
    }

    fn special(group: &str, host: &str) -> Self {
        Self { id: format!("{group}wiki"), host: host.into(), group: group.into(), language: "en".into() }
    }

    fn edition(subdomain: &str, family: &str) -> Option<Self> {
        if !subdomain.split('-').all(|part| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_lowercase())) {
            return None;
        }
        // This wiki moved to a new subdomain but kept its old id.
        let (code, subdomain) = match subdomain {
            "be-x-old" | "be-tarask" => ("be_x_old".to_owned(), "be-tarask"),
            other => (other.replace('-', "_"), other),
        };
        let language = LANGUAGE_TAGS.iter().find(|(name, _)| *name == subdomain).map_or(subdomain, |(_, tag)| tag);
        Some(Self {
            id: code + if family == "wikipedia" { "wiki" } else { family },
            host: format!("{subdomain}.{family}.org"),
            group: family.into(),
            language: language.into(),
        })
    }
}
