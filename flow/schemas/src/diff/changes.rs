//! The differences between two discoveries.

use std::collections::HashMap;
use std::sync::Arc;

use discovery_core::TableName;
use itertools::{EitherOrBoth, Itertools};

use super::shape::{Column, TableShape};
use super::{ColumnShape, DatabaseShape};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change<'a> {
    TableAdded,
    TableRemoved,
    KeyChanged { old: &'a [Arc<str>], new: &'a [Arc<str>] },
    ColumnAdded { column: &'a str, new: &'a ColumnShape },
    ColumnRemoved { column: &'a str, old: &'a ColumnShape },
    ColumnRetyped { column: &'a str, old: &'a ColumnShape, new: &'a ColumnShape },
    NullabilityChanged { column: &'a str, is_nullable: bool },
}

/// In order of table. Comments and the order of columns make no difference.
pub(super) fn changes<'a>(
    old: &'a DatabaseShape,
    new: &'a DatabaseShape,
) -> impl Iterator<Item = (&'a TableName, Change<'a>)> {
    old.tables.iter().merge_join_by(&new.tables, |old, new| old.0.cmp(new.0)).flat_map(|sides| {
        let (name, changes) = match sides {
            EitherOrBoth::Left((name, _)) => (name, vec![Change::TableRemoved]),
            EitherOrBoth::Right((name, _)) => (name, vec![Change::TableAdded]),
            EitherOrBoth::Both((name, old), (_, new)) => (name, table_changes(old, new)),
        };
        changes.into_iter().map(move |change| (name, change))
    })
}

fn table_changes<'a>(old: &'a TableShape, new: &'a TableShape) -> Vec<Change<'a>> {
    let mut changes = Vec::new();
    if old.key != new.key {
        changes.push(Change::KeyChanged { old: &old.key, new: &new.key });
    }
    let mut unmatched: HashMap<&str, &Column> =
        old.columns.iter().map(|column| (&*column.name, column)).collect();
    for Column { name: column, shape, nullable } in &new.columns {
        let Some(before) = unmatched.remove(&**column) else {
            changes.push(Change::ColumnAdded { column, new: shape });
            continue;
        };
        if before.shape != *shape {
            changes.push(Change::ColumnRetyped { column, old: &before.shape, new: shape });
        }
        // An untyped schema does not say whether its column can be null.
        if before.nullable != *nullable && !before.shape.types.is_empty() && !shape.types.is_empty()
        {
            changes.push(Change::NullabilityChanged { column, is_nullable: *nullable });
        }
    }
    let removed = old.columns.iter().filter(|column| unmatched.contains_key(&*column.name));
    changes.extend(
        removed.map(|column| Change::ColumnRemoved { column: &column.name, old: &column.shape }),
    );
    changes
}
