//! Reads rows in the text protocol, one statement a page.

mod encode;
mod query;

use std::collections::HashMap;

use anyhow::Context;
use async_trait::async_trait;
use connector_common::Watchdog;
use discovery_core::TableName;
use discovery_core::backend::{Connection, Page, Reader, RowSink, parse_zone};
use jiff::tz::TimeZone;
use mysql_async::Conn;
use mysql_async::prelude::Queryable;
use tokio::sync::Mutex;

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

    async fn exchange(
        &self,
        page: &Page<'_>,
        sink: &mut dyn RowSink,
    ) -> anyhow::Result<Vec<String>> {
        let mut connection = self.connection.lock().await;
        let connection = connection.as_mut().context("the connection is closed")?;
        let mut rows =
            connection.query_iter(query::select(page)?).await.map_err(errors::of_rows)?;
        let mut last = None;
        while let Some(row) = rows.next().await.map_err(errors::of_rows)?.map(Row) {
            self.watchdog.feed();
            sink.accept(&|index, encoder| {
                encode::value(
                    &page.columns[index].ty,
                    row.bytes(index),
                    self.zone.as_ref(),
                    encoder,
                )
            })?;
            last = Some(row);
        }
        let Some(last) = last else { return Ok(Vec::new()) };
        Ok((0..page.key.len()).map(|part| last.text(page.columns.len() + part).into()).collect())
    }
}

#[async_trait]
impl Reader for MysqlReader {
    async fn read(&self, page: &Page<'_>, sink: &mut dyn RowSink) -> anyhow::Result<Vec<String>> {
        self.watchdog.guard(self.exchange(page, sink)).await?
    }

    async fn collations(&self, table: &TableName) -> anyhow::Result<HashMap<String, String>> {
        let targeting = Targeting { dialect: self.dialect, schema_sizes: None };
        let sql =
            targeting.query(Template::new(include_str!("../../sql/collations.sql")), &[table]);
        let mut connection = self.connection.lock().await;
        let rows = connection.as_mut().context("the connection is closed")?.query(sql);
        let rows = self.watchdog.guard(rows).await?.map_err(errors::of_query)?.into_iter().map(Row);
        let own = rows.filter(|row| row.text(0) == *table.schema && row.text(1) == *table.table);
        Ok(own.map(|row| (row.text(2).into(), row.text(3).into())).collect())
    }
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
