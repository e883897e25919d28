//! Turns the rows of one page into documents, and says when it is time to save a position.

use anyhow::bail;

use super::Bookmark;
use super::template::{Filled, Template};
use crate::backend::{PAGE_BYTES, PAGE_ROWS, Position, Row, RowSink};
use crate::model::Column;

/// What a scan hands to its caller.
#[derive(Clone, Copy)]
pub enum Step<'s> {
    Row(&'s [u8]),
    /// A page's worth of rows has gone by. The bookmark is `None` if no read could go on from here.
    Progress(Option<&'s Bookmark>),
}

pub(super) struct PageSink<'s, 't, F> {
    template: &'s Template<'t>,
    start: &'s Bookmark,
    /// Whether the next row might sort alike, so that a position in mid-page would pass over it.
    may_tie: bool,
    take: F,
    document: Vec<u8>,
    /// The counts of rows and bytes at which progress is next reported.
    due: (u64, u64),
    pub rows: u64,
    pub bytes: u64,
    pub inexact_key: Option<&'t Column>,
}

impl<'s, 't, F: FnMut(Step<'_>) -> anyhow::Result<()>> PageSink<'s, 't, F> {
    pub fn new(template: &'s Template<'t>, start: &'s Bookmark, may_tie: bool, take: F) -> Self {
        Self {
            template,
            start,
            may_tie,
            take,
            document: Vec::new(),
            due: (PAGE_ROWS, PAGE_BYTES),
            rows: 0,
            bytes: 0,
            inexact_key: None,
        }
    }

    /// A page is sized by the rows before it, so it can turn out far larger than was meant. A table
    /// without a key is one page, however large.
    fn report_if_due(&mut self, position: &Position<'_>) -> anyhow::Result<()> {
        let is_ordered = !self.start.key.is_empty();
        if self.bytes < self.due.1 && (is_ordered || self.rows < self.due.0) {
            return Ok(());
        }
        self.due = (self.rows + PAGE_ROWS, self.bytes + PAGE_BYTES);
        if !is_ordered || self.may_tie {
            return (self.take)(Step::Progress(None));
        }
        let mut bookmark = self.start.clone();
        bookmark.rows += self.rows;
        bookmark.after = position()?;
        (self.take)(Step::Progress(Some(&bookmark)))
    }
}

impl<F: FnMut(Step<'_>) -> anyhow::Result<()> + Send> RowSink for PageSink<'_, '_, F> {
    fn accept(&mut self, row: &Row<'_>, position: &Position<'_>) -> anyhow::Result<()> {
        self.document.clear();
        let filled = self.template.fill(row, self.start.rows + self.rows, &mut self.document)?;
        if let Filled::InexactKey(column) = filled {
            self.inexact_key = Some(column);
            bail!(
                "a value in the key column {:?} cannot be written exactly, so two rows could share a \
                 key; this happens with a date or time that is infinite, zero, out of range or \
                 skipped by the clocks, and with text that has no exact form in Unicode; correct \
                 the value, or give the table another key",
                column.name
            );
        }
        self.rows += 1;
        self.bytes += self.document.len() as u64;
        (self.take)(Step::Row(&self.document))?;
        self.report_if_due(position)
    }
}
