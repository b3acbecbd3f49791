//! Languages and sites in order of use, and the stock phrases that bots describe items with.

use std::collections::HashSet;
use std::sync::LazyLock;

use wikimill_model::site::Site;

use super::words::{Script, Word, Words};
use crate::Profile;
use crate::random::Random;

/// Wikipedia editions, roughly by sitelinks.
const EDITIONS: &str = "en ceb de fr sv nl es ru it pl ja zh ar uk arz vi pt fa war ca ko sr id tr no fi cs hu ce ro \
    tt sh eu ms he eo hy da bg zh-min-nan cy uz sk simple et be el kk azb hr lt gl az ur sl nn ka hi th ta la bn mk \
    ast zh-yue lv tg af my mg bs oc sq mr nds ml be-tarask te ky br sw jv new vec ht pms pnb ku lb su ba ga szl is \
    fy cv ckb pa tl an io wuu diq sco vo yo ne kn gu als ia bar scn bpy qu mn nv crh si ps or os gd sd am yi sah li \
    fo hsb ilo mai eml wa nap sa hif mzn bat-smg km lo so se gv co rm kw tk ug mt zu xh ha ig ln wo mi sm gn ay bo \
    dv as fur lij lmo sc rue udm kv mhr myv bh nds-nl vls zea stq dsb csb ext lad frp pcd pam bcl ace min ban gan \
    ab ady alt ami ang arc ary atj av avk awa bi bjn blk bm bug bxr cdo ch chr chy cr cu dag din dty dz ee ff fj \
    frr gag gcr glk gom gor got guc gur guw hak haw hyw ie ik inh iu jam jbo kaa kab kbd kbp kcg kg ki kl koi krc ks \
    ksh lbe lez lfn lg lld ltg mad mdf mni mnw mrj mwl nah nia nov nqo nso ny olo om pag pap pcm pdc pfl pi pih pnt \
    pwn rmy rn sat sg shi shn skr smn sn srn ss st szy tay tcy tet ti tn to tpi trv ts tum tw ty tyv ve vep xal xmf za";

const LANGUAGES: usize = 500;

/// The codes from `qaa` on, which ISO 639 leaves for private use. They stand for the rare languages without a wiki.
static RARE_CODES: LazyLock<Vec<String>> = LazyLock::new(|| {
    ('a'..='t').flat_map(|second| ('a'..='z').map(move |third| format!("q{second}{third}"))).collect()
});

/// Language codes that have no wiki, each with its rank in the order of use.
const VARIANTS: [(&str, usize); 14] = [
    ("mul", 9),
    ("en-gb", 14),
    ("zh-hans", 17),
    ("zh-hant", 20),
    ("pt-br", 24),
    ("zh-cn", 28),
    ("zh-tw", 31),
    ("zh-hk", 34),
    ("sr-ec", 38),
    ("sr-el", 42),
    ("en-ca", 46),
    ("zh-sg", 50),
    ("de-ch", 54),
    ("tg-cyrl", 60),
];

/// Scripts that are not modelled take a similar one: UTF-8 lengths are what matters.
const SCRIPTS: [(Script, &str); 10] = [
    (Script::Ascii, "en en-gb en-ca simple mul"),
    (Script::Cyrillic, "ru uk sr sr-ec ce tt bg be kk mk tg tg-cyrl be-tarask ky ba cv mn os sah rue udm kv mhr myv"),
    (Script::Greek, "el hy"),
    (Script::Arabic, "ar arz fa azb ur pnb ckb ps sd mzn ug dv"),
    (Script::Hebrew, "he yi"),
    (Script::Devanagari, "hi ta bn mr ml te new pa ne kn gu bpy si or mai sa as bh"),
    (Script::Thai, "th ka my am km lo bo"),
    (Script::Katakana, "ja"),
    (Script::Han, "zh zh-hans zh-hant zh-cn zh-tw zh-hk zh-sg zh-yue wuu gan"),
    (Script::Hangul, "ko"),
];

const SISTER_PROJECTS: [&str; 5] = ["wikisource", "wikiquote", "wikinews", "wikivoyage", "wikibooks"];

