//! Takes the rows of one page.

use anyhow::Context;
use discovery_core::backend::{Fingerprints, Page, PageRequest, RowSink, ValueSink};

use super::assembly::{Assembled, Assembly};
use super::batch::{Batch, OwnedRow, RawRow};
use super::composites::Composites;
use super::relation::Relation;
use super::selection::Selection;
use super::stored::{Decoding, StoredRow};
use super::transaction::ReadTransaction;
use super::{binary, partitions, query};

pub(super) struct Receiver<'r> {
    pub select: String,
    selection: Selection<'r>,
    fingerprints: Fingerprints,
    sink: &'r mut dyn RowSink,
    large: Assembly,
    /// The position of the last row. Only that of a page's last row has to be exact.
    last: Option<anyhow::Result<Vec<String>>>,
}

impl<'r> Receiver<'r> {
    pub async fn new(
        PageRequest { table, page, sink }: PageRequest<'r>,
        relations: &[Relation],
        transaction: &ReadTransaction<'_>,
    ) -> anyhow::Result<Self> {
        let relation = &relations[table];
        let composites = Composites::fetch(transaction, relation.id, &page.columns).await?;
        let selection =
            Selection::new(page, &composites, transaction.charset(), relation.is_in_utc);
        let filter = partitions::filter(transaction, page).await?;
        Ok(Self {
            select: query::select(&Page { filter, ..page.clone() }, &selection, relation),
            selection,
            fingerprints: page.fingerprints,
            sink,
            large: Assembly::default(),
            last: None,
        })
    }

    pub fn accept(&mut self, batch: &Batch) -> anyhow::Result<()> {
        if self.fingerprints == Fingerprints::InPlaceOfRows {
            return batch.rows().try_for_each(|row| self.accept_sum(row));
        }
        let slice_place =
            self.selection.expressions.len() + usize::from(self.fingerprints != Fingerprints::None);
        let mut last = None;
        for row in batch.rows() {
            let Some(slice) = row.get(slice_place) else {
                self.accept_row(row)?;
                last = Some(row);
                continue;
            };
            let row = match self.large.add(slice, self.sink.scratch_folder())? {
                None => continue,
                Some(Assembled::InMemory(row)) => self.accept_row(row.as_raw()).map(|()| row)?,
                Some(Assembled::OnDisk(row)) => self.accept_large(&row)?,
            };
            (self.last, last) = (Some(self.selection.position(row.as_raw())), None);
        }
        self.last = last.map(|row| self.selection.position(row)).or(self.last.take());
        Ok(())
    }

    fn accept_sum(&mut self, row: RawRow<'_>) -> anyhow::Result<()> {
        let sum = str::from_utf8(row.get(0).unwrap_or_default())?.parse()?;
        self.sink.add_fingerprint(sum, number(row, 1)?.unsigned_abs());
        Ok(())
    }

    #[inline]
    fn accept_row(&mut self, row: RawRow<'_>) -> anyhow::Result<()> {
        self.add_fingerprint(row)?;
        let selection = &self.selection;
        let write = |index: usize, json: &mut dyn ValueSink| selection.write(row, index, json);
        self.sink.accept(&write, &|| selection.position(row))
    }

    /// Returns its key.
    fn accept_large(&mut self, row: &StoredRow) -> anyhow::Result<OwnedRow> {
        let fingerprint_place = self.selection.expressions.len();
        let key = row.load(self.selection.places_of_key().chain([fingerprint_place]))?;
        self.add_fingerprint(key.as_raw())?;
        let selection = &self.selection;
        self.sink
            .accept_large(&Decoding { row, selection }, &|| selection.position(key.as_raw()))?;
        Ok(key)
    }

    fn add_fingerprint(&mut self, row: RawRow<'_>) -> anyhow::Result<()> {
        if self.fingerprints == Fingerprints::WithRows {
            self.sink.add_fingerprint(number(row, self.selection.expressions.len())?.into(), 0);
        }
        Ok(())
    }

    pub fn end(self) -> anyhow::Result<()> {
        self.last.transpose()?.into_iter().for_each(|position| self.sink.end_at(position));
        Ok(())
    }
}

fn number(row: RawRow<'_>, place: usize) -> anyhow::Result<i64> {
    row.get(place).and_then(binary::integer).context("a number is missing")
}
