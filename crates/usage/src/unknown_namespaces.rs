//! Titles on a wiki whose siteinfo file was not imported, so that its namespace names are unknown.

use crate::namespaces::{PROJECT, is_standard};
use crate::{Error, Namespaces, Result, Wiki};

impl Wiki<'_> {
    pub fn has_namespaces(&self) -> bool {
        self.tables.files.namespaces.is_some()
    }

    /// The error for an answer that needs the names.
    pub fn missing_namespaces(&self) -> Error {
        let name = self.name();
        Error::NotImported(format!(
            "titles outside the article namespace need {name}'s namespace names; import its siteinfo-namespaces.json \
             file, which `wikimill download {name}-pages` fetches"
        ))
    }

    /// Whether the name that this wiki itself gives a namespace is known.
    fn knows_namespace(&self, number: i32) -> Result<bool> {
        let is_english = || self.language().map(|language| language.as_deref() == Some("en"));
        Ok(number == 0 || self.has_namespaces() || is_standard(number) && !PROJECT.contains(&number) && is_english()?)
    }

    /// Whether the page is in a namespace whose local name is unknown, so that its full title is unknown too.
    pub fn lacks_namespace_name(&self, page: u32) -> Result<bool> {
        if self.has_namespaces() || self.facts(page)?.title.is_some() {
            return Ok(false);
        }
        self.record(page)?.map_or(Ok(false), |record| self.knows_namespace(record.namespace).map(|knows| !knows))
    }

    /// Guesses the pages for a `title` whose prefix is not a known namespace name. It looks for the rest of the title
    /// in every namespace whose name is unknown.
    pub fn pages_in_unnamed_namespaces(&self, title: &str) -> Result<Vec<u32>> {
        let mut pages = Vec::new();
        if let Some((prefix, name)) = title.split_once(':')
            && !self.has_namespaces()
            && Namespaces::canonical().number(prefix).is_none()
        {
            let name = name.replace('_', " ");
            for &number in self.tables.namespaces_in_use()?.into_iter().flatten() {
                let found = self.imported_pages(number, name.trim_start())?;
                if !found.is_empty() && !self.knows_namespace(number)? {
                    pages.extend(found);
                }
            }
        }
        Ok(pages)
    }

    /// As [`Self::pages_titled`], but guesses if the prefix is unknown. It may give a wrong page, but misses none.
    pub fn pages_possibly_titled(&self, title: &str) -> Result<Vec<u32>> {
        let pages = self.pages_titled(title)?;
        if pages.is_empty() { self.pages_in_unnamed_namespaces(title) } else { Ok(pages) }
    }
}
