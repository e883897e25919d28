//! Reads rows: the common types in their binary forms, and the others as the server's own text.

mod array;
mod assembly;
mod batch;
mod binary;
mod composites;
mod conditions;
mod decode;
mod fingerprint;
mod floats;
mod partitions;
mod query;
mod receiver;
mod relation;
mod row_filter;
mod selection;
mod snapshot;
pub(crate) mod spelling;
mod stored;
mod temporal;
mod transaction;
mod usage;
pub(crate) mod xmin;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;
use discovery_core::TableName;
use discovery_core::backend::{
    Clock, Connection, Definition, Page, PageRequest, PageTransaction, Partition, Reader,
    SettledTime, SystemCatalog,
};
use futures::future::try_join_all;
use itertools::Itertools;

use self::batch::Batch;
use self::conditions::Conditions;
use self::receiver::Receiver;
use self::relation::{Inheritance, Relation};
use self::transaction::ReadTransaction;
use crate::link::{END_OF_PAGE, Link};
use crate::prepared::Prepared;
use crate::transaction::Transaction;

pub(crate) type CatalogIn = Box<dyn Fn(Transaction) -> Arc<dyn SystemCatalog> + Send + Sync>;

pub(crate) struct PostgresReader {
    link: Arc<Link>,
    catalog_in: CatalogIn,
    is_in_snapshot: AtomicBool,
    prepared: Prepared,
    conditions: Conditions,
}

impl PostgresReader {
    pub async fn prepare(link: Link, catalog_in: CatalogIn) -> anyhow::Result<Self> {
        snapshot::run(&link, include_str!("../../sql/row_session.sql")).await?;
        let (is_in_snapshot, prepared, conditions) = Default::default();
        Ok(Self { link: link.into(), catalog_in, is_in_snapshot, prepared, conditions })
    }
}

#[async_trait]
impl Reader for PostgresReader {
    async fn begin_snapshot(&self, exported: Option<&str>) -> anyhow::Result<()> {
        self.conditions.forget().await;
        snapshot::begin(&self.link, self.is_in_snapshot.swap(true, Ordering::Relaxed), exported)
            .await
    }

    async fn export_snapshot(&self) -> anyhow::Result<Option<String>> {
        snapshot::export(&self.link).await
    }

    /// A pooler may have no second connection to give while this one is in a transaction.
    async fn snapshot_catalog(&self) -> anyhow::Result<Option<Arc<dyn SystemCatalog>>> {
        let begin = Transaction::within_snapshot(self.link.clone());
        Ok(Some((self.catalog_in)(self.link.watchdog.guard(begin).await??)))
    }

    async fn abandon_page(&self) -> anyhow::Result<()> {
        snapshot::run(&self.link, END_OF_PAGE).await.map(drop)
    }

    async fn settled_time(&self) -> anyhow::Result<SettledTime> {
        snapshot::settled_time(&self.link).await
    }

    async fn begin_page(
        &self,
        tables: &[&TableName],
    ) -> anyhow::Result<Box<dyn PageTransaction + '_>> {
        let transaction = ReadTransaction::new(
            &self.link,
            &self.prepared,
            self.is_in_snapshot.load(Ordering::Relaxed),
        );
        if !transaction.is_in_snapshot {
            self.conditions.forget().await;
        }
        // Joined rather than raced, so that the error is the first query's and not a knock-on.
        let (begun, relations) =
            futures::join!(transaction.begin(tables), Relation::fetch(&transaction, tables));
        let (relations, conditions) = (begun.and(relations)?, &self.conditions);
        Ok(Box::new(NextPages { transaction, relations, conditions, clock: None }))
    }
}

struct NextPages<'r> {
    transaction: ReadTransaction<'r>,
    relations: Vec<Relation>,
    conditions: &'r Conditions,
    /// The database's, once it has been asked for.
    clock: Option<Clock>,
}

#[async_trait]
impl PageTransaction for NextPages<'_> {
    fn definition(&self, table: usize) -> &Definition {
        &self.relations[table].definition
    }

    async fn add_condition(&mut self, table: usize, condition: &str) -> anyhow::Result<()> {
        let definition = &mut self.relations[table].definition;
        self.conditions.add_to(definition, condition, &self.transaction).await
    }

    fn can_seek(&self, table: usize, page: &Page<'_>) -> bool {
        let without_operators = &self.relations[table].without_operators;
        page.key_columns().all(|column| !without_operators.contains(&column.name))
    }

    async fn clock(&mut self, table: usize) -> anyhow::Result<Clock> {
        let Clock { lineage, fork, horizon } = match &self.clock {
            Some(clock) => clock,
            None => self.clock.insert(xmin::clock(&self.transaction).await?),
        };
        let lineage = format!("{lineage} {}", self.relations[table].id);
        Ok(Clock { lineage, fork: fork.clone(), horizon: *horizon })
    }

    async fn partitions(&mut self, table: usize) -> anyhow::Result<Vec<Partition>> {
        match &self.relations[table] {
            Relation { id, inheritance: Inheritance::Parts, .. } => {
                partitions::list(&self.transaction, *id).await
            }
            _ => Ok(Vec::new()),
        }
    }

    async fn read(self: Box<Self>, requests: Vec<PageRequest<'_>>) -> anyhow::Result<()> {
        let Self { transaction, relations, .. } = *self;
        let pages = requests.iter().map(|it| (&relations[it.table], it.page)).collect_vec();
        // Any row from one of these says that the snapshot cannot show a table.
        let mut statements =
            pages.iter().filter_map(|(it, page)| it.retyped_query(page)).collect_vec();
        let checks = if transaction.is_in_snapshot { snapshot::checks(&pages) } else { Vec::new() };

        let prepare = |request| Receiver::new(request, &relations, &transaction);
        let mut receivers = try_join_all(requests.into_iter().map(prepare)).await?;
        let first_page = statements.len();
        statements.extend(receivers.iter().map(|receiver| receiver.select.clone()));
        statements.extend(checks);
        let accept = |batch: Batch| {
            let page = batch.statement.checked_sub(first_page);
            page.and_then(|index| receivers.get_mut(index))
                .ok_or_else(|| snapshot::failure(batch.rows().next()))?
                .accept(&batch)
        };
        let outcome = transaction.finish_with(statements, accept).await;
        outcome.and(receivers.into_iter().try_for_each(Receiver::end))
    }
}

#[async_trait]
impl Connection for PostgresReader {
    async fn cancel(&self) -> anyhow::Result<()> {
        self.link.cancel().await
    }

    /// A pooler can reuse a connection only if its transaction has ended.
    async fn close(&self) {
        if self.is_in_snapshot.load(Ordering::Relaxed) {
            let _ = self.link.client.batch_execute(&self.prepared.drop_all_after("ROLLBACK")).await;
        }
    }
}
