//! One pass over a table: in key order and in pages, or all at once where it has no key.

use anyhow::{Context, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tracing::warn;

use super::template::Template;
use super::{Page, Reader, Row, RowSink};
use crate::key::Key;
use crate::{Binding, Column, TableName, ValueType};

/// The most rows that a page asks for.
pub const PAGE_ROWS: u64 = 10_000;
/// Small, because the size of the rows is not yet known.
const FIRST_PAGE_ROWS: u64 = 1_000;
/// Pages of large rows are shortened to about this.
const PAGE_BYTES: u64 = 32 << 20;
const BOOKMARK_VERSION: u32 = 1;

/// How far a scan has come. Users store these, in checkpoints and beside catalogs.
///
/// Every field is always written, so that one bookmark replaces another under a merge patch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bookmark {
    version: u32,
    pub rows: u64,
    /// The name and type of each column that the rows are sorted by.
    key: Vec<[String; 2]>,
    /// Their collations, if any is text. Under others, the rows that are left would be other rows.
    collations: Vec<String>,
    /// Their values in the last row, spelt so that the server reads them back exactly.
    after: Vec<String>,
    pub done: bool,
}

impl Bookmark {
    pub fn parse(saved: &Value) -> anyhow::Result<Self> {
        let version = saved["version"].as_u64().unwrap_or_default();
        ensure!(
            version <= BOOKMARK_VERSION.into(),
            "it has version {version}, which is newer than this program; upgrade sql-discover"
        );
        let is_whole = |it: &Self| it.after.is_empty() || it.after.len() == it.key.len();
        Self::deserialize(saved)
            .ok()
            .filter(is_whole)
            .context("it is not one that sql-discover wrote")
    }
}

pub struct Scan<'b> {
    table: &'b TableName,
    columns: Vec<&'b Column>,
    /// Positions in `columns`.
    order: Vec<usize>,
    template: Template<'b>,
    bookmark: Bookmark,
    page_rows: u64,
}

impl<'b> Scan<'b> {
    /// Sorts by the table's own key, which has an index, whichever key the documents have.
    pub fn new(binding: &'b Binding<'_>) -> Self {
        Self::sorted_by(binding, &Key::choose(&binding.details).columns)
    }

    pub fn unordered(binding: &'b Binding<'_>) -> Self {
        Self::sorted_by(binding, &[])
    }

    fn sorted_by(binding: &'b Binding<'_>, key: &[usize]) -> Self {
        let (positions, columns): (Vec<_>, Vec<_>) = binding.readable_columns().unzip();
        let order =
            key.iter().filter_map(|column| positions.binary_search(column).ok()).collect_vec();
        let identity =
            |&index: &usize| [&columns[index].name, &columns[index].ty.spelling].map(String::clone);
        let bookmark = Bookmark {
            version: BOOKMARK_VERSION,
            rows: 0,
            key: order.iter().map(identity).collect(),
            collations: Vec::new(),
            after: Vec::new(),
            done: false,
        };
        let (table, template) = (binding.table(), Template::new(binding));
        Self { table, columns, order, template, bookmark, page_rows: FIRST_PAGE_ROWS }
    }

    pub fn is_ordered(&self) -> bool {
        !self.order.is_empty()
    }

    pub fn bookmark(&self) -> &Bookmark {
        &self.bookmark
    }

    /// A scan without an order passes over as many rows as were read, which may be other rows.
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
        if !self.bookmark.after.is_empty()
            && self.collations(reader).await? != self.bookmark.collations
        {
            warn!(
                "{} is read from its beginning, because its key's collation has changed",
                self.table
            );
            (self.bookmark.rows, self.bookmark.after) = (0, Vec::new());
        }
        let page = Page {
            table: self.table,
            columns: &self.columns,
            key: &self.order,
            after: &self.bookmark.after,
            collations: &self.bookmark.collations,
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
            emit,
        };
        let last_key = reader.read(&page, &mut sink).await?;

        self.bookmark.done = page.limit.is_none_or(|limit| sink.rows < limit);
        if !self.bookmark.done && page.after.is_empty() {
            self.bookmark.collations = self.collations(reader).await?;
        }
        self.bookmark.rows += sink.rows;
        if let Some(row_bytes) = sink.bytes.checked_div(sink.rows) {
            self.bookmark.after = last_key;
            self.page_rows = (PAGE_BYTES / row_bytes).clamp(1, PAGE_ROWS);
        }
        Ok(())
    }

    async fn collations(&self, reader: &dyn Reader) -> anyhow::Result<Vec<String>> {
        let key = self.order.iter().map(|&index| self.columns[index]).collect_vec();
        if !key.iter().any(|column| matches!(column.ty.value, ValueType::Text { .. })) {
            return Ok(Vec::new());
        }
        let mut collations = reader.collations(self.table).await?;
        Ok(key.iter().map(|column| collations.remove(&column.name).unwrap_or_default()).collect())
    }
}

struct Documents<'s, F> {
    template: &'s Template<'s>,
    /// The number of the page's first row.
    first: u64,
    rows: u64,
    bytes: u64,
    document: Vec<u8>,
    emit: F,
}

impl<F: FnMut(&[u8]) -> anyhow::Result<()> + Send> RowSink for Documents<'_, F> {
    fn accept(&mut self, row: &Row<'_>) -> anyhow::Result<()> {
        self.document.clear();
        self.template.fill(row, self.first + self.rows, &mut self.document)?;
        self.rows += 1;
        self.bytes += self.document.len() as u64;
        (self.emit)(&self.document)
    }
}
