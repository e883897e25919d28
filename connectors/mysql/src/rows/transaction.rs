//! The transaction in which a table's definition and one page of its rows are read.

use async_trait::async_trait;
use discovery_core::TableName;
use discovery_core::backend::{ColumnDefinition, Definition, Encoder, Hold, Page, RowSink};
use mysql_async::Conn;
use mysql_async::prelude::Queryable;
use tokio::sync::MappedMutexGuard;
use tracing::warn;

use super::query::{self, Query};
use super::text_order::{INDEX_PARTS, TextOrder};
use super::zones::UTC;
use super::{MysqlReader, encode};
use crate::errors;
use crate::list::KINDS;
use crate::row::Row;
use crate::targeting::{Targeting, Template, text_literal};

const DEFINITION: Template = Template::new(include_str!("../../sql/definition.sql"));
/// MySQL 8 sorts whole JSON and spatial values, and fails if its buffer cannot hold several. A
/// buffer that always sufficed would let every sort of a large table fill the server's memory.
const LARGER_SORT_BUFFERS: [u64; 5] = [1 << 25, 1 << 27, 1 << 29, 1 << 31, 1 << 33];

/// If its page fails, it lasts until the next one begins or the connection closes.
pub(super) struct PageTransaction<'r> {
    reader: &'r MysqlReader,
    connection: MappedMutexGuard<'r, Conn>,
    /// Whether the session is in the zone of `datetime` values, and that is not UTC.
    is_local: bool,
}

impl<'r> PageTransaction<'r> {
    pub async fn begin(
        reader: &'r MysqlReader,
        mut connection: MappedMutexGuard<'r, Conn>,
        table: &TableName,
    ) -> anyhow::Result<(Definition, Self)> {
        let targeting = Targeting { dialect: reader.dialect, schema_sizes: None };
        let zone = &reader.zones.for_computing;
        let mut statements = vec![
            format!("SET time_zone = '{UTC}'"),
            "START TRANSACTION".into(),
            // This takes the lock on the table's definition.
            format!("SELECT NULL FROM {} LIMIT 0", query::table(table)),
            targeting.query(DEFINITION, &[table]),
        ];
        statements.extend((zone != UTC).then(|| targeting.query(KINDS, &[table])));

        let mut results =
            connection.query_iter(statements.join(";\n")).await.map_err(errors::of_rows)?;
        let mut answers: [Vec<Row>; 5] = Default::default();
        for rows in &mut answers[..statements.len()] {
            *rows = results.map(Row).await.map_err(errors::of_rows)?;
            rows.retain(|row| is_about(table, row));
        }
        let [.., columns, kinds] = answers;

        let is_computed =
            columns.iter().any(|row| row.flag(6)) || kinds.iter().any(|row| row.text(2) == "VIEW");
        let is_local = is_computed && zone != UTC;
        if is_local {
            let setting = format!("SET time_zone = {}", text_literal(zone));
            connection.query_drop(setting).await.map_err(errors::of_rows)?;
        }
        Ok((columns.iter().map(column).collect(), Self { reader, connection, is_local }))
    }

    async fn text_order(&mut self, page: &Page<'_>) -> anyhow::Result<TextOrder> {
        if !TextOrder::matters_to(page) {
            return Ok(TextOrder::ServersChoice);
        }
        let targeting = Targeting { dialect: self.reader.dialect, schema_sizes: None };
        let sql = targeting.query(INDEX_PARTS, &[page.table]);
        let mut parts = self.connection.query_map(sql, Row).await.map_err(errors::of_rows)?;
        parts.retain(|row| is_about(page.table, row));
        Ok(TextOrder::choose(page, &parts))
    }

    async fn exchange(
        &mut self,
        page: &Page<'_>,
        sink: &mut dyn RowSink,
    ) -> anyhow::Result<Vec<String>> {
        let zone = self.reader.zones.of_values.as_ref();
        let order = self.text_order(page).await?;
        let query = Query::new(page, self.is_local, &order)?;
        let first_doubt = page.columns.len() + page.key.len();
        let position =
            |row: &Row| (page.columns.len()..first_doubt).map(|at| row.text(at).into()).collect();

        let (mut sort_buffer, mut larger_buffers) = (None, LARGER_SORT_BUFFERS.into_iter());
        let (mut rows, mut next) = loop {
            let start = async {
                let mut rows = self.connection.query_iter(query.text(sort_buffer)).await?;
                rows.next().await.map(|first| (rows, first))
            };
            match (start.await, larger_buffers.next()) {
                (Err(error), Some(larger)) if errors::is_out_of_sort_memory(&error) => {
                    sort_buffer = Some(larger);
                }
                (started, _) => break started.map_err(errors::of_rows)?,
            }
        };
        let mut last = None;
        while let Some(row) = next.map(Row) {
            let write = |index: usize, encoder: &mut Encoder<'_>| {
                let doubt = query.doubted.iter().position(|&doubted| doubted == index);
                if doubt.is_some_and(|doubt| row.flag(first_doubt + doubt)) {
                    encoder.mark_inexact();
                }
                encode::value(&page.columns[index].ty, row.bytes(index), zone, encoder)
            };
            sink.accept(&write, &|| Ok(position(&row)))?;
            last = Some(row);
            next = rows.next().await.map_err(errors::of_rows)?;
        }
        rows.drop_result().await.map_err(errors::of_rows)?;
        Ok(last.as_ref().map(position).unwrap_or_default())
    }
}

#[async_trait]
impl Hold for PageTransaction<'_> {
    async fn read(
        mut self: Box<Self>,
        page: &Page<'_>,
        sink: &mut dyn RowSink,
    ) -> anyhow::Result<Vec<String>> {
        let zones = &self.reader.zones;
        let has_datetime = page.columns.iter().any(|column| column.ty.base == "datetime");
        if self.is_local && zones.is_approximate && has_datetime && page.after.is_empty() {
            warn!(
                "if {} computes a local time, as with FROM_UNIXTIME, it does so at today's offset of \
                 {}, because the server does not know the configured timezone; load its time zone tables",
                page.table, zones.for_computing
            );
        }
        self.reader.watchdog.guard(self.exchange(page, sink)).await?
    }
}

/// The server also returns tables whose names differ only in case or accents.
fn is_about(table: &TableName, row: &Row) -> bool {
    row.text(0) == *table.schema && row.text(1) == *table.table
}

fn column(row: &Row) -> (String, ColumnDefinition) {
    let definition = ColumnDefinition {
        spelling: row.text(3).into(),
        nullable: row.flag(4),
        collation: row.text(5).into(),
        ..ColumnDefinition::default()
    };
    (row.text(2).into(), definition)
}
