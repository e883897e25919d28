//! Gathers packed rows into columns, until they are written as one row group.

use std::iter;
use std::mem::take;

use anyhow::Context;
use bytes::Bytes;
use itertools::Itertools;
use parquet::column::writer::{ColumnWriter, ColumnWriterImpl};
use parquet::data_type::{ByteArray, DataType};
use parquet::errors::{ParquetError, Result};

use super::field::Field;
use super::packing::Tag;

/// Of all its columns.
const MOST_BYTES: usize = 20 << 20;
/// A large value is copied several times on its way into a file, so its row counts for that much more.
const COSTLY_ROW_BYTES: usize = 512 << 10;
const COPIES: usize = 3;
const BATCH_LEVELS: usize = 1024;

/// Parquet's definition levels say how much of a list is there.
pub(super) const EMPTY_LIST: i16 = 1;
pub(super) const NULL_ELEMENT: i16 = 2;

pub struct RowGroup {
    pub(super) columns: Vec<Column>,
    bytes: usize,
    /// What the copies of its large rows will take.
    surcharge: usize,
}

#[derive(Default)]
pub(super) struct Column {
    is_list: bool,
    /// Whether its type has failed to hold a value.
    is_unfit: bool,
    /// Its values, or where each of those ends in the bytes.
    numbers: Vec<i64>,
    bytes: Vec<u8>,
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
}

impl RowGroup {
    pub fn new(fields: &[Field]) -> Self {
        let column = |&Field { is_list, .. }| Column { is_list, ..Column::default() };
        Self { columns: fields.iter().map(column).collect(), bytes: 0, surcharge: 0 }
    }

    pub fn push(&mut self, mut row: &[u8]) -> anyhow::Result<()> {
        if row.len() >= COSTLY_ROW_BYTES {
            self.surcharge += row.len() * COPIES;
        }
        self.bytes = 0;
        for column in &mut self.columns {
            column.push(&mut row).context("a row is cut short")?;
            self.bytes += column.size();
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.bytes == 0
    }

    pub fn is_full(&self) -> bool {
        self.bytes + self.surcharge >= MOST_BYTES
    }

    /// The indexes of the fields that could not hold a value. If there is any, it cannot be written.
    pub fn unfit(&self) -> impl Iterator<Item = usize> {
        self.columns.iter().positions(|column| column.is_unfit)
    }

    /// For a field that could not hold a value of a row that is not among these.
    pub fn mark_unfit(&mut self, field: usize) {
        self.columns[field].is_unfit = true;
    }

    /// Drops its rows, and remembers which fields were unfit. The buffers go too, or each column
    /// would keep the most that it ever needed.
    pub fn clear(&mut self) {
        (self.bytes, self.surcharge) = (0, 0);
        for column in &mut self.columns {
            let Column { is_list, is_unfit, .. } = *column;
            *column = Column { is_list, is_unfit, ..Column::default() };
        }
    }
}

impl Column {
    fn size(&self) -> usize {
        let levels = self.definitions.len() + self.repetitions.len();
        self.bytes.len() + size_of_val(&self.numbers[..]) + levels * size_of::<i16>()
    }

    /// Takes its value off the start of the row.
    #[inline]
    fn push(&mut self, row: &mut &[u8]) -> Option<()> {
        let before = self.repetitions.len();
        if let Some(elements) = row.strip_prefix(&[Tag::LIST_START]) {
            *row = elements;
            while *row.first()? != Tag::LIST_END {
                self.repetitions.push((self.repetitions.len() > before).into());
                self.push_scalar(row, NULL_ELEMENT)?;
            }
            row.split_off_first();
            if self.repetitions.len() == before {
                self.definitions.push(EMPTY_LIST);
            }
        } else {
            self.push_scalar(row, 0)?;
        }
        if self.is_list && self.repetitions.len() == before {
            self.repetitions.push(0);
        }
        Some(())
    }

    /// `level` is the definition level of a null.
    #[inline]
    fn push_scalar(&mut self, row: &mut &[u8], level: i16) -> Option<()> {
        let tag = *row.split_off_first()?;
        self.definitions.push(level + i16::from(tag != Tag::NULL));
        match tag {
            Tag::NULL => {}
            Tag::NUMBER => {
                self.numbers.push(i64::from_le_bytes(*row.split_off(..8)?.first_chunk()?))
            }
            Tag::BYTES => {
                let length = u32::from_le_bytes(*row.split_off(..4)?.first_chunk()?);
                self.bytes.extend_from_slice(row.split_off(..length as usize)?);
                self.numbers.push(self.bytes.len().try_into().ok()?);
            }
            _ => self.is_unfit = true,
        }
        Some(())
    }

    #[expect(
        clippy::cast_possible_truncation,
        clippy::cast_sign_loss,
        reason = "each number came from the narrower type"
    )]
    pub fn write(&mut self, writer: &mut ColumnWriter<'_>) -> Result<()> {
        let (bytes, numbers) = (Bytes::from(take(&mut self.bytes)), self.numbers.iter().copied());
        let floats = numbers.clone().map(|bits| f64::from_bits(bits as u64));
        let bounds = iter::once(0).chain(numbers.clone().map(|end| end as usize)).tuple_windows();
        let arrays = bounds.map(|(start, end)| ByteArray::from(bytes.slice(start..end)));
        match writer {
            ColumnWriter::BoolColumnWriter(it) => self.write_all(it, numbers.map(|n| n != 0)),
            ColumnWriter::Int32ColumnWriter(it) => self.write_all(it, numbers.map(|n| n as i32)),
            ColumnWriter::Int64ColumnWriter(it) => self.write_all(it, numbers),
            ColumnWriter::FloatColumnWriter(it) => self.write_all(it, floats.map(|n| n as f32)),
            ColumnWriter::DoubleColumnWriter(it) => self.write_all(it, floats),
            ColumnWriter::ByteArrayColumnWriter(it) => self.write_all(it, arrays),
            ColumnWriter::FixedLenByteArrayColumnWriter(it) => {
                self.write_all(it, arrays.map(Into::into))
            }
            ColumnWriter::Int96ColumnWriter(_) => {
                Err(ParquetError::General("no field has that type".into()))
            }
        }
    }

    /// A few rows at a time, so that their values stay in the processor's cache.
    fn write_all<T: DataType>(
        &self,
        writer: &mut ColumnWriterImpl<'_, T>,
        mut values: impl Iterator<Item = T::T>,
    ) -> Result<()> {
        let (present, mut batch, mut start) =
            (writer.get_descriptor().max_def_level(), Vec::new(), 0);
        while start < self.definitions.len() {
            let mut end = self.definitions.len().min(start + BATCH_LEVELS);
            // A list must not be split.
            end += self.repetitions.iter().skip(end).take_while(|&&level| level > 0).count();
            let definitions = &self.definitions[start..end];
            batch.clear();
            batch.extend(
                values.by_ref().take(definitions.iter().filter(|&&it| it == present).count()),
            );
            writer.write_batch(&batch, Some(definitions), self.repetitions.get(start..end))?;
            start = end;
        }
        Ok(())
    }
}
