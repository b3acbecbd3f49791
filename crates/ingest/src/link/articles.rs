//! The join of `schema:about`, `schema:isPartOf` and `schema:name` on an article, which makes a sitelink.
//!
//! Only the first is needed, since the article's URL spells both its wiki and its title.

use hashbrown::{HashMap, HashSet};
use wikimill_disk::SortWriter;
use wikimill_model::site::Site;
use wikimill_model::title::{title_in_url, wiki_host_in_url, write_article_url};
use wikimill_model::{EntityKind, Term, Vocab};
use wikimill_segment::Pair;
use wikimill_segment::format::key::put_text_key;
use wikimill_segment::format::posting::title_flags::{DESCRIBED, IMPLIED, IMPLIED_TRIPLES};

use super::superseded::Superseded;
use crate::Result;
use crate::first_pass::loose::Origin;

/// A predicate and object, with the input and block that they come from.
pub type SourcedPair<'a> = (Origin, Pair<'a>);

pub struct ArticleJoin<'a> {
    superseded: &'a Superseded,
    /// Host and title as text keys, then item, flags and language.
    links: SortWriter<'a>,
    is_wiki: HashMap<String, bool>,
    items: Vec<u32>,
    regular_url: Vec<u8>,
    key: Vec<u8>,
}

pub fn item_of(triple: &SourcedPair<'_>) -> Option<u32> {
    match triple.1 {
        (Term::Vocab(Vocab::About), Term::Entity(id)) if id.kind() == EntityKind::Item => Some(id.number()),
        _ => None,
    }
}

fn objects<'a>(triples: &[SourcedPair<'a>], predicate: Vocab) -> impl Iterator<Item = Term<'a>> {
    triples
        .iter()
        .filter(move |triple| matches!(triple.1.0, Term::Vocab(found) if found == predicate))
        .map(|triple| triple.1.1)
}

impl<'a> ArticleJoin<'a> {
    pub fn new(superseded: &'a Superseded, links: SortWriter<'a>) -> Self {
        let (is_wiki, items, regular_url, key) = Default::default();
        Self { superseded, links, is_wiki, items, regular_url, key }
    }

    /// Writes the sitelinks that the triples about `url` make. Removes the triples that follow from those links, and
    /// returns their number.
    pub fn take_sitelinks(&mut self, url: &str, triples: &mut Vec<SourcedPair<'_>>) -> Result<u64> {
        self.drop_superseded(triples)?;
        self.items.clear();
        self.items.extend(triples.iter().filter_map(item_of));
        self.items.sort_unstable();
        self.items.dedup();
        let sites = objects(triples, Vocab::IsPartOf).filter_map(|site| Some((self.host_of(site)?, site)));
        let in_url = || Some((wiki_host_in_url(url)?, None));
        let site = sites.min().map(|(host, site)| (host, Some(site)));
        let Some((host, site)) = site.or_else(in_url).filter(|_| !self.items.is_empty()) else { return Ok(0) };
        let name = objects(triples, Vocab::Name).filter_map(|name| Some((name.lexical()?, name))).min();
        let title = name
            .as_ref()
            .map_or_else(|| title_in_url(url).unwrap_or_else(|| url.to_owned()).into(), |name| name.0.clone());
        if title.contains('\0') {
            return Ok(0);
        }
        self.regular_url.clear();
        write_article_url(host, &title, &mut self.regular_url);
        let is_regular = self.regular_url == url.as_bytes();

        let (mut flags, mut language) = (DESCRIBED, "");
        if let (true, &[item], Some((_, name @ Term::Tagged(_, tag))), Some(site @ Term::Iri(site_iri))) =
            (is_regular, &self.items[..], name, site)
            && site_iri.len() == "https://".len() + host.len() + 1
            && site_iri.starts_with("https://")
        {
            let implied = [
                (Vocab::Type, Vocab::Article.into()),
                (Vocab::About, Term::Entity(wikimill_model::EntityId::item(item))),
                (Vocab::InLanguage, Term::Text(tag)),
                (Vocab::IsPartOf, site),
                (Vocab::Name, name),
            ];
            let place_of = |(_, (predicate, object)): &SourcedPair<'_>| {
                let Term::Vocab(predicate) = predicate else { return None };
                implied.iter().position(|known| known.0 == *predicate && known.1 == *object)
            };
            let (mut found, mut has_others) = ([false; 5], false);
            triples.iter().map(place_of).for_each(|place| *place.map_or(&mut has_others, |at| &mut found[at]) = true);
            if found == [true; 5] {
                triples.retain(|triple| has_others && place_of(triple).is_none());
                (flags, language) = (if triples.is_empty() { IMPLIED } else { IMPLIED | DESCRIBED }, tag);
            }
        }

        self.key.clear();
        self.key.extend_from_slice(title.as_bytes());
        if !is_regular {
            self.key.extend([0].iter().chain(url.as_bytes()));
        }
        for item in &self.items {
            self.links.push_with(|out| {
                put_text_key(out, host.as_bytes());
                put_text_key(out, &self.key);
                out.extend(item.to_be_bytes().iter().chain(&[flags as u8]).chain(language.as_bytes()));
            })?;
        }
        Ok(if flags & IMPLIED == 0 { 0 } else { IMPLIED_TRIPLES })
    }

    /// Drops the article's links to superseded copies of items. Its other triples from the same block or input go too,
    /// unless a current link is among them.
    fn drop_superseded(&self, triples: &mut Vec<SourcedPair<'_>>) -> Result<()> {
        let mut old_sitelinks = Vec::new();
        for (index, link) in triples.iter().enumerate() {
            if let Some(item) = item_of(link) {
                old_sitelinks.extend(self.superseded.scope_of(item, link.0)?.map(|scope| (index, scope)));
            }
        }
        if old_sitelinks.is_empty() {
            return Ok(());
        }
        let (indexes, mut scopes): (HashSet<_>, HashSet<_>) = old_sitelinks.into_iter().unzip();
        let mut index = 0..;
        triples.retain(|_| index.next().is_some_and(|index| !indexes.contains(&index)));
        for (origin, _) in triples.iter().filter(|link| item_of(link).is_some()) {
            scopes.remove(origin);
            scopes.remove(&origin.whole_input());
        }
        triples.retain(|(origin, _)| !scopes.contains(origin) && !scopes.contains(&origin.whole_input()));
        Ok(())
    }

    /// The host of a site's IRI, if it is a Wikimedia wiki.
    fn host_of<'t>(&mut self, site: Term<'t>) -> Option<&'t str> {
        let Term::Iri(iri) = site else { return None };
        let rest = iri.strip_prefix("https://").or_else(|| iri.strip_prefix("http://"))?;
        let host = rest.strip_suffix('/').unwrap_or(rest);
        if self.is_wiki.len() > 1 << 16 {
            self.is_wiki.clear();
        }
        let is_wiki = self.is_wiki.entry_ref(host).or_insert_with(|| Site::from_host(host).is_some());
        is_wiki.then_some(host)
    }
}
