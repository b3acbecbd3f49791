//! The sitelink tables: an FST from title to number, and columns between numbers and items.

use hashbrown::HashMap;
use wikimill_disk::bytes::Cursor;
use wikimill_disk::{
    BatchSize, BlobTable, IoContext, KeyShard, Malformed, PackedArray, Records, SortWriter, Sorted, Sorter,
};
use wikimill_model::EntityId;

use super::Linker;
use super::dictionary::fills_a_shard;
use super::directory::PostingPieces;
use crate::{Error, Result};
use wikimill_segment::format::key::take_text_key;
use wikimill_segment::format::posting::title_flags::LANGUAGE_SHIFT;
use wikimill_segment::read::page::Page;
use wikimill_segment::{Manifest, Posting, SiteEntry, Table};

const LINKS_PER_BATCH: usize = 8192;

pub fn write(linker: &Linker<'_>, manifest: &mut Manifest) -> Result<()> {
    let entities = linker.reopen(Table::Entities, PackedArray::open)?;
    let by_item = write_titles(linker, linker.sorters.sitelinks.finish()?, &entities, manifest)?;
    write_links(linker, by_item.finish()?, &entities, manifest)
}

/// Consecutive titles, numbered.
#[derive(Default)]
struct Titles {
    keys: Records,
    flags: Vec<u64>,
    /// Title number and item of each link.
    links: Vec<(u64, u32)>,
}

/// Numbers sites, languages and titles. The numbers are consecutive, so this runs on one thread.
struct TitleReader<'a> {
    manifest: &'a mut Manifest,
    languages: HashMap<Vec<u8>, u64>,
    titles: u64,
    host: Vec<u8>,
    key: Vec<u8>,
}

impl TitleReader<'_> {
    fn next(&mut self, linker: &Linker<'_>, sorted: &mut Sorted) -> Result<Option<Titles>> {
        linker.step("indexing titles")?;
        let mut titles = Titles::default();
        while let Some(record) = sorted.peek() {
            let mut rest = Cursor(record);
            self.host.clear();
            linker.sound(take_text_key(&mut rest, &mut self.host))?;
            let sites = &mut self.manifest.sites;
            if sites.last().is_none_or(|site| site.host.as_bytes() != self.host) {
                sites.push(SiteEntry {
                    host: String::from_utf8_lossy(&self.host).into_owned(),
                    first_title: self.titles,
                });
            }
            self.key.clear();
            self.key.extend(u16::try_from(sites.len() - 1).map_err(|_| Error::Limit("65,536 sites"))?.to_be_bytes());
            let &[a, b, c, d, flags] =
                linker.sound(take_text_key(&mut rest, &mut self.key).and_then(|()| rest.array()))?;
            if titles.keys.last() == Some(&self.key) {
                self.manifest.counts.sitelink_conflicts += 1;
            } else if fills_a_shard(&titles.keys) {
                break;
            } else {
                let tags = &mut self.manifest.link_languages;
                let language = *self.languages.entry_ref(rest.0).or_insert_with(|| {
                    tags.push(String::from_utf8_lossy(rest.0).into_owned());
                    tags.len() as u64 - 1
                });
                if language > u16::MAX.into() {
                    return Err(Error::Limit("65,536 languages of articles"));
                }
                linker.check_key(&self.key)?;
                titles.keys.push(&self.key);
                titles.flags.push(language << LANGUAGE_SHIFT | u64::from(flags));
                self.manifest.counts.irregular_urls += u64::from(self.key[2..].contains(&0));
                self.titles += 1;
            }
            titles.links.push((self.titles - 1, u32::from_be_bytes([a, b, c, d])));
            sorted.advance()?;
        }
        Ok((!titles.keys.is_empty()).then_some(titles))
    }
}

