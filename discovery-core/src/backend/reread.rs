//! For engines whose catalog can change between two queries: fetches a table again if it did.

use itertools::Itertools;

use crate::model::{FailureKind, ListedTable, TableDetails};

const ATTEMPTS: usize = 20;

/// What one attempt found of a table.
#[expect(clippy::large_enum_variant, reason = "nearly every reading is whole")]
pub enum Reading {
    Whole(TableDetails),
    Vanished,
    Changing,
}

/// `read` is given the tables that are still unsettled, and whether this attempt is the last.
pub async fn until_settled<'t, F>(
    tables: &'t [ListedTable],
    read: impl Fn(Vec<&'t ListedTable>, bool) -> F,
) -> anyhow::Result<Vec<Option<TableDetails>>>
where
    F: Future<Output = anyhow::Result<Vec<Reading>>>,
{
    let mut fetched = vec![None; tables.len()];
    let mut pending = (0..tables.len()).collect_vec();
    for attempt in 1..=ATTEMPTS {
        let wanted = pending.iter().map(|&index| &tables[index]).collect();
        let readings = read(wanted, attempt == ATTEMPTS).await?;
        for (index, reading) in std::mem::take(&mut pending).into_iter().zip_eq(readings) {
            match reading {
                Reading::Whole(details) => fetched[index] = Some(details),
                Reading::Vanished => {}
                Reading::Changing => pending.push(index),
            }
        }
        if pending.is_empty() {
            return Ok(fetched);
        }
    }
    let table = &tables[pending[0]].name;
    Err(FailureKind::ChangedMeanwhile.with_fix(
        format!("the definition of {table} changed each of the {ATTEMPTS} times that it was read"),
        "try again when the DDL has ended, or exclude the table",
    ))
}
