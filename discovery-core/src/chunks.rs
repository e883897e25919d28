//! Runs a catalog request over many tables, a chunk at a time and several chunks in flight.

use std::sync::Arc;

use anyhow::{Context, ensure};
use futures::{Stream, StreamExt, TryStreamExt, stream};
use tokio_util::task::AbortOnDropHandle;

use crate::{Catalog, ListedTable, TableDetails};

/// The most tables that one detail query covers.
pub const CHUNK_SIZE: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Depth {
    Bindings,
    WithStructure,
}

/// Yields each table with its details, in the order given.
pub(crate) fn describe(
    catalog: Arc<dyn Catalog>,
    tables: Vec<ListedTable>,
    depth: Depth,
) -> impl Stream<Item = anyhow::Result<(ListedTable, Option<TableDetails>)>> {
    map(catalog, tables, move |catalog, chunk| async move {
        let mut details = catalog.describe(&chunk).await?;
        ensure!(
            details.len() == chunk.len(),
            "the backend described {} of {} tables",
            details.len(),
            chunk.len()
        );
        if depth == Depth::WithStructure {
            for (details, structure) in details.iter_mut().zip(catalog.inspect(&chunk).await?) {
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
pub(crate) fn map<T, F, R>(
    catalog: Arc<dyn Catalog>,
    items: Vec<T>,
    request: impl Fn(Arc<dyn Catalog>, Vec<T>) -> F,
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
