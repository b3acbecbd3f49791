//! Imports Wikimedia's SQL dumps and siteinfo files.

mod pairs;
mod scanner;
mod siteinfo;
mod sql;
mod tables;

use std::fmt;
use std::io::Read;
use std::path::{Path, PathBuf};

use sql::{CHUNK_BYTES, Dump};
use tables::{BUILDERS, Builder};
use wikimill_disk::{FileLock, Resources};
use wikimill_model::site::Site;

use crate::carry_over::{with_derived_usage, with_real_ids};
use crate::catalog::{BUILD_LOCK, REPLACE_LOCK, WikiFiles};
use crate::dump_date::DumpDate;
use crate::fold::fold;
use crate::rebuild::Rebuilt;
use crate::table::WorkDirectory;
use crate::{Error, Result, Snapshot, Wikis, check_wiki_name};

/// What a file can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Table {
    Usage,
    Page,
    Redirect,
    PageProps,
    Namespaces,
}

impl Table {
    pub fn name(self) -> &'static str {
        ["wbc_entity_usage", "page", "redirect", "page_props", "namespaces"][self as usize]
    }
}

impl fmt::Display for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct ImportOptions<'a> {
    /// The wiki that the files belong to. If `None`, it is taken from each file's header or name.
    pub wiki: Option<&'a str>,
    /// Lets an older dump replace a newer one.
    pub force: bool,
    /// What the names of the wiki's tables start with. It is needed only if a dump holds several wikis.
    pub table_prefix: Option<&'a str>,
}

/// One table of a finished import.
#[derive(Clone, Debug)]
pub struct Imported {
    pub path: PathBuf,
    pub wiki: String,
    pub table: Table,
    /// The number of distinct rows kept. Of `page_props`, only items and local descriptions are kept.
    pub rows: u64,
    pub rejected: u64,
    /// What the user should know, a line each.
    pub notes: Vec<String>,
}

/// A row or line that could not be used, while the rest could.
#[derive(Clone, Copy, Debug)]
pub struct Rejected<'a> {
    pub path: &'a Path,
    pub line: u64,
    pub reason: &'a str,
    pub text: &'a [u8],
}

