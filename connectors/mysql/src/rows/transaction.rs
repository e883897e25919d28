//! The transaction in which the definitions of some tables, and a page of each, are read.

use std::mem::take;

use async_trait::async_trait;
use connector_common::Watchdog;
use discovery_core::TableName;
use discovery_core::backend::{Definition, Page, PageRequest, PageTransaction, Partition};
use itertools::Itertools;
use mysql_async::Conn;
use mysql_async::prelude::Queryable;
use tokio::sync::MappedMutexGuard;

use super::conditions::Caveats;
use super::ddl_counts::DDL_COUNTS;
use super::expressions::Expressions;
use super::lookup::Lookup;
use super::query;
use super::receiver::Receiver;
use super::relation::Relation;
use super::slicing::join_buffer_switch;
use super::snapshot::{END_OF_PAGE, Snapshot};
use super::table_ids::TableIds;
use super::text_order::TextOrder;
use super::zones::{UTC, Zones};
use crate::connect::Dialer;
use crate::errors;
use crate::row::Row;
use crate::targeting::text_literal;

/// MySQL 8 sorts whole JSON and spatial values, and fails if its buffer cannot hold several. A
/// buffer that always sufficed would let every sort of a large table fill the server's memory.
const LARGER_SORT_BUFFERS: [u64; 5] = [1 << 25, 1 << 27, 1 << 29, 1 << 31, 1 << 33];
/// Whatever the server's `completion_type`.
const COMMIT: &str = "COMMIT AND NO CHAIN NO RELEASE";

/// What holds for every transaction of one connection.
pub(super) struct Settings {
    pub lookup: Lookup,
    pub zones: Zones,
    pub dialer: Dialer,
    pub watchdog: Watchdog,
}

pub(super) struct Link {
    pub connection: Conn,
    pub snapshot: Option<Snapshot>,
    /// For cursors, once one has asked.
    partition_ids: Option<TableIds>,
    caveats: Caveats,
    /// Whether the last page has turned off the join buffer.
    has_sliced: bool,
}

impl Link {
    pub fn new(connection: Conn) -> Self {
        let (snapshot, partition_ids, caveats, has_sliced) = Default::default();
        Self { connection, snapshot, partition_ids, caveats, has_sliced }
    }
}

/// If a page fails, it lasts until the next one begins or the connection closes.
pub(super) struct MysqlPageTransaction<'r> {
    settings: &'r Settings,
    link: MappedMutexGuard<'r, Link>,
    relations: Vec<Relation>,
}

impl<'r> MysqlPageTransaction<'r> {
    pub async fn begin(
        settings: &'r Settings,
        mut link: MappedMutexGuard<'r, Link>,
        tables: &[&TableName],
    ) -> anyhow::Result<Self> {
        let timeout = settings.dialer.server.statement_timeout.as_millis().div_ceil(1000);
        // One second is the least that MySQL takes.
        let lock_wait = if tables.len() > 1 { 1 } else { timeout };
        let Link { connection, snapshot, has_sliced, .. } = &mut *link;
        let (join_buffer, _) = join_buffer_switch(settings.lookup.dialect);
        let reset =
            if take(has_sliced) { format!(", {join_buffer} = DEFAULT") } else { String::new() };
        let mut statements = vec![
            format!("SET time_zone = '{UTC}', lock_wait_timeout = {lock_wait}{reset}"),
            // This fails if the server has ended the snapshot's transaction, as after a deadlock.
            if snapshot.is_some() { END_OF_PAGE } else { "START TRANSACTION" }.into(),
        ];
        statements.extend(tables.iter().copied().map(query::lock));
        statements.extend(snapshot.is_some().then(|| DDL_COUNTS.into()));

        let Settings { lookup, dialer, .. } = settings;
        let (mut relations, mut counts) = lookup.relations(connection, &statements, tables).await?;
        if let Some(snapshot) = snapshot {
            if snapshot.is_too_early_for(connection, &relations).await? {
                snapshot.take_in_next_second(connection).await?;
                (relations, counts) = lookup.relations(connection, &statements, tables).await?;
            }
            snapshot.check(connection, dialer, &mut relations, &counts).await?;
        }
        Ok(Self { settings, link, relations })
    }

