//! Several statements in one round trip.

use itertools::Itertools;
use mysql_async::Conn;
use mysql_async::prelude::Queryable;

use crate::errors;
use crate::row::Row;

/// Returns the rows of each.
pub(super) async fn ask(
    connection: &mut Conn,
    statements: &[impl AsRef<str>],
) -> anyhow::Result<Vec<Vec<Row>>> {
    if statements.is_empty() {
        return Ok(Vec::new());
    }
    let sql = statements.iter().map(AsRef::as_ref).join(";\n");
    let mut results = connection.query_iter(sql).await.map_err(errors::of_rows)?;
    let mut answers = Vec::new();
    for _ in statements {
        answers.push(results.map(Row).await.map_err(errors::of_rows)?);
    }
    Ok(answers)
}
