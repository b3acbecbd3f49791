//! One column of one row group: its pages, their common dictionary, and its statistics.

use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::io::{self, Read};

use arrow_schema::DataType;
use bytes::{Buf, Bytes};
use hashbrown::{DefaultHashBuilder, HashTable};
use parquet::basic::{Compression, Encoding};
use parquet::column::writer::ColumnCloseResult;
use parquet::data_type::{ByteArray, FixedLenByteArray};
use parquet::errors::ParquetError;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::statistics::{Statistics, ValueStatistics};
use wikimill_disk::Records;

use super::hybrid;
use super::page::{Bounds, Compressor, Content, Finished, Number, Page};
use super::schema::Leaf;
use crate::Result;

/// Longer texts are not given as a chunk's least or greatest, since the footer stays in memory.
pub const LONGEST_BOUND: usize = 64;

#[derive(Default)]
struct Dictionary {
    /// In Parquet's plain encoding.
    entries: Records,
    indexes: HashTable<u32>,
    hasher: DefaultHashBuilder,
}

impl Dictionary {
    #[inline]
    fn index_of(&mut self, entry: &[u8]) -> u32 {
        let Self { entries, indexes, hasher } = self;
        let hash_of = |&index: &u32| hasher.hash_one(entries.get(index as usize));
        let place = indexes.entry(hasher.hash_one(entry), |&index| entries.get(index as usize) == entry, hash_of);
        let index = *place.or_insert(entries.len() as u32).get();
        if index as usize == entries.len() {
            entries.push(entry);
        }
        index
    }
}

#[derive(Default)]
pub struct Chunk {
    pages: Pages,
    uncompressed_bytes: usize,
    /// Absent if the first page is plain.
    dictionary: Option<Dictionary>,
    /// Readers expect no page to use the dictionary after a plain one.
    has_plain_pages: bool,
    count: usize,
    nulls: usize,
    bounds: Bounds,
}

impl Chunk {
    /// About the most that it takes in a file.
    pub fn most_bytes(&self) -> usize {
        self.pages.bytes + self.dictionary.as_ref().map_or(0, |dictionary| dictionary.entries.bytes())
    }

    pub fn push(&mut self, Page { count, nulls, bounds, content }: Page, compressor: &mut Compressor) -> Result<()> {
        let page = match content {
            Content::Plain(page) => {
                self.has_plain_pages = true;
                page
            }
            Content::Indexed { levels: mut content, entries, indexes } if self.has_plain_pages => {
                indexes.iter().for_each(|&index| content.extend_from_slice(entries.get(index as usize)));
                compressor.data_page(&content, count, Encoding::PLAIN)?
            }
            Content::Indexed { levels: mut content, entries, mut indexes } => {
                let dictionary = self.dictionary.get_or_insert_default();
                let renumbered = Vec::from_iter(entries.iter().map(|entry| dictionary.index_of(entry)));
                indexes.iter_mut().for_each(|index| *index = renumbered[*index as usize]);
                let width = hybrid::width_for(renumbered.into_iter().max().unwrap_or_default());
                content.push(width as u8);
                hybrid::write(&indexes, width, &mut content);
                compressor.data_page(&content, count, Encoding::RLE_DICTIONARY)?
            }
        };
        bounds.0.into_iter().flatten().for_each(|number| self.bounds.include(number));
        self.count += count;
        self.nulls += nulls;
        self.uncompressed_bytes += page.uncompressed_bytes;
        self.pages.bytes += page.bytes.len();
        self.pages.queue.push_back(page.bytes);
        Ok(())
    }

