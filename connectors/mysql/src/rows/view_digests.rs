//! Notices a replaced view on MariaDB and MySQL 5.7, whose catalog is today's and has no time for one.

use std::collections::HashMap;

use anyhow::ensure;
use discovery_core::{FailureKind, TableName};
use itertools::Itertools;
use mysql_async::Conn;

use super::exchange::ask;
use super::lookup::Lookup;
use super::relation::Relation;
use crate::dialect::Dialect;
use crate::targeting::Template;

const DIGESTS: Template = Template::new(include_str!("../../sql/view_digests.sql"));

/// The server goes through all its tables to list them, so one answer is used many times.
#[derive(Default)]
pub(super) struct ViewDigests {
    known: HashMap<TableName, String>,
    /// Whether the next snapshot needs a new answer.
    pub is_stale: bool,
}

impl ViewDigests {
    pub async fn for_snapshot(connection: &mut Conn, lookup: Lookup) -> anyhow::Result<Self> {
        if !lookup.expects_views || matches!(lookup.dialect, Dialect::Dictionary { .. }) {
            return Ok(Self::default());
        }
        Ok(Self { known: digests(connection, DIGESTS.for_everything()).await?, is_stale: false })
    }

    /// Call this if any view on the server may have been replaced since the snapshot began.
    pub async fn check(
        &mut self,
        connection: &mut Conn,
        lookup: Lookup,
        relations: &[Relation],
    ) -> anyhow::Result<()> {
        let views = relations.iter().filter(|it| it.is_view()).map(|it| &it.name).collect_vec();
        if views.is_empty() {
            return Ok(());
        }
        let now = digests(connection, lookup.query(DIGESTS, &views)).await?;
        let are_known = views.iter().all(|&view| self.known.get(view) == now.get(view));
        self.is_stale |= !are_known;
        ensure!(are_known, FailureKind::outdated());
        Ok(())
    }
}

async fn digests(connection: &mut Conn, sql: String) -> anyhow::Result<HashMap<TableName, String>> {
    let rows = ask(connection, &[sql]).await?.concat();
    Ok(rows.iter().map(|it| (TableName::new(it.text(0), it.text(1)), it.text(2).into())).collect())
}
