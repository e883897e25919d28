//! Notices what leaves no trace in the catalog: `EXCHANGE PARTITION`, `TRUNCATE` and a rebuild. Only
//! InnoDB's own numbers for its tables show those, and a login needs `PROCESS` to see them.
//!
//! MariaDB refuses an emptied or rebuilt table by itself, but only until that leaves its cache.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::LazyLock;

use anyhow::ensure;
use discovery_core::backend::Partition;
use discovery_core::{FailureKind, TableName};
use itertools::Itertools;
use mysql_async::Conn;
use regex::Regex;

use super::exchange::ask;
use super::lookup::if_allowed;
use super::relation::Relation;
use crate::dialect::Dialect;
use crate::row::Row;
use crate::targeting::qualified;

const PARTITIONS: &str = include_str!("../../sql/partition_ids.sql");
const TABLES: &str = "information_schema.innodb_sys_tables";
const GRANT_PROCESS: &str = "grant PROCESS, which shows whether it was this one, or try again";
/// A table leaves the cache only once hundreds of others have been used after it.
const SECONDS_IN_CACHE: u32 = 5;

/// A file's name has an escape for each character that is not plain, by a table that only the server has.
static ESCAPE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("@@@|@[0-9a-f]{4}|@..").expect("the pattern is valid"));

/// The server goes through all its tables to list them, so one answer is used many times.
#[derive(Default)]
pub(super) struct TableIds {
    /// The numbers of each partition, by its [`skeleton`]. `None` if the server does not tell.
    known: Option<Numbers>,
    /// A table gets a higher number than all others when it is emptied or rebuilt.
    highest: Option<u64>,
    /// The tables that the server was left to judge, each with the time of its definition.
    judged: HashSet<(TableName, String)>,
    /// Whether the next snapshot needs a new answer.
    pub is_stale: bool,
}

type Numbers = HashMap<String, BTreeSet<String>>;

impl TableIds {
    /// As much as the checks of a snapshot need.
    pub async fn for_snapshot(connection: &mut Conn, dialect: Dialect) -> anyhow::Result<Self> {
        if matches!(dialect, Dialect::Dictionary { .. }) {
            return Ok(Self::default());
        }
        let Some(highest) = if_allowed(highest(connection).await)? else {
            return Ok(Self::default());
        };
        Ok(Self { highest: Some(highest), ..Self::of_partitions(connection, dialect).await? })
    }

    pub async fn of_partitions(connection: &mut Conn, dialect: Dialect) -> anyhow::Result<Self> {
        Ok(Self {
            known: if_allowed(numbers(connection, &query(dialect)).await)?,
            ..Self::default()
        })
    }

    /// Without `PROCESS`, only its name tells a partition from another.
    pub fn identify(&self, table: &TableName, partition: &str) -> Partition {
        let key = skeleton(&[&table.schema, &table.table, partition]);
        let numbers = self.known.iter().filter_map(|known| known.get(&key)).flatten();
        Partition::new(partition.into(), &format!("{partition} {}", numbers.format(" ")))
    }

    /// Call this if any table on the server has been altered since the snapshot began.
    pub async fn check_partitions(
        &mut self,
        connection: &mut Conn,
        relations: &[Relation],
    ) -> anyhow::Result<()> {
        let stems = relations.iter().filter(|it| it.is_partitioned()).map(stem).collect_vec();
        let is_like = |stem: &String| format!("name LIKE '{}%'", stem.replace('?', "%"));
        let condition = stems.iter().map(is_like).join(" OR ");
        if condition.is_empty() {
            return Ok(());
        }
        let Some(known) = &self.known else {
            let cause = "one of its partitions may have been exchanged, since some table was altered after the snapshot began";
            return Err(FailureKind::Outdated.with_fix(cause, GRANT_PROCESS));
        };
        let sql = format!("{} AND ({condition})", query(Dialect::MariaDb));
        let is_own = |key: &str| {
            key.rsplit_once('/').is_some_and(|it| stems.iter().any(|stem| stem == it.0))
        };
        let are_known = (numbers(connection, &sql).await?.iter())
            .filter(|(key, _)| is_own(key))
            .all(|(key, now)| known.get(key).is_some_and(|then| now.is_subset(then)));
        self.conclude(are_known)
    }

