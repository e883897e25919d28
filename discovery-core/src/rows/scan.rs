//! One pass over a table: in key order and in pages, or all at once where it has no key.

use std::collections::HashSet;

use anyhow::{Context, ensure};
use itertools::Itertools;
use tracing::warn;

use super::order::Order;
use super::sink::PageSink;
use super::template::Template;
use super::{Bookmark, Layout, Step};
use crate::backend::{Definition, Page, PageSize, Reader};
use crate::model::{Column, FailureKind, Table, TableName, ValueType};

pub struct Scan<'t> {
    table: &'t TableName,
    /// Those that the query selects.
    columns: Vec<&'t Column>,
    /// Indexes into `columns`.
    key: Vec<usize>,
    template: Template<'t>,
    bookmark: Bookmark,
    page_size: PageSize,
    page_rows: u64,
    inexact_key: Option<&'t Column>,
    /// Those that the user has been told of.
    caveats: HashSet<&'static str>,
}

impl<'t> Scan<'t> {
    /// Sorts by the table's own key, which has an index, even if the layout has another key.
    pub fn new(table: &'t Table, layout: Layout<'t>, page_size: PageSize) -> Self {
        // Backends cannot start a page after an array, or after a value of unknown type.
        let key = table.key_among(ValueType::is_scalar);
        Self::sorted_by(table, layout, &key.map(|key| key.columns).unwrap_or_default(), page_size)
    }

    pub fn unordered(table: &'t Table, layout: Layout<'t>) -> Self {
        Self::sorted_by(table, layout, &[], PageSize::default())
    }

    fn sorted_by(table: &'t Table, layout: Layout<'t>, key: &[usize], page_size: PageSize) -> Self {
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
            page_size,
            page_rows: page_size.first(),
            inexact_key: None,
            caveats: HashSet::new(),
        }
    }

    fn is_ordered(&self) -> bool {
        !self.key.is_empty()
    }

    pub fn table(&self) -> &'t TableName {
        self.table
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
        self.follow(reader, limit, |step| match step {
            Step::Row(document) => emit(document),
            Step::Progress(_) => Ok(()),
        })
        .await
    }

    /// Like [`Self::read`], for a caller that saves its position as it goes.
    pub async fn follow(
        &mut self,
        reader: &dyn Reader,
        limit: Option<u64>,
        mut take: impl FnMut(Step<'_>) -> anyhow::Result<()> + Send,
    ) -> anyhow::Result<()> {
        let table = self.table;
        let end = limit.map(|limit| self.bookmark.rows.saturating_add(limit));
        while !self.bookmark.done && end.is_none_or(|end| self.bookmark.rows < end) {
            self.read_page(reader, end.map(|end| end - self.bookmark.rows), &mut take)
                .await
                .with_context(|| format!("cannot read the rows of {table}"))?;
            take(Step::Progress(Some(&self.bookmark)))?;
        }
        Ok(())
    }

    /// Runs one query, and moves the bookmark past its rows.
    async fn read_page(
        &mut self,
        reader: &dyn Reader,
        limit: Option<u64>,
        take: impl FnMut(Step<'_>) -> anyhow::Result<()> + Send,
    ) -> anyhow::Result<()> {
        let (definition, hold) = reader.hold(self.table).await?;
        self.check_columns(&definition)?;
        self.check_key(&definition)?;
        self.follow_order(&definition);
        for caveat in definition.caveats.iter().filter(|&&caveat| self.caveats.insert(caveat)) {
            warn!("{} {caveat}", self.table);
        }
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
        let may_tie = page.key_columns().any(|column| definition.columns[&column.name].may_tie);
        let mut sink = PageSink::new(&self.template, &self.bookmark, may_tie, take);
        let last_key = hold.read(&page, &mut sink).await;
        let PageSink { rows, bytes, inexact_key, .. } = sink;
        self.inexact_key = inexact_key;
        let last_key = last_key?;

        ensure!(
            page.after.is_empty() || last_key != page.after,
            "a page ended on the same key as the one before it, so the read would never end; if the \
             key is masked for this login, let it see the true values, or exclude the table"
        );
        self.bookmark.done = page.limit.is_none_or(|limit| rows < limit);
        self.bookmark.rows += rows;
        if let Some(row_bytes) = bytes.checked_div(rows) {
            self.bookmark.after = last_key;
            self.page_rows = self.page_size.after_rows_of(row_bytes);
        }
        Ok(())
    }

    /// Rows of columns that have changed might not fit the schema, or sort as they did.
    fn check_columns(&self, definition: &Definition) -> anyhow::Result<()> {
        for column in &self.columns {
            let change = match definition.columns.get(&column.name) {
                None => "is gone, or hidden from this login",
                Some(now)
                    if (&now.spelling, now.type_id) != (&column.ty.spelling, column.ty.id) =>
                {
                    "has another type now"
                }
                Some(now) if now.nullable && !column.nullable => "can hold null now",
                Some(_) => continue,
            };
            let cause = format!("its column {:?} {change}", column.name);
            return Err(FailureKind::ChangedMeanwhile.because(cause));
        }
        Ok(())
    }

    /// Rows that share a key would be merged downstream, or fall between two pages.
    fn check_key(&self, definition: &Definition) -> anyhow::Result<()> {
        let is_in_key = |name: &String| self.key.iter().any(|&at| self.columns[at].name == *name);
        ensure!(
            !self.is_ordered() || definition.unique_keys.iter().any(|it| it.iter().all(is_in_key)),
            FailureKind::ChangedMeanwhile.because("its key is no longer unique")
        );
        Ok(())
    }

    /// Goes back to the first row if the rows no longer sort as they did when the position was taken.
    fn follow_order(&mut self, definition: &Definition) {
        let key = self.key.iter().map(|&index| self.columns[index]).collect_vec();
        let has_text = key.iter().any(|column| matches!(column.ty.value, ValueType::Text { .. }));
        let parts =
            key.iter().filter_map(|column| definition.columns.get(&column.name)).collect_vec();
        let current = Order::of(&parts, has_text);
        if let Some(change) = self.bookmark.order.change_to(&current) {
            warn!("{} is read from its beginning, because {change}", self.table);
            (self.bookmark.rows, self.bookmark.after) = (0, Vec::new());
        }
        self.bookmark.order = current;
    }
}
