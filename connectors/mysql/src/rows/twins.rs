//! MySQL 8 tells a table in a shared tablespace from another only by its columns, and by the second in
//! which it was made. If two have both in common, nothing shows whether they have traded names.

use std::collections::HashMap;

use anyhow::ensure;
use discovery_core::{FailureKind, TableName};
use itertools::Itertools;
use mysql_async::Conn;
use mysql_async::prelude::Queryable;

use super::exchange::ask;
use super::lookup::{COLUMN_PLACES, Lookup};
use super::relation::Relation;
use crate::errors;
use crate::row::Row;

const ALL_TABLES: &str = "SELECT create_time, table_schema, table_name FROM information_schema.tables WHERE engine = 'InnoDB'";

/// The tables of the snapshot's catalog by when they were made, once that has been asked for.
#[derive(Default)]
pub(super) struct Twins(HashMap<String, Vec<TableName>>);

impl Twins {
    /// Takes tables that have no files of their own. Call this if any table on the server may have been swapped.
    pub async fn check(
        &mut self,
        connection: &mut Conn,
        lookup: Lookup,
        relations: &[&Relation],
    ) -> anyhow::Result<()> {
        if self.0.is_empty() && !relations.is_empty() {
            let add = |row: mysql_async::Row| {
                let row = Row(row);
                let name = TableName::new(row.text(1), row.text(2));
                self.0.entry(row.text(0).into()).or_default().push(name);
            };
            let mut rows = connection.query_iter(ALL_TABLES).await.map_err(errors::of_rows)?;
            rows.for_each(add).await.map_err(errors::of_rows)?;
        }
        for (second, own) in relations.iter().into_group_map_by(|it| it.defined()) {
            let Some(all @ [_, _, ..]) = self.0.get(&second).map(Vec::as_slice) else { continue };
            let sql = lookup.query(COLUMN_PLACES, &all.iter().collect_vec());
            let rows = ask(connection, &[sql]).await?.concat();
            let columns = (rows.iter().sorted_by_key(|it| it.number(3).ok()))
                .map(|it| (TableName::new(it.text(0), it.text(1)), it.text(2)))
                .into_group_map();
            let alike = columns.values().counts();
            ensure!(
                own.iter().filter_map(|it| columns.get(&it.name)).all(|it| alike[it] == 1),
                FailureKind::Outdated.with_fix(
                    "some table may have been renamed after the snapshot began, and this one cannot be told from another that was made with it in a shared tablespace",
                    "try again, or use --snapshot table",
                )
            );
        }
        Ok(())
    }
}
