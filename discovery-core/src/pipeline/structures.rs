//! Fetches the structure of a chunk of tables, so that each is of one real shape.
//!
//! Where the catalog can change between two queries, one reading may mix a table's shapes before
//! and after an `ALTER`. So each table is read until it comes out the same several times in a row.

use itertools::Itertools;

use super::chunks::fetch_following_swaps;
use crate::backend::SystemCatalog;
use crate::model::structure::Categories;
use crate::model::{FailureKind, ListedTable, TableDetails};

const MOST_READINGS: usize = 300;
/// If no `ALTER` has begun meanwhile, a table can have changed only once.
const READINGS_IN_PEACE: usize = 2;
const READINGS_DURING_DDL: usize = 4;

pub(super) async fn settled_structures(
    catalog: &dyn SystemCatalog,
    chunk: &mut [ListedTable],
    wanted: Categories,
) -> anyhow::Result<Vec<Option<TableDetails>>> {
    let mut alterations = catalog.alterations().await?;
    let mut readings = read(catalog, chunk, wanted).await?;
    // Each table that is not settled yet, with how many of its readings agree.
    let mut pending = (0..chunk.len()).map(|at| (at, 1)).collect_vec();
    for _ in 1..MOST_READINGS {
        if alterations.is_none() || pending.is_empty() {
            return Ok(readings);
        }
        let mut tables = pending.iter().map(|&(at, _)| chunk[at].clone()).collect_vec();
        for ((at, alike), reading) in
            pending.iter_mut().zip(read(catalog, &mut tables, wanted).await?)
        {
            *alike = if reading == readings[*at] { *alike + 1 } else { 1 };
            readings[*at] = reading;
        }
        let before = std::mem::replace(&mut alterations, catalog.alterations().await?);
        let enough = if before == alterations { READINGS_IN_PEACE } else { READINGS_DURING_DDL };
        pending.retain(|&(_, alike)| alike < enough);
    }
    let Some(&(at, _)) = pending.first() else { return Ok(readings) };
    Err(FailureKind::ChangedMeanwhile.with_fix(
        format!("the definition of {} kept changing while it was read", chunk[at].name),
        "try again when the DDL has ended, or exclude the table",
    ))
}

async fn read(
    catalog: &dyn SystemCatalog,
    chunk: &mut [ListedTable],
    wanted: Categories,
) -> anyhow::Result<Vec<Option<TableDetails>>> {
    let mut details = fetch_following_swaps(catalog, chunk).await?;
    for (details, mut structure) in details.iter_mut().zip(catalog.structure(chunk, wanted).await?)
    {
        let Some(details) = details else { continue };
        structure.constraints.sort();
        structure.properties.sort();
        details.structure = structure;
        details.retain(wanted);
    }
    Ok(details)
}
