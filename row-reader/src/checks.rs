//! Compares a table, as it is before a page, with what a scan was made for.

use anyhow::ensure;
use discovery_core::backend::Definition;
use discovery_core::{Column, FailureKind};

/// Rows of columns that have changed might not fit the schema, or sort as they did.
pub(crate) fn columns(columns: &[&Column], definition: &Definition) -> anyhow::Result<()> {
    for column in columns {
        let change = match definition.columns.get(&column.name) {
            None => "is gone, or hidden from this login",
            Some(now) if (&now.spelling, now.type_id) != (&column.ty.spelling, column.ty.id) => {
                "has another type now"
            }
            Some(now) if now.nullable && !column.nullable => "can hold null now",
            Some(_) => continue,
        };
        let cause = format!("its column {:?} {change}", column.name);
        return Err(FailureKind::ChangedMeanwhile.because(cause));
    }
    Ok(())
}

/// Rows that share a key would be merged downstream, or fall between two pages.
pub(crate) fn key(key: &[&Column], definition: &Definition) -> anyhow::Result<()> {
    ensure!(
        key.is_empty() || definition.unique_keys.iter().any(|names| are_among(names, key)),
        FailureKind::ChangedMeanwhile.because("its key is no longer unique")
    );
    Ok(())
}

/// Whether two rows can sort alike although the key tells them apart.
pub(crate) fn may_tie(key: &[&Column], definition: &Definition) -> bool {
    key.iter().any(|column| definition.columns[&column.name].may_tie)
        && !definition.indexes.iter().any(|it| it.is_strict && are_among(&it.columns, key))
}

fn are_among(names: &[String], columns: &[&Column]) -> bool {
    names.iter().all(|name| columns.iter().any(|column| column.name == *name))
}