/// Returns the sorter of item and title number.
fn write_titles(
    linker: &Linker<'_>,
    sorted: Sorted,
    entities: &PackedArray,
    manifest: &mut Manifest,
) -> Result<Sorter> {
    let (pages, records) =
        (linker.reopen(Table::Pages, BlobTable::open)?, linker.reopen(Table::Records, PackedArray::open)?);
    let revision_of = |item: u32| -> Result<Option<u64>> {
        let Some(ordinal) = entities.position(EntityId::item(item).to_bits())? else { return Ok(None) };
        let (number, slot) = pages.locate(records.get(ordinal)?)?;
        let page = Page::parse(pages.get(number)?, None).at(pages.path())?;
        Ok(page.record_of(EntityId::item(item), slot).revision().map_err(|fault| fault.at(pages.path()))?)
    };
    let by_item = linker.sorter();
    let index = |by_item: &mut SortWriter<'_>, titles: Titles| {
        let mut winners = Vec::with_capacity(titles.keys.len());
        for links in titles.links.chunk_by(|a, b| a.0 == b.0) {
            let mut winner = links[0].1;
            for &(title, item) in links {
                by_item.push_with(|out| out.extend(item.to_be_bytes().iter().chain(&title.to_be_bytes())))?;
                if item != winner && revision_of(item)? > revision_of(winner)? {
                    winner = item;
                }
            }
            winners.push(winner);
        }
        Ok::<_, Error>((linker.sound(KeyShard::build(titles.keys.iter()))?, winners, titles.flags))
    };
    let mut reader = TitleReader { manifest, languages: HashMap::new(), titles: 0, host: Vec::new(), key: Vec::new() };
    let (mut keys, mut items, mut flags) =
        (linker.keys(Table::Titles)?, linker.column(Table::TitleItems)?, linker.column(Table::TitleFlags)?);
    sorted.run_ordered(
        linker.threads,
        |sorted| reader.next(linker, sorted),
        || by_item.writer(),
        index,
        |(shard, winners, title_flags)| {
            keys.push(&shard)?;
            winners.into_iter().try_for_each(|item| items.push(item.into()))?;
            Ok(title_flags.into_iter().try_for_each(|value| flags.push(value))?)
        },
    )?;
    linker.finish_table(Table::Titles, keys.finish())?;
    linker.finish_table(Table::TitleItems, items.finish())?;
    linker.finish_table(Table::TitleFlags, flags.finish())?;
    Ok(by_item)
}

fn write_links(linker: &Linker<'_>, sorted: Sorted, entities: &PackedArray, manifest: &mut Manifest) -> Result<()> {
    let parse = |record: &[u8]| -> Result<(u32, u64), Malformed> {
        let mut rest = Cursor(record);
        Ok((u32::from_be_bytes(*rest.array()?), rest.be_u64()?))
    };
    let post = |(pieces, postings): &mut (PostingPieces, SortWriter<'_>), batch: Records| {
        let links = linker.sound(batch.iter().map(parse).collect::<Result<Vec<_>, _>>())?;
        let mut entities = entities.cursor();
        for links in links.chunk_by(|a, b| a.0 == b.0) {
            let Some(ordinal) = entities.position(EntityId::item(links[0].0).to_bits())? else { continue };
            for (_, title) in links {
                let site = manifest.sites.partition_point(|site| site.first_title <= *title) - 1;
                pieces.add(Posting::LinksTo(site as u16).key(), ordinal as u32);
            }
        }
        pieces.flush_to(postings).map(|()| links)
    };
    let (mut items, mut starts, mut titles) =
        (linker.column(Table::LinkItems)?, linker.column(Table::LinkStarts)?, linker.column(Table::LinkTitles)?);
    let mut last_item = None;
    sorted.run_ordered(
        linker.threads,
        |sorted| {
            linker.step("indexing sitelinks")?;
            Ok(sorted.next_batch(BatchSize::Records(LINKS_PER_BATCH), |_, _| true)?)
        },
        || (PostingPieces::default(), linker.sorters.postings.writer()),
        post,
        |links| {
            for (item, title) in links {
                if last_item.replace(item) != Some(item) {
                    items.push(item.into())?;
                    starts.push(titles.count())?;
                }
                titles.push(title)?;
            }
            Ok(())
        },
    )?;
    starts.push(titles.count())?;
    manifest.counts.sitelinks = titles.count();
    linker.finish_table(Table::LinkStarts, starts.finish())?;
    linker.finish_table(Table::LinkItems, items.finish())?;
    linker.finish_table(Table::LinkTitles, titles.finish())
}
