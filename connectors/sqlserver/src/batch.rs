//! Several statements about one chunk of tables, sent as one query.

use std::collections::HashMap;

use anyhow::Context;
use discovery_core::FailureKind::ChangedMeanwhile;
use discovery_core::{ListedTable, TableName};
use itertools::Itertools;
use tiberius::ToSql;

use crate::link::{Link, Row, padded, placeholders};
use crate::list;
use crate::types::Types;

/// Adds a row to what is known of its table.
pub(crate) type Decoder<T> = fn(&mut T, &Row, &Types) -> anyhow::Result<()>;

pub(crate) struct Batch<T> {
    sql: String,
    decoders: Vec<Decoder<T>>,
}

impl<T: Default> Batch<T> {
    /// Each statement picks tables by `{chunk}`, and selects a table's id first.
    pub fn new(statements: &[(&str, Decoder<T>)]) -> Self {
        Self {
            sql: statements.iter().map(|(sql, _)| sql).join(";\n"),
            decoders: statements.iter().map(|&(_, decoder)| decoder).collect(),
        }
    }

    /// Returns one result for each table, in the order given.
    pub async fn run(
        &self,
        link: &Link,
        tables: &[&ListedTable],
        types: &Types,
    ) -> anyhow::Result<Vec<T>> {
        self.run_by_ids(link, &tables.iter().map(|table| table.id).collect_vec(), types).await
    }

    pub async fn run_by_ids(
        &self,
        link: &Link,
        ids: &[u32],
        types: &Types,
    ) -> anyhow::Result<Vec<T>> {
        let ids = ids.iter().map(|id| id.cast_signed()).collect_vec();
        let mut by_id = self.send(link, &placeholders(0), &padded(&ids), types).await?;
        Ok(ids.iter().map(|id| by_id.remove(id).unwrap_or_default()).collect())
    }

    /// Runs on whichever table has this name now.
    pub async fn run_by_name(
        &self,
        link: &Link,
        name: &TableName,
        types: &Types,
    ) -> anyhow::Result<T> {
        let chunk = include_str!("../sql/named_table.sql");
        let by_id = self.send(link, chunk, &[&&*name.schema, &&*name.table], types).await?;
        // An object gets a new id when it is replaced, which can happen between two statements.
        let found = by_id.into_values().at_most_one();
        Ok(found
            .or(Err(ChangedMeanwhile.because("the table has been replaced")))?
            .unwrap_or_default())
    }

    /// The same for up to a chunk of names, at the cost of one more round trip.
    pub async fn run_by_names(
        &self,
        link: &Link,
        names: &[&TableName],
        types: &Types,
    ) -> anyhow::Result<Vec<T>> {
        let listed = list::named(link, &names.iter().copied().cloned().collect_vec()).await?;
        let find = |&name: &&TableName| listed.iter().find(|table| table.name == *name);
        let tables: Option<Vec<_>> = names.iter().map(find).collect();
        self.run(link, &tables.ok_or_else(|| ChangedMeanwhile.because("a table is gone"))?, types)
            .await
    }

    async fn send(
        &self,
        link: &Link,
        chunk: &str,
        parameters: &[&dyn ToSql],
        types: &Types,
    ) -> anyhow::Result<HashMap<i32, T>> {
        let mut sql = self.sql.replace("{chunk}", chunk);
        for column in ["vector_dimensions", "vector_base_type"] {
            sql = sql
                .replace(&format!("{{{column}}}"), if types.has_vectors { column } else { "NULL" });
        }
        let accept = |by_id: &mut HashMap<i32, T>, statement: usize, row: &Row| {
            let decode =
                self.decoders.get(statement).context("the server sent a result too many")?;
            decode(by_id.entry(row.get(0)?).or_default(), row, types)
        };
        link.query(&sql, parameters, accept).await
    }
}
