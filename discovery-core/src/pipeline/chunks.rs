//! Runs a catalog request over many tables, a chunk at a time and several chunks in flight.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use futures::{Stream, StreamExt, TryStreamExt, stream};
use itertools::Itertools;
use tokio_util::task::AbortOnDropHandle;

use crate::backend::{CHUNK_SIZE, SystemCatalog, panics};
use crate::model::{ListedTable, TableDetails};

/// Some migration tools swap a table in with two statements, between which it does not exist.
const TIME_TO_SWAP: Duration = Duration::from_millis(20);
const SWAPS: usize = 3;

/// How much to fetch about each table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// Columns, comments and unique keys.
    Details,
    /// The details, and a size.
    Size,
    /// The details, and all else that DDL declares.
    Structure,
    /// The structure, a size, and the foreign keys that refer to the table.
    Everything,
}

/// Yields each table with its details, in the order given.
pub(super) fn details(
    catalog: Arc<dyn SystemCatalog>,
    tables: Vec<ListedTable>,
    depth: Depth,
) -> impl Stream<Item = anyhow::Result<(ListedTable, Option<TableDetails>)>> {
    map(catalog, tables, move |catalog, mut chunk| async move {
        let mut details = fetch(&*catalog, &chunk).await?;
        follow_swaps(&*catalog, &mut chunk, &mut details).await?;
        if matches!(depth, Depth::Structure | Depth::Everything) {
            for (details, structure) in details.iter_mut().zip(catalog.structure(&chunk).await?) {
                if let Some(details) = details {
                    details.structure = structure;
                    details.structure.constraints.sort();
                }
            }
        }
        if matches!(depth, Depth::Size | Depth::Everything) {
            for (details, size) in details.iter_mut().zip(catalog.sizes(&chunk).await?) {
                if let Some(details) = details {
                    details.size = size;
                }
            }
        }
        Ok(chunk.into_iter().zip(details))
    })
}

async fn fetch(
    catalog: &dyn SystemCatalog,
    tables: &[ListedTable],
) -> anyhow::Result<Vec<Option<TableDetails>>> {
    let details = catalog.details(tables).await?;
    ensure!(
        details.len() == tables.len(),
        "the backend gave the details of {} of {} tables",
        details.len(),
        tables.len()
    );
    Ok(details)
}

/// Looks each vanished table up by name, since another may have taken its place.
async fn follow_swaps(
    catalog: &dyn SystemCatalog,
    chunk: &mut [ListedTable],
    details: &mut [Option<TableDetails>],
) -> anyhow::Result<()> {
    for _ in 0..SWAPS {
        let vanished = details.iter().positions(Option::is_none).collect_vec();
        if vanished.is_empty() {
            break;
        }
        tokio::time::sleep(TIME_TO_SWAP).await;
        let names = vanished.iter().map(|&index| chunk[index].name.clone()).collect_vec();
        let found = catalog.find(&names).await?;
        for index in vanished {
            let table = &mut chunk[index];
            let successor =
                found.iter().find(|it| (&it.name, it.kind) == (&table.name, table.kind));
            if let Some(successor) = successor {
                table.id = successor.id;
                details[index] = fetch(catalog, std::slice::from_ref(table)).await?.remove(0);
            }
        }
    }
    Ok(())
}

/// Applies `request` to each chunk of `items`, and yields the results in order.
///
/// Each request is a task of its own, so it drains its rows even while the consumer is blocked on
/// a slow reader. The server is never left in the middle of a statement, and memory stays bounded
/// because no further request starts until the consumer returns.
pub(super) fn map<T, F, R>(
    catalog: Arc<dyn SystemCatalog>,
    items: Vec<T>,
    request: impl Fn(Arc<dyn SystemCatalog>, Vec<T>) -> F,
) -> impl Stream<Item = anyhow::Result<R::Item>>
where
    F: Future<Output = anyhow::Result<R>> + Send + 'static,
    R: IntoIterator + Send + 'static,
{
    let in_flight = catalog.chunks_in_flight();
    stream::iter(items)
        .chunks(CHUNK_SIZE)
        .map(move |chunk| panics::contain(request(catalog.clone(), chunk)))
        .map(|request| AbortOnDropHandle::new(tokio::spawn(request)))
        .buffered(in_flight)
        .map(|joined| joined.context("a catalog request ended unexpectedly")??)
        .map_ok(|results| stream::iter(results.into_iter().map(Ok)))
        .try_flatten()
}
