//! Fetches the structure of one chunk of tables.

use std::collections::HashMap;

use discovery_core::structure::{ForeignKey, Index, Structure};
use discovery_core::{ListedTable, TableName};
use tokio_postgres::types::Type;

use crate::link::Parameter;
use crate::row::Row;
use crate::transaction::Transaction;

pub(crate) async fn chunk(
    transaction: &Transaction,
    tables: &[ListedTable],
) -> anyhow::Result<Vec<Structure>> {
    let ids: Vec<u32> = tables.iter().map(|table| table.id).collect();
    let chunk: &[Parameter] = &[(&ids, Type::OID_ARRAY)];
    let (indexes, foreign_keys, estimates): (Vec<_>, Vec<_>, Vec<_>) = futures::try_join!(
        transaction.query(include_str!("../sql/indexes.sql"), chunk, index),
        transaction.query(include_str!("../sql/foreign_keys.sql"), chunk, foreign_key),
        transaction.query(include_str!("../sql/row_estimates.sql"), chunk, row_estimate),
    )?;

    let mut structures = HashMap::<u32, Structure>::new();
    for (id, index) in indexes {
        structures.entry(id).or_default().indexes.push(index);
    }
    for (id, key) in foreign_keys {
        structures.entry(id).or_default().foreign_keys.push(key);
    }
    for (id, rows) in estimates {
        structures.entry(id).or_default().row_estimate = Some(rows);
    }
    Ok(ids.iter().map(|id| structures.remove(id).unwrap_or_default()).collect())
}

fn index(row: &Row) -> anyhow::Result<(u32, Index)> {
    let index = Index {
        name: row.text(1)?.into(),
        columns: row.optional_texts(2)?,
        is_unique: row.get(3)?,
        is_primary: row.get(4)?,
        is_partial: row.get(5)?,
    };
    Ok((row.get(0)?, index))
}

fn foreign_key(row: &Row) -> anyhow::Result<(u32, ForeignKey)> {
    let key = ForeignKey {
        name: row.text(1)?.into(),
        target: TableName::new(row.text(2)?, row.text(3)?),
        columns: row.optional_texts(4)?,
        target_columns: row.optional_texts(5)?,
    };
    Ok((row.get(0)?, key))
}

fn row_estimate(row: &Row) -> anyhow::Result<(u32, u64)> {
    Ok((row.get(0)?, row.get::<i64>(1)?.try_into()?))
}
