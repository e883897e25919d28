//! One pass over a table: in key order and in pages, or all at once where it has no key.

use anyhow::{Context, bail, ensure};
use itertools::Itertools;
use tracing::warn;

use super::order::Order;
use super::template::{Filled, Template};
use super::{Bookmark, Layout};
use crate::backend::{Definition, Page, Reader, Row, RowSink};
use crate::model::{Column, FailureKind, Table, TableName, ValueType};

/// The most rows that a page asks for.
pub const PAGE_ROWS: u64 = 10_000;
/// Small, because the size of the rows is not yet known.
const FIRST_PAGE_ROWS: u64 = 1_000;
/// Pages of large rows are shortened to about this.
const PAGE_BYTES: u64 = 32 << 20;

pub struct Scan<'t> {
    table: &'t TableName,
    /// Those that the query selects.
    columns: Vec<&'t Column>,
    /// Indexes into `columns`.
    key: Vec<usize>,
    template: Template<'t>,
    bookmark: Bookmark,
    page_rows: u64,
    inexact_key: Option<&'t Column>,
}

impl<'t> Scan<'t> {
    /// Sorts by the table's own key, which has an index, even if the layout has another key.
    pub fn new(table: &'t Table, layout: Layout<'t>) -> Self {
        // Backends cannot start a page after an array, or after a value of unknown type.
        let key = table.key_among(ValueType::is_scalar);
        Self::sorted_by(table, layout, &key.map(|key| key.columns).unwrap_or_default())
    }

    pub fn unordered(table: &'t Table, layout: Layout<'t>) -> Self {
        Self::sorted_by(table, layout, &[])
    }

    fn sorted_by(table: &'t Table, layout: Layout<'t>, key: &[usize]) -> Self {
        let mut selected = key.to_vec();
        layout.properties.iter().for_each(|property| property.add_columns_to(&mut selected));
        selected.sort_unstable();
        selected.dedup();
        let column = |&index: &usize| &table.details.columns[index];
        Self {
            table: &table.name,
            columns: selected.iter().map(column).collect(),
            key: key.iter().filter_map(|index| selected.binary_search(index).ok()).collect(),
            template: Template::new(table, layout, &selected),
            bookmark: Bookmark::before_first_row(key.iter().map(column)),
            page_rows: FIRST_PAGE_ROWS,
            inexact_key: None,
        }
    }

    pub fn is_ordered(&self) -> bool {
        !self.key.is_empty()
    }

    pub fn bookmark(&self) -> &Bookmark {
        &self.bookmark
    }

