//! Has the server compile a query with each of the user's conditions.

use discovery_core::{FailureKind, TableName};
use itertools::Itertools;
use tiberius::Query;

use crate::link::Link;
use crate::quote;

pub(crate) async fn refusal_of(
    link: &Link,
    trials: &[(&TableName, &str)],
) -> anyhow::Result<Option<String>> {
    let select = |(table, condition): &(&TableName, &str)| {
        format!("SELECT TOP (0) 1 FROM {} WHERE ({condition})", quote::table(table))
    };
    let query = Query::new(trials.iter().map(select).join(";\n"));
    match link.stream(query, |_| Ok(())).await {
        Ok(()) => Ok(None),
        Err(error) if FailureKind::of(&error) == FailureKind::Transient => Err(error),
        // The advice that follows is for a table that fails.
        Err(error) => Ok(error.to_string().split("; ").next().map(String::from)),
    }
}
