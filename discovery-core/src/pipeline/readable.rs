//! The discovered tables whose rows can be read.

use std::collections::VecDeque;
use std::sync::Arc;

use itertools::Itertools;
use tracing::warn;

use super::{Coverage, Depth, Merger, Retries, Session, Tally};
use crate::backend::TABLES_READ_TOGETHER;
use crate::model::{Table, TableName};

/// How many tables' details are held at a time.
pub const TABLES_IN_MEMORY: usize = 1000;

/// Reading can take hours, so no catalog stays open meanwhile. The discovery runs to its end first,
/// and the details of tables past the first batch are fetched again when their turn comes.
pub struct ReadableTables<'s> {
    session: &'s Session,
    ready: VecDeque<Table>,
    waiting: VecDeque<TableName>,
    merger: Arc<Merger>,
    tally: Tally,
    skipped: Vec<(TableName, String)>,
}

impl<'s> ReadableTables<'s> {
    pub async fn discover(session: &'s Session) -> anyhow::Result<Self> {
        Retries::persist(session, async || Self::discover_once(session).await).await
    }

    async fn discover_once(session: &'s Session) -> anyhow::Result<Self> {
        let (mut ready, mut waiting, mut skipped) = (VecDeque::new(), VecDeque::new(), Vec::new());
        let mut listing = session.list(Coverage::IncludedSchemas).await?;
        let merger = Arc::new(session.merge(&mut listing).await?);
        let mut tables = session.stream(listing, Depth::Details).await?;
        while let Some(table) = tables.next().await? {
            if let Some(denial) = &table.details.denial {
                skipped.push((table.name.clone(), denial.clone()));
            } else if ready.len() < TABLES_IN_MEMORY {
                ready.push_back(table);
            } else {
                waiting.push_back(table.name);
            }
        }
        for logical in merger.tables() {
            match &logical.union.details.denial {
                Some(denial) => skipped.push((logical.name().clone(), denial.clone())),
                // One unreadable member is left to fail, since without it the table would look whole.
                None => waiting.extend(logical.members.iter().cloned()),
            }
        }
        for (table, denial) in &skipped {
            warn!("{table} is skipped, because it cannot be read: {denial}");
        }
        Ok(Self { session, ready, waiting, merger, tally: tables.tally().clone(), skipped })
    }

    /// The tables and logical tables that cannot be read, with the reasons.
    pub fn skipped(&self) -> &[(TableName, String)] {
        &self.skipped
    }

    /// The members of each logical table come one after another, after all other tables.
    pub fn merger(&self) -> &Arc<Merger> {
        &self.merger
    }

    pub fn tally(&self) -> &Tally {
        &self.tally
    }

    /// Those that [`Self::next_few`] has yet to give.
    pub fn names(&self) -> impl Iterator<Item = &TableName> + Clone {
        self.ready.iter().map(|table| &table.name).chain(&self.waiting)
    }

    pub fn has_more(&self) -> bool {
        !(self.ready.is_empty() && self.waiting.is_empty())
    }

    /// As many as can be [read together](crate::rows::read_ahead).
    pub async fn next_few(&mut self) -> anyhow::Result<Option<Vec<Table>>> {
        while self.ready.is_empty() && !self.waiting.is_empty() {
            self.fetch_next_batch().await?;
        }
        let few = self.ready.drain(..TABLES_READ_TOGETHER.min(self.ready.len())).collect_vec();
        Ok(Some(few).filter(|few| !few.is_empty()))
    }

    async fn fetch_next_batch(&mut self) -> anyhow::Result<()> {
        let names = self.waiting.drain(..TABLES_IN_MEMORY.min(self.waiting.len())).collect_vec();
        let look_up = async || self.session.look_up(names.iter().cloned(), Depth::Details).await;
        let mut found = Retries::persist(self.session, look_up).await?;
        for name in names {
            let Some(table) = found.remove(&name) else {
                warn!("{name} is skipped: it was dropped or renamed meanwhile");
                continue;
            };
            self.ready.push_back(table);
        }
        Ok(())
    }
}
