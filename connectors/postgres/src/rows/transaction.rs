//! The transaction of one page: it locks the table, answers questions about it, and reads the rows.

use std::pin::pin;

use discovery_core::TableName;
use futures::{FutureExt, TryStreamExt};
use tokio_postgres::{SimpleQueryMessage, SimpleQueryRow};

use super::query;
use crate::charset::Charset;
use crate::errors;
use crate::link::{Link, Parameter};
use crate::row::Row;

/// Rolls back unless its page was read, so that a failure leaves the connection fit for the next table.
pub(super) struct PageTransaction<'r> {
    link: &'r Link,
    is_committed: bool,
}

impl<'r> PageTransaction<'r> {
    pub fn new(link: &'r Link) -> Self {
        Self { link, is_committed: false }
    }

    pub fn charset(&self) -> Charset {
        self.link.charset
    }

    pub async fn begin(&self, table: &TableName) -> anyhow::Result<()> {
        let Link { client, charset, server, watchdog, .. } = self.link;
        let opening = include_str!("../../sql/begin_page.sql")
            .replace("{milliseconds}", &server.statement_timeout.as_millis().to_string())
            .replace("{client_encoding}", charset.client_encoding())
            .replace("{table}", &query::table(table));
        watchdog.guard(client.batch_execute(&opening)).await?.map_err(|it| errors::of_rows(&it))
    }

    pub async fn ask<T, C: Default + Extend<T>>(
        &self,
        sql: &str,
        parameters: &[Parameter<'_>],
        decode: impl FnMut(&Row) -> anyhow::Result<T>,
    ) -> anyhow::Result<C> {
        self.link.query(sql, parameters, decode, errors::of_rows).await
    }

    pub async fn finish_with(
        mut self,
        select: &str,
        mut accept: impl FnMut(SimpleQueryRow) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let Link { client, watchdog, .. } = self.link;
        let explain = |error| errors::of_rows(&error);
        let sql = format!("{select}; COMMIT");
        let exchange = async {
            // In a message of its own, since it restores the encoding in which the next is read.
            let restored = client.batch_execute("ROLLBACK TO for_rows");
            let (restored, messages) = futures::join!(restored, client.simple_query_raw(&sql));
            let mut messages = pin!(restored.and(messages).map_err(explain)?);
            while let Some(message) = messages.try_next().await.map_err(explain)? {
                if let SimpleQueryMessage::Row(row) = message {
                    accept(row)?;
                }
            }
            anyhow::Ok(())
        };
        watchdog.guard(exchange).await??;
        self.is_committed = true;
        Ok(())
    }
}

impl Drop for PageTransaction<'_> {
    fn drop(&mut self) {
        if !self.is_committed {
            // The driver queues a query when it is first polled, and needs no one to await the answer.
            self.link.client.batch_execute("ROLLBACK").now_or_never();
        }
    }
}
