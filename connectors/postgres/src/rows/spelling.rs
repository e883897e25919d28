//! How tables and columns are written in a query.

use discovery_core::{Column, TableName};
use postgres_protocol::escape::escape_identifier;

pub(super) const BUILT_IN: &str = "pg_catalog";

pub(crate) fn table(name: &TableName) -> String {
    format!("{}.{}", escape_identifier(&name.schema), escape_identifier(&name.table))
}

pub(super) fn reference(column: &Column) -> String {
    format!("t.{}", escape_identifier(&column.name))
}

/// `IS NULL` would also hold for a composite whose fields are all null.
pub(super) fn unless_null(value: &str, expression: &str) -> String {
    format!(
        "CASE WHEN {BUILT_IN}.num_nulls({value}) OPERATOR({BUILT_IN}.=) 0 THEN {expression} END"
    )
}
