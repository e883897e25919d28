//! Reads rows as the server's own text, which every type has, in one short transaction a page.

mod array;
mod encode;
mod query;
mod temporal;

use std::pin::pin;

use async_trait::async_trait;
use discovery_core::TableName;
use discovery_core::backend::{
    ColumnDefinition, Connection, Definition, Encoder, Hold, Page, Reader, RowSink,
};
use futures::{FutureExt, TryStreamExt};
use tokio_postgres::types::Type;
use tokio_postgres::{Row, SimpleQueryMessage, SimpleQueryRow};
use tracing::warn;

use crate::errors;
use crate::link::Link;
use crate::transaction::Parameter;

pub(crate) struct PostgresReader(Link);

impl PostgresReader {
    pub async fn prepare(link: Link) -> anyhow::Result<Self> {
        let settings = link.client.batch_execute(include_str!("../../sql/row_session.sql"));
        link.watchdog.guard(settings).await?.map_err(|error| errors::of_query(&error))?;
        Ok(Self(link))
    }
}

#[async_trait]
impl Reader for PostgresReader {
    async fn hold(&self, table: &TableName) -> anyhow::Result<(Definition, Box<dyn Hold + '_>)> {
        let Link { client, server, watchdog, .. } = &self.0;
        let name = query::table(table);
        let opening = include_str!("../../sql/begin_page.sql")
            .replace("{milliseconds}", &server.statement_timeout.as_millis().to_string())
            .replace("{table}", &name);
        let parameters: [Parameter; 1] = [(&name, Type::TEXT)];

        let mut transaction = PageTransaction::new(&self.0);
        // Joined rather than raced, so that the error is the first query's and not a knock-on.
        let (begun, source, columns) = watchdog
            .guard(futures::future::join3(
                client.batch_execute(&opening),
                client.query_typed_one(include_str!("../../sql/row_source.sql"), &parameters),
                client.query_typed(include_str!("../../sql/definition.sql"), &parameters),
            ))
            .await?;
        let explain = |error| errors::of_rows(&error);
        let source = begun.and(source).map_err(explain)?;
        transaction.is_partitioned = source.try_get(0)?;
        transaction.has_row_security = source.try_get(1)?;
        let definition = columns.map_err(explain)?.iter().map(column).collect::<Result<_, _>>()?;
        Ok((definition, Box::new(transaction)))
    }
}

fn column(row: &Row) -> anyhow::Result<(String, ColumnDefinition)> {
    let definition = ColumnDefinition {
        spelling: row.try_get(1)?,
        nullable: row.try_get(2)?,
        collation: row.try_get(3)?,
        labels: row.try_get(4)?,
        may_tie: row.try_get(5)?,
    };
    Ok((row.try_get(0)?, definition))
}

/// Rolls back unless its page was read, so that a failure leaves the connection fit for the next table.
struct PageTransaction<'r> {
    link: &'r Link,
    is_partitioned: bool,
    has_row_security: bool,
    is_committed: bool,
}

#[async_trait]
impl Hold for PageTransaction<'_> {
    async fn read(
        mut self: Box<Self>,
        page: &Page<'_>,
        sink: &mut dyn RowSink,
    ) -> anyhow::Result<Vec<String>> {
        if self.has_row_security && page.after.is_empty() {
            warn!(
                "{} has row-level security, so only the rows that this login may see are read",
                page.table
            );
        }
        let last_key = self.link.watchdog.guard(self.exchange(page, sink)).await??;
        self.is_committed = true;
        Ok(last_key)
    }
}

impl<'r> PageTransaction<'r> {
    fn new(link: &'r Link) -> Self {
        Self { link, is_partitioned: false, has_row_security: false, is_committed: false }
    }

    async fn exchange(
        &self,
        page: &Page<'_>,
        sink: &mut dyn RowSink,
    ) -> anyhow::Result<Vec<String>> {
        let explain = |error| errors::of_rows(&error);
        let select = query::select(page, self.is_partitioned);
        let sql = format!("ROLLBACK TO for_rows; {select}; COMMIT");
        let mut messages = pin!(self.link.client.simple_query_raw(&sql).await.map_err(explain)?);
        let position = |row: &SimpleQueryRow| {
            page.key.iter().map(|&at| Ok(row.try_get(at)?.unwrap_or_default().into())).collect()
        };
        let mut last = None;
        while let Some(message) = messages.try_next().await.map_err(explain)? {
            let SimpleQueryMessage::Row(row) = message else { continue };
            let write = |index: usize, encoder: &mut Encoder<'_>| {
                let ty = &page.columns[index].ty;
                encode::value(&ty.value, &ty.base, row.try_get(index)?, encoder)
            };
            sink.accept(&write, &|| position(&row))?;
            last = Some(row);
        }
        last.as_ref().map_or(Ok(Vec::new()), position)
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

#[async_trait]
impl Connection for PostgresReader {
    async fn cancel(&self) -> anyhow::Result<()> {
        self.0.cancel().await
    }
}
