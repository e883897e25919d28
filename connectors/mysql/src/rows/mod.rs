//! Reads rows in the text protocol, in one short transaction a page.

mod decode;
mod expressions;
mod query;
mod receiver;
mod relation;
mod text_order;
mod transaction;
mod zones;

use anyhow::anyhow;
use async_trait::async_trait;
use discovery_core::TableName;
use discovery_core::backend::{Connection, PageTransaction, Reader};
use jiff::tz::TimeZone;
use mysql_async::Conn;
use mysql_async::prelude::Queryable;
use tokio::sync::{Mutex, MutexGuard};

use self::transaction::{MysqlPageTransaction, Settings};
use self::zones::Zones;
use crate::connect::Dialer;
use crate::errors;

pub(crate) struct MysqlReader {
    dialer: Dialer,
    /// `None` once it is closed.
    connection: Mutex<Option<Conn>>,
    connection_id: u32,
    settings: Settings,
}

impl MysqlReader {
    pub async fn open(dialer: Dialer, zone: Option<TimeZone>) -> anyhow::Result<Self> {
        let (mut connection, dialect) = dialer.connect().await?;
        let sql = include_str!("../../sql/row_session.sql");
        let prepare = async {
            connection.query_drop(sql).await.map_err(errors::of_rows)?;
            Zones::ask(&mut connection, zone).await.map_err(errors::of_rows)
        };
        let zones = dialer.server.in_time(prepare).await?;
        Ok(Self {
            connection_id: connection.id(),
            connection: Some(connection).into(),
            settings: Settings {
                dialect,
                zones,
                statement_timeout: dialer.server.statement_timeout,
                watchdog: dialer.server.watchdog(),
            },
            dialer,
        })
    }
}

#[async_trait]
impl Reader for MysqlReader {
    async fn begin_page(
        &self,
        tables: &[&TableName],
    ) -> anyhow::Result<Box<dyn PageTransaction + '_>> {
        let connection = MutexGuard::try_map(self.connection.lock().await, Option::as_mut)
            .map_err(|_| anyhow!("the connection is closed"))?;
        let begin = MysqlPageTransaction::begin(&self.settings, connection, tables);
        Ok(Box::new(self.settings.watchdog.guard(begin).await??))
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
