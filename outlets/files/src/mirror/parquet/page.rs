//! One data page of any size. The library would hold several copies of it in memory.
//!
//! A page is a header, its levels and then its values. Only the values can be large, so those are
//! compressed into a file as they come, and the rest is put before them when their size is known.

use std::io::{self, Chain, Cursor, Read, Write};
use std::ops::Range;

use anyhow::Context;
use bytes::Bytes;
use discovery_core::backend::{Excerpt, ScratchFile};
use parquet::basic::{Compression, Encoding, PageType};
use parquet::errors::Result;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::{ChunkReader, Length};
use parquet::schema::types::ColumnDescPtr;

pub(super) const TOO_LARGE: &str =
    "a value takes 2 GiB or more, which Parquet cannot hold; exclude its column";
/// Snappy compresses 64 KiB at a time, so a multiple of that loses nothing.
const BLOCK_BYTES: usize = 256 << 10;

/// Takes a page's values, in the plain encoding.
pub(super) struct PageWriter<'f> {
    file: &'f mut ScratchFile,
    start: u64,
    block: Vec<u8>,
    uncompressed: usize,
}

pub(super) struct Page {
    /// All that comes before the values.
    head: Bytes,
    /// Where those are in the file.
    values: Range<u64>,
    count: i32,
    uncompressed: usize,
}

/// A column chunk that has only this page.
pub(super) struct Chunk<'c>(pub &'c Page, pub &'c ScratchFile);

impl<'f> PageWriter<'f> {
    pub fn new(file: &'f mut ScratchFile) -> Self {
        Self { start: file.size(), file, block: Vec::new(), uncompressed: 0 }
    }

    /// `count` includes nulls.
    pub fn finish(mut self, levels: &[u8], count: usize) -> anyhow::Result<Page> {
        self.flush()?;
        let (uncompressed, values) =
            (levels.len() + self.uncompressed, self.start..self.file.size());
        let body = [varint(uncompressed), compress(levels)?].concat();
        let compressed = body.len() + usize::try_from(values.end - values.start)?;
        let small = |number| i32::try_from(number).ok().context(TOO_LARGE);
        let count = small(count)?;
        let header = header(small(uncompressed)?, small(compressed)?, count);
        let uncompressed = header.len() + uncompressed;
        Ok(Page { head: [header, body].concat().into(), values, count, uncompressed })
    }
}

impl Write for PageWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let length = bytes.len().min(BLOCK_BYTES - self.block.len());
        self.block.extend_from_slice(&bytes[..length]);
        if self.block.len() == BLOCK_BYTES {
            self.flush()?;
        }
        Ok(length)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.append(&compress(&self.block)?)?;
        self.uncompressed += self.block.len();
        self.block.clear();
        Ok(())
    }
}

/// Snappy's output starts with the length of its input. Without that, blocks can simply be joined.
fn compress(block: &[u8]) -> io::Result<Vec<u8>> {
    Ok(snap::raw::Encoder::new().compress_vec(block)?.split_off(varint(block.len()).len()))
}

/// A `PageHeader`, in Thrift's compact protocol.
fn header(uncompressed: i32, compressed: i32, count: i32) -> Vec<u8> {
    // A field starts with its number's distance from the last one's, and with its type.
    const NEXT_INTEGER: u8 = 0x15;
    const DATA_PAGE_HEADER: u8 = 0x2C;
    const END_OF_STRUCT: u8 = 0;
    let integers = |numbers: &[i32]| -> Vec<u8> {
        let zigzag = |number: &i32| varint(number.unsigned_abs() as usize * 2);
        numbers.iter().flat_map(|it| [vec![NEXT_INTEGER], zigzag(it)].concat()).collect()
    };
    let (values, levels) = (Encoding::PLAIN as i32, Encoding::RLE as i32);
    [
        integers(&[PageType::DATA_PAGE as i32, uncompressed, compressed]),
        vec![DATA_PAGE_HEADER],
        integers(&[count, values, levels, levels]),
        vec![END_OF_STRUCT; 2],
    ]
    .concat()
}

/// Seven bits to a byte, the lowest first.
#[expect(clippy::cast_possible_truncation, reason = "each byte takes only the low bits")]
pub(super) fn varint(mut number: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
    bytes
}

impl Chunk<'_> {
    pub fn metadata(&self, column: ColumnDescPtr) -> Result<ColumnChunkMetaData> {
        ColumnChunkMetaData::builder(column)
            .set_compression(Compression::SNAPPY)
            .set_encodings(vec![Encoding::PLAIN, Encoding::RLE])
            .set_num_values(self.0.count.into())
            .set_total_compressed_size(self.len().try_into()?)
            .set_total_uncompressed_size(self.0.uncompressed.try_into()?)
            .set_data_page_offset(0)
            .build()
    }
}

impl Length for Chunk<'_> {
    fn len(&self) -> u64 {
        self.0.head.len() as u64 + (self.0.values.end - self.0.values.start)
    }
}

impl<'c> ChunkReader for Chunk<'c> {
    type T = Chain<Cursor<Bytes>, Excerpt<'c>>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        let Self(Page { head, values, .. }, file) = *self;
        let mut reader = Cursor::new(head.clone()).chain(file.excerpt(values.clone()));
        io::copy(&mut reader.by_ref().take(start), &mut io::sink())?;
        Ok(reader)
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        let mut bytes = vec![0; length];
        self.get_read(start)?.read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}
