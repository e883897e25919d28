//! A session's connection for rows, and its snapshot.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use tracing::debug;

use super::Session;
use crate::backend::{Reader, Source, SystemCatalog};
use crate::model::TableName;
use crate::pipeline::connections;
use crate::pipeline::databases::Qualified;

/// A server keeps what it has learnt of each table for as long as the connection lasts.
pub(super) const TABLES_A_CONNECTION: usize = 2000;
/// A pooler that has none to spare keeps us waiting.
pub(super) const TIME_FOR_A_SECOND_CONNECTION: Duration = Duration::from_secs(4);

/// The snapshot that a further reader is to be in.
#[derive(Clone)]
pub(super) enum Joining {
    Exported(String),
    /// One of its own, since the first reader's cannot be shared.
    Separate,
}

impl Session {
    /// Makes later readers those of a table's database. Returns whether that is another one, which
    /// ends any snapshot.
    pub async fn enter(&self, table: &TableName) -> bool {
        let last = std::mem::replace(&mut *self.entered.lock().await, table.database.clone());
        let is_another = last != table.database;
        if is_another {
            self.close().await;
        }
        is_another
    }

    /// Closes the catalog first, because reading rows can take hours and its transaction should not.
    pub async fn reader(&self) -> anyhow::Result<Arc<dyn Reader>> {
        self.close_catalog().await;
        let mut slot = self.reader.lock().await;
        match &*slot {
            Some(reader) => Ok(reader.clone()),
            None => Ok(slot.insert(open_reader(&self.source, self.entered().await).await?).clone()),
        }
    }

    /// A reader beside the first, on the `spare` connection if there is one.
    pub(super) async fn further_reader(
        &self,
        spare: Option<Arc<dyn Reader>>,
        joining: Option<Joining>,
    ) -> anyhow::Result<Arc<dyn Reader>> {
        let (source, database) = (self.source.clone(), self.entered().await);
        let opening = async move {
            let reader = match spare {
                Some(reader) => reader,
                None => open_reader(&source, database).await?,
            };
            let joined = match joining {
                Some(Joining::Exported(name)) => reader.begin_snapshot(Some(&name)).await,
                Some(Joining::Separate) => reader.begin_snapshot(None).await,
                None => Ok(()),
            };
            if joined.is_err() {
                connections::close(reader.clone()).await;
            }
            joined.map(|()| reader)
        };
        connections::open_within(TIME_FOR_A_SECOND_CONNECTION, opening).await
    }

    /// It lasts until it is expired, or the session is closed.
    pub async fn begin_snapshot(&self) -> anyhow::Result<()> {
        self.helpers.lock().await.expire();
        self.reader().await?.begin_snapshot(None).await?;
        self.has_snapshot.store(true, Ordering::Relaxed);
        Ok(())
    }

    pub fn has_snapshot(&self) -> bool {
        self.has_snapshot.load(Ordering::Relaxed)
    }

    /// The server keeps it until the next one begins, which saves a round trip.
    pub fn expire_snapshot(&self) {
        self.has_snapshot.store(false, Ordering::Relaxed);
    }

    async fn reader_in_snapshot(&self) -> Option<Arc<dyn Reader>> {
        self.reader.lock().await.clone().filter(|_| self.has_snapshot())
    }

    pub(super) async fn snapshot_catalog(&self) -> anyhow::Result<Option<Arc<dyn SystemCatalog>>> {
        let Some(reader) = self.reader_in_snapshot().await else { return Ok(None) };
        let Some(catalog) = reader.snapshot_catalog().await? else { return Ok(None) };
        Ok(Some(match self.entered().await {
            Some(database) => Arc::new(Qualified::new(database, catalog)),
            None => catalog,
        }))
    }

    async fn entered(&self) -> Option<Arc<str>> {
        self.entered.lock().await.clone()
    }

    /// Call this after a page has failed, since the server may still be sending its rows. Only for
    /// the sake of a snapshot is it worth waiting for those.
    pub async fn abandon_page(&self) {
        match self.reader_in_snapshot().await {
            Some(reader) if reader.abandon_page().await.is_ok() => {}
            _ => self.close().await,
        }
    }

    /// Call this before a table's rows are read, so that the server's memory stays bounded.
    pub async fn begin_table(&self) {
        let count = self.tables_read.fetch_add(1, Ordering::Relaxed) + 1;
        // Where there is no second connection to be had, each try can cost the whole time limit.
        if !count
            .is_multiple_of(TABLES_A_CONNECTION << self.failed_handovers.load(Ordering::Relaxed))
        {
            return;
        }
        if !self.has_snapshot() {
            self.close().await;
        } else if let Err(error) = self.hand_over_snapshot().await {
            self.failed_handovers.fetch_add(1, Ordering::Relaxed);
            debug!("the snapshot stays on its connection: {error:#}");
        }
    }

    async fn hand_over_snapshot(&self) -> anyhow::Result<()> {
        let Some(snapshot) = self.reader().await?.export_snapshot().await? else { return Ok(()) };
        self.dismiss_helpers(false).await;
        let successor = self.further_reader(None, Some(Joining::Exported(snapshot))).await?;
        if let Some(reader) = self.reader.lock().await.replace(successor) {
            connections::close(reader).await;
        }
        Ok(())
    }
}

async fn open_reader(
    source: &Source,
    database: Option<Arc<str>>,
) -> anyhow::Result<Arc<dyn Reader>> {
    let reader = source.endpoint.open_reader(database.as_deref()).await?;
    connections::track(Arc::<dyn Reader>::downgrade(&reader)).await;
    Ok(reader)
}
