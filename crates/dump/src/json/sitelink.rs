//! Sitelinks: JSON has a site id and a title, RDF an article's URL, host and language.

use wikimill_model::Vocab::*;
use wikimill_model::site::Site;
use wikimill_model::title::write_article_url;
use wikimill_model::{Kind, Term, TermId};

use super::entity::Mapper;
use super::sites::{KnownSite, Sites};
use super::tape::Json;

/// Bounds the cache, in case the input has endless invalid site ids. There are far fewer real sites.
const MOST_SITES: usize = 10_000;

impl<'j> Mapper<'_, 'j> {
    /// Maps an item's sitelinks, and returns their number.
    pub(super) fn sitelinks(&mut self, item: TermId, sitelinks: Json<'j>) -> u64 {
        let mut sites = std::mem::take(&mut self.cache.sites);
        if sites.by_id.len() > MOST_SITES {
            sites.by_id.clear();
        }
        let members = self.members(sitelinks, "the list of sitelinks");
        let count = members.map(|(key, json)| self.sitelink(item, key, json, &mut sites)).count();
        self.cache.sites = sites;
        count as u64
    }

    fn sitelink(&mut self, item: TermId, key: &str, json: Json<'j>, sites: &mut Sites) {
        let [id, title, badges, url] = json.pick(["site", "title", "badges", "url"]);
        let Some(title) = title.text().filter(|title| !title.is_empty()) else {
            return self.reject(json, "a sitelink", "no title");
        };
        let id = id.text().unwrap_or(key);
        let known = sites.by_id.entry_ref(id).or_insert_with(|| {
            Site::from_id(id).map(|site| KnownSite {
                root: format!("https://{}/", site.host),
                site,
                group_written: false,
            })
        });
        // API replies have URLs, which matter where a site id is not Wikimedia's.
        let given = url.text().and_then(|url| Some((url, url.split_once("//")?.1.split('/').next()?)));
        let article = match (known, given) {
            (Some(known), _) if given.is_none_or(|(_, host)| host == known.site.host) => {
                let root = self.graph.intern(Term::Iri(&known.root));
                // A filter judges an article by its host, so the root can stand in for one that it drops.
                let mut article = root;
                if self.graph.admits(root, TermId::vocab(About)) {
                    sites.url.clear();
                    write_article_url(&known.site.host, title, &mut sites.url);
                    article = self.graph.iri(str::from_utf8(&sites.url).expect("the title is percent-encoded"));
                    self.article(article, item, root, Term::Tagged(title, &known.site.language));
                } else {
                    self.graph.mark_seen(Kind::Sitelinks);
                }
                if !std::mem::replace(&mut known.group_written, true) {
                    self.add(root, WikiGroup, Term::Text(&known.site.group));
                }
                article
            }
            (_, Some((url, host))) => {
                let scheme = url.split_once("//").map(|parts| parts.0).filter(|scheme| !scheme.is_empty());
                let root = self.graph.iri(&format!("{}//{host}/", scheme.unwrap_or("https:")));
                let article = self.graph.iri(&[if scheme.is_some() { "" } else { "https:" }, url].concat());
                self.article(article, item, root, Term::Text(title));
                article
            }
            _ => return self.reject(json, "a sitelink", "no URL, and a site id that is not Wikimedia's"),
        };
        for (_, badge) in self.members(badges, "a list of badges") {
            self.add_entity(article, Badge, badge);
        }
    }

    fn article(&mut self, article: TermId, item: TermId, root: TermId, title: Term<'_>) {
        self.add(article, Type, Article);
        self.add_id(article, About, item);
        if let Term::Tagged(_, language) = title {
            self.add(article, InLanguage, Term::Text(language));
        }
        self.add_id(article, IsPartOf, root);
        self.add(article, Name, title);
    }
}
