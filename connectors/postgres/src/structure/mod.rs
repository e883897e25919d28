//! Fetches the structure of one chunk of tables.

mod columns;
mod constraints;
mod expressions;
mod partitions;
mod properties;

use std::collections::HashMap;

use discovery_core::ListedTable;
use discovery_core::structure::{Categories, Category, Size, Structure};

pub(crate) use self::constraints::references;
pub(crate) use self::expressions::Printer;
use crate::row::Row;
use crate::transaction::Transaction;

pub(crate) async fn chunk(
    transaction: &Transaction,
    printer: &Printer,
    tables: &[ListedTable],
    wanted: Categories,
) -> anyhow::Result<Vec<Structure>> {
    let ids: Vec<u32> = tables.iter().map(|table| table.id).collect();
    let mut structures = without_partitions(transaction, printer, &ids, wanted).await?;
    if wanted.has(Category::Partitions) {
        partitions::add(transaction, printer, tables, &mut structures, wanted).await?;
    }
    Ok(structures)
}

async fn without_partitions(
    transaction: &Transaction,
    printer: &Printer,
    ids: &[u32],
    wanted: Categories,
) -> anyhow::Result<Vec<Structure>> {
    let (mut expressions, mut columns, mut constraints, mut properties) = futures::try_join!(
        printer.print(transaction, ids, wanted.has(Category::Policies)),
        columns::Rows::fetch(transaction, ids),
        constraints::Rows::fetch(transaction, ids),
        properties::Rows::fetch(transaction, ids, wanted),
    )?;
    let structure = |id| {
        let mut structure = properties.take(id, &mut expressions);
        structure.properties.grants.extend(columns.grants(id));
        structure.traits = columns.take(id, &mut expressions);
        structure.constraints = constraints.take(id, &mut expressions);
        structure
    };
    Ok(ids.iter().copied().map(structure).collect())
}

pub(crate) async fn sizes(
    transaction: &Transaction,
    tables: &[ListedTable],
) -> anyhow::Result<Vec<Size>> {
    let ids: Vec<u32> = tables.iter().map(|table| table.id).collect();
    let decode = |row: &Row| {
        let count = |index| row.get::<Option<i64>>(index).map(|it| it.map(i64::unsigned_abs));
        Ok((row.get::<u32>(0)?, Size { rows: count(1)?, bytes: count(2)? }))
    };
    let sizes: HashMap<_, _> =
        transaction.query_chunk(include_str!("../../sql/sizes.sql"), &ids, decode).await?;
    Ok(ids.iter().map(|id| sizes.get(id).copied().unwrap_or_default()).collect())
}
