//! Encodes a packed row that is too large for memory, as one page for each column.

use std::io::{self, BufReader, Read, Write};
use std::path::Path;

use discovery_core::backend::ScratchFile;
use itertools::Itertools;
use parquet::basic::Type as Physical;

use super::column::{EMPTY_LIST, NULL_ELEMENT};
use super::field::Field;
use super::packing::Tag;
use super::page::{Chunk, Page, PageWriter, varint};

pub struct EncodedRow {
    /// `None` for a field that cannot hold its value.
    pages: Vec<Option<Page>>,
    values: ScratchFile,
}

impl EncodedRow {
    pub fn new(packed: &ScratchFile, fields: &[Field], folder: &Path) -> anyhow::Result<Self> {
        let mut row = BufReader::with_capacity(1 << 16, packed.excerpt(0..packed.size()));
        let mut values = ScratchFile::new(folder)?;
        let encode = |field| Encoder::new(field, &mut values).encode(&mut row);
        Ok(Self { pages: fields.iter().map(encode).try_collect()?, values })
    }

    /// The indexes of the fields that could not hold their values. If there is any, it cannot be written.
    pub fn unfit(&self) -> impl Iterator<Item = usize> {
        self.pages.iter().positions(Option::is_none)
    }

    pub(super) fn pages(&self) -> impl Iterator<Item = Chunk<'_>> {
        self.pages.iter().flatten().map(|page| Chunk(page, &self.values))
    }
}

/// Takes one column's value.
struct Encoder<'e> {
    field: &'e Field,
    page: PageWriter<'e>,
    repetitions: Bits,
    definitions: Bits,
    booleans: Bits,
    is_unfit: bool,
}

impl<'e> Encoder<'e> {
    fn new(field: &'e Field, values: &'e mut ScratchFile) -> Self {
        Self {
            field,
            page: PageWriter::new(values),
            repetitions: Bits::new(1),
            definitions: Bits::new(if field.is_list { 2 } else { 1 }),
            booleans: Bits::new(1),
            is_unfit: false,
        }
    }

    /// Takes its value off the start of the row.
    fn encode(mut self, row: &mut impl Read) -> anyhow::Result<Option<Page>> {
        match take(row)? {
            [Tag::LIST_START] => self.add_elements(row)?,
            [tag] => self.add(tag, row, 0)?,
        }
        if self.is_unfit {
            return Ok(None);
        }
        self.page.write_all(&self.booleans.bytes)?;
        let mut levels = Vec::new();
        if self.field.is_list {
            self.repetitions.append_as_levels(&mut levels)?;
        }
        self.definitions.append_as_levels(&mut levels)?;
        self.page.finish(&levels, self.definitions.count).map(Some)
    }

    fn add_elements(&mut self, row: &mut impl Read) -> io::Result<()> {
        loop {
            match take(row)? {
                [Tag::LIST_END] => break,
                [tag] => self.add(tag, row, NULL_ELEMENT)?,
            }
        }
        if self.definitions.count == 0 {
            self.add_levels(EMPTY_LIST);
        }
        Ok(())
    }

    /// `level` is the definition level of a null.
    fn add(&mut self, tag: u8, row: &mut impl Read, level: i16) -> io::Result<()> {
        self.add_levels(level + i16::from(tag != Tag::NULL));
        match tag {
            Tag::NULL => {}
            Tag::NUMBER => self.add_number(take(row)?)?,
            Tag::BYTES => self.add_bytes(take(row)?, row)?,
            _ => self.is_unfit = true,
        }
        Ok(())
    }

    fn add_levels(&mut self, definition: i16) {
        self.repetitions.push((self.repetitions.count > 0).into());
        self.definitions.push(definition.to_le_bytes()[0]);
    }

    #[expect(clippy::cast_possible_truncation, reason = "the number came from the narrower type")]
    fn add_number(&mut self, bytes: [u8; 8]) -> io::Result<()> {
        match self.field.scalar.physical() {
            Physical::BOOLEAN => self.booleans.push(bytes[0]),
            Physical::INT32 => self.page.write_all(&bytes[..4])?,
            Physical::FLOAT => {
                self.page.write_all(&(f64::from_le_bytes(bytes) as f32).to_le_bytes())?
            }
            _ => self.page.write_all(&bytes)?,
        }
        Ok(())
    }

    fn add_bytes(&mut self, length: [u8; 4], row: &mut impl Read) -> io::Result<()> {
        if self.field.scalar.physical() == Physical::BYTE_ARRAY {
            self.page.write_all(&length)?;
        }
        io::copy(&mut row.take(u32::from_le_bytes(length).into()), &mut self.page).map(drop)
    }
}

fn take<const N: usize>(row: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    row.read_exact(&mut bytes).map(|()| bytes)
}

/// Numbers of one or two bits each, the first in the lowest bits.
struct Bits {
    width: usize,
    count: usize,
    bytes: Vec<u8>,
}

impl Bits {
    fn new(width: usize) -> Self {
        Self { width, count: 0, bytes: Vec::new() }
    }

    fn push(&mut self, number: u8) {
        let place = self.count * self.width;
        self.bytes.resize(place / 8 + 1, 0);
        self.bytes[place / 8] |= number << (place % 8);
        self.count += 1;
    }

    /// Levels start with their length. These are one bit-packed run, which is made of groups of eight.
    fn append_as_levels(&mut self, levels: &mut Vec<u8>) -> anyhow::Result<()> {
        let groups = self.count.div_ceil(8);
        let (header, mut run) = (varint(groups << 1 | 1), std::mem::take(&mut self.bytes));
        run.resize(groups * self.width, 0);
        levels.extend(u32::try_from(header.len() + run.len())?.to_le_bytes());
        levels.extend(header.into_iter().chain(run));
        Ok(())
    }
}
