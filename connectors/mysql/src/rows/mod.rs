//! Reads rows in the text protocol, in one short transaction a page.

mod encode;
mod query;

use anyhow::anyhow;
use async_trait::async_trait;
use connector_common::Watchdog;
use discovery_core::TableName;
use discovery_core::backend::{
    ColumnDefinition, Connection, Definition, Encoder, Hold, Page, Reader, RowSink, parse_zone,
};
use itertools::Itertools;
use jiff::tz::TimeZone;
use mysql_async::Conn;
use mysql_async::prelude::Queryable;
use tokio::sync::{MappedMutexGuard, Mutex, MutexGuard};

use crate::connect::Dialer;
use crate::dialect::Dialect;
use crate::errors;
use crate::row::Row;
use crate::targeting::{Targeting, Template};

pub(crate) struct MysqlReader {
    dialer: Dialer,
    /// `None` once it is closed.
    connection: Mutex<Option<Conn>>,
    connection_id: u32,
    dialect: Dialect,
    watchdog: Watchdog,
    /// The time zone of `datetime` values, if it is known.
    zone: Option<TimeZone>,
}

impl MysqlReader {
    pub async fn open(dialer: Dialer, zone: Option<TimeZone>) -> anyhow::Result<Self> {
        let (mut connection, dialect) = dialer.connect().await?;
        let settings = dialer.with_timeout(include_str!("../../sql/row_session.sql"));
        let prepare = async {
            connection.query_drop(settings).await.map_err(errors::of_rows)?;
            connection
                .query_first(include_str!("../../sql/time_zone.sql"))
                .await
                .map_err(errors::of_rows)
        };
        let global_zone = dialer.server.in_time(prepare).await?.map(Row);
        Ok(Self {
            connection_id: connection.id(),
            dialect,
            connection: Some(connection).into(),
            watchdog: dialer.server.watchdog(),
            zone: zone.or_else(|| parse_zone(&global_zone?.text(0)).ok()),
            dialer,
        })
    }
}

#[async_trait]
impl Reader for MysqlReader {
    async fn hold(&self, table: &TableName) -> anyhow::Result<(Definition, Box<dyn Hold + '_>)> {
        let connection = MutexGuard::try_map(self.connection.lock().await, Option::as_mut)
            .map_err(|_| anyhow!("the connection is closed"))?;
        let mut transaction = PageTransaction { reader: self, connection };
        let definition = self.watchdog.guard(transaction.begin(table)).await??;
        Ok((definition, Box::new(transaction)))
    }
}

/// If its page fails, it lasts until the next one begins or the connection closes.
struct PageTransaction<'r> {
    reader: &'r MysqlReader,
    connection: MappedMutexGuard<'r, Conn>,
}

#[async_trait]
impl Hold for PageTransaction<'_> {
    async fn read(
        mut self: Box<Self>,
        page: &Page<'_>,
        sink: &mut dyn RowSink,
    ) -> anyhow::Result<Vec<String>> {
        self.reader.watchdog.guard(self.exchange(page, sink)).await?
    }
}

impl PageTransaction<'_> {
    async fn begin(&mut self, table: &TableName) -> anyhow::Result<Definition> {
        let targeting = Targeting { dialect: self.reader.dialect, schema_sizes: None };
        // The empty SELECT takes the lock on the table's definition.
        let sql = format!(
            "START TRANSACTION; SELECT NULL FROM {} LIMIT 0; {}",
            query::table(table),
            targeting.query(Template::new(include_str!("../../sql/definition.sql")), &[table])
        );
        let mut results = self.connection.query_iter(sql).await.map_err(errors::of_rows)?;
        let mut rows = Vec::new();
        for _statement in 0..3 {
            rows = results.map(Row).await.map_err(errors::of_rows)?;
        }
        // The server also returns tables whose names differ only in case or accents.
        rows.retain(|row| row.text(0) == *table.schema && row.text(1) == *table.table);
        Ok(rows.iter().map(column).collect())
    }

    async fn exchange(
        &mut self,
        page: &Page<'_>,
        sink: &mut dyn RowSink,
    ) -> anyhow::Result<Vec<String>> {
        let zone = self.reader.zone.as_ref();
        let sql = format!("{}; COMMIT", query::select(page)?);
        let doubted = query::doubts(page).map(|(index, _)| index).collect_vec();
        let first_doubt = page.columns.len() + page.key.len();
        let position =
            |row: &Row| (page.columns.len()..first_doubt).map(|at| row.text(at).into()).collect();
        let mut rows = self.connection.query_iter(sql).await.map_err(errors::of_rows)?;
        let mut last = None;
        while let Some(row) = rows.next().await.map_err(errors::of_rows)?.map(Row) {
            let write = |index: usize, encoder: &mut Encoder<'_>| {
                let doubt = doubted.iter().position(|&doubted| doubted == index);
                if doubt.is_some_and(|doubt| row.flag(first_doubt + doubt)) {
                    encoder.mark_inexact();
                }
                encode::value(&page.columns[index].ty, row.bytes(index), zone, encoder)
            };
            sink.accept(&write, &|| Ok(position(&row)))?;
            last = Some(row);
        }
        rows.drop_result().await.map_err(errors::of_rows)?;
        Ok(last.as_ref().map(position).unwrap_or_default())
    }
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

#[async_trait]
impl Connection for MysqlReader {
    async fn cancel(&self) -> anyhow::Result<()> {
        self.dialer.interrupt(&[self.connection_id]).await
    }

    async fn close(&self) {
        if let Some(connection) = self.connection.lock().await.take() {
            let _ = connection.disconnect().await;
        }
    }
}
