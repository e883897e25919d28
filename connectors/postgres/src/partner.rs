//! A second connection for describing a large catalog, in the snapshot of the first.
//!
//! To print definitions keeps one server process far busier than it keeps us. The second is opened
//! in the background, and if the server gives none, the first does all the work.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use discovery_core::backend::CHUNK_SIZE;
use tokio::sync::{Mutex, OnceCell};
use tokio_util::task::AbortOnDropHandle;
use tracing::debug;

use crate::connect::Target;
use crate::transaction::Transaction;

/// A smaller catalog is done before a connection would pay for itself.
const CHUNKS_BEFORE_OPENING: usize = 20;
/// Of a large catalog, the filters select either very little or much.
const CHUNKS_OF_A_LARGE_CATALOG: usize = 3;

pub(crate) struct Partner {
    pub target: Arc<Target>,
    chunks: AtomicUsize,
    /// Each request under way holds a copy of its connection's.
    requests: [Arc<()>; 2],
    opening: Mutex<Option<AbortOnDropHandle<()>>>,
    transaction: Arc<OnceCell<Transaction>>,
}

impl Partner {
    pub fn new(target: Arc<Target>) -> Self {
        let (chunks, requests, opening, transaction) = Default::default();
        Self { target, chunks, requests, opening, transaction }
    }

    pub fn note_listing(&self, tables: usize) {
        if tables > CHUNKS_BEFORE_OPENING * CHUNK_SIZE {
            self.chunks
                .fetch_max(CHUNKS_BEFORE_OPENING - CHUNKS_OF_A_LARGE_CATALOG, Ordering::Relaxed);
        }
    }

    /// Call this for each chunk that is described. Several databases already share all the connections that they may.
    pub async fn count_chunk(&self, first: &Transaction) -> anyhow::Result<()> {
        if self.chunks.fetch_add(1, Ordering::Relaxed) != CHUNKS_BEFORE_OPENING
            || self.target.is_sibling
        {
            return Ok(());
        }
        let Some(snapshot) = first.export().await? else { return Ok(()) };
        let (target, slot) = (self.target.clone(), self.transaction.clone());
        let open = async move {
            let join = || target.open(|link| Transaction::join(link, &snapshot));
            if let Err(error) = slot.get_or_try_init(join).await {
                debug!("the catalog is read on one connection: {error:#}");
            }
        };
        *self.opening.lock().await = Some(AbortOnDropHandle::new(tokio::spawn(open)));
        Ok(())
    }

    /// A pooler may hold it back until the first has ended, and must not be left with its query.
    pub async fn close(&self) {
        if let Some(opening) = self.opening.lock().await.take() {
            let _ = opening.await;
        }
        if let Some(transaction) = self.transaction() {
            transaction.close().await;
        }
    }

    pub fn transaction(&self) -> Option<&Transaction> {
        self.transaction.get()
    }

    /// The one with fewer requests under way. It counts as busy until the answer is dropped.
    pub fn or<'t>(&'t self, first: &'t Transaction) -> (&'t Transaction, Arc<()>) {
        let [on_first, on_second] = &self.requests;
        match self.transaction() {
            Some(second) if Arc::strong_count(on_second) < Arc::strong_count(on_first) => {
                (second, on_second.clone())
            }
            _ => (first, on_first.clone()),
        }
    }
}