#[derive(Clone, Copy, Debug)]
pub enum ImportEvent<'a> {
    Progress { path: &'a Path, rows: u64 },
    Rejected(Rejected<'a>),
}

type Listener<'a> = dyn FnMut(ImportEvent) -> Result<()> + Send + 'a;

impl Wikis {
    /// Replaces the tables that the files hold, all in one commit; if any file fails, nothing changes. Without `wiki`,
    /// each file's header or name tells whose it is. An error from `listener` cancels the import. A dump that is older
    /// than the table it would replace is refused.
    pub fn import(
        &self,
        files: &[PathBuf],
        wiki: Option<&str>,
        resources: &Resources,
        listener: impl FnMut(ImportEvent) -> Result<()> + Send,
    ) -> Result<Vec<Imported>> {
        self.import_with(files, ImportOptions { wiki, ..ImportOptions::default() }, resources, listener)
    }

    /// As [`Self::import`], with every option.
    pub fn import_with(
        &self,
        files: &[PathBuf],
        options: ImportOptions,
        resources: &Resources,
        mut listener: impl FnMut(ImportEvent) -> Result<()> + Send,
    ) -> Result<Vec<Imported>> {
        options.wiki.map_or(Ok(()), check_wiki_name)?;
        // Check that all files exist first, so that a mistyped name is not found only after an hour.
        for path in files.iter().filter(|path| path.as_os_str() != "-") {
            wikimill_disk::IoContext::at(std::fs::metadata(path), path)?;
        }
        let mut done = Vec::new();
        let building = FileLock::exclusive(&self.directory().join(BUILD_LOCK))?;
        let _replacing = FileLock::exclusive(&self.directory().join(REPLACE_LOCK))?;
        self.rebuild(building, resources, |snapshot, work_directory| {
            let mut imported = Rebuilt::new();
            for path in files {
                for (tables, summary) in import_file(path, options, snapshot, &done, work_directory, &mut listener)? {
                    imported.entry(summary.wiki.clone()).or_default().replace(tables);
                    done.push(summary);
                }
            }
            let folded = |(name, tables): (String, WikiFiles)| {
                let wiki = snapshot.wiki_or_empty(&name);
                let replaces_usage = tables.usage.is_some();
                let mut tables = fold(wiki, tables, work_directory)?;
                if replaces_usage {
                    tables = with_derived_usage(wiki, tables, work_directory)?;
                }
                let tables = with_real_ids(wiki, tables, work_directory)?;
                for file in done.iter_mut().filter(|file| file.wiki == name && file.table == Table::Page) {
                    file.notes.extend(tables.namespaces.is_none().then(|| wiki.missing_namespaces().to_string()));
                }
                Ok::<_, Error>((name, tables))
            };
            imported.into_iter().map(folded).collect()
        })?;
        Ok(done)
    }
}

fn unusable(path: &Path, what: impl ToString) -> Error {
    Error::Input { path: path.to_owned(), line: None, what: what.to_string() }
}

fn import_file(
    path: &Path,
    options: ImportOptions,
    snapshot: &Snapshot,
    earlier: &[Imported],
    work_directory: &WorkDirectory,
    listener: &mut Listener,
) -> Result<Vec<(WikiFiles, Imported)>> {
    let mut reader = wikimill_dump::container::open_text(path).map_err(|error| Error::Read(error.into()))?;
    let mut start = Vec::new();
    reader.by_ref().take(CHUNK_BYTES as u64).read_to_end(&mut start).map_err(Error::Read)?;
    if start.starts_with("\u{feff}".as_bytes()) {
        start.drain(..3);
    }
    let identify = |named: Option<String>, table: Table| {
        let wiki = options.wiki.map(str::to_owned).or(named).or_else(|| wiki_in_file_name(path));
        let wiki = wiki.ok_or_else(|| unusable(path, "neither its header nor its name tells the wiki; add --wiki"))?;
        check_wiki_name(&wiki).map_err(|error| unusable(path, format!("{error}; add --wiki")))?;
        if let Some(other) = earlier.iter().find(|other| other.wiki == wiki && other.table == table) {
            return Err(unusable(
                path,
                format!("{} holds {wiki}'s {table} too; give one of them", other.path.display()),
            ));
        }
        Ok(Imported { path: path.to_owned(), wiki, table, rows: 0, rejected: 0, notes: Vec::new() })
    };
    let check_date = |file: &Imported, date: DumpDate, is_comparable: fn(&DumpDate) -> bool| {
        let held = snapshot.wiki_or_empty(&file.wiki).tables.files.dates.get(file.table.name()).copied();
        match held.filter(|held| !options.force && is_comparable(held) && date.is_before(*held)) {
            Some(held) => Err(unusable(path, older_dump(file, date, held))),
            None => Ok(()),
        }
    };
    let mut date = DumpDate { run: run_in_file_name(path), completed: None };
    let mut tables = Vec::<(WikiFiles, Imported)>::new();
    if start.trim_ascii_start().starts_with(b"{") {
        let (namespaces, named) = siteinfo::parse(&start).map_err(|error| unusable(path, error))?;
        let summary = Imported { rows: namespaces.by_number.len() as u64, ..identify(named, Table::Namespaces)? };
        tables
            .push((WikiFiles { namespaces: Some(namespaces.write(work_directory)?), ..WikiFiles::default() }, summary));
    } else {
        let (mut dump, mut prefix) = (Dump::open(path, start, Box::new(reader))?, None);
        let first = dump.table.clone();
        loop {
            if let Some((own_prefix, table, build)) = builder_for(&dump, options.table_prefix) {
                if *prefix.get_or_insert(own_prefix.clone()) != own_prefix
                    || tables.iter().any(|it| it.1.table == table)
                {
                    let advice = "dump one database, and give --table-prefix if several wikis share it";
                    return Err(unusable(path, format!("`{}` is a second table or wiki in it; {advice}", dump.table)));
                }
                let summary = identify(dump.database.clone(), table)?;
                // If both dumps have a date in their name, an older one can be refused before its rows are read.
                check_date(&summary, date, |held| held.run.is_some())?;
                let (files, rows, rejected) = build(&mut dump, work_directory, listener)?;
                tables.push((files, Imported { rows, rejected, ..summary }));
            } else {
                dump.skip_rows()?;
            }
            if !dump.next_table()? {
                break;
            }
        }
        date.completed = dump.completed;
        if tables.is_empty() {
            let known = BUILDERS.map(|(table, ..)| [options.table_prefix.unwrap_or_default(), table.name()].concat());
            let known = known.join(", ");
            return Err(unusable(
                path,
                format!("it holds the table `{first}`, and none that can be imported: {known}"),
            ));
        }
    }
    for (files, summary) in &mut tables {
        check_date(summary, date, |_| true)?;
        // An undated dump leaves the stored date, which goes on keeping older dumps out.
        if date.is_known() || options.force {
            files.dates.insert(summary.table.name().to_owned(), date);
        }
    }
    Ok(tables)
}

fn older_dump(Imported { wiki, table, .. }: &Imported, date: DumpDate, held: DumpDate) -> String {
    format!(
        "this dump of {date} is older than the one of {held} that was imported as {wiki}'s {table}; \
         add --force to go back to it"
    )
}

/// The prefix and the kind of the dump's current table, if it is one to import.
fn builder_for(dump: &Dump<'_>, wanted_prefix: Option<&str>) -> Option<(String, Table, Builder)> {
    BUILDERS.into_iter().find_map(|(table, columns, build)| {
        let prefix = dump.table.strip_suffix(table.name())?;
        // An extension's table may end in `page` too, and has other columns.
        let is_likely = prefix.is_empty() || dump.columns.iter().all(|column| column.starts_with(columns));
        wanted_prefix.map_or(is_likely, |wanted| wanted == prefix).then(|| (prefix.to_owned(), table, build))
    })
}

fn name_parts(path: &Path) -> Option<impl Iterator<Item = &str>> {
    Some(path.file_name()?.to_str()?.split(['-', '.']))
}

/// The 20240501 of `enwiki-20240501-page.sql.gz`.
fn run_in_file_name(path: &Path) -> Option<u64> {
    name_parts(path)?.nth(1).filter(|run| run.len() == 8)?.parse().ok()
}

/// The `enwiki` of `enwiki-20240501-page.sql.gz`, `enwiki-latest-…` or `enwiki.sql`.
fn wiki_in_file_name(path: &Path) -> Option<String> {
    let mut parts = name_parts(path)?;
    let name = parts.next()?;
    let is_run = parts.next() == Some("latest") || run_in_file_name(path).is_some();
    (Site::from_id(name).is_some() || (is_run && BUILDERS.iter().all(|(table, ..)| table.name() != name)))
        .then(|| name.to_owned())
}
