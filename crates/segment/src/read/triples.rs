//! A store's triples, handed out on every core to whatever makes text, a count or a new segment of them.

use std::ops::{ControlFlow, Range};

use wikimill_disk::{IoContext, ranges};
use wikimill_model::{EntityId, Term, Vocab};

use super::{Segment, Sitelink};
use crate::format::key::subject_of_value;
use crate::format::stream::Fault;
use crate::{Error, Result};

const NODE_BLOCKS_PER_JOB: u64 = 16;
const TITLES_PER_JOB: u64 = 2048;

/// Takes the triples of one job.
pub trait TripleSink {
    /// Returns what takes a run of triples and notes, in which terms may be stored ids of `store`. A run is at most a
    /// page's worth, and often has the same subject or object several times in a row.
    fn start_run<'a>(&mut self, store: &Segment) -> Result<impl FnMut([Term<'a>; 3]) -> Result<(), Fault>>;
}

/// Gives each job a sink, and puts together what those have taken.
pub trait Destination {
    type Sink: TripleSink;
    type Error: From<Error>;

    /// A job's share of the stored pages.
    const STORED_BYTES_PER_JOB: usize;

    /// Does the jobs in parallel, and keeps their triples in order. `gather` gets what `work` returned.
    fn run<J, T: Send>(
        &mut self,
        jobs: impl Iterator<Item = Result<J>> + Send,
        work: impl Fn(&mut Self::Sink, J) -> Result<T> + Sync,
        gather: impl FnMut(T) + Send,
    ) -> Result<(), Self::Error>;
}

enum Piece {
    Page(u64),
    Titles(Range<u64>),
    NodeBlocks(Range<u64>),
}

impl Segment {
    /// Gives every triple once: entities in storage order, then articles, then other subjects.
    pub(super) fn give_all<D: Destination>(&self, to: &mut D) -> Result<(), D::Error> {
        let pieces = (0..self.pages.count())
            .map(Piece::Page)
            .chain(ranges(self.sitelinks().titles.count(), TITLES_PER_JOB).map(Piece::Titles))
            .chain(ranges(self.nodes.count(), NODE_BLOCKS_PER_JOB).map(Piece::NodeBlocks));
        let give = |sink: &mut D::Sink, piece| match piece {
            Piece::Page(number) => self.give_page(number, sink),
            Piece::Titles(numbers) => self.give_titles(numbers, sink),
            Piece::NodeBlocks(mut numbers) => numbers.try_for_each(|number| self.give_node_block(number, sink)),
        };
        to.run(pieces.map(Ok), give, drop)
    }

    /// Gives a few triples as one run.
    #[inline]
    pub(super) fn give<'a>(
        &self,
        triples: impl IntoIterator<Item = [Term<'a>; 3]>,
        sink: &mut impl TripleSink,
    ) -> Result<()> {
        triples.into_iter().try_for_each(sink.start_run(self)?).map_err(|fault| fault.at(self.path()))
    }

    /// Gives the five triples that `link` implies, with `item` as the article's subject matter. Returns `false` if it
    /// implies none. [`Reader::node`](super::Reader::node) has any others.
    pub(super) fn give_sitelink(
        &self,
        link: &Sitelink<'_>,
        item: EntityId,
        sink: &mut impl TripleSink,
    ) -> Result<bool> {
        let Some(language) = link.implied_language()? else { return Ok(false) };
        let (url, site) = (link.url(), ["https://", link.host, "/"].concat());
        let pairs = [
            (Vocab::Type, Vocab::Article.into()),
            (Vocab::About, Term::Entity(item)),
            (Vocab::InLanguage, Term::Text(language)),
            (Vocab::IsPartOf, Term::Iri(&site)),
            (Vocab::Name, Term::Tagged(link.title(), language)),
        ];
        let triples = pairs.into_iter().map(|(predicate, object)| [Term::Iri(&url), predicate.into(), object]);
        self.give(triples, sink).map(|()| true)
    }

    fn give_page(&self, number: u64, sink: &mut impl TripleSink) -> Result<()> {
        let page = self.page(number)?;
        let mut take = sink.start_run(self)?;
        let given = (0..page.slots).try_for_each(|slot| page.record(slot)?.triples(&mut take));
        given.map_err(|fault| fault.at(self.pages.path()))
    }

    fn give_titles(&self, numbers: Range<u64>, sink: &mut impl TripleSink) -> Result<()> {
        let (links, mut outcome) = (self.sitelinks(), Ok(()));
        let mut give = |key: &[u8], number| {
            self.give_sitelink(&links.sitelink_with_key(number, key.to_vec())?, links.item_of(number)?, sink).map(drop)
        };
        links.titles.scan_from(numbers.start, |key, number| {
            outcome = give(key, number);
            if outcome.is_ok() && number + 1 < numbers.end { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        outcome
    }

    fn give_node_block(&self, number: u64, sink: &mut impl TripleSink) -> Result<()> {
        let (Self { nodes, node_subjects, .. }, block) = (self, self.node_block(number)?);
        let mut take = sink.start_run(self)?;
        for (slot, index) in (0..block.slots).zip(nodes.key(number)?..) {
            let subject = Term::Stored(subject_of_value(node_subjects.get(index)?).at(nodes.path())?);
            block
                .pairs(slot, |predicate, object| take([subject, predicate, object]))
                .map_err(|fault| fault.at(nodes.path()))?;
        }
        Ok(())
    }
}
