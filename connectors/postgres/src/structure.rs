//! Fetches the structure of one chunk of tables.

use std::collections::HashMap;

use discovery_core::structure::{ForeignKey, Index, Structure};
use discovery_core::{ListedTable, TableName};
use tokio_postgres::Row;
use tokio_postgres::types::Type;

use crate::transaction::{Parameter, Transaction};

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
        name: row.try_get(1)?,
        columns: row.try_get(2)?,
        is_unique: row.try_get(3)?,
        is_primary: row.try_get(4)?,
        is_partial: row.try_get(5)?,
    };
    Ok((row.try_get(0)?, index))
}

fn foreign_key(row: &Row) -> anyhow::Result<(u32, ForeignKey)> {
    let key = ForeignKey {
        name: row.try_get(1)?,
        target: TableName::new(row.try_get::<_, &str>(2)?, row.try_get::<_, &str>(3)?),
        columns: row.try_get(4)?,
        target_columns: row.try_get(5)?,
    };
    Ok((row.try_get(0)?, key))
}

fn row_estimate(row: &Row) -> anyhow::Result<(u32, u64)> {
    Ok((row.try_get(0)?, row.try_get::<_, i64>(1)?.try_into()?))
}
