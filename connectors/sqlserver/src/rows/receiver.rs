//! Takes the rows of one page, a range at a time.

use discovery_core::backend::{Fingerprints, Page, PageRequest, RowSink, ValueSink};
use itertools::Itertools;
use jiff::tz::TimeZone;
use tiberius::ColumnData;

use super::decode;
use super::query::{self, Selects};
use super::relation::Relation;
use super::selection::Selection;

pub(super) struct Receiver<'r> {
    page: &'r Page<'r>,
    selection: Selection<'r>,
    zone: &'r TimeZone,
    sink: &'r mut dyn RowSink,
    /// The ranges of keys that are still to be queried, with the next one last.
    ranges: Vec<&'r [String]>,
    /// How many more rows the page takes.
    room: Option<u64>,
    last: Option<Vec<ColumnData<'static>>>,
}

impl<'r> Receiver<'r> {
    pub fn new<'p: 'r>(
        PageRequest { page, sink, .. }: PageRequest<'p>,
        relation: &Relation,
        zone: &'r TimeZone,
    ) -> anyhow::Result<Self> {
        relation.refuse_new_masks(&page.columns)?;
        let (selection, ranges) = (Selection::new(page, relation), query::ranges(page));
        Ok(Self { page, selection, zone, sink, ranges, room: page.limit, last: None })
    }

    pub fn wants_rows(&self) -> bool {
        !self.ranges.is_empty() && self.room != Some(0)
    }

    /// Adds the statement for its next range.
    pub fn ask(&mut self, selects: &mut Selects) -> anyhow::Result<()> {
        let range = self.ranges.pop().unwrap_or_default();
        selects.add(self.page, &self.selection, range, self.room)
    }

    pub fn accept(&mut self, row: tiberius::Row) -> anyhow::Result<()> {
        let Self { page, selection, zone, sink, room, last, .. } = self;
        let row = row.into_iter().collect_vec();
        if let (Fingerprints::InPlaceOfRows, [sum, count]) = (page.fingerprints, &row[..]) {
            if !decode::is_null(count) {
                let count = decode::exact(count)?.parse()?;
                *room = room.map(|rows| rows.saturating_sub(count));
                sink.add_fingerprint(decode::exact(sum)?.parse()?, count);
            }
            return Ok(());
        }
        if let (Fingerprints::WithRows, Some(fingerprint)) = (page.fingerprints, row.last()) {
            sink.add_fingerprint(decode::exact(fingerprint)?.parse()?, 0);
        }
        *room = room.map(|rows| rows.saturating_sub(1));
        let row = last.insert(row);
        let write = |index, sink: &mut dyn ValueSink| selection.write(row, index, zone, sink);
        sink.accept(&write, &|| selection.position(row))?;
        // Only its position is still needed, and it may be large.
        for index in (0..page.columns.len()).filter(|index| !page.key.contains(index)) {
            row[index] = ColumnData::Bit(None);
        }
        Ok(())
    }

    pub fn end(self) -> anyhow::Result<()> {
        let Some(row) = self.last else { return Ok(()) };
        self.selection.position(&row).map(|position| self.sink.end_at(position))
    }
}
