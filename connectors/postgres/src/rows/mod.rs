//! Reads rows as the server's own text, which every type has, in one short transaction a page.

mod array;
mod batch;
mod composites;
mod decode;
mod query;
mod relation;
mod selection;
mod spelling;
mod temporal;
mod transaction;
pub(crate) mod xmin;

use async_trait::async_trait;
use discovery_core::TableName;
use discovery_core::backend::{
    Clock, Connection, Definition, Page, PageRequest, PageTransaction, Reader, RowSink, ValueSink,
};
use futures::future::try_join_all;

use self::batch::Batch;
use self::composites::Composites;
use self::relation::Relation;
use self::selection::Selection;
use self::transaction::ReadTransaction;
use crate::errors;
use crate::link::Link;

pub(crate) struct PostgresReader(Link);

impl PostgresReader {
    pub async fn prepare(link: Link) -> anyhow::Result<Self> {
        let settings = link.client.batch_execute(include_str!("../../sql/row_session.sql"));
        link.watchdog.guard(settings).await?.map_err(|error| errors::of_query(&error))?;
        Ok(Self(link))
    }
}

#[async_trait]
impl Reader for PostgresReader {
    async fn begin_page(
        &self,
        tables: &[&TableName],
    ) -> anyhow::Result<Box<dyn PageTransaction + '_>> {
        let transaction = ReadTransaction::new(&self.0);
        // Joined rather than raced, so that the error is the first query's and not a knock-on.
        let (begun, relations) =
            futures::join!(transaction.begin(tables), Relation::fetch(&transaction, tables));
        Ok(Box::new(NextPages { relations: begun.and(relations)?, transaction, clock: None }))
    }
}

struct NextPages<'r> {
    transaction: ReadTransaction<'r>,
    relations: Vec<Relation>,
    /// The database's, once it has been asked for.
    clock: Option<Clock>,
}

#[async_trait]
impl PageTransaction for NextPages<'_> {
    fn definition(&self, table: usize) -> &Definition {
        &self.relations[table].definition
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

    async fn read(self: Box<Self>, requests: Vec<PageRequest<'_>>) -> anyhow::Result<()> {
        let Self { transaction, relations, .. } = *self;
        let prepare = |request| Receiver::new(request, &relations, &transaction);
        let mut receivers = try_join_all(requests.into_iter().map(prepare)).await?;
        let selects = receivers.iter().map(|receiver| receiver.select.clone()).collect();
        let accept = |batch: Batch| {
            // The last statement is the commit.
            receivers.get_mut(batch.statement).map_or(Ok(()), |receiver| receiver.accept(&batch))
        };
        let outcome = transaction.finish_with(selects, accept).await;
        outcome.and(receivers.into_iter().try_for_each(Receiver::end))
    }
}

/// Takes the rows of one page.
struct Receiver<'r> {
    select: String,
    selection: Selection<'r>,
    sink: &'r mut dyn RowSink,
    /// The position of the last row. Only that of a page's last row has to be exact.
    last: Option<anyhow::Result<Vec<String>>>,
}

impl<'r> Receiver<'r> {
    async fn new(
        PageRequest { table, page, sink }: PageRequest<'r>,
        relations: &[Relation],
        transaction: &ReadTransaction<'_>,
    ) -> anyhow::Result<Self> {
        let relation = &relations[table];
        let composites = Composites::fetch(transaction, relation.id, &page.columns).await?;
        let selection = Selection::new(page, &composites, transaction.charset());
        Ok(Self { select: query::select(page, &selection, relation), selection, sink, last: None })
    }

    fn accept(&mut self, batch: &Batch) -> anyhow::Result<()> {
        let selection = &self.selection;
        for row in batch.rows() {
            let write = |index: usize, json: &mut dyn ValueSink| selection.write(row, index, json);
            self.sink.accept(&write, &|| selection.position(row))?;
        }
        self.last =
            batch.rows().next_back().map(|row| selection.position(row)).or(self.last.take());
        Ok(())
    }

    fn end(self) -> anyhow::Result<()> {
        self.last.transpose()?.into_iter().for_each(|position| self.sink.end_at(position));
        Ok(())
    }
}

#[async_trait]
impl Connection for PostgresReader {
    async fn cancel(&self) -> anyhow::Result<()> {
        self.0.cancel().await
    }
}
