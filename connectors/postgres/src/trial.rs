//! Has the server plan a query with each of the user's conditions, and work each out for one row.

use discovery_core::{FailureKind, TableName};
use itertools::Itertools;
use tokio_postgres::Error;

use crate::errors;
use crate::link::Link;
use crate::rows::spelling;

/// The catalog's own settings would hide the user's functions, and misread text.
const BEFORE: &str = "SAVEPOINT trial; SET LOCAL lock_timeout = '1s'; SET LOCAL search_path TO DEFAULT; \
    SET LOCAL client_encoding = UTF8";
/// A subquery may take as long as the read itself, and that is no fault.
const BRIEFLY: &str = "SET LOCAL statement_timeout = '1s'";
const AFTER: &str = "ROLLBACK TO trial; RELEASE trial";

pub(crate) async fn refusal_of(
    link: &Link,
    trials: &[(&TableName, &str)],
) -> anyhow::Result<Option<String>> {
    let trials = trials.iter().map(|(table, condition)| (spelling::table(table), condition));
    let (plans, rows): (Vec<_>, Vec<_>) = trials
        .map(|(table, condition)| {
            (
                format!("SELECT FROM ONLY {table} WHERE ({condition}) LIMIT 0"),
                format!("SELECT ({condition}) IS TRUE FROM ONLY {table} LIMIT 1"),
            )
        })
        .unzip();
    let (plans, rows) = (plans.iter().join("; "), rows.iter().join("; "));
    let run = |sql| link.client.batch_execute(sql);
    let exchange =
        async { futures::join!(run(BEFORE), run(&plans), run(BRIEFLY), run(&rows), run(AFTER)) };
    let (before, planned, _, computed, after) = link.watchdog.guard(exchange).await?;
    before.and(after).map_err(|error| errors::of_query(&error))?;
    let kind = |error: &Error| FailureKind::of(&errors::of_rows(error));
    match (planned, computed) {
        (Err(error), _) | (Ok(()), Err(error)) if kind(&error) == FailureKind::Transient => {
            Err(errors::of_query(&error))
        }
        // No row was read, so the message can quote only the condition.
        (Err(error), _) => Ok(Some(errors::cause(&error))),
        (_, Err(error)) if kind(&error) == FailureKind::Refused => Ok(error
            .code()
            .map(|it| format!("it fails on the first row, with error {}", it.code()))),
        _ => Ok(None),
    }
}
