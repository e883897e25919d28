//! Runs the queries for rows: one page of a table, or one page each of several small ones.

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use itertools::Itertools;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::{Connection, Definition, LateBinding, Page, SystemCatalog, TakeSlice, ValueSink};
use crate::model::TableName;

/// All are locked against changes of their definitions while any is read, so they are few.
pub const TABLES_READ_TOGETHER: usize = 40;

/// A connection for reading rows. It holds no lock between pages.
#[async_trait]
pub trait Reader: Connection {
    /// Makes all later pages show the rows of this instant, or else those of an `exported` snapshot.
    /// A page then fails as [`Outdated`](crate::FailureKind::Outdated) if it could not show them.
    async fn begin_snapshot(&self, exported: Option<&str>) -> anyhow::Result<()>;

    /// A name by which other connections can share the snapshot, if the engine allows that.
    async fn export_snapshot(&self) -> anyhow::Result<Option<String>> {
        Ok(None)
    }

    /// The catalog as the snapshot shows it, if this connection can give that. It is closed before the next page.
    async fn snapshot_catalog(&self) -> anyhow::Result<Option<Arc<dyn SystemCatalog>>> {
        Ok(None)
    }

    /// Makes ready for the next page after one has failed. An error means that the snapshot is lost.
    async fn abandon_page(&self) -> anyhow::Result<()>;

    /// Ask for it outside a snapshot.
    async fn settled_time(&self) -> anyhow::Result<SettledTime>;

    /// Prepares to read a page of each table, in a few round trips however many there are.
    ///
    /// With several tables it must not wait long for a lock, since whoever has that lock may be
    /// about to ask for another of them. It may then fail for any reason, and is asked again for each.
    async fn begin_page(
        &self,
        tables: &[&TableName],
    ) -> anyhow::Result<Box<dyn PageTransaction + '_>>;
}

/// A table, and the condition of its rules.
pub type Filtered<'t> = (&'t TableName, Option<&'t str>);

impl dyn Reader + '_ {
    /// Like [`Reader::begin_page`], with definitions that cover the conditions too.
    pub async fn begin_filtered(
        &self,
        tables: &[Filtered<'_>],
    ) -> anyhow::Result<Box<dyn PageTransaction + '_>> {
        let mut transaction = self.begin_page(&tables.iter().map(|it| it.0).collect_vec()).await?;
        for (slot, (_, condition)) in tables.iter().enumerate() {
            if let Some(condition) = condition {
                transaction.add_condition(slot, condition).await?;
            }
        }
        Ok(transaction)
    }

    /// As of today, if the reader is in no snapshot.
    pub async fn late_bindings(&self, tables: &[Filtered<'_>]) -> anyhow::Result<Vec<LateBinding>> {
        let transaction = self.begin_filtered(tables).await?;
        let binding = |slot| transaction.definition(slot).late_binding.clone().unwrap_or_default();
        Ok((0..tables.len()).map(binding).collect())
    }
}

/// Keeps the definitions of some tables from changing until their pages are read, if the engine can.
/// Tables are given by their index among those that were held.
#[async_trait]
pub trait PageTransaction: Send {
    fn definition(&self, table: usize) -> &Definition;

    /// Makes a table's definition cover what the condition of its rules uses. Call it at most once for each.
    async fn add_condition(&mut self, _table: usize, _condition: &str) -> anyhow::Result<()> {
        Ok(())
    }

    /// Whether the page's query could start in the middle of an index that has its order.
    fn can_seek(&self, _table: usize, _page: &Page<'_>) -> bool {
        true
    }

    /// Whether a page that has a key may [skip](Page::skip) rows too.
    fn can_skip(&self) -> bool {
        true
    }

    /// Whether a page may ask for [`Fingerprints`](super::Fingerprints).
    fn has_fingerprints(&self, _table: usize, _: &Page<'_>) -> bool {
        true
    }

    /// For a table with a hidden cursor, or with a column that
    /// [counts writes](super::ColumnDefinition::counts_writes). The server is asked once for all.
    async fn clock(&mut self, _table: usize) -> anyhow::Result<Clock> {
        anyhow::bail!("this engine does not count writes")
    }

    /// Those that hold the table's rows, if it has any and a page can [choose](Page::partitions) among them.
    async fn partitions(&mut self, _table: usize) -> anyhow::Result<Vec<Partition>> {
        Ok(Vec::new())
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

pub struct Partition {
    /// As the engine takes it in [`Page::partitions`].
    pub name: String,
    /// Changes when it is attached, exchanged or emptied. Users store these.
    pub id: u32,
}

impl Partition {
    pub fn new(name: String, identity: &str) -> Self {
        Self { name, id: crc32fast::hash(identity.as_bytes()) }
    }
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

/// A time before which no row is still to be written: the start of the oldest open transaction
/// that the server shows, or else the present.
#[derive(Clone, Copy)]
pub struct SettledTime {
    pub instant: Timestamp,
    /// For a column without a zone, which may as well hold UTC as any zone that we know of. So it is
    /// the earliest of those readings.
    pub local: DateTime,
}

impl SettledTime {
    pub fn new(instant: Timestamp, local: DateTime) -> Self {
        Self { instant, local }.or_earlier_in(&TimeZone::UTC)
    }

    #[must_use]
    pub fn or_earlier_in(self, zone: &TimeZone) -> Self {
        // The clocks may be about to go back.
        const HOUR: SignedDuration = SignedDuration::from_hours(1);
        let soon = self.instant.saturating_add(HOUR).unwrap_or(self.instant);
        let readings =
            [zone.to_datetime(self.instant), zone.to_datetime(soon).saturating_sub(HOUR)];
        Self { local: readings.into_iter().fold(self.local, DateTime::min), ..self }
    }
}

/// Writes the value of the column at an index in [`Page::columns`].
pub type Row<'r> = dyn Fn(usize, &mut dyn ValueSink) -> anyhow::Result<()> + 'r;

/// Gives a row's key in a form that [`Page::after`] takes. Few rows are asked for it.
pub type Position<'r> = dyn Fn() -> anyhow::Result<Vec<String>> + 'r;

/// A row that waits in a [`ScratchFile`](super::ScratchFile). Its columns are given as for a [`Row`].
pub trait LargeRow {
    /// This holds the value in memory.
    fn write(&self, column: usize, sink: &mut dyn ValueSink) -> anyhow::Result<()>;

    /// Gives the value's [`Slices`](super::Slices).
    fn slice(&self, column: usize, take: &mut TakeSlice<'_>) -> anyhow::Result<()>;
}

pub trait RowSink: Send {
    fn accept(&mut self, row: &Row<'_>, position: &Position<'_>) -> anyhow::Result<()>;

    /// Where a row of more than [`LARGE_ROW_BYTES`](super::LARGE_ROW_BYTES) may wait, if it has such a place.
    fn scratch_folder(&self) -> Option<&Path> {
        None
    }

    fn accept_large(&mut self, row: &dyn LargeRow, position: &Position<'_>) -> anyhow::Result<()> {
        self.accept(&|column, sink| row.write(column, sink), position)
    }

    /// Takes the fingerprint of the next row, or the sum for so many `unsent` ones.
    fn add_fingerprint(&mut self, sum: i128, unsent: u64);

    /// Takes the position of the last row that was accepted.
    fn end_at(&mut self, position: Vec<String>);
}
