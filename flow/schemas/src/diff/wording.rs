//! Changes, with their verdicts and in words.

use discovery_core::TableName;
use itertools::Itertools;
use schema_tools::diff::{ChangeKind, Difference};

use super::changes::changes;
use super::{Change, ColumnShape, DatabaseShape, is_breaking};

pub fn differences<'a>(
    old: &'a DatabaseShape,
    new: &'a DatabaseShape,
) -> impl Iterator<Item = Difference> {
    changes(old, new).map(|(table, it)| difference(table, it).breaking_if(is_breaking(&it)))
}

fn difference(table: &TableName, change: Change<'_>) -> Difference {
    let of = |kind, sentence: &str| Difference::new(table, kind, sentence);
    match change {
        Change::TableAdded => of(ChangeKind::TableAdded, "table added"),
        Change::TableRemoved => of(ChangeKind::TableRemoved, "table removed"),
        Change::KeyChanged { old, new } => {
            let sentence = format!("key changed from {} to {}", old.join(", "), new.join(", "));
            of(ChangeKind::KeyChanged, &sentence).between(old, new)
        }
        Change::ColumnAdded { column, new } => {
            let added = of(ChangeKind::ColumnAdded, &format!("added, as {}", new.source_type));
            added.in_column(column).between((), &new.source_type)
        }
        Change::ColumnRemoved { column, old } => {
            of(ChangeKind::ColumnRemoved, "removed").in_column(column).between(&old.source_type, ())
        }
        Change::ColumnRetyped { column, old, new } => {
            let [from, to] = type_names(old, new);
            let retyped = of(ChangeKind::ColumnRetyped, &format!("retyped from {from} to {to}"));
            retyped.in_column(column).between(&old.source_type, &new.source_type)
        }
        Change::NullabilityChanged { column, is_nullable } => {
            let sentence = if is_nullable { "is now nullable" } else { "is no longer nullable" };
            of(ChangeKind::NullabilityChanged, sentence)
                .in_column(column)
                .between(!is_nullable, is_nullable)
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