    /// After a failure: the key column whose value could not be written exactly, if that was the cause.
    pub fn inexact_key(&self) -> Option<&'t Column> {
        self.inexact_key
    }

    /// A scan without an order skips as many rows as were read. If the table has changed since,
    /// those may not be the same rows.
    pub fn resume(&mut self, saved: Bookmark) {
        if saved.key == self.bookmark.key {
            self.bookmark = saved;
        } else {
            warn!("{} is read from its beginning, because its key has changed", self.table);
        }
    }

    /// Reads to the end of the table, or for `limit` more rows.
    pub async fn read(
        &mut self,
        reader: &dyn Reader,
        limit: Option<u64>,
        mut emit: impl FnMut(&[u8]) -> anyhow::Result<()> + Send,
    ) -> anyhow::Result<()> {
        let end = limit.map(|limit| self.bookmark.rows.saturating_add(limit));
        while !self.bookmark.done && end.is_none_or(|end| self.bookmark.rows < end) {
            self.read_page(reader, end.map(|end| end - self.bookmark.rows), &mut emit).await?;
        }
        Ok(())
    }

    /// Runs one query, and moves the bookmark past its rows.
    pub async fn read_page(
        &mut self,
        reader: &dyn Reader,
        limit: Option<u64>,
        emit: impl FnMut(&[u8]) -> anyhow::Result<()> + Send,
    ) -> anyhow::Result<()> {
        let table = self.table;
        self.advance(reader, limit, emit)
            .await
            .with_context(|| format!("cannot read the rows of {table}"))
    }

    async fn advance(
        &mut self,
        reader: &dyn Reader,
        limit: Option<u64>,
        emit: impl FnMut(&[u8]) -> anyhow::Result<()> + Send,
    ) -> anyhow::Result<()> {
        let (definition, hold) = reader.hold(self.table).await?;
        self.check_columns(&definition)?;
        self.follow_order(&definition);
        let page = Page {
            table: self.table,
            columns: &self.columns,
            key: &self.key,
            after: &self.bookmark.after,
            collations: &self.bookmark.order.collations,
            skip: if self.is_ordered() { 0 } else { self.bookmark.rows },
            // Servers count rows in signed numbers.
            limit: (limit.map(|limit| limit.min(u64::MAX >> 2)).into_iter())
                .chain(self.is_ordered().then_some(self.page_rows))
                .min(),
        };
        let mut sink = Documents {
            template: &self.template,
            first: self.bookmark.rows,
            rows: 0,
            bytes: 0,
            document: Vec::new(),
            inexact_key: &mut self.inexact_key,
            emit,
        };
        let last_key = hold.read(&page, &mut sink).await?;
        let Documents { rows, bytes, .. } = sink;

        ensure!(
            page.after.is_empty() || last_key != page.after,
            "a page ended on the same key as the one before it, so the read would never end; if the \
             key is masked for this login, let it see the true values, or exclude the table"
        );
        self.bookmark.done = page.limit.is_none_or(|limit| rows < limit);
        self.bookmark.rows += rows;
        if let Some(row_bytes) = bytes.checked_div(rows) {
            self.bookmark.after = last_key;
            self.page_rows = (PAGE_BYTES / row_bytes).clamp(1, PAGE_ROWS);
        }
        Ok(())
    }

    /// Rows of columns that have changed might not fit the schema, or sort as they did.
    fn check_columns(&self, definition: &Definition) -> anyhow::Result<()> {
        for column in &self.columns {
            let change = match definition.get(&column.name) {
                None => "is gone, or hidden from this login",
                Some(now) if now.spelling != column.ty.spelling => "has another type now",
                Some(now) if now.nullable && !column.nullable => "can hold null now",
                Some(_) => continue,
            };
            let cause = format!("its column {:?} {change}", column.name);
            return Err(FailureKind::ChangedMeanwhile.because(cause));
        }
        Ok(())
    }

    /// Goes back to the first row if the rows no longer sort as they did when the position was taken.
    fn follow_order(&mut self, definition: &Definition) {
        let key = self.key.iter().map(|&index| self.columns[index]).collect_vec();
        let has_text = key.iter().any(|column| matches!(column.ty.value, ValueType::Text { .. }));
        let parts = key.iter().filter_map(|column| definition.get(&column.name)).collect_vec();
        let current = Order::of(&parts, has_text);
        if let Some(change) = self.bookmark.order.change_to(&current) {
            warn!("{} is read from its beginning, because {change}", self.table);
            (self.bookmark.rows, self.bookmark.after) = (0, Vec::new());
        }
        self.bookmark.order = current;
    }
}

struct Documents<'s, 't, F> {
    template: &'s Template<'t>,
    /// The number of the page's first row.
    first: u64,
    rows: u64,
    bytes: u64,
    document: Vec<u8>,
    inexact_key: &'s mut Option<&'t Column>,
    emit: F,
}

impl<F: FnMut(&[u8]) -> anyhow::Result<()> + Send> RowSink for Documents<'_, '_, F> {
    fn accept(&mut self, row: &Row<'_>) -> anyhow::Result<()> {
        self.document.clear();
        let filled = self.template.fill(row, self.first + self.rows, &mut self.document)?;
        if let Filled::InexactKey(column) = filled {
            *self.inexact_key = Some(column);
            bail!(
                "a value in the key column {:?} cannot be written exactly, so two rows could share a \
                 key; this happens with a date or time that is infinite, zero, out of range or skipped \
                 by the clocks, and with text that has no exact form in Unicode; correct the value, or give the table another key",
                column.name
            );
        }
        self.rows += 1;
        self.bytes += self.document.len() as u64;
        (self.emit)(&self.document)
    }
}
