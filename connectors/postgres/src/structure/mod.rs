//! Fetches the structure of one chunk of tables, without locking any of them.

mod columns;
mod constraints;
mod expressions;

use std::collections::HashMap;

use discovery_core::ListedTable;
use discovery_core::structure::{Kind, Size, Structure};

pub(crate) use self::constraints::references;
pub(crate) use self::expressions::Printer;
use crate::row::Row;
use crate::transaction::Transaction;

pub(crate) async fn chunk(
    transaction: &Transaction,
    printer: &Printer,
    tables: &[ListedTable],
) -> anyhow::Result<Vec<Structure>> {
    let ids: Vec<u32> = tables.iter().map(|table| table.id).collect();
    let (mut expressions, mut columns, mut constraints, kinds): (_, _, _, HashMap<_, _>) = futures::try_join!(
        printer.print(transaction, tables),
        columns::Rows::fetch(transaction, &ids),
        constraints::Rows::fetch(transaction, &ids),
        transaction.query_chunk(include_str!("../../sql/kinds.sql"), &ids, kind),
    )?;
    let structure = |id| {
        let (kind, has_row_security) = kinds.get(&id).copied().unwrap_or_default();
        Structure {
            kind,
            traits: columns.take(id, &mut expressions),
            constraints: constraints.take(id, &mut expressions),
            has_row_security,
            hides_definitions: false,
        }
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

/// With whether it has row-level security.
fn kind(row: &Row) -> anyhow::Result<(u32, (Kind, bool))> {
    let (is_unlogged, is_partition) = (row.get(2)?, row.get(3)?);
    let kind = match row.letter(1)? {
        b'v' => Kind::View,
        b'm' => Kind::MaterializedView,
        b'f' => Kind::Foreign,
        b'p' => Kind::Partitioned,
        _ if is_unlogged => Kind::Unlogged,
        _ if is_partition => Kind::Partition,
        _ => Kind::Table,
    };
    Ok((row.get(0)?, (kind, row.get(4)?)))
}
