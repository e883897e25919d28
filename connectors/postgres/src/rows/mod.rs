//! Reads rows as the server's own text, which every type has, in one short transaction a page.

mod array;
mod encode;
mod query;
mod temporal;

use std::collections::HashMap;
use std::pin::pin;

use async_trait::async_trait;
use discovery_core::TableName;
use discovery_core::backend::{Connection, Page, Reader, RowSink};
use futures::TryStreamExt;
use tokio_postgres::SimpleQueryMessage;
use tokio_postgres::types::Type;
use tracing::warn;

use crate::errors;
use crate::link::Link;
use crate::transaction::Parameter;

pub(crate) struct PostgresReader(pub Link);

#[async_trait]
impl Reader for PostgresReader {
    async fn read(&self, page: &Page<'_>, sink: &mut dyn RowSink) -> anyhow::Result<Vec<String>> {
        self.0.watchdog.guard(self.exchange(page, sink)).await?
    }

    async fn collations(&self, table: &TableName) -> anyhow::Result<HashMap<String, String>> {
        let name = query::table(table);
        let parameters: [Parameter; 1] = [(&name, Type::TEXT)];
        let rows = self.0.client.query_typed(include_str!("../../sql/collations.sql"), &parameters);
        let rows = self.0.watchdog.guard(rows).await?.map_err(|error| errors::of_rows(&error))?;
        rows.iter().map(|row| Ok((row.try_get(0)?, row.try_get(1)?))).collect()
    }
}

impl PostgresReader {
    async fn exchange(
        &self,
        page: &Page<'_>,
        sink: &mut dyn RowSink,
    ) -> anyhow::Result<Vec<String>> {
        let Link { client, server, watchdog, .. } = &self.0;
        let explain = |error| errors::of_rows(&error);

        let name = query::table(page.table);
        let source = client
            .query_typed_one(include_str!("../../sql/row_source.sql"), &[(&name, Type::TEXT)])
            .await
            .map_err(explain)?;
        if source.try_get(1)? && page.after.is_empty() {
            warn!(
                "{} has row-level security, so only the rows that this login may see are read",
                page.table
            );
        }

        let begin = include_str!("../../sql/begin_page.sql")
            .replace("{milliseconds}", &server.statement_timeout.as_millis().to_string());
        let sql = format!("{begin}{}; COMMIT", query::select(page, source.try_get(0)?));
        let mut messages = pin!(client.simple_query_raw(&sql).await.map_err(explain)?);
        let mut last = None;
        while let Some(message) = messages.try_next().await.map_err(explain)? {
            watchdog.feed();
            let SimpleQueryMessage::Row(row) = message else { continue };
            sink.accept(&|index, encoder| {
                let ty = &page.columns[index].ty;
                encode::value(&ty.value, &ty.base, row.try_get(index)?, encoder)
            })?;
            last = Some(row);
        }
        let Some(last) = last else { return Ok(Vec::new()) };
        page.key.iter().map(|&index| Ok(last.try_get(index)?.unwrap_or_default().into())).collect()
    }
}

#[async_trait]
impl Connection for PostgresReader {
    async fn cancel(&self) -> anyhow::Result<()> {
        self.0.cancel().await
    }
}
