//! What an outlet provides to take rows.
//!
//! For each request, a sink gets `begin`, then rows and checkpoints, and then `end`. A request that
//! cannot be read at all gets only `end`. `select` and `bookmarks` are called ahead of time, while
//! earlier requests are still being read.

use std::collections::BTreeMap;

use discovery_core::backend::{ScratchFile, Snapshot};
use discovery_core::{Depth, FailureKind, Table, TableName};

use crate::{Alteration, Bookmark, Cursor, KeyRange, Layout};

/// Each member's bookmark, by its [tenant](discovery_core::Tenancy::tenant). A table that is not merged has only one.
pub type Bookmarks = BTreeMap<String, Bookmark>;

/// A table, with the columns that a sink wants of it.
pub trait Selection: Send + Sync {
    fn table(&self) -> &Table;

    fn layout(&self) -> Layout<'_>;

    /// Whether to read in the order of the table's key, if it has one.
    fn is_ordered(&self) -> bool {
        true
    }

    /// For a sink that keeps rows by ranges of keys: those that it has. It then gets the rows of the others.
    fn ranges(&self) -> Option<&[KeyRange]> {
        None
    }
}

pub trait Sink: Send {
    type Entry: Send + Sync;
    type Selection: Selection;
    const DEPTH: Depth = Depth::Details;
    /// For a user who has not chosen one.
    const SNAPSHOT: Snapshot = Snapshot::Table;
    /// The advice for a table that is missing.
    const IF_MISSING: &str = "if it was dropped or renamed just now, try again";

    /// Whether it saves positions. Its rows may then be of several runs, and so of several snapshots.
    fn is_resumable(&self) -> bool {
        true
    }

    /// A logical table comes with its source column.
    fn select(&mut self, entry: &Self::Entry, table: Table) -> anyhow::Result<Self::Selection>;

    fn select_member(
        &mut self,
        entry: &Self::Entry,
        _whole: &Self::Selection,
        member: Table,
    ) -> anyhow::Result<Self::Selection> {
        self.select(entry, member)
    }

    /// The saved positions to resume from.
    fn bookmarks(
        &mut self,
        _: &Self::Entry,
        _: &Self::Selection,
        _: Option<Cursor<'_>>,
    ) -> anyhow::Result<Bookmarks> {
        Ok(Bookmarks::new())
    }

    fn begin(&mut self, _: &Self::Entry, _: &Self::Selection, _: Start<'_>) -> anyhow::Result<()> {
        Ok(())
    }

    /// Other requests come before this one's next member. Each database is read in one go, for the
    /// sake of its snapshot, so the members of merged databases take turns.
    fn pause(&mut self, _: &Self::Entry) -> anyhow::Result<()> {
        Err(FailureKind::Configuration.with_fix(
            "a merged stream is sent in one go, so the tables of a merged database cannot be of one instant",
            "set advanced.snapshot to table",
        ))
    }

    fn unpause(&mut self, _: &Self::Entry) -> anyhow::Result<()> {
        Ok(())
    }

    /// The rows of one table follow. For a logical table, it is called for each member.
    fn begin_table(&mut self) {}

    /// `source` is the table that the row is from, which for a logical table is one of many.
    fn row(
        &mut self,
        entry: &Self::Entry,
        source: &Self::Selection,
        document: &[u8],
        alterations: &[Alteration],
    ) -> anyhow::Result<()>;

    /// A sink with a [`Packer`](crate::Packer) gets this in place of a row that is too large for memory.
    fn large_row(
        &mut self,
        _source: &Self::Selection,
        _document: &ScratchFile,
    ) -> anyhow::Result<()> {
        anyhow::bail!("this output takes no packed rows")
    }

    /// A page's worth of rows has gone by. Without a bookmark, no read could go on from here.
    fn checkpoint(
        &mut self,
        _: &Self::Entry,
        _: &TableName,
        _: Option<&Bookmark>,
    ) -> anyhow::Result<()> {
        Ok(())
    }

    /// The rows since the last range are all that this one has.
    fn end_range(&mut self, _source: &Self::Selection, _: &KeyRange) -> anyhow::Result<()> {
        Ok(())
    }

    /// These of the source's [`Selection::ranges`] still hold. With the new ones, they cover the table.
    fn keep_ranges(&mut self, _source: &Self::Selection, _indexes: &[usize]) {}

    /// Takes back the rows that a table has given since `begin_table`, or arranges for later ones to
    /// supersede them. Returns false if it cannot. Either way, its position is `origin` again.
    fn retract(
        &mut self,
        _: &Self::Entry,
        _: &TableName,
        _origin: &Bookmark,
    ) -> anyhow::Result<bool> {
        Ok(false)
    }

    /// Drops the bookmark of a table that is gone or was replaced, so that the next run starts it afresh.
    fn forget(&mut self, _: &Self::Entry, _: &TableName) -> anyhow::Result<()> {
        Ok(())
    }

    /// The rows of a table cannot be trusted after all, although its request may have ended.
    fn withdraw(&mut self, _requested: &TableName, _table: &TableName) {}

    /// A table has failed, perhaps after rows that no checkpoint covers.
    fn recover(&mut self, _: &Self::Entry, _: &anyhow::Error) -> anyhow::Result<Recovery> {
        Ok(Recovery::Continue)
    }

    fn end(&mut self, entry: &Self::Entry, outcome: Outcome<'_>) -> anyhow::Result<()>;
}

#[derive(Clone, Copy)]
pub struct Start<'s> {
    pub cursor: Option<Cursor<'s>>,
    /// The bookmarks that the read goes on from. `None` if it starts from the beginning.
    pub resumed: Option<&'s Bookmarks>,
}

#[derive(Clone, Copy)]
pub struct Outcome<'o> {
    /// How many rows this run gave.
    pub rows: u64,
    /// The first failure, if there was any.
    pub failure: Option<&'o anyhow::Error>,
}

#[derive(Clone, Copy)]
pub enum Recovery {
    /// The other tables are read, and the run fails at its end.
    Continue,
    /// No further row can be of use.
    Stop,
    /// The sink has taken it as a result, and it is no failure.
    Handled,
}
