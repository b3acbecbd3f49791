//! What Wikibase's automatic edit summary tells about an edit.

use wikimill_model::site::Site;

use super::Touched;
use crate::Code;

/// A title has at most 255 bytes after its namespace's name.
const LONGEST_TITLE: usize = 512;

/// An edit summary of the form `/* key:count|language or site|more */ text`. The text has `count` values that Wikibase
/// wrote, and then the editor's own words.
pub struct Summary<'a> {
    pub key: &'a str,
    arguments: Vec<&'a str>,
    text: &'a str,
}

impl<'a> Summary<'a> {
    pub fn parse(comment: &'a str) -> Option<Self> {
        let (automatic, text) = comment.strip_prefix("/* ")?.split_once(" */")?;
        let (key, arguments) = automatic.split_once(':')?;
        Some(Self { key, arguments: arguments.split('|').collect(), text: text.trim_start() })
    }

    fn argument(&self, index: usize) -> &'a str {
        self.arguments.get(index).copied().unwrap_or_default()
    }

    /// The property that the text starts with, or `""`, which stands for any property. If the count is 0, the text is
    /// only the editor's words, and a property in it is ignored.
    fn property(&self) -> &'a str {
        let link = self.text.strip_prefix("[[Property:").and_then(|rest| rest.split_once("]]"));
        link.filter(|_| self.argument(0).parse::<u32>().is_ok_and(|count| count > 0))
            .map_or("", |(property, _)| property)
    }

    /// The possible titles in the text. The editor's words follow the title after a comma, and a title may hold commas
    /// too. So `Paris, Texas, typo` gives `Paris`, `Paris, Texas` and the whole text.
    fn titles(&self) -> impl Iterator<Item = &'a str> {
        let text = self.text;
        let prefixes = text.match_indices(", ").map(move |(at, _)| &text[..at]).chain([text]);
        prefixes.take_while(|title| title.len() <= LONGEST_TITLE).filter(|title| !title.is_empty())
    }

    /// What the edit may have touched. `None` if that could be anything.
    pub fn touched(self) -> Option<Touched> {
        const TERMS: [Code; 3] = [Code::Label, Code::Description, Code::Aliases];
        let mut touched = Touched::default();
        let (module, detail) = self.key.split_once('-').unwrap_or((self.key, ""));
        match (module, detail) {
            ("wbsetlabel", _) => touched.add(Code::Label, self.argument(1)),
            ("wbsetdescription", _) => touched.add(Code::Description, self.argument(1)),
            ("wbsetaliases", _) => touched.add(Code::Aliases, self.argument(1)),
            ("wbsetlabeldescriptionaliases", _) => {
                TERMS.into_iter().for_each(|code| touched.add(code, self.argument(1)))
            }
            ("wbeditentity", "update-languages-short") => {
                for language in self.argument(2).split(',') {
                    TERMS.into_iter().for_each(|code| touched.add(code, language.trim()));
                }
            }
            ("wbeditentity", "update-languages") => TERMS.into_iter().for_each(|code| touched.add(code, "")),
            // Several were removed at once, and the text does not say from which statements.
            ("wbremovereferences", "update") => touched.add(Code::FullClaims, ""),
            ("wbremoveclaims", _) if detail == "update" || self.argument(0) != "1" => touched.add(Code::Claims, ""),
            ("wbsetclaim", "update-qualifiers" | "update-references")
            | ("wbsetreference" | "wbremovereferences", _) => {
                touched.add(Code::FullClaims, self.property());
            }
            // The text names the qualifier's property, not the statement's.
            ("wbsetqualifier" | "wbremovequalifiers", _) => touched.add(Code::FullClaims, ""),
            // A new rank counts as a new main value, since it decides which values are shown.
            ("wbsetclaim" | "wbcreateclaim" | "wbsetclaimvalue" | "wbremoveclaims", _) => {
                touched.add(Code::Claims, self.property());
            }
            ("wbeditentity", _) if detail.starts_with("statements-") && !detail.contains("other") => {
                touched.add(Code::Claims, if detail.contains("single-property") { self.property() } else { "" });
            }
            ("wbsetsitelink", "set-badges") => touched.add(Code::Sitelinks, ""),
            ("wbsetsitelink", _) => {
                touched.add_titles(named(self.argument(1))?, self.titles());
                touched.hides_old_titles = !detail.starts_with("add");
            }
            // The text is `site:Title, site:Title`, and a title may hold a comma too.
            ("wblinktitles", _) => {
                touched = Touched::everything();
                for start in [0].into_iter().chain(self.text.match_indices(", ").map(|(at, _)| at + 2)).take(16) {
                    if let Some((site, text)) =
                        self.text[start..].split_once(':').filter(|(site, _)| Site::from_id(site).is_some())
                    {
                        touched.add_titles(site, Self { key: "", arguments: Vec::new(), text }.titles());
                    }
                }
            }
            ("clientsitelink", "remove") => {
                touched.add_titles(named(self.argument(2))?, self.titles());
                touched.hides_old_titles = true;
            }
            ("clientsitelink", "update") => {
                let title = |index| self.argument(index).split_once(':').map(|(_, title)| title);
                touched.add_titles(named(self.argument(1))?, [title(2)?, title(3)?]);
            }
            // This includes merges and redirects, since a page that uses a merged id shows all the data of the target.
            _ => return None,
        }
        Some(touched)
    }
}

fn named(site: &str) -> Option<&str> {
    Some(site).filter(|site| !site.is_empty())
}
