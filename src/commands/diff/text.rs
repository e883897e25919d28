//! Changes, for people.

use std::io::{self, Write};

use console::style;
use discovery_core::TableName;
use itertools::Itertools;
use schema_tools::diff::{Change, ColumnShape, is_breaking};

use crate::grid::printable;

pub fn write<'a>(
    changes: impl Iterator<Item = (&'a TableName, Change<'a>)>,
    output: &mut impl Write,
) -> io::Result<()> {
    let (mut total, mut breaking) = (0, 0);
    for (table, change) in changes {
        let mark = if is_breaking(&change) {
            style("breaking").red().bold()
        } else {
            style("compatible").green()
        };
        writeln!(output, "{mark:<10}  {table}: {}", printable(&sentence(change)))?;
        total += 1;
        breaking += usize::from(is_breaking(&change));
    }
    match total {
        0 => writeln!(output, "no differences"),
        1 => writeln!(output, "\n1 change, {breaking} breaking"),
        _ => writeln!(output, "\n{total} changes, {breaking} breaking"),
    }
}

fn sentence(change: Change<'_>) -> String {
    match change {
        Change::TableAdded => "table added".into(),
        Change::TableRemoved => "table removed".into(),
        Change::KeyChanged { old, new } => {
            format!("key changed from {} to {}", old.join(", "), new.join(", "))
        }
        Change::ColumnAdded { column, new } => {
            format!("column {column} added, as {}", new.source_type)
        }
        Change::ColumnRemoved { column, .. } => format!("column {column} removed"),
        Change::ColumnRetyped { column, old, new } => {
            let [old, new] = type_names(old, new);
            format!("column {column} retyped from {old} to {new}")
        }
        Change::NullabilityChanged { column, is_nullable: true } => {
            format!("column {column} is now nullable")
        }
        Change::NullabilityChanged { column, .. } => {
            format!("column {column} is no longer nullable")
        }
    }
}

/// A schema can change while the spelling stays, as when a float joins the key.
fn type_names(old: &ColumnShape, new: &ColumnShape) -> [String; 2] {
    [old, new].map(|shape| {
        if old.source_type != new.source_type {
            return shape.source_type.clone();
        }
        let types =
            if shape.types.is_empty() { "any value".into() } else { shape.types.join(" or ") };
        let details = [
            Some(types),
            shape.format.clone(),
            shape.max_length.map(|length| format!("up to {length}")),
        ];
        format!("{} ({})", shape.source_type, details.iter().flatten().format(", "))
    })
}
