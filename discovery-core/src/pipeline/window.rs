//! Runs a catalog request over many items, a chunk at a time and several chunks in flight.
//!
//! Each request is a task of its own, so it drains its rows even while the consumer is blocked on a
//! slow reader, and the server is never left in the middle of a statement. No further request starts
//! until the consumer returns.
//!
//! Nothing tells how large a result will be. So the window follows the size of the last one, and a
//! result for which there is no room is dropped, to be fetched again when its turn comes.

use std::collections::VecDeque;
use std::sync::Arc;
use std::vec;

use anyhow::Context;
use futures::{Stream, TryStreamExt, stream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::task::AbortOnDropHandle;

use crate::backend::{CHUNK_SIZE, SystemCatalog, panics};

/// The memory that all results which wait to be taken may use together.
const BUDGET_BYTES: usize = 24 << 20;
/// Until the first result shows how large they are.
const FIRST_WIDTH: usize = 8;
/// One chunk is fetched while another is taken, however large they are.
const MIN_WIDTH: usize = 2;

/// `None` if it was dropped.
type Waiting<R> = Option<(Vec<R>, OwnedSemaphorePermit)>;

struct Window<T, R, Request> {
    catalog: Arc<dyn SystemCatalog>,
    request: Request,
    weight: fn(&R) -> usize,
    items: vec::IntoIter<T>,
    in_flight: VecDeque<(Vec<T>, Task<R>)>,
    width: usize,
    room: Arc<Semaphore>,
}

type Task<R> = AbortOnDropHandle<anyhow::Result<Waiting<R>>>;

/// Applies `request` to each chunk of `items`, and yields the results in order.
pub(super) fn map<T: Clone, R: Send + 'static, F>(
    catalog: Arc<dyn SystemCatalog>,
    items: Vec<T>,
    weight: fn(&R) -> usize,
    request: impl Fn(Arc<dyn SystemCatalog>, Vec<T>) -> F,
) -> impl Stream<Item = anyhow::Result<R>>
where
    F: Future<Output = anyhow::Result<Vec<R>>> + Send + 'static,
{
    let window = Window {
        width: FIRST_WIDTH.min(catalog.chunks_in_flight()),
        catalog,
        request,
        weight,
        items: items.into_iter(),
        in_flight: VecDeque::new(),
        room: Semaphore::new(BUDGET_BYTES).into(),
    };
    let chunks = stream::try_unfold(window, |mut window| async move {
        anyhow::Ok(window.next().await?.map(|results| (results, window)))
    });
    chunks.map_ok(|results| stream::iter(results.into_iter().map(Ok))).try_flatten()
}

impl<T: Clone, R: Send + 'static, Request, F> Window<T, R, Request>
where
    Request: Fn(Arc<dyn SystemCatalog>, Vec<T>) -> F,
    F: Future<Output = anyhow::Result<Vec<R>>> + Send + 'static,
{
    async fn next(&mut self) -> anyhow::Result<Option<Vec<R>>> {
        while self.in_flight.len() < self.width && self.items.len() > 0 {
            let chunk: Vec<_> = self.items.by_ref().take(CHUNK_SIZE).collect();
            self.in_flight.push_back((chunk.clone(), self.start(chunk)));
        }
        let Some((chunk, task)) = self.in_flight.pop_front() else { return Ok(None) };
        let results = match task.await.context("a catalog request ended unexpectedly")?? {
            Some((results, _room)) => results,
            None => panics::contain((self.request)(self.catalog.clone(), chunk)).await??,
        };
        let fitting = BUDGET_BYTES / results.iter().map(self.weight).sum::<usize>().max(1);
        self.width = fitting.max(MIN_WIDTH).min(self.catalog.chunks_in_flight());
        Ok(Some(results))
    }

    fn start(&self, chunk: Vec<T>) -> Task<R> {
        let request = panics::contain((self.request)(self.catalog.clone(), chunk));
        let (room, weight) = (self.room.clone(), self.weight);
        AbortOnDropHandle::new(tokio::spawn(async move {
            let results = request.await??;
            let bytes = results.iter().map(weight).sum::<usize>().min(BUDGET_BYTES / MIN_WIDTH);
            Ok(room.try_acquire_many_owned(bytes.try_into()?).ok().map(|room| (results, room)))
        }))
    }
}
