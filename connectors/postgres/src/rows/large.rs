//! Puts a large row together from its [slices](crate::wire), in memory or in a file.

use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, ensure};
use connector_common::advice;
use connector_common::slices::{self, SLICE_BYTES};
use discovery_core::backend::{
    LARGE_ROW_BYTES, LargeRow, ScratchFile, TakeSlice, Value, ValueSink,
};

use super::batch::OwnedRow;
use super::selection::{Selection, Slicing};

/// A row's message has its kind, its length and the number of its values before those.
const HEADER_BYTES: u64 = 7;

#[derive(Default)]
pub(super) struct Assembly {
    bytes: Vec<u8>,
    /// If there is one, the bytes have moved there.
    file: Option<ScratchFile>,
    /// Of the whole message, once that is known.
    length: Option<u64>,
}

pub(super) enum Assembled {
    InMemory(OwnedRow),
    OnDisk(StoredRow),
}

pub(super) struct StoredRow {
    file: ScratchFile,
    values: Vec<Option<Range<u64>>>,
}

impl Assembly {
    /// Returns the row with its last slice.
    pub fn add(
        &mut self,
        slice: &[u8],
        folder: Option<&Path>,
    ) -> anyhow::Result<Option<Assembled>> {
        match &mut self.file {
            Some(file) => file.append(slice)?,
            None => self.bytes.extend_from_slice(slice),
        }
        if let (None, &[_, a, b, c, d, ..]) = (self.length, &self.bytes[..]) {
            let length = *self.length.insert(1 + u64::from(u32::from_be_bytes([a, b, c, d])));
            match folder.filter(|_| length > LARGE_ROW_BYTES) {
                Some(folder) => self.file.insert(ScratchFile::new(folder)?).append(&self.bytes)?,
                None => self
                    .bytes
                    .reserve_exact(usize::try_from(length)?.saturating_sub(self.bytes.len())),
            }
        }
        let arrived = self.file.as_ref().map_or(self.bytes.len() as u64, ScratchFile::size);
        if self.length != Some(arrived) {
            return Ok(None);
        }
        Ok(Some(match std::mem::take(self) {
            Self { file: Some(file), .. } => {
                let values = find_values(arrived, |start| file.excerpt(start..arrived))?;
                Assembled::OnDisk(StoredRow { file, values })
            }
            Self { bytes, .. } => {
                let rest = |start| usize::try_from(start).map_or(&[][..], |start| &bytes[start..]);
                let values = find_values(arrived, rest)?;
                Assembled::InMemory(OwnedRow::new(bytes, values)?)
            }
        }))
    }
}

/// Each value follows its length, which is negative for null.
fn find_values<R: Read>(
    end: u64,
    from: impl Fn(u64) -> R,
) -> anyhow::Result<Vec<Option<Range<u64>>>> {
    let (mut values, mut next) = (Vec::new(), HEADER_BYTES);
    while next < end {
        let mut length = [0; 4];
        from(next).read_exact(&mut length).ok().context("a row is cut short")?;
        let (start, length) = (next + 4, u64::try_from(i32::from_be_bytes(length)).ok());
        next = start + length.unwrap_or(0);
        values.push(length.map(|_| start..next));
    }
    ensure!(next == end, "a row is cut short");
    Ok(values)
}

impl StoredRow {
    /// A row that has only these of its values.
    pub fn load(&self, indexes: impl Iterator<Item = usize>) -> anyhow::Result<OwnedRow> {
        let (mut bytes, mut values) = (Vec::new(), vec![None; self.values.len()]);
        for (index, value) in indexes.filter_map(|index| Some((index, self.value(index)?))) {
            let start = bytes.len() as u64;
            self.file.excerpt(value).read_to_end(&mut bytes)?;
            values[index] = Some(start..bytes.len() as u64);
        }
        OwnedRow::new(bytes, values)
    }

    fn value(&self, index: usize) -> Option<Range<u64>> {
        self.values.get(index).cloned().flatten()
    }

    /// The first two bytes of a value.
    fn opening(&self, value: Range<u64>) -> io::Result<[u8; 2]> {
        let mut bytes = [0; 2];
        self.file.excerpt(value).read_exact(&mut bytes).map(|()| bytes)
    }
}

pub(super) struct Decoding<'d> {
    pub row: &'d StoredRow,
    pub selection: &'d Selection<'d>,
}

impl LargeRow for Decoding<'_> {
    fn write(&self, column: usize, sink: &mut dyn ValueSink) -> anyhow::Result<()> {
        let row = self.row.load(self.selection.places_of(column))?;
        self.selection.write(row.as_raw(), column, sink)
    }

    fn slice(&self, column: usize, take: &mut TakeSlice<'_>) -> anyhow::Result<()> {
        let Self { row, selection } = *self;
        let place = selection.exact_place(column, |place| row.value(place).is_some());
        let long = row.value(place).filter(|it| it.end - it.start > SLICE_BYTES as u64);
        let Some(Range { start, end }) = long else {
            return take(&|sink| self.write(column, sink));
        };
        match selection.slicing(column, place, row.opening(start..end)?) {
            Slicing::None => take(&|sink| self.write(column, sink)),
            Slicing::Bytes => {
                slices::cut(row.file.excerpt(start..end), slices::between_triples, |slice| {
                    take(&|sink| push(Value::Bytes(slice), sink))
                })
            }
            Slicing::Text { skip } => slices::cut(
                row.file.excerpt(start + skip..end),
                slices::between_characters,
                |slice| {
                    let text = selection.exact_text(slice, column)?;
                    take(&|sink| push(Value::Text(&text), sink))
                },
            ),
            Slicing::Elements(decoder, brackets) => {
                // Each slice starts with the opening bracket, or with a comma in its place.
                let between = |bytes: &[u8]| brackets.last_comma(bytes);
                slices::cut(row.file.excerpt(start..end - 1), between, |slice| {
                    let list = brackets.around(&selection.exact_text(&slice[1..], column)?);
                    take(&|sink| decoder.push(&list, sink).ok_or_else(advice::retyped_meanwhile))
                })
            }
        }
    }
}

fn push(slice: Value<'_>, sink: &mut dyn ValueSink) -> anyhow::Result<()> {
    sink.push(slice).ok().ok_or_else(advice::retyped_meanwhile)
}
