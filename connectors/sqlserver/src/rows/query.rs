//! The query for one page.

use anyhow::Context;
use discovery_core::backend::{Page, after_key};
use discovery_core::{Column, ValueType};
use itertools::Itertools;
use tiberius::Query;

use crate::type_map::USERS_CLR_TYPE;

pub(super) fn select(page: &Page<'_>) -> anyhow::Result<Query<'static>> {
    let key = page.key_columns().collect_vec();
    let columns = page.columns.iter().map(|column| selected(column)).pad_using(1, |_| "1".into());
    let top = page.limit.filter(|_| page.skip == 0).map(|limit| format!("TOP ({limit}) "));
    let mut clauses = vec![format!(
        "SELECT {}{} FROM {}.{} AS t",
        top.unwrap_or_default(),
        columns.format(", "),
        identifier(&page.table.schema),
        identifier(&page.table.table)
    )];
    if !page.after.is_empty() {
        let values = key
            .iter()
            .enumerate()
            .map(|(part, column)| parameter(part + 1, column, page.collations.get(part)));
        let values: Vec<_> = values.try_collect()?;
        let compare = |part: usize, operator: &str| {
            format!("{} {operator} {}", reference(key[part]), values[part])
        };
        clauses.push(format!("WHERE {}", after_key(key.len(), compare)));
    }
    if !key.is_empty() {
        clauses.push(format!("ORDER BY {}", key.iter().copied().map(reference).format(", ")));
    } else if page.skip > 0 {
        clauses.push(format!("ORDER BY (SELECT NULL) OFFSET {} ROWS", page.skip));
        clauses.extend(page.limit.map(|limit| format!("FETCH NEXT {limit} ROWS ONLY")));
    }

    let mut query = Query::new(clauses.join(" "));
    for (column, value) in key.iter().zip(page.after) {
        match column.ty.value {
            ValueType::Binary { .. } => query.bind(hex::decode(value).ok().context(
                "the saved position does not fit the table's key; start the table afresh",
            )?),
            _ => query.bind(value.clone()),
        }
    }
    Ok(query)
}

fn identifier(name: &str) -> String {
    format!("[{}]", name.replace(']', "]]"))
}

fn reference(column: &Column) -> String {
    format!("t.{}", identifier(&column.name))
}

/// A type's name, without its length or precision.
fn family(column: &Column) -> &str {
    column.ty.base.split('(').next().unwrap_or_default()
}

fn selected(column: &Column) -> String {
    let reference = reference(column);
    let target = match (family(column), &column.ty.value) {
        ("geometry" | "geography", _) => return format!("{reference}.ToString()"),
        // The driver would make a float of these.
        ("money" | "smallmoney", _) => "decimal(19,4)",
        // The server knows every code page, and the driver only some.
        ("char" | "varchar", ValueType::Text { max_chars: Some(..=4000) }) => "nvarchar(4000)",
        ("char" | "varchar" | "text" | "ntext" | "xml" | "json" | "vector", _) => "nvarchar(max)",
        ("hierarchyid", _) => "varbinary(892)",
        (USERS_CLR_TYPE, _) => "varbinary(max)",
        _ => return reference,
    };
    format!("CAST({reference} AS {target})")
}

/// A parameter, in the column's own type. In another type, it might not compare as the column sorts.
fn parameter(number: usize, column: &Column, collation: Option<&String>) -> anyhow::Result<String> {
    Ok(match family(column) {
        "nchar" | "nvarchar" | "sysname" | "binary" | "varbinary" | "timestamp" | "rowversion" => {
            format!("@P{number}")
        }
        "char" | "varchar" => {
            // A collation's name cannot be quoted.
            let is_word = |name: &&String| {
                !name.is_empty() && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_')
            };
            let collation = collation.filter(is_word).with_context(|| {
                format!("the key column {:?} has changed; try again", column.name)
            })?;
            format!("CAST(@P{number} COLLATE {collation} AS varchar(8000))")
        }
        _ => format!("CAST(@P{number} AS {})", column.ty.base),
    })
}
