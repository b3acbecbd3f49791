//! Compaction: rewrites one wiki's tables to include its journal records and any bulk updates.

use hashbrown::HashMap;
use roaring::RoaringBitmap;
use wikimill_disk::Malformed;

use crate::catalog::WikiFiles;
use crate::records::{Facts, PageRecord};
use crate::snapshot::Tables;
use crate::table::{AspectNumbers, PageTable, PageTableBuilder, PageWriter, UsageBuilder, WorkDirectory, title_key};
use crate::titles::for_each_facts;
use crate::{Aspect, Error, Invalid, Limits, PageSink, Result, Update, Usage, Wiki};

/// Collects the updates of [`crate::Wikis::apply_in_bulk`].
pub struct Bulk<'a> {
    wiki: Wiki<'a>,
    limits: Limits,
    numbers: &'a AspectNumbers,
    known_numbers: HashMap<Aspect, u32>,
    usage: UsageBuilder<'a>,
    facts: PageWriter<'a>,
    /// The pages that were replaced or removed, whose old rows must not be copied.
    done: RoaringBitmap,
}

impl<'a> PageSink<'a> for Bulk<'a> {
    fn wiki(&self) -> Wiki<'a> {
        self.wiki
    }

    fn limits(&self) -> Limits {
        self.limits
    }

    fn has(&self, page: u32) -> bool {
        self.done.contains(page)
    }

    fn put(&mut self, page: u32, facts: Facts, usages: &[Usage]) -> Result<()> {
        if !self.done.insert(page) {
            return Err(Invalid(format!("page {page} comes twice in one bulk update")).into());
        }
        push_facts(&mut self.facts, page, facts)?;
        self.push_usages(page, usages)
    }

    fn remove(&mut self, page: u32) {
        self.done.insert(page);
    }
}

impl Bulk<'_> {
    /// Applies an update to this wiki, whichever wiki the update names. Each page may be updated only once.
    pub fn push(&mut self, update: &Update) -> Result<()> {
        update.resolve(self.wiki, None, self.limits, |facts, usages| self.put(update.page, facts, usages))?
    }

    fn push_usages(&mut self, page: u32, usages: &[Usage]) -> Result<()> {
        usages.iter().try_for_each(|usage| {
            let number = match self.known_numbers.get(&usage.aspect) {
                Some(&number) => number,
                None => *self.known_numbers.entry(usage.aspect).or_insert(self.numbers.number(usage.aspect)?),
            };
            self.usage.push(usage.entity, page, number)
        })
    }

    pub(crate) fn run<E: From<Error>>(
        wiki: Wiki,
        limits: Limits,
        work_directory: &WorkDirectory,
        numbers: &AspectNumbers,
        fill: impl FnOnce(&mut Bulk) -> Result<(), E>,
    ) -> Result<WikiFiles, E> {
        let facts = PageTableBuilder::new(work_directory);
        let mut bulk = Bulk {
            wiki,
            limits,
            numbers,
            known_numbers: HashMap::new(),
            usage: UsageBuilder::new(work_directory, numbers, work_directory.resources.memory / 3),
            facts: facts.writer(),
            done: RoaringBitmap::new(),
        };
        fill(&mut bulk)?;
        let usage = bulk.finish()?;
        let facts = facts.finish("facts", facts_keys).map_err(Error::from)?;
        Ok(WikiFiles {
            usage: Some(usage),
            facts: Some(facts).filter(|facts| facts.rows > 0),
            ..wiki.tables.files.clone()
        })
    }

    /// Copies the pages that no update touched, and finishes the usage table.
    fn finish(mut self) -> Result<crate::table::UsageFiles> {
        let (wiki, mut done) = (self.wiki, std::mem::take(&mut self.done));
        for_each_facts(
            wiki,
            |page, facts| if done.contains(page) { Ok(()) } else { push_facts(&mut self.facts, page, facts) },
        )?;
        for page in wiki.changed.into_iter().flat_map(|changed| &changed.pages).filter(|&page| done.insert(page)) {
            self.push_usages(page, &wiki.usages(page)?)?;
        }
        if let Some(table) = wiki.tables.usage()? {
            let numbers =
                table.aspects().iter().map(|&aspect| self.numbers.number(aspect)).collect::<Result<Vec<_>>>()?;
            table.for_each_page(|page, rows| match done.contains(page) {
                true => Ok(()),
                false => rows.iter().try_for_each(|&(entity, rank)| self.usage.push(entity, page, numbers[rank])),
            })?;
        }
        self.usage.finish()
    }
}

fn facts_keys(record: &[u8]) -> Result<[Option<u64>; 2], Malformed> {
    Facts::decode(record).map(|facts| facts.keys())
}

fn push_facts(writer: &mut PageWriter, page: u32, facts: Facts) -> Result<()> {
    if facts != Facts::default() {
        writer.push(page, |out| facts.encode(out))?;
    }
    Ok(())
}

/// The wiki's tables after the journal is folded in and the `imported` ones replace their predecessors.
pub(crate) fn fold(wiki: Wiki, imported: WikiFiles, work_directory: &WorkDirectory) -> Result<WikiFiles> {
    let mut files = wiki.tables.files.clone();
    if wiki.changed.is_some() && imported.usage.is_none() {
        files = Bulk::run(wiki, Limits::NONE, work_directory, &AspectNumbers::default(), |_| Ok::<_, Error>(()))?;
    }
    let has_facts = wiki.changed.is_some() || files.facts.is_some();
    if has_facts && (imported.usage.is_some() || imported.pages.is_some() || imported.properties.is_some()) {
        let dumps = Tables::new(work_directory.directory.clone(), imported.clone());
        let builder = PageTableBuilder::new(work_directory);
        let mut writer = builder.writer();
        for_each_facts(wiki, |page, facts| push_facts(&mut writer, page, superseded(wiki, &dumps, page, facts)?))?;
        drop(writer);
        files.facts = Some(builder.finish("facts", facts_keys)?).filter(|facts| facts.rows > 0);
    }
    files.replace(imported);
    Ok(files)
}

/// Removes the facts that newly imported dumps override: those about the same page, and a title that another page has.
fn superseded<'a>(wiki: Wiki, dumps: &Tables, page: u32, mut facts: Facts<'a>) -> Result<Facts<'a>> {
    let has_page = |table: Option<&PageTable>| table.map_or(Ok(None), |table| table.get(page, |_| Ok(())));
    if has_page(dumps.pages()?)?.is_some() {
        facts = Facts { deleted: false, title: None, ..facts };
    }
    if has_page(dumps.properties()?)?.is_some() {
        facts = Facts { item: None, local_description: None, ..facts };
    }
    if dumps.files.usage.is_some() {
        facts.derivation = None;
    }
    if let (true, Some(usage)) = (facts.deleted, dumps.usage()?) {
        facts.deleted = usage.usages(page)?.is_empty();
    }
    // A page with a made-up id keeps its title, by which its real id is found.
    if let (Some(title), Some(pages), ..crate::FIRST_DERIVED_PAGE) = (facts.title, dumps.pages()?, page) {
        let ((namespace, name), mut others) = (wiki.namespaces()?.split(title), Vec::new());
        pages.lookup.find(title_key(namespace, name.as_bytes()), |other| others.push(other))?;
        for other in others {
            if pages.get(other, PageRecord::decode)?.is_some_and(|other| other.title == name.as_bytes()) {
                facts.title = None;
            }
        }
    }
    Ok(facts)
}
