//! Finds the dated files that a short name stands for today.
//!
//! A dated directory appears when a job starts, and is shared by several jobs. A file joins a checksum list only once
//! it is complete, so the lists say what there is. Files and lists are named after the day on which their job really
//! started, which need not be the directory's date.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::checksum::Hasher;
use super::dump::{Date, Dump};
use super::error::Error;
use super::event::Event;
use super::mirror::{Mirror, Requests};
use super::transfer::{PART, RemoteFile};

/// Entity dumps start on about four days a week and are kept for ten weeks. This bounds a search for what is not there.
const MOST_DIRECTORIES_TRIED: usize = 80;
/// How many days a file's date may be from its directory's.
const MOST_DAYS_APART: i64 = 14;

/// A directory with the files of one date.
#[derive(Clone)]
struct Directory {
    date: Date,
    url: String,
}

pub struct Search<'a> {
    requests: &'a Requests<'a>,
    dump: &'a Dump,
    report: &'a mut dyn FnMut(Event),
    /// The URLs under which the mirror may keep the dump's directories.
    roots: Vec<String>,
    /// The dated directories that the roots' indexes list, the newest first.
    directories: Vec<Directory>,
    /// The error to report if no root has an index.
    no_index: Option<Error>,
    /// The URL of the newest file of namespaces that has no checksum.
    unchecked_namespaces: Option<String>,
}

impl<'a> Search<'a> {
    pub fn new(
        requests: &'a Requests<'a>,
        mirror: &Mirror,
        dump: &'a Dump,
        report: &'a mut dyn FnMut(Event),
    ) -> Result<Self, Error> {
        let roots: Vec<_> = dump.directories.iter().map(|directory| format!("{mirror}/{directory}/")).collect();
        let (mut directories, mut no_index) = (Vec::new(), None);
        for root in &roots {
            match requests.list(root, report)? {
                Ok(index) => {
                    let dates = links_in(&index).into_iter().filter_map(|name| Date::from_digits(&name));
                    directories.extend(dates.map(|date| Directory { date, url: format!("{root}{date}/") }));
                }
                Err(status) => _ = no_index.get_or_insert(Error::absent(root.clone(), status)),
            }
        }
        directories.sort_by_key(|directory| std::cmp::Reverse(directory.date));
        let no_index = no_index.filter(|_| directories.is_empty());
        Ok(Self { requests, dump, report, roots, directories, no_index, unchecked_namespaces: None })
    }

    /// The dump's files: those of `date`, or else those that are `unfinished`, or else the newest.
    pub fn files(mut self, date: Option<Date>, unfinished: Option<Unfinished>) -> Result<Vec<RemoteFile>, Error> {
        let (directory, mut files) = self.release(date, unfinished)?;
        if let Some(ending) = self.dump.namespaces {
            // Namespaces seldom change, so an earlier list serves while a run has not yet written its own.
            let earlier = self.directories.iter().filter(|other| other.date < directory.date).cloned();
            let candidates = [directory.clone()].into_iter().chain(earlier).collect();
            match (self.first_with(candidates, &[ending], |_, _| true)?, self.unchecked_namespaces.take()) {
                (Some((_, found)), _) => files.extend(found),
                (None, Some(url)) => self.note(format!(
                    "{url} is in no checksum list, so it is not downloaded; fetch it with another tool and import it \
                     with the tables, or titles outside the main namespace will lack their local prefixes"
                )),
                (None, None) => self.note(format!(
                    "The mirror has no {ending} for {}, so titles outside the main namespace will lack their local \
                     prefixes; try another --mirror",
                    self.dump.project
                )),
            }
        }
        Ok(files)
    }

    fn release(
        &mut self,
        date: Option<Date>,
        unfinished: Option<Unfinished>,
    ) -> Result<(Directory, Vec<RemoteFile>), Error> {
        let dump = self.dump;
        let endings: Vec<_> = dump.endings.iter().map(String::as_str).collect();
        let none_in = |url| Error::NoRelease { url, dump: dump.to_string() };
        if let Some(date) = date {
            let is_meant = |directory: Date, file: Date| directory == date || file == date;
            let found = self.first_with(self.near(date), &endings, is_meant)?;
            return found.ok_or_else(|| none_in(format!("{}{date}/", self.roots[0])));
        }
        if let Some(Unfinished { date, place }) = unfinished {
            let part = place.display();
            if let Some(found) = self.first_with(self.near(date), &endings, |_, file| file == date)? {
                self.note(format!("Continuing the dump of {date}; for the newest instead, delete {part}"));
                return Ok(found);
            }
            self.note(format!("The mirror does not have the dump of {date}, so it cannot complete {part}"));
        }
        let found = self.first_with(self.directories.clone(), &endings, |_, _| true)?;
        found.ok_or_else(|| self.no_index.take().unwrap_or_else(|| none_in(self.roots[0].clone())))
    }

    /// The directories that may hold files of `date`, the nearest first.
    fn near(&self, date: Date) -> Vec<Directory> {
        let mut near = self.directories.clone();
        near.retain(|directory| directory.date.days_from(date) <= MOST_DAYS_APART);
        if near.iter().all(|directory| directory.date != date) {
            // An index may be missing or out of date.
            let guesses = date.with_neighbours().take(if self.directories.is_empty() { 3 } else { 1 });
            for date in guesses {
                near.extend(self.roots.iter().map(|root| Directory { date, url: format!("{root}{date}/") }));
            }
        }
        near.sort_by_key(|directory| directory.date.days_from(date));
        near
    }

