//! Turns the rows of one page into documents, and says when it is time to save a position.

use std::io::Read;
use std::mem;
use std::path::Path;
use std::sync::Arc;

use discovery_core::backend::{
    LARGE_ROW_BYTES, LargeRow, PAGE_BYTES, Position, Row, RowSink, ScratchFile,
};

use crate::plan::{Plan, QueryPurpose};
use crate::template::{Alteration, Template};
use crate::{Bookmark, KeyRange, sample};

const OVERFLOW_BYTES: u64 = PAGE_BYTES * 5 / 4;

/// What a scan hands to its caller.
#[derive(Clone, Copy)]
pub enum Step<'s> {
    Row(&'s [u8], &'s [Alteration]),
    /// A packed document that is too large for memory.
    LargeRow(&'s Arc<ScratchFile>),
    /// A page's worth of rows has gone by. The bookmark is `None` if no read could go on from here.
    Progress(Option<&'s Bookmark>),
    /// A page has turned out far larger than was meant. A scan that keeps ranges turns this into one.
    Overflow(&'s Stretch),
    /// The rows since the last such step are all that this range has.
    Range(&'s KeyRange),
    /// The indexes of the earlier ranges that still hold. It comes once, after all other ranges.
    Unchanged(&'s [usize]),
}

#[derive(Debug, thiserror::Error)]
#[error(
    "a value in the key column {column:?} cannot be written exactly, so two rows could share a key; \
     this happens with a date or time that is infinite, zero, out of range or skipped by the clocks, \
     with NaN where only numbers fit, and with text that has no exact form in Unicode; correct the value, or give the table another key"
)]
pub struct InexactKey {
    pub column: String,
}

/// When to report progress in the middle of a page.
#[derive(Clone, Copy)]
pub(crate) struct ProgressInterval {
    /// The rows before the first report, and between later ones. `None` for a page that is short enough as it is.
    pub rows: Option<(u64, u64)>,
    /// Whether a read could go on after any row. It cannot without an order, or if the next row
    /// might sort alike.
    pub has_positions: bool,
}

/// Consecutive rows of one page.
#[derive(Clone, Default)]
pub struct Stretch {
    pub(crate) rows: u64,
    pub(crate) bytes: u64,
    /// The sum of their fingerprints.
    pub(crate) fingerprint: i128,
    pub(crate) last: Option<Vec<String>>,
}

/// What has come of one query.
#[derive(Default)]
pub(crate) struct PageResult {
    pub rows: u64,
    pub bytes: u64,
    pub last: Option<Vec<String>>,
    /// Those since any overflow.
    pub rest: Stretch,
    /// The checksum of each row of a sample.
    pub sampled: Vec<u32>,
}

pub(crate) struct PageSink<'s, 't, F> {
    template: &'s Template<'t>,
    start: &'s Bookmark,
    purpose: QueryPurpose,
    columns: usize,
    may_overflow: bool,
    take: F,
    document: Vec<u8>,
    alterations: Vec<Alteration>,
    /// The counts of rows and bytes at the last report.
    reported: (u64, u64),
    pub result: PageResult,
}

impl<'s, 't, F: FnMut(Step<'_>) -> anyhow::Result<()>> PageSink<'s, 't, F> {
    pub fn new(template: &'s Template<'t>, start: &'s Bookmark, plan: &Plan<'_>, take: F) -> Self {
        let (document, alterations, reported, result) = Default::default();
        let (purpose, columns) = (plan.purpose, plan.page.columns.len());
        let may_overflow = plan.page.limit.is_some();
        Self {
            template,
            start,
            purpose,
            columns,
            may_overflow,
            take,
            document,
            alterations,
            reported,
            result,
        }
    }

    fn take_document(&mut self, position: &Position<'_>) -> anyhow::Result<()> {
        self.count(self.document.len() as u64);
        (self.take)(Step::Row(&self.document, &self.alterations))?;
        self.after_row(position)
    }

    fn take_large(&mut self, document: ScratchFile, position: &Position<'_>) -> anyhow::Result<()> {
        self.count(document.size());
        let document = Arc::new(document);
        (self.take)(Step::LargeRow(&document))?;
        self.after_row(position)
    }

    fn count(&mut self, bytes: u64) {
        self.result.rows += 1;
        self.result.bytes += bytes;
        self.result.rest.rows += 1;
        self.result.rest.bytes += bytes;
    }

    fn after_row(&mut self, position: &Position<'_>) -> anyhow::Result<()> {
        let QueryPurpose::Rows(interval) = self.purpose else { return Ok(()) };
        if self.result.rest.bytes >= OVERFLOW_BYTES && self.may_overflow && interval.has_positions {
            self.result.rest.last = Some(position()?);
            (self.take)(Step::Overflow(&mem::take(&mut self.result.rest)))?;
        }
        self.report_if_due(interval, position)
    }

    /// A page is sized by the rows before it, so it can turn out far larger than was meant.
    fn report_if_due(
        &mut self,
        interval: ProgressInterval,
        position: &Position<'_>,
    ) -> anyhow::Result<()> {
        let (rows, bytes) =
            (self.result.rows - self.reported.0, self.result.bytes - self.reported.1);
        let due =
            interval.rows.map(|(first, later)| if self.reported.0 == 0 { first } else { later });
        if bytes < PAGE_BYTES && due.is_none_or(|due| rows < due) {
            return Ok(());
        }
        self.reported = (self.result.rows, self.result.bytes);
        if !interval.has_positions {
            return (self.take)(Step::Progress(None));
        }
        let mut bookmark = self.start.clone();
        bookmark.rows += self.result.rows;
        bookmark.after = position()?;
        (self.take)(Step::Progress(Some(&bookmark)))
    }
}

impl<F: FnMut(Step<'_>) -> anyhow::Result<()> + Send> RowSink for PageSink<'_, '_, F> {
    fn accept(&mut self, row: &Row<'_>, position: &Position<'_>) -> anyhow::Result<()> {
        if matches!(self.purpose, QueryPurpose::Sample) {
            self.result.sampled.push(sample::checksum(row, self.columns)?);
        }
        let QueryPurpose::Rows(_) = self.purpose else { return Ok(()) };
        self.document.clear();
        self.alterations.clear();
        let number = self.start.rows + self.result.rows;
        self.template.fill(row, number, &mut self.document, &mut self.alterations)?;
        // It is in memory already, but the sink would make several more copies.
        if self.document.len() as u64 > LARGE_ROW_BYTES
            && let Some(folder) = self.template.scratch_folder()
        {
            let mut document = ScratchFile::new(folder)?;
            document.append(&mem::take(&mut self.document))?;
            return self.take_large(document, position);
        }
        self.take_document(position)
    }

    fn scratch_folder(&self) -> Option<&Path> {
        self.template.scratch_folder().filter(|_| matches!(self.purpose, QueryPurpose::Rows(_)))
    }

    fn accept_large(&mut self, row: &dyn LargeRow, position: &Position<'_>) -> anyhow::Result<()> {
        let document = self.template.fill_large(row)?;
        if document.size() > LARGE_ROW_BYTES {
            return self.take_large(document, position);
        }
        // Its large values were hashed.
        self.document.clear();
        document.excerpt(0..document.size()).read_to_end(&mut self.document)?;
        self.take_document(position)
    }

    fn add_fingerprint(&mut self, sum: i128, unsent: u64) {
        self.result.rest.fingerprint += sum;
        self.result.rows += unsent;
    }

    fn end_at(&mut self, position: Vec<String>) {
        self.result.rest.last = Some(position.clone());
        self.result.last = Some(position);
    }
}
