//! The transaction of one page, or of one page each of several tables. It locks the tables, answers
//! questions about them, and reads the rows.

use std::sync::Arc;
use std::time::Duration;

use discovery_core::TableName;
use futures::FutureExt;
use itertools::Itertools;
use postgres_protocol::escape::escape_literal;
use tokio_postgres::types::Type;

use super::batch::{self, Batch};
use super::snapshot;
use super::spelling;
use crate::charset::Charset;
use crate::errors;
use crate::link::{END_OF_PAGE, Link, Parameter};
use crate::prepared::Prepared;
use crate::row::Row;

/// Far below `deadlock_timeout`, so that the server never ends another's transaction for our sake.
const LOCK_WAIT_AMONG_SEVERAL: Duration = Duration::from_millis(10);

/// Rolls back when it is dropped, so that a failure leaves the connection fit for the next table.
pub(super) struct ReadTransaction<'r> {
    pub link: &'r Arc<Link>,
    prepared: &'r Prepared,
    /// If so, it is only a part of the snapshot's transaction.
    pub is_in_snapshot: bool,
    has_ended: bool,
}

impl<'r> ReadTransaction<'r> {
    pub fn new(link: &'r Arc<Link>, prepared: &'r Prepared, is_in_snapshot: bool) -> Self {
        Self { link, prepared, is_in_snapshot, has_ended: false }
    }

    /// It never commits, so nothing that a view or a condition has done can last.
    fn ending(&self) -> &'static str {
        if self.is_in_snapshot { END_OF_PAGE } else { "ROLLBACK" }
    }

    pub fn charset(&self) -> Charset {
        self.link.charset
    }

    pub async fn begin(&self, tables: &[&TableName]) -> anyhow::Result<()> {
        let Link { client, charset, server, watchdog, .. } = &**self.link;
        let lock_wait =
            if tables.len() > 1 { LOCK_WAIT_AMONG_SEVERAL } else { server.statement_timeout };
        let lock =
            |table: &&TableName| format!("SELECT FROM ONLY {} LIMIT 0", spelling::table(table));
        let mut opening = String::new();
        if !self.is_in_snapshot {
            // At a stricter level, a table that was rewritten while we waited for its lock would look empty.
            opening = snapshot::opening("BEGIN ISOLATION LEVEL READ COMMITTED, READ ONLY");
        }
        opening += &include_str!("../../sql/begin_page.sql")
            .replace("{milliseconds}", &lock_wait.as_millis().to_string())
            .replace("{client_encoding}", charset.client_encoding())
            .replace("{locking_selects}", &tables.iter().map(lock).join("; "));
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

    /// For a query that every page repeats, and whose one parameter is the tables' quoted names.
    pub async fn ask_about<T>(
        &self,
        sql: &str,
        tables: &[&TableName],
        decode: impl FnMut(&Row) -> anyhow::Result<T>,
    ) -> anyhow::Result<Vec<T>> {
        let names = tables.iter().map(|name| spelling::table(name)).collect_vec();
        // Between transactions a pooler may swap the connection, and SQL text can only be in UTF-8.
        if self.is_in_snapshot && !self.charset().is_decoded_here() {
            let list = format!("ARRAY[{}]", names.iter().map(|it| escape_literal(it)).format(", "));
            let execute = async |sql: String| snapshot::run(self.link, &sql).await.map(drop);
            if let Some(call) = self.prepared.call(sql, ("text[]", &list), execute).await? {
                return self.ask(&call, &[], decode).await;
            }
        }
        let names = self.charset().encode_all(names.iter().map(String::as_str));
        self.ask(sql, &[(&names, Type::TEXT_ARRAY)], decode).await
    }

    pub async fn finish_with(
        mut self,
        selects: Vec<String>,
        mut accept: impl FnMut(Batch) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let (mut batches, ending) =
            batch::gather(self.link, "ROLLBACK TO for_rows", selects, self.ending());
        let exchange = async {
            while let Some(batch) = batches.recv().await {
                accept(batch)?;
            }
            ending.await?.map_err(|error| errors::of_rows(&error))
        };
        self.link.watchdog.guard(exchange).await??;
        self.has_ended = true;
        Ok(())
    }
}

impl Drop for ReadTransaction<'_> {
    fn drop(&mut self) {
        if !self.has_ended {
            // The driver queues a query when it is first polled, and needs no one to await the answer.
            self.link.client.batch_execute(self.ending()).now_or_never();
        }
    }
}
