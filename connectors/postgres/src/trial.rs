//! Has the server plan a query with each of the user's conditions.

use discovery_core::{FailureKind, TableName};
use itertools::Itertools;

use crate::errors;
use crate::link::Link;
use crate::rows::spelling;

/// The catalog's own settings would hide the user's functions, and misread text.
const BEFORE: &str = "SAVEPOINT trial; SET LOCAL lock_timeout = '1s'; SET LOCAL search_path TO DEFAULT; \
    SET LOCAL client_encoding = UTF8";
const AFTER: &str = "ROLLBACK TO trial; RELEASE trial";

pub(crate) async fn refusal_of(
    link: &Link,
    trials: &[(&TableName, &str)],
) -> anyhow::Result<Option<String>> {
    let select = |(table, condition): &(&TableName, &str)| {
        format!("SELECT FROM ONLY {} WHERE ({condition}) LIMIT 0", spelling::table(table))
    };
    let selects = trials.iter().map(select).join("; ");
    let run = |sql| link.client.batch_execute(sql);
    let exchange = async { futures::join!(run(BEFORE), run(&selects), run(AFTER)) };
    let (before, tried, after) = link.watchdog.guard(exchange).await?;
    before.and(after).map_err(|error| errors::of_query(&error))?;
    match tried.map_err(|error| (errors::of_query(&error), error)) {
        Ok(()) => Ok(None),
        Err((failure, _)) if FailureKind::of(&failure) == FailureKind::Transient => Err(failure),
        // No row was read, so the message can quote only the condition.
        Err((_, error)) => Ok(Some(errors::cause(&error))),
    }
}