/// How many stock phrases each language has.
pub const TOPICS: u32 = 128;
const BOTS: u64 = 24;

pub struct Language {
    pub code: &'static str,
    pub script: Script,
    /// By topic.
    pub phrases: Vec<String>,
    /// The name of the category namespace, with its colon.
    pub category: String,
}

pub struct Wiki {
    pub site: Site,
    /// In [`Languages::all`].
    pub language: usize,
}

pub struct Languages {
    /// English is first.
    pub all: Vec<Language>,
    pub wikis: Vec<Wiki>,
    /// The order in which each bot adds languages.
    pub bot_orders: Vec<Vec<usize>>,
}

impl Languages {
    pub fn new(profile: Profile, words: &Words) -> Self {
        let with_wiki: HashSet<_> = EDITIONS.split(' ').collect();
        let mut names: Vec<_> = EDITIONS.split(' ').collect();
        VARIANTS.iter().for_each(|&(code, rank)| names.insert(rank, code));
        names.extend(RARE_CODES.iter().map(String::as_str).take(LANGUAGES - names.len()));
        if profile == Profile::NonLatin {
            names.retain(|&name| name == "en" || !script_of(name).is_latin());
        }
        let all: Vec<_> = names.iter().zip(0..).map(|(name, rank)| Language::new(name, rank, words)).collect();

        let wiki = |id: String, language| Wiki { site: Site::from_id(&id).expect("the id is regular"), language };
        let editions = names.iter().enumerate().filter(|(_, name)| with_wiki.contains(*name));
        let mut wikis: Vec<_> = editions.clone().map(|(rank, name)| wiki(format!("{name}wiki"), rank)).collect();
        wikis.insert(2, wiki("commonswiki".into(), 0));
        wikis.insert(25, wiki("specieswiki".into(), 0));
        let sisters = editions
            .filter(|(_, name)| name.len() == 2)
            .take(24)
            .flat_map(|(rank, name)| SISTER_PROJECTS.iter().map(move |project| wiki(format!("{name}{project}"), rank)));
        for (position, sister) in sisters.enumerate() {
            wikis.insert(wikis.len().min(45 + 2 * position), sister);
        }

        let bot_orders = (0..BOTS).map(|bot| bot_order(bot, &all)).collect();
        Self { all, wikis, bot_orders }
    }
}

/// English, then the bigger languages sooner, but each bot in its own way. Descriptions are never `mul`.
fn bot_order(bot: u64, languages: &[Language]) -> Vec<usize> {
    let mut order: Vec<_> = (0..languages.len()).filter(|&rank| languages[rank].code != "mul").collect();
    order[1..].sort_by_cached_key(|&rank| (rank as u32 + 8) * Random::keyed(bot, rank as u64).between(10, 40));
    order
}

fn script_of(name: &str) -> Script {
    SCRIPTS.iter().find(|(_, names)| names.split(' ').any(|listed| listed == name)).map_or(Script::Latin, |row| row.0)
}

impl Language {
    fn new(name: &'static str, rank: u64, words: &Words) -> Self {
        let script = script_of(name);
        let mut random = Random::keyed(rank, 3);
        let mut phrase = |length| {
            let mut phrase = String::new();
            for position in 0..length {
                if position > 0 && script.separator() == " " {
                    phrase.push(' ');
                }
                words.write(Word::common(rank as u32 * 400 + random.skewed(400)), script, &mut phrase);
            }
            phrase
        };
        let phrases = (0..TOPICS).map(|topic| phrase(2 + (topic + rank as u32) % 2)).collect();
        let mut category = String::new();
        match script {
            Script::Ascii | Script::Katakana | Script::Han => category += "Category",
            _ => words.write_capitalised(Word::common(300 + rank as u32 % 16), script, &mut category),
        }
        let code = match name {
            "no" => "nb",
            "simple" => "en-us",
            "als" => "gsw",
            "bh" => "bho",
            "bat-smg" => "sgs",
            "zh-yue" => "yue",
            "zh-min-nan" => "nan",
            code => code,
        };
        Self { code, script, phrases, category: category + ":" }
    }
}