    async fn exchange(
        &mut self,
        receivers: &mut [Receiver<'_>],
        is_local: bool,
    ) -> anyhow::Result<()> {
        if is_local {
            let zone = text_literal(&self.settings.zones.for_computing);
            let setting = format!("SET time_zone = {zone}");
            self.link.connection.query_drop(setting).await.map_err(errors::of_rows)?;
        }
        let (mut sort_buffer, mut larger_buffers) = (None, LARGER_SORT_BUFFERS.into_iter());
        loop {
            match (self.attempt(receivers, sort_buffer).await, larger_buffers.next()) {
                (Err(PageError::Server(error)), Some(larger))
                    if errors::is_out_of_sort_memory(&error)
                        && !receivers.iter().any(Receiver::has_rows) =>
                {
                    sort_buffer = Some(larger);
                }
                (Err(PageError::Server(error)), _) => return Err(errors::of_rows(error)),
                (Err(PageError::Sink(error)), _) => return Err(error),
                (Ok(()), _) => return Ok(()),
            }
        }
    }

    async fn attempt(
        &mut self,
        receivers: &mut [Receiver<'_>],
        sort_buffer: Option<u64>,
    ) -> Result<(), PageError> {
        self.survey(receivers, sort_buffer).await?;
        let selects = receivers.iter().map(|receiver| receiver.statements(sort_buffer));
        let ending = if self.link.snapshot.is_some() { END_OF_PAGE } else { COMMIT };
        let statements = selects.chain([ending.into()]).join("; ");
        let mut results = self.link.connection.query_iter(statements).await?;
        for receiver in receivers {
            while let Some(row) = results.next().await? {
                receiver.accept(Row(row)).map_err(PageError::Sink)?;
            }
            let warnings = results.map(Row).await?;
            receiver.check(&warnings).map_err(PageError::Sink)?;
        }
        Ok(results.drop_result().await?)
    }

    /// Finds out which pages must come in slices. Each row gives its lengths, since an aggregate
    /// would keep the server silent for as long as it scans.
    async fn survey(
        &mut self,
        receivers: &mut [Receiver<'_>],
        sort_buffer: Option<u64>,
    ) -> mysql_async::Result<()> {
        let surveys =
            receivers.iter_mut().filter_map(|it| Some((it.survey.clone()?, it))).collect_vec();
        if surveys.is_empty() {
            return Ok(());
        }
        let selects = surveys.iter().map(|(survey, it)| it.query.lengths(survey, sort_buffer));
        let statements = selects.collect_vec().join("; ");
        let mut results = self.link.connection.query_iter(statements).await?;
        for (mut survey, receiver) in surveys {
            while let Some(row) = results.next().await? {
                survey.add(&Row(row));
            }
            receiver.slicing = survey.slicing();
        }
        results.drop_result().await?;
        if receivers.iter().any(|receiver| receiver.slicing.is_some()) {
            let (join_buffer, off) = join_buffer_switch(self.settings.lookup.dialect);
            self.link.has_sliced = true;
            self.link.connection.query_drop(format!("SET {join_buffer} = {off}")).await?;
        }
        Ok(())
    }
}

enum PageError {
    Server(mysql_async::Error),
    Sink(anyhow::Error),
}

impl From<mysql_async::Error> for PageError {
    fn from(error: mysql_async::Error) -> Self {
        Self::Server(error)
    }
}

#[async_trait]
impl PageTransaction for MysqlPageTransaction<'_> {
    fn definition(&self, table: usize) -> &Definition {
        &self.relations[table].definition
    }

    async fn add_condition(&mut self, table: usize, condition: &str) -> anyhow::Result<()> {
        let Relation { name, definition, .. } = &mut self.relations[table];
        if let Link { connection, snapshot: Some(_), caveats, .. } = &mut *self.link
            && definition.without_snapshot.is_none()
        {
            let fetch = caveats.of(connection, self.settings.lookup, name, condition);
            definition.without_snapshot = self.settings.watchdog.guard(fetch).await??;
        }
        Ok(())
    }

    fn can_seek(&self, table: usize, page: &Page<'_>) -> bool {
        let Relation { index_parts, is_local, .. } = &self.relations[table];
        !matches!(TextOrder::choose(page, index_parts), TextOrder::Bytes)
            && Expressions::of_key(page, *is_local, false).iter().all(Expressions::sorts_as_indexed)
    }

    async fn partitions(&mut self, table: usize) -> anyhow::Result<Vec<Partition>> {
        let Relation { name, partitions, .. } = &self.relations[table];
        let Link { connection, partition_ids, .. } = &mut *self.link;
        if partition_ids.is_none() && !partitions.is_empty() {
            let fetch = TableIds::of_partitions(connection, self.settings.lookup.dialect);
            *partition_ids = Some(self.settings.watchdog.guard(fetch).await??);
        }
        let known = partition_ids.iter().cartesian_product(partitions);
        Ok(known.map(|(ids, partition)| ids.identify(name, partition)).collect())
    }

    async fn read(mut self: Box<Self>, requests: Vec<PageRequest<'_>>) -> anyhow::Result<()> {
        let Settings { zones, watchdog, dialer, .. } = self.settings;
        if let Link { connection, snapshot: Some(snapshot), .. } = &mut *self.link {
            let pages =
                requests.iter().map(|it| (&self.relations[it.table], it.page)).collect_vec();
            watchdog.guard(snapshot.check_pages(connection, dialer, &pages)).await??;
        }
        let is_local = requests.iter().any(|request| self.relations[request.table].is_local);
        let mut receivers = Vec::new();
        for request in requests {
            let relation = &self.relations[request.table];
            receivers.push(Receiver::new(request, relation, zones)?);
        }
        let outcome = watchdog.guard(self.exchange(&mut receivers, is_local)).await.flatten();
        receivers.into_iter().for_each(Receiver::end);
        outcome
    }
}
