//! Reads rows, a page at a time.

mod decode;
mod query;
mod receiver;
mod relation;
mod selection;
mod temporal;

use anyhow::Context;
use async_trait::async_trait;
use discovery_core::TableName;
use discovery_core::backend::{
    Clock, Connection, Definition, PageRequest, PageTransaction, Reader,
};
use itertools::Itertools;
use jiff::tz::TimeZone;

use self::query::Selects;
use self::receiver::Receiver;
use self::relation::Relation;
use crate::identity;
use crate::link::{Link, Row};
use crate::types::Types;

pub(crate) struct SqlServerReader {
    pub link: Link,
    pub types: Types,
    /// The time zone of the types that have no offset.
    pub zone: TimeZone,
}

#[async_trait]
impl Reader for SqlServerReader {
    /// Takes no lock, because any that outlasts a statement would also keep writers waiting.
    async fn begin_page(
        &self,
        tables: &[&TableName],
    ) -> anyhow::Result<Box<dyn PageTransaction + '_>> {
        let relations = Relation::fetch(&self.link, &self.types, tables).await?;
        Ok(Box::new(NextPages { reader: self, relations, clock: None }))
    }
}

struct NextPages<'r> {
    reader: &'r SqlServerReader,
    relations: Vec<Relation>,
    /// The database's fork and horizon, once they have been asked for.
    clock: Option<(String, u64)>,
}

#[async_trait]
impl PageTransaction for NextPages<'_> {
    fn definition(&self, table: usize) -> &Definition {
        &self.relations[table].definition
    }

    async fn clock(&mut self, table: usize) -> anyhow::Result<Clock> {
        let link = &self.reader.link;
        let (fork, horizon) = match &self.clock {
            Some(clock) => clock,
            None => self
                .clock
                .insert((identity::fork(link).await?, oldest_active_rowversion(link).await?)),
        };
        Ok(Clock {
            lineage: self.relations[table].id.to_string(),
            fork: fork.clone(),
            horizon: *horizon,
        })
    }

    async fn read(self: Box<Self>, requests: Vec<PageRequest<'_>>) -> anyhow::Result<()> {
        let SqlServerReader { link, zone, .. } = self.reader;
        let mut receivers = Vec::new();
        for request in requests {
            let relation = &self.relations[request.table];
            receivers.push(Receiver::new(request, relation, zone)?);
        }
        let outcome = exchange(link, &mut receivers).await;
        outcome.and(receivers.into_iter().try_for_each(Receiver::end))
    }
}

/// Each round trip reads the next range of every page that is not yet full.
async fn exchange(link: &Link, receivers: &mut [Receiver<'_>]) -> anyhow::Result<()> {
    loop {
        let mut unfinished = receivers.iter_mut().filter(|it| it.wants_rows()).collect_vec();
        if unfinished.is_empty() {
            return Ok(());
        }
        let mut selects = Selects::default();
        unfinished.iter_mut().try_for_each(|receiver| receiver.ask(&mut selects))?;
        let accept = |row: tiberius::Row| {
            let receiver = unfinished.get_mut(row.result_index());
            receiver.context("the server sent a result too many")?.accept(row)
        };
        link.stream(selects.finish(), accept).await?;
    }
}

/// `@@DBTS` would pass over the rows of transactions that are still open.
async fn oldest_active_rowversion(link: &Link) -> anyhow::Result<u64> {
    let decode = |row: &Row| Ok(u64::from_be_bytes(row.get::<&[u8]>(0)?.try_into()?));
    let mut values = link.rows("SELECT MIN_ACTIVE_ROWVERSION()", &[], decode).await?;
    values.pop().context("the server did not give its oldest active rowversion")
}

/// TDS has no goodbye. A session, and any batch in it, ends with its connection.
impl Connection for SqlServerReader {}
