//! Changes, as the JSON that programs read.

use std::io::{self, Write};
use std::sync::Arc;

use discovery_core::TableName;
use serde_json::{Value, json};

use super::{Change, is_breaking};

const FORMAT_VERSION: u32 = 1;

pub fn write_json<'a>(
    changes: impl Iterator<Item = (&'a TableName, Change<'a>)>,
    output: &mut impl Write,
) -> io::Result<()> {
    write!(output, r#"{{"formatVersion":{FORMAT_VERSION},"changes":["#)?;
    for (index, (table, change)) in changes.enumerate() {
        output.write_all(if index == 0 { b"\n" } else { b",\n" })?;
        serde_json::to_writer(&mut *output, &row(table, change))?;
    }
    output.write_all(b"\n]}\n")
}

fn row(table: &TableName, change: Change<'_>) -> Value {
    let pointers = |key: &[Arc<str>]| key.iter().map(|pointer| &**pointer).collect::<Value>();
    let (kind, column, old, new) = match change {
        Change::TableAdded => ("table_added", None, Value::Null, Value::Null),
        Change::TableRemoved => ("table_removed", None, Value::Null, Value::Null),
        Change::KeyChanged { old, new } => ("key_changed", None, pointers(old), pointers(new)),
        Change::ColumnAdded { column, new } => {
            ("column_added", Some(column), Value::Null, json!(new.source_type))
        }
        Change::ColumnRemoved { column, old } => {
            ("column_removed", Some(column), json!(old.source_type), Value::Null)
        }
        Change::ColumnRetyped { column, old, new } => {
            ("column_retyped", Some(column), json!(old.source_type), json!(new.source_type))
        }
        Change::NullabilityChanged { column, is_nullable } => {
            ("nullability_changed", Some(column), json!(!is_nullable), json!(is_nullable))
        }
    };
    json!({
        "schema": *table.schema, "table": table.table, "change": kind, "column": column,
        "old": old, "new": new, "breaking": is_breaking(&change),
    })
}
