//! Several statements about one chunk of tables, sent as one query.

use std::collections::HashMap;

use anyhow::Context;
use discovery_core::ListedTable;
use itertools::Itertools;

use crate::link::{Link, Row, padded, placeholders};
use crate::types::Types;

/// Adds a row to what is known of its table.
type Decoder<T> = fn(&mut T, &Row, &Types) -> anyhow::Result<()>;

pub(crate) struct Batch<T> {
    sql: String,
    decoders: Vec<Decoder<T>>,
}

impl<T: Default> Batch<T> {
    /// Each statement picks tables by `{chunk}`, and selects a table's id first.
    pub fn new(statements: &[(&str, Decoder<T>)]) -> Self {
        Self {
            sql: statements
                .iter()
                .map(|(sql, _)| sql)
                .join(";\n")
                .replace("{chunk}", &placeholders(0)),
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
        let ids = tables.iter().map(|table| table.id.cast_signed()).collect_vec();
        let accept = |by_id: &mut HashMap<i32, T>, statement: usize, row: &Row| {
            let decode =
                self.decoders.get(statement).context("the server sent a result too many")?;
            decode(by_id.entry(row.get(0)?).or_default(), row, types)
        };
        let mut by_id = link.query(&self.sql, &padded(&ids), accept).await?;
        Ok(ids.iter().map(|id| by_id.remove(id).unwrap_or_default()).collect())
    }
}
