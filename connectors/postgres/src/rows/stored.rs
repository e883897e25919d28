//! A row that is too large for memory, and so waits in a file.

use std::io::{self, Read};
use std::ops::Range;

use connector_common::advice;
use connector_common::slices::{SLICE_BYTES, between_characters, between_triples, cut};
use discovery_core::backend::{LargeRow, ScratchFile, TakeSlice, Value, ValueSink};

use super::batch::OwnedRow;
use super::selection::{Selection, Slicing};

pub(super) struct StoredRow {
    pub file: ScratchFile,
    /// Where each is in the file, unless it is null.
    pub values: Vec<Option<Range<u64>>>,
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
        let bytes = |start, end| row.file.excerpt(start..end);
        match selection.slicing(column, place, row.opening(start..end)?) {
            Slicing::None => take(&|sink| self.write(column, sink)),
            Slicing::Bytes => cut(bytes(start, end), between_triples, |slice| {
                take(&|sink| push(Value::Bytes(slice), sink))
            }),
            Slicing::Text { skip } => cut(bytes(start + skip, end), between_characters, |slice| {
                let text = selection.exact_text(slice, column)?;
                take(&|sink| push(Value::Text(&text), sink))
            }),
            // Each slice starts with the opening bracket, or with a comma in its place.
            Slicing::Elements(decoder, brackets) => {
                let between_elements = |text: &[u8]| brackets.last_comma(text);
                cut(bytes(start, end - 1), between_elements, |slice| {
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
