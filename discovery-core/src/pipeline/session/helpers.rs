//! A session's further connections for rows. They only save time, so no failure of theirs ends a run.

use std::mem::take;
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use itertools::Itertools;
use tracing::{debug, warn};

use super::Session;
use super::rows::Joining;
use crate::backend::Reader;
use crate::model::counted;
use crate::pipeline::connections;

/// A server counts a closed connection for a moment longer.
const TIME_TO_NOTICE: Duration = Duration::from_millis(200);

#[derive(Default)]
pub(super) struct Helpers {
    /// They are ready for pages.
    pub ready: Vec<Arc<dyn Reader>>,
    /// Their snapshot is one that has ended.
    pub outdated: Vec<Arc<dyn Reader>>,
    /// It is known once the first connection has been asked to export its snapshot.
    joining: Option<Joining>,
    /// How many of the jobs are given up.
    lost: usize,
}

impl Helpers {
    fn is_empty(&self) -> bool {
        self.ready.is_empty() && self.outdated.is_empty()
    }

    pub fn expire(&mut self) {
        self.outdated.append(&mut self.ready);
        self.joining = None;
    }
}

impl Session {
    /// Up to so many readers beside [`Self::reader`], in its snapshot if it has one. If the engine
    /// cannot share that, each has one of its own if they `may_differ`, and otherwise this gives `None`.
    pub async fn helpers(
        &self,
        wanted: usize,
        may_differ: bool,
    ) -> anyhow::Result<Option<Vec<Arc<dyn Reader>>>> {
        let mut helpers = self.helpers.lock().await;
        let wanted = wanted.min(self.source.jobs.count().saturating_sub(1 + helpers.lost));
        if wanted == 0 {
            return Ok(Some(Vec::new()));
        }
        if self.has_snapshot() && helpers.joining.is_none() {
            // A failure here can cost the snapshot, so it is not risked twice.
            let exported = self.reader().await?.export_snapshot().await;
            let name = exported.inspect_err(|_| helpers.lost = self.source.jobs.count())?;
            helpers.joining = Some(name.map_or(Joining::Separate, Joining::Exported));
        }
        if matches!(helpers.joining, Some(Joining::Separate)) && !may_differ {
            return Ok(None);
        }

        let missing = (helpers.ready.len()..wanted)
            .map(|_| self.further_reader(helpers.outdated.pop(), helpers.joining.clone()));
        let (joined, errors): (Vec<_>, Vec<_>) =
            join_all(missing).await.into_iter().partition_result();
        helpers.ready.extend(joined);
        if let Some(error) = errors.first() {
            helpers.lost = self.source.jobs.count() - 1 - helpers.ready.len();
            debug!("a further connection failed: {error:#}");
            warn!(
                "the read goes on with {}, because the server gave no more",
                counted(helpers.ready.len() + 1, "connection")
            );
        }
        Ok(Some(helpers.ready.iter().take(wanted).cloned().collect()))
    }

    /// For a server that may be short of connections. Closes those for rows that no snapshot
    /// needs, and returns whether there were any.
    pub(super) async fn make_room(&self) -> bool {
        let has_helpers = !self.helpers.lock().await.is_empty();
        self.dismiss_helpers(false).await;
        let reader = self.reader.lock().await.take_if(|_| !self.has_snapshot());
        let has_any = has_helpers || reader.is_some();
        if let Some(reader) = reader {
            connections::close(reader).await;
        }
        if has_any {
            tokio::time::sleep(TIME_TO_NOTICE).await;
        }
        has_any
    }

    /// Call this after a page has failed on any connection while they were at work.
    /// If the server may be short of connections, one job is given up.
    pub async fn dismiss_helpers(&self, gives_one_up: bool) {
        let mut helpers = self.helpers.lock().await;
        helpers.expire();
        helpers.lost += usize::from(gives_one_up);
        join_all(take(&mut helpers.outdated).into_iter().map(|it| connections::close(it))).await;
    }
}
