//! Has the server work out each of the user's conditions for one row.

use discovery_core::TableName;

use crate::errors::{BAD_VALUE, QueryError};
use crate::pool::Pool;
use crate::row::Row;
use crate::targeting::qualified;

/// Text that is no date, in a comparison or in a function.
const BAD_DATE: [u16; 2] = [1411, 1525];
const MISMATCH: &str =
    "it compares values of different types, or has text that is no date or number";

pub(crate) async fn refusal_of(
    pool: &Pool,
    trials: &[(&TableName, &str)],
) -> anyhow::Result<Option<String>> {
    // The server takes text that is no date for zero, which lets every row through. It only warns of that.
    let statements = trials.iter().flat_map(|(table, condition)| {
        let (select, table) = (pool.dialect.impatient_select(), qualified(table));
        [
            format!(
                "{select} IF(({condition}), 1, 0) FROM {table} WHERE TRUE OR ({condition}) LIMIT 1"
            ),
            "SHOW WARNINGS".into(),
        ]
    });
    match pool.run(statements.collect(), Vec::<Row>::new()).await {
        Ok(rows) => Ok(rows.iter().any(is_mismatch).then(|| MISMATCH.into())),
        Err(QueryError::Refused(refusal)) if is_of_a_value(refusal.code) => {
            Ok(Some(MISMATCH.into()))
        }
        Err(QueryError::Refused(refusal)) => Ok(Some(refusal.message)),
        Err(QueryError::Fatal(error)) => Err(error),
    }
}

/// Takes a row of `SHOW WARNINGS`.
pub(crate) fn is_mismatch(warning: &Row) -> bool {
    warning.text(1).parse().is_ok_and(is_of_a_value)
}

fn is_of_a_value(code: u16) -> bool {
    BAD_DATE.contains(&code) || BAD_VALUE.contains(&code)
}