    /// Its bytes and its entry in the footer.
    pub fn finish(
        mut self,
        leaf: &Leaf,
        rows: usize,
        compressor: &mut Compressor,
    ) -> Result<(Pages, ColumnCloseResult)> {
        let (mut encodings, mut first_data_page) = (vec![Encoding::PLAIN, Encoding::RLE], 0);
        if let Some(dictionary) = &self.dictionary {
            let Finished { bytes, uncompressed_bytes } = compressor.dictionary_page(&dictionary.entries)?;
            first_data_page = bytes.len();
            self.uncompressed_bytes += uncompressed_bytes;
            self.pages.bytes += bytes.len();
            self.pages.queue.push_front(bytes);
            encodings.push(Encoding::RLE_DICTIONARY);
        }
        let metadata = ColumnChunkMetaData::builder(leaf.column.clone())
            .set_compression(Compression::ZSTD(Default::default()))
            .set_encodings(encodings)
            .set_num_values(self.count as i64)
            .set_total_compressed_size(self.pages.bytes as i64)
            .set_total_uncompressed_size(self.uncompressed_bytes as i64)
            .set_dictionary_page_offset(self.dictionary.is_some().then_some(0))
            .set_data_page_offset(first_data_page as i64)
            .set_statistics(self.statistics(&leaf.data_type))
            .build()?;
        let (bytes_written, rows_written) = (self.pages.bytes as u64, rows as u64);
        let (bloom_filter, column_index, offset_index) = (None, None, None);
        Ok((
            self.pages,
            ColumnCloseResult { bytes_written, rows_written, metadata, bloom_filter, column_index, offset_index },
        ))
    }

    fn statistics(&self, data_type: &DataType) -> Statistics {
        fn of<T>(bounds: Option<[T; 2]>, nulls: usize) -> ValueStatistics<T> {
            let [least, greatest] = bounds.map_or([None, None], |bounds| bounds.map(Some));
            ValueStatistics::new(least, greatest, None, Some(nulls as u64), false)
        }
        let (wholes, floats) = match self.bounds.0 {
            Some([Number::Whole(least), Number::Whole(greatest)]) => (Some([least, greatest]), None),
            // The specification wants a zero to be negative as the least value, and positive as the greatest.
            Some([Number::Float(least), Number::Float(greatest)]) => {
                (None, Some([if least == 0.0 { -0.0 } else { least }, greatest + 0.0]))
            }
            _ => (None, None),
        };
        match data_type {
            DataType::Int64 => Statistics::Int64(of(wholes.map(|both| both.map(|it| it as i64)), self.nulls)),
            DataType::Date32 => Statistics::Int32(of(wholes.map(|both| both.map(|it| it as i32)), self.nulls)),
            DataType::Float64 => Statistics::Double(of(floats, self.nulls).with_nan_count(Some(0))),
            DataType::Decimal128(..) => {
                let spelled = |digits: i128| FixedLenByteArray::from(digits.to_be_bytes().to_vec());
                Statistics::FixedLenByteArray(of(wholes.map(|both| both.map(spelled)), self.nulls))
            }
            _ => Statistics::ByteArray(of(self.text_bounds(), self.nulls)),
        }
    }

    /// Only a dictionary gives them cheaply. Texts that seldom repeat are in no order, so theirs would rule nothing out.
    fn text_bounds(&self) -> Option<[ByteArray; 2]> {
        let dictionary = self.dictionary.as_ref().filter(|_| !self.has_plain_pages)?;
        let texts = dictionary.entries.iter().map(|entry| &entry[size_of::<u32>()..]);
        let bounds = [texts.clone().min()?, texts.max()?];
        bounds.iter().all(|text| text.len() <= LONGEST_BOUND).then(|| bounds.map(|text| text.to_vec().into()))
    }
}

/// Finished pages, which the file's writer reads once from the start.
#[derive(Clone, Default)]
pub struct Pages {
    queue: VecDeque<Bytes>,
    pub bytes: usize,
}

impl Read for Pages {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let Some(page) = self.queue.front_mut() else { return Ok(0) };
        let count = page.reader().read(out)?;
        if page.is_empty() {
            self.queue.pop_front();
        }
        Ok(count)
    }
}

impl Length for Pages {
    fn len(&self) -> u64 {
        self.bytes as u64
    }
}

impl ChunkReader for Pages {
    type T = Self;

    fn get_read(&self, start: u64) -> Result<Self, ParquetError> {
        let mut rest = self.clone();
        io::copy(&mut (&mut rest).take(start), &mut io::sink())?;
        Ok(rest)
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        let mut bytes = vec![0; length];
        self.get_read(start)?.read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}
