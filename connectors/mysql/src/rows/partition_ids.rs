//! Notices `EXCHANGE PARTITION` on MariaDB, which leaves no trace in the catalog. Only InnoDB's own
//! numbers show it, and a login needs `PROCESS` to see those.

use std::collections::HashSet;

use anyhow::ensure;
use discovery_core::FailureKind;
use itertools::Itertools;
use mysql_async::Conn;

use super::exchange::ask;
use super::relation::Relation;
use crate::dialect::Dialect;
use crate::targeting::text_literal;

const ALL: &str = include_str!("../../sql/partition_ids.sql");

/// The server goes through all its tables to list them, so one answer serves many snapshots.
pub(super) struct PartitionIds {
    /// Each partition's file name and number. `None` if the server does not tell.
    known: Option<HashSet<[String; 2]>>,
    /// Whether the next snapshot needs a new answer.
    pub is_stale: bool,
}

impl PartitionIds {
    pub async fn fetch(connection: &mut Conn, dialect: Dialect) -> anyhow::Result<Self> {
        let known = match dialect {
            Dialect::MariaDb => match ids(connection, ALL).await {
                Err(error) if FailureKind::of(&error) == FailureKind::Transient => {
                    return Err(error);
                }
                answer => answer.ok(),
            },
            _ => None,
        };
        Ok(Self { known, is_stale: false })
    }

    /// Call this if any table on the server has been altered since the snapshot began.
    pub async fn check(
        &mut self,
        connection: &mut Conn,
        relations: &[Relation],
    ) -> anyhow::Result<()> {
        let in_file_names =
            |name: &str| format!("CAST(CONVERT({} USING filename) AS BINARY)", text_literal(name));
        let is_own = |Relation { name, .. }: &Relation| {
            let (schema, table) = (in_file_names(&name.schema), in_file_names(&name.table));
            format!(
                "CAST(SUBSTRING_INDEX(name, '#', 1) AS BINARY) = CONCAT({schema}, '/', {table})"
            )
        };
        let condition = relations.iter().filter(|it| it.is_partitioned()).map(is_own).join(" OR ");
        if condition.is_empty() {
            return Ok(());
        }
        let Some(known) = &self.known else {
            return Err(FailureKind::Outdated.with_fix(
                "one of its partitions may have been exchanged, since some table was altered after the snapshot began",
                "grant PROCESS, which shows whether it was this one, or try again",
            ));
        };
        let are_known =
            ids(connection, &format!("{ALL} AND ({condition})")).await?.is_subset(known);
        self.is_stale |= !are_known;
        ensure!(are_known, FailureKind::outdated());
        Ok(())
    }
}

async fn ids(connection: &mut Conn, sql: &str) -> anyhow::Result<HashSet<[String; 2]>> {
    let rows = ask(connection, &[sql]).await?.concat();
    Ok(rows.iter().map(|row| [0, 1].map(|at| row.text(at).into())).collect())
}
