//! Fetches the structure of one chunk of tables.

use std::sync::LazyLock;

use discovery_core::structure::{ForeignKey, Index, Structure};
use discovery_core::{ListedTable, TableName};
use itertools::Itertools;

use crate::batch::Batch;
use crate::link::{Link, Row};
use crate::types::Types;

static BATCH: LazyLock<Batch<Structure>> = LazyLock::new(|| {
    Batch::new(&[
        (include_str!("../sql/indexes.sql"), index_part),
        (include_str!("../sql/foreign_keys.sql"), foreign_key_part),
        (include_str!("../sql/row_estimates.sql"), partition),
    ])
});

pub(crate) async fn chunk(
    link: &Link,
    types: &Types,
    tables: &[ListedTable],
) -> anyhow::Result<Vec<Structure>> {
    BATCH.run(link, &tables.iter().collect_vec(), types).await
}

fn name(row: &Row, index: usize) -> anyhow::Result<Option<String>> {
    Ok(row.optional::<&str>(index)?.map(Into::into))
}

fn index_part(structure: &mut Structure, row: &Row, _: &Types) -> anyhow::Result<()> {
    structure.add_index_part(Index {
        name: row.get::<&str>(1)?.into(),
        columns: vec![name(row, 2)?],
        is_unique: row.flag(3)?,
        is_primary: row.flag(4)?,
        is_partial: row.flag(5)?,
    });
    Ok(())
}

fn foreign_key_part(structure: &mut Structure, row: &Row, _: &Types) -> anyhow::Result<()> {
    structure.add_foreign_key_part(ForeignKey {
        name: row.get::<&str>(1)?.into(),
        columns: vec![name(row, 2)?],
        target: TableName::new(row.get::<&str>(3)?, row.get::<&str>(4)?),
        target_columns: vec![name(row, 5)?],
    });
    Ok(())
}

fn partition(structure: &mut Structure, row: &Row, _: &Types) -> anyhow::Result<()> {
    if let Some(rows) = row.optional::<i64>(1)?.and_then(|rows| u64::try_from(rows).ok()) {
        *structure.row_estimate.get_or_insert(0) += rows;
    }
    Ok(())
}