    /// The first directory that has a file with each ending. `is_wanted` gets the directory's date and a file's.
    fn first_with(
        &mut self,
        directories: Vec<Directory>,
        endings: &[&str],
        is_wanted: impl Fn(Date, Date) -> bool,
    ) -> Result<Option<(Directory, Vec<RemoteFile>)>, Error> {
        for directory in directories.into_iter().take(MOST_DIRECTORIES_TRIED) {
            if let Some(files) = self.files_in(&directory, endings, &|file| is_wanted(directory.date, file))? {
                return Ok(Some((directory, files)));
            }
        }
        Ok(None)
    }

    fn files_in(
        &mut self,
        Directory { date, url }: &Directory,
        endings: &[&str],
        is_wanted: &dyn Fn(Date) -> bool,
    ) -> Result<Option<Vec<RemoteFile>>, Error> {
        let (dump, index) = (self.dump, self.requests.list(url, self.report)?);
        let names = index.as_deref().map(links_in).unwrap_or_default();
        let mut files: Vec<Option<RemoteFile>> = endings.iter().map(|_| None).collect();
        let (mut unreadable, mut has_read_a_list) = (None, false);
        for (kind, hasher) in Hasher::kinds() {
            let mut dates: Vec<_> = names.iter().filter_map(|name| dump.date_in(name, kind)).collect();
            let is_listed = !dates.is_empty();
            if !is_listed {
                dates.extend(date.with_neighbours().take(if names.is_empty() { 3 } else { 1 }));
                dates.sort();
            }
            let mut lists = String::new();
            for list_url in dates.iter().map(|date| format!("{url}{}-{date}-{kind}", dump.project)) {
                match self.requests.list(&list_url, self.report)? {
                    Ok(list) => lists.extend([list.trim_start_matches('\u{FEFF}'), "\n"]),
                    Err(status) if is_listed => unreadable = Some(Error::absent(list_url, status)),
                    Err(_) => {}
                }
            }
            has_read_a_list |= !lists.is_empty();
            for (file, ending) in files.iter_mut().zip(endings).filter(|(file, _)| file.is_none()) {
                // Only names of the expected form are used, so a list cannot send a file elsewhere. A job that was run
                // again appends its new checksum, and the last of equal dates is taken.
                let dated = hasher.entries(&lists).filter_map(|entry| Some((dump.date_in(entry.1, ending)?, entry)));
                let newest = dated.filter(|&(date, _)| is_wanted(date)).max_by_key(|&(date, _)| date);
                *file = newest.map(|(_, (checksum, name))| RemoteFile {
                    name: name.to_owned(),
                    url: format!("{url}{name}"),
                    checksum: checksum.to_ascii_lowercase(),
                    hasher: hasher.clone(),
                });
            }
            if files.iter().all(Option::is_some) {
                return Ok(files.into_iter().collect());
            }
        }
        // The unreadable list may name the newest dump, so fail instead of silently taking an older one.
        if let Some(error) = unreadable {
            return Err(error);
        }
        let is_sought = |name: &&String| endings.iter().any(|ending| dump.date_in(name, ending).is_some_and(is_wanted));
        let unchecked = names.iter().find(is_sought);
        if endings == dump.namespaces.as_slice() {
            // The tables are settled by now, so no dump is passed over.
            self.unchecked_namespaces =
                self.unchecked_namespaces.take().or(unchecked.map(|name| format!("{url}{name}")));
        } else if unchecked.is_some() {
            self.note(format!("Passing over {url}, where {dump} is unfinished or has no checksum yet"));
        } else if index.is_err() && !has_read_a_list && self.directories.iter().any(|listed| listed.url == *url) {
            self.note(format!("Passing over {url}, which the mirror lists but does not serve"));
        }
        Ok(None)
    }

    fn note(&mut self, note: String) {
        (self.report)(Event::Note(note));
    }
}

/// A dump that an earlier run began.
pub struct Unfinished {
    date: Date,
    /// What to delete to give it up.
    place: PathBuf,
}

impl Unfinished {
    /// The newest of this dump's among some names of files, each with its place.
    pub fn among<'a>(dump: &Dump, files: impl Iterator<Item = (&'a str, PathBuf)>) -> Option<Self> {
        let date_in = |name| dump.endings.iter().find_map(|ending| dump.date_in(name, ending));
        files.filter_map(|(name, place)| Some((date_in(name)?, place))).max().map(|(date, place)| Self { date, place })
    }

    /// Whether a search with this `date` would continue it.
    pub fn is_meant_by(&self, date: Option<Date>) -> bool {
        date.is_none_or(|date| date == self.date)
    }

    pub(super) fn in_directory(dump: &Dump, directory: &Path) -> Option<Self> {
        let names = fs::read_dir(directory).ok()?.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
        let names = Vec::from_iter(names);
        Self::among(dump, names.iter().filter_map(|name| Some((name.strip_suffix(PART)?, directory.join(name)))))
    }
}

/// The last part of each path that an index page links to, however its server quotes and spells links.
fn links_in(index: &str) -> BTreeSet<String> {
    let lower = index.to_ascii_lowercase();
    let links = lower.match_indices("href=").filter_map(|(at, attribute)| {
        let rest = index[at + attribute.len()..].trim_start_matches(['"', '\'']);
        let target = rest.split(['"', '\'', '>', ' ', '?', '#']).next()?;
        target.trim_end_matches("index.html").trim_end_matches('/').rsplit('/').next()
    });
    links.map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_are_found_in_any_servers_index() {
        let index = r#"<a href="../">..</a> <a href="20250101/">x</a> 12345678 <A HREF='/pub/enwiki/20250120/'>
            <a href=./20250201>y</a> <a href="20250220/index.html"> <a href="latest/"> <a href="202503011/">"#;
        let dates: Vec<_> = links_in(index).into_iter().filter(|name| Date::from_digits(name).is_some()).collect();
        assert_eq!(dates, ["20250101", "20250120", "20250201", "20250220"]);
    }
}
