//! The query for one page. Every name in it is qualified, so the search path cannot change its meaning.

use discovery_core::backend::{Page, after_key};
use discovery_core::{Column, TableName, ValueType};
use itertools::Itertools;
use postgres_protocol::escape::{escape_identifier, escape_literal};

use crate::type_map::COMPOSITE;

const BUILT_IN: &str = "pg_catalog";

pub(super) fn table(name: &TableName) -> String {
    format!("{}.{}", escape_identifier(&name.schema), escape_identifier(&name.table))
}

pub(super) fn select(page: &Page<'_>, is_partitioned: bool) -> String {
    let columns = page.columns.iter().map(|column| selected(column)).join(", ");
    // A parent's key does not cover the tables that inherit from it, so their rows are left out.
    // A partitioned table has no rows of its own, so it is read with its partitions.
    let only = if is_partitioned { "" } else { "ONLY " };
    let mut clauses = vec![format!("SELECT {columns} FROM {only}{} AS t", table(page.table))];
    if !page.after.is_empty() {
        clauses.push(format!("WHERE {}", after(page)));
    }
    if !page.key.is_empty() {
        clauses.push(format!("ORDER BY {}", page.key_columns().map(reference).format(", ")));
    }
    clauses.push(format!("OFFSET {}", page.skip));
    // A unique index can tell apart values that the column's own collation does not.
    let ties = if page.key.is_empty() { "ONLY" } else { "WITH TIES" };
    clauses.extend(page.limit.map(|limit| format!("FETCH FIRST {limit} ROWS {ties}")));
    clauses.join(" ")
}

fn reference(column: &Column) -> String {
    format!("t.{}", escape_identifier(&column.name))
}

fn selected(column: &Column) -> String {
    let reference = reference(column);
    match &column.ty.value {
        _ if column.ty.base == COMPOSITE => format!("pg_catalog.to_json({reference})"),
        // Some types separate their elements by something other than a comma.
        ValueType::Array(element) if column.ty.base == "box" || **element == ValueType::UNTYPED => {
            format!("{reference}::pg_catalog.text[]")
        }
        _ => reference,
    }
}

fn after(page: &Page<'_>) -> String {
    let columns = page.key_columns().collect_vec();
    let values = page.after.iter().map(|value| escape_literal(value)).collect_vec();
    if columns.iter().all(|column| operator_schema(column) == BUILT_IN) {
        let columns = columns.into_iter().map(compared).format(", ");
        return format!("({columns}) OPERATOR({BUILT_IN}.>) ({})", values.join(", "));
    }
    after_key(columns.len(), |part, operator| {
        let column = columns[part];
        format!(
            "{} OPERATOR({}.{operator}) {}",
            compared(column),
            operator_schema(column),
            values[part]
        )
    })
}

/// An enum's operators do not accept a domain over that enum, so such a column is cast.
fn compared(column: &Column) -> String {
    let (base, is_domain) = (&column.ty.base, column.ty.base != column.ty.spelling);
    if base.contains('.') && is_domain {
        format!("{}::{base}", reference(column))
    } else {
        reference(column)
    }
}

/// The built-in operators accept `citext` too, but compare it in a different order from `ORDER BY`.
fn operator_schema(column: &Column) -> &str {
    column.ty.base.strip_suffix(".citext").unwrap_or(BUILT_IN)
}
