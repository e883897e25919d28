//! Which database this is, and which line of its history. Each of these needs an open transaction.

use anyhow::Context;
use discovery_core::{DatabaseId, FailureKind};
use futures::future::join_all;
use itertools::Itertools;

use crate::errors;
use crate::link::Link;
use crate::row::Row;

/// A standby and a restored copy have that of their origin.
const SYSTEM: &str = "SELECT system_identifier::text FROM pg_control_system()";
/// A restore from an archive and a promotion each start a new one, which can use a transaction's number again.
const TIMELINES: [&str; 2] = [
    "SELECT timeline_id::text FROM pg_control_checkpoint()",
    "SELECT min_recovery_end_timeline::text FROM pg_control_recovery()",
];
const DATABASE: &str = "SELECT oid::text FROM pg_database WHERE datname = current_database()";

pub(crate) async fn of_database(link: &Link) -> anyhow::Result<DatabaseId> {
    let [system, database, name] =
        where_allowed(link, [SYSTEM, DATABASE, "SELECT current_database()::text"]).await?;
    let mark = system.zip(database).map(|(system, database)| format!("{system} {database}"));
    Ok(DatabaseId::new(name, mark))
}

/// What the numbers of transactions are relative to.
pub(crate) async fn lineage(link: &Link) -> anyhow::Result<String> {
    let [system, checkpoint, recovery, database] =
        where_allowed(link, [SYSTEM, TIMELINES[0], TIMELINES[1], DATABASE]).await?;
    let timelines = [checkpoint, recovery].into_iter().flatten();
    let timeline = timelines.max_by_key(|number| number.parse::<i64>().ok());
    Ok([system, timeline, database].into_iter().flatten().join(" "))
}

/// Runs queries of one value each, in one round trip. A provider may refuse the `pg_control_*`
/// functions, so each query has a savepoint, and a refusal gives `None`.
async fn where_allowed<const N: usize>(
    link: &Link,
    queries: [&str; N],
) -> anyhow::Result<[Option<String>; N]> {
    let attempt = async |sql| {
        let command = async |sql| {
            link.watchdog
                .guard(link.client.batch_execute(sql))
                .await?
                .map_err(|it| errors::of_query(&it))
        };
        let (begun, values, ended) = futures::join!(
            command("SAVEPOINT attempt"),
            link.query::<_, Vec<_>>(sql, &[], |row: &Row| row.optional_text(0), errors::of_query),
            command("ROLLBACK TO attempt; RELEASE attempt"),
        );
        match begun.and(ended).map(|()| values)? {
            Ok(mut values) => Ok(values.pop().flatten()),
            Err(error) if FailureKind::of(&error) == FailureKind::TimedOut => Err(error),
            Err(_) => Ok(None),
        }
    };
    let values: Vec<_> = join_all(queries.map(attempt)).await.into_iter().try_collect()?;
    values.try_into().ok().context("the server did not answer each query")
}
