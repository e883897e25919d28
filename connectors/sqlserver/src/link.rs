//! One connection, and queries whose text and parameter types never vary.
//!
//! The server compiles a plan for each distinct query. One for every chunk has been known to
//! saturate production servers, so every list has exactly one chunk's worth of parameters.

use anyhow::Context;
use connector_common::{Route, Watchdog};
use discovery_core::FailureKind;
use discovery_core::backend::CHUNK_SIZE;
use futures::TryStreamExt;
use itertools::Itertools;
use tiberius::{FromSql, Query, QueryItem, ToSql};
use tokio::sync::Mutex;

use crate::connect::{Client, Target};
use crate::errors;

/// For a catalog query that failed because of concurrent DDL.
const RETRIES: usize = 5;

pub(crate) struct Link {
    client: Mutex<Client>,
    watchdog: Watchdog,
    _route: Route,
}

impl Link {
    pub async fn open(target: &Target) -> anyhow::Result<Self> {
        let route = target.server.route().await?;
        let client = target.connect(&route).await?;
        Ok(Self { client: Mutex::new(client), watchdog: target.server.watchdog(), _route: route })
    }

    /// Runs a batch, and folds each row into the result with the index of its statement.
    pub async fn query<T: Default>(
        &self,
        sql: &str,
        parameters: &[&dyn ToSql],
        accept: impl Fn(&mut T, usize, &Row) -> anyhow::Result<()>,
    ) -> anyhow::Result<T> {
        let mut client = self.client.lock().await;
        let mut retries = 0;
        loop {
            match self.watchdog.guard(fold(&mut client, sql, parameters, &accept)).await? {
                Err(error)
                    if FailureKind::of(&error) == FailureKind::ChangedMeanwhile
                        && retries < RETRIES =>
                {
                    retries += 1
                }
                outcome => return outcome,
            }
        }
    }

    /// Sends a plain batch, whose settings and transaction outlast it.
    pub async fn execute(&self, sql: &str) -> anyhow::Result<()> {
        let mut client = self.client.lock().await;
        let exchange = async { client.simple_query(sql).await?.into_results().await };
        self.watchdog.guard(exchange).await?.map(drop).map_err(|error| errors::of_query(&error))
    }

    /// Hands on a table's rows as they arrive. It never retries, since some rows may already be written.
    pub async fn stream(
        &self,
        query: Query<'_>,
        mut accept: impl FnMut(tiberius::Row) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let mut client = self.client.lock().await;
        let exchange = async {
            let explain = |error| errors::of_rows(&error);
            let mut rows = query.query(&mut client).await.map_err(explain)?.into_row_stream();
            while let Some(row) = rows.try_next().await.map_err(explain)? {
                accept(row)?;
            }
            Ok(())
        };
        self.watchdog.guard(exchange).await?
    }

    /// Runs one statement, and decodes each of its rows.
    pub async fn rows<T>(
        &self,
        sql: &str,
        parameters: &[&dyn ToSql],
        decode: impl Fn(&Row) -> anyhow::Result<T>,
    ) -> anyhow::Result<Vec<T>> {
        self.query(sql, parameters, |rows: &mut Vec<T>, _, row| {
            decode(row).map(|row| rows.push(row))
        })
        .await
    }
}

async fn fold<T: Default>(
    client: &mut Client,
    sql: &str,
    parameters: &[&dyn ToSql],
    accept: impl Fn(&mut T, usize, &Row) -> anyhow::Result<()>,
) -> anyhow::Result<T> {
    let mut decoded = T::default();
    let explain = |error| errors::of_query(&error);
    let mut items = client.query(sql, parameters).await.map_err(explain)?;
    while let Some(item) = items.try_next().await.map_err(explain)? {
        if let QueryItem::Row(row) = item {
            accept(&mut decoded, row.result_index(), &Row(row))?;
        }
    }
    Ok(decoded)
}

/// `@P1,…,@P100` for the first list of a query, and so on.
pub(crate) fn placeholders(list: usize) -> String {
    (1..=CHUNK_SIZE).map(|number| format!("@P{}", list * CHUNK_SIZE + number)).join(",")
}

/// Fills a list's placeholders, repeating values as needed.
pub(crate) fn padded<T: ToSql>(values: &[T]) -> Vec<&dyn ToSql> {
    values.iter().cycle().take(CHUNK_SIZE).map(|value| value as &dyn ToSql).collect()
}

/// Checked reads. The driver's plain getter panics on a mismatch, and queries cast all numbers
/// and flags to `int` because it converts none.
pub(crate) struct Row(tiberius::Row);

impl Row {
    pub fn optional<'a, T: FromSql<'a>>(&'a self, index: usize) -> anyhow::Result<Option<T>> {
        self.0.try_get(index).context("the catalog has a value of an unexpected type")
    }

    pub fn get<'a, T: FromSql<'a>>(&'a self, index: usize) -> anyhow::Result<T> {
        self.optional(index)?.context("the catalog has a null where a value belongs")
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.columns().iter().map(tiberius::Column::name)
    }

    pub fn flag(&self, index: usize) -> anyhow::Result<bool> {
        Ok(self.get::<i32>(index)? != 0)
    }
}