    /// An emptied table shows no rows, even if it has been filled since. Call this if any table on
    /// the server has been emptied since the snapshot began.
    pub async fn check_emptied(
        &mut self,
        connection: &mut Conn,
        relations: &[Relation],
    ) -> anyhow::Result<()> {
        let first_row = |it: &Relation| format!("SELECT NULL FROM {} LIMIT 1", qualified(&it.name));
        let stored = relations.iter().filter(|it| !it.is_view()).collect_vec();
        let answers = ask(connection, &stored.iter().copied().map(first_row).collect_vec()).await?;
        let empty = stored.into_iter().zip(answers).filter(|(_, rows)| rows.is_empty());
        let empty = empty.map(|(relation, _)| relation).collect_vec();
        let doubt = "it shows no rows, and some table was emptied after the snapshot began";
        self.check_numbers(connection, &empty, doubt).await
    }

    /// Takes tables that have been altered since the snapshot began.
    pub async fn check_rebuilt(
        &mut self,
        connection: &mut Conn,
        relations: &[&Relation],
    ) -> anyhow::Result<()> {
        let mut doubtful = relations.to_vec();
        if self.highest.is_none() && !doubtful.is_empty() {
            let sql = format!("SELECT UTC_TIMESTAMP() - INTERVAL {SECONDS_IN_CACHE} SECOND");
            let recently: String =
                ask(connection, &[sql]).await?.concat().iter().map(|it| it.text(0)).collect();
            let version = |it: &Relation| (it.name.clone(), it.defined());
            self.judged.extend(
                relations.iter().filter(|it| it.defined() >= recently).map(|it| version(it)),
            );
            doubtful.retain(|it| !self.judged.contains(&version(it)));
        }
        let doubt =
            "it was altered after the snapshot began, and some table may have been rewritten";
        self.check_numbers(connection, &doubtful, doubt).await
    }

    /// `doubt` is the cause of the failure if the server does not tell.
    async fn check_numbers(
        &mut self,
        connection: &mut Conn,
        relations: &[&Relation],
        doubt: &str,
    ) -> anyhow::Result<()> {
        if relations.is_empty() {
            return Ok(());
        }
        let then =
            self.highest.ok_or_else(|| FailureKind::Outdated.with_fix(doubt, GRANT_PROCESS))?;
        let stems = relations.iter().copied().map(stem).collect_vec();
        let is_own = |file: &Row| {
            let name = unescape(&file.text(0));
            name.split(['/', '#'])
                .next_array::<2>()
                .is_some_and(|it| stems.contains(&skeleton(&it)))
        };
        let sql = format!("SELECT name FROM {TABLES} WHERE table_id > {then}");
        let newer = ask(connection, &[sql]).await?.concat();
        self.conclude(!newer.iter().any(is_own))
    }

    fn conclude(&mut self, is_unchanged: bool) -> anyhow::Result<()> {
        self.is_stale |= !is_unchanged;
        ensure!(is_unchanged, FailureKind::outdated());
        Ok(())
    }
}

async fn highest(connection: &mut Conn) -> anyhow::Result<u64> {
    let rows = ask(connection, &[format!("SELECT MAX(table_id) FROM {TABLES}")]).await?.concat();
    Ok(rows.iter().find_map(|row| row.text(0).parse().ok()).unwrap_or(0))
}

fn query(dialect: Dialect) -> String {
    let is_dictionary = matches!(dialect, Dialect::Dictionary { .. });
    PARTITIONS
        .replace("{tables}", if is_dictionary { "innodb_tables" } else { "innodb_sys_tables" })
}

async fn numbers(connection: &mut Conn, sql: &str) -> anyhow::Result<Numbers> {
    let rows = ask(connection, &[sql]).await?.concat();
    let pairs = rows.iter().filter_map(|row| Some((of_file(&row.text(0))?, row.text(1).into())));
    Ok(pairs.into_grouping_map().collect())
}

/// Takes `schema/table#p#partition`, and any subpartition after that.
fn of_file(name: &str) -> Option<String> {
    let name = unescape(name);
    let (schema, table, _, partition) = name.split(['/', '#']).next_tuple()?;
    Some(skeleton(&[schema, table, partition]))
}

fn stem(Relation { name, .. }: &Relation) -> String {
    skeleton(&[&name.schema, &name.table])
}

fn unescape(name: &str) -> String {
    let character = |found: &regex::Captures<'_>| if &found[0] == "@@@" { "" } else { "?" };
    ESCAPE.replace_all(name, character).into()
}

/// What the names of a schema, a table and any partition have in common with that of their file. If two
/// files share it, a change of one counts for both.
fn skeleton(names: &[&str]) -> String {
    let plain = |it: char| if it.is_ascii_alphanumeric() { it.to_ascii_lowercase() } else { '?' };
    names.iter().map(|name| name.chars().map(plain).collect::<String>()).join("/")
}
