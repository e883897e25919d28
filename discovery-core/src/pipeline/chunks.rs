//! Runs a catalog request over many tables, a chunk at a time and several chunks in flight.

use std::sync::Arc;

use anyhow::{Context, ensure};
use futures::{Stream, StreamExt, TryStreamExt, stream};
use tokio_util::task::AbortOnDropHandle;

use crate::backend::{CHUNK_SIZE, SystemCatalog};
use crate::model::{ListedTable, TableDetails};

/// How much to fetch about each table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// Columns, comments and unique keys.
    Details,
    /// Also indexes, foreign keys and a row estimate.
    Structure,
}

/// Yields each table with its details, in the order given.
pub(super) fn details(
    catalog: Arc<dyn SystemCatalog>,
    tables: Vec<ListedTable>,
    depth: Depth,
) -> impl Stream<Item = anyhow::Result<(ListedTable, Option<TableDetails>)>> {
    map(catalog, tables, move |catalog, chunk| async move {
        let mut details = catalog.details(&chunk).await?;
        ensure!(
            details.len() == chunk.len(),
            "the backend gave the details of {} of {} tables",
            details.len(),
            chunk.len()
        );
        if depth == Depth::Structure {
            for (details, structure) in details.iter_mut().zip(catalog.structure(&chunk).await?) {
                if let Some(details) = details {
                    details.structure = structure;
                }
            }
        }
        Ok(chunk.into_iter().zip(details))
    })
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
        .map(move |chunk| AbortOnDropHandle::new(tokio::spawn(request(catalog.clone(), chunk))))
        .buffered(in_flight)
        .map(|joined| joined.context("a catalog request ended unexpectedly")?)
        .map_ok(|results| stream::iter(results.into_iter().map(Ok)))
        .try_flatten()
}
