//! Runs the queries for rows: one page of a table, or one page each of several small ones.

use async_trait::async_trait;

use super::{Connection, Definition, Page, ValueSink};
use crate::model::TableName;

/// All are locked against changes of their definitions while any is read, so they are few.
pub const TABLES_READ_TOGETHER: usize = 32;

/// A connection for reading rows. It holds no lock and no snapshot between pages.
#[async_trait]
pub trait Reader: Connection {
    /// Prepares to read a page of each table, in a few round trips however many there are.
    ///
    /// With several tables it must not wait long for a lock, since whoever has that lock may be
    /// about to ask for another of them. It may then fail for any reason, and is asked again for each.
    async fn begin_page(
        &self,
        tables: &[&TableName],
    ) -> anyhow::Result<Box<dyn PageTransaction + '_>>;
}

/// Keeps the definitions of some tables from changing until their pages are read, if the engine can.
/// Tables are given by their index among those that were held.
#[async_trait]
pub trait PageTransaction: Send {
    fn definition(&self, table: usize) -> &Definition;

    /// Whether the page's query could start in the middle of an index that has its order.
    fn can_seek(&self, _table: usize, _page: &Page<'_>) -> bool {
        true
    }

    /// For a table with a hidden cursor, or with a column that
    /// [counts writes](super::ColumnDefinition::counts_writes). The server is asked once for all.
    async fn clock(&mut self, _table: usize) -> anyhow::Result<Clock> {
        anyhow::bail!("this engine does not count writes")
    }

    /// Hands each row to its sink as it arrives, and then the [`Position`] of the last, even if the
    /// page fails. A page may run past its limit, to keep rows that sort alike together.
    async fn read(self: Box<Self>, requests: Vec<PageRequest<'_>>) -> anyhow::Result<()>;
}

pub struct PageRequest<'r> {
    pub table: usize,
    pub page: &'r Page<'r>,
    pub sink: &'r mut dyn RowSink,
}

/// The server's count of writes.
pub struct Clock {
    /// Counts can be compared only while this stays the same.
    pub lineage: String,
    /// Changes with each restore, on servers where the lineage does not. Otherwise it is empty.
    pub fork: String,
    /// Every write with a lower number is either visible by now, or will never be.
    pub horizon: u64,
}

/// Writes the value of the column at an index in [`Page::columns`].
pub type Row<'r> = dyn Fn(usize, &mut dyn ValueSink) -> anyhow::Result<()> + 'r;

/// Gives a row's key in a form that [`Page::after`] takes. Few rows are asked for it.
pub type Position<'r> = dyn Fn() -> anyhow::Result<Vec<String>> + 'r;

pub trait RowSink: Send {
    fn accept(&mut self, row: &Row<'_>, position: &Position<'_>) -> anyhow::Result<()>;

    /// Takes the position of the last row that was accepted.
    fn end_at(&mut self, position: Vec<String>);
}
