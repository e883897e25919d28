//! The condition that row-level security puts on a table today.
//!
//! A snapshot's catalog does not show a policy that is newer than it, although the planner applies
//! that policy. So the planner is asked.

use std::collections::BTreeSet;

use discovery_core::TableName;
use futures::future::try_join_all;
use itertools::Itertools;
use serde_json::Value;

use super::transaction::ReadTransaction;
use super::{snapshot, spelling};
use crate::row::Row;

/// Each table comes with whether its partitions hold its rows.
pub(super) async fn fetch(
    transaction: &ReadTransaction<'_>,
    tables: &[(&TableName, bool)],
) -> anyhow::Result<Vec<String>> {
    if tables.is_empty() {
        return Ok(Vec::new());
    }
    let explain = async |&(table, has_parts): &(&TableName, bool)| {
        let only = if has_parts { "" } else { "ONLY " };
        let sql = format!(
            "EXPLAIN (COSTS OFF, FORMAT JSON) SELECT FROM {only}{}",
            spelling::table(table)
        );
        let plans: Vec<_> = transaction.ask(&sql, &[], |row: &Row| row.get::<Value>(0)).await?;
        anyhow::Ok(plans.iter().flat_map(|it| filters(&it[0]["Plan"])).join("\n"))
    };
    let (before, filters, after) = futures::join!(
        snapshot::run(transaction.link, include_str!("../../sql/begin_plans.sql")),
        try_join_all(tables.iter().map(explain)),
        snapshot::run(transaction.link, "ROLLBACK TO plans; RELEASE plans"),
    );
    let filters = before.and(filters)?;
    after.and(Ok(filters))
}

/// Each partition has a scan, and new ones may appear.
fn filters(plan: &Value) -> BTreeSet<String> {
    let own = ["Filter", "One-Time Filter"].into_iter().filter_map(|key| plan[key].as_str());
    let is_scan = |it: &&Value| it["Subplan Name"].is_null();
    let scans = plan["Plans"].as_array().into_iter().flatten().filter(is_scan);
    own.map(words).chain(scans.flat_map(filters)).collect()
}

/// Leaves out what statistics decide: the order of conditions, and how subqueries are run and numbered.
fn words(filter: &str) -> String {
    let all = filter.split([' ', '(', ')']).filter(|it| !it.is_empty() && *it != "hashed");
    let is_number =
        |(before, word): &(&str, &str)| before.ends_with("Plan") || word.starts_with('$');
    [""].into_iter()
        .chain(all)
        .tuple_windows()
        .filter(|it| !is_number(it))
        .map(|it| it.1)
        .sorted()
        .join(" ")
}
