//! An index of names for a segment that has none.

use wikimill_disk::{IoContext, Resources, SortWriter, Sorter, lock, run_ordered};

use super::{NameIndex, NameKeys, push_name, write_names};
use crate::read::{Files, Segment, TermKind};
use crate::{Error, Manifest, Result};

impl Segment {
    /// A store of release 0.1.0 has no index of names, so the first call builds a temporary one with these resources.
    #[inline]
    pub fn names(&self, resources: &Resources) -> Result<&NameIndex> {
        let _turn = (!self.has_names()).then(|| lock(&self.building_names));
        match self.names.get() {
            Some(names) => Ok(names),
            None => NameIndex::temporary(self, resources).map(|names| self.names.get_or_init(|| names)),
        }
    }
}

impl NameIndex {
    /// Builds the index of a segment that has none, in files that last as long as the result.
    fn temporary(segment: &Segment, resources: &Resources) -> Result<Self> {
        let beside = wikimill_disk::publish::parent_of(segment.path());
        // A store may lie where its readers cannot write.
        let directory = resources.scratch(beside).or_else(|_| resources.scratch(&std::env::temp_dir()))?;
        let (path, mut manifest) = (directory.path(), Manifest::default());
        let mut jobs = segment.page_jobs();
        let threads = resources.threads_within(32 << 20).min(jobs.size_hint().0);
        let sorter = Sorter::new(path, resources.memory / 2, threads);
        let collect = |(keys, records): &mut (NameKeys, SortWriter<'_>), pages| {
            segment.reader().visit_entities_of(pages, |entity, ordinal| {
                let mut labels = Vec::new();
                entity.terms(TermKind::Label, |_| true, |_, text| labels.push(text))?;
                keys.visit((entity, ordinal), labels, |key, bearer| push_name(records, key, bearer))
            })
        };
        run_ordered(threads, || Ok(jobs.next()), || (NameKeys::default(), sorter.writer()), collect, Ok)?;
        for (table, digest) in write_names(sorter.finish()?, path, threads, || Ok::<(), Error>(()))? {
            std::fs::rename(path.join(table.name()), table.path(path, digest)).at(path)?;
            manifest.tables.insert(table, digest);
        }
        let index = Self::open(&Files::in_directory(path, manifest))?;
        // Where mapped files can be removed, a killed process then leaves nothing behind.
        Ok(Self { _directory: cfg!(not(unix)).then_some(directory), ..index })
    }
}
