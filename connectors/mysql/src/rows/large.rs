//! Puts a row together from its [slices](super::slicing), in memory or in a file.

use std::io::{self, Read};
use std::iter::Peekable;
use std::mem::take;
use std::ops::Range;
use std::path::Path;

use connector_common::slices;
use discovery_core::SqlType;
use discovery_core::backend::{LARGE_ROW_BYTES, LargeRow, Page, ScratchFile, TakeSlice, ValueSink};
use mysql_async::Value;

use crate::row::Row;

pub(super) struct Assembly {
    /// The first slice, which also has all that is not cut.
    row: Row,
    /// Those that are cut, and are not null.
    values: Vec<LongValue>,
    file: Option<ScratchFile>,
    /// How many it has taken.
    pub slices: u64,
}

/// The values of a row that is too large for memory.
pub(super) struct LargeValues {
    values: Vec<LongValue>,
    file: ScratchFile,
}

struct LongValue {
    index: usize,
    /// Where its start is in the file.
    stored: Vec<Range<u64>>,
    rest: Vec<u8>,
}

impl Assembly {
    /// `columns` are the indexes of the values that are cut.
    pub fn new(mut row: Row, columns: impl Iterator<Item = usize>) -> Self {
        let start = |index| {
            let rest = row.bytes(index)?.to_vec();
            row.0.place(index, Value::NULL);
            Some(LongValue { index, stored: Vec::new(), rest })
        };
        let values = columns.filter_map(start).collect();
        Self { row, values, file: None, slices: 1 }
    }

    pub fn add(&mut self, slice: &Row, folder: &Path) -> io::Result<()> {
        self.slices += 1;
        let more = |value: &LongValue| slice.bytes(value.index).unwrap_or_default();
        let bytes = self.values.iter().map(|it| it.rest.len() + more(it).len()).sum::<usize>();
        if self.file.is_none() && bytes as u64 > LARGE_ROW_BYTES {
            self.file = Some(ScratchFile::new(folder)?);
        }
        for value in self.values.iter_mut().filter(|it| !more(it).is_empty()) {
            match &mut self.file {
                Some(file) => {
                    let start = file.size();
                    file.append(&take(&mut value.rest))?;
                    file.append(more(value))?;
                    value.stored.push(start..file.size());
                }
                None => value.rest.extend_from_slice(more(value)),
            }
        }
        Ok(())
    }

    /// A row that is too large for memory has null in place of the values that were cut.
    pub fn finish(self) -> (Row, Option<LargeValues>) {
        let Self { mut row, values, file, .. } = self;
        if let Some(file) = file {
            return (row, Some(LargeValues { values, file }));
        }
        for LongValue { index, rest, .. } in values {
            row.0.place(index, Value::Bytes(rest));
        }
        (row, None)
    }
}

impl LargeValues {
    fn get(&self, column: usize) -> Option<impl Read> {
        let LongValue { stored, rest, .. } = self.values.iter().find(|it| it.index == column)?;
        let excerpts = stored.iter().map(|range| self.file.excerpt(range.clone()));
        Some(Concatenation(excerpts.peekable()).chain(&rest[..]))
    }
}

/// Reads one source after another.
struct Concatenation<I: Iterator>(Peekable<I>);

impl<I: Iterator<Item: Read>> Read for Concatenation<I> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(source) = self.0.peek_mut() {
            match source.read(buffer)? {
                0 if !buffer.is_empty() => self.0.next(),
                length => return Ok(length),
            };
        }
        Ok(0)
    }
}

/// Hands the bytes of a column's value, or of a slice of it, to a sink.
type Decode<'d> = dyn Fn(usize, Option<&[u8]>, &mut dyn ValueSink) -> anyhow::Result<()> + 'd;

pub(super) struct Decoding<'d> {
    pub row: &'d Row,
    pub large: &'d LargeValues,
    pub page: &'d Page<'d>,
    pub decode: &'d Decode<'d>,
}

impl LargeRow for Decoding<'_> {
    fn write(&self, column: usize, sink: &mut dyn ValueSink) -> anyhow::Result<()> {
        let Some(mut value) = self.large.get(column) else {
            return (self.decode)(column, self.row.bytes(column), sink);
        };
        let mut bytes = Vec::new();
        value.read_to_end(&mut bytes)?;
        (self.decode)(column, Some(&bytes), sink)
    }

    fn slice(&self, column: usize, take: &mut TakeSlice<'_>) -> anyhow::Result<()> {
        let Some(value) = self.large.get(column) else {
            return take(&|sink| self.write(column, sink));
        };
        let end_in = match self.page.columns[column].ty.sql {
            SqlType::Binary { .. } => slices::between_triples,
            _ => slices::between_characters,
        };
        slices::cut(value, end_in, |slice| take(&|sink| (self.decode)(column, Some(slice), sink)))
    }
}
