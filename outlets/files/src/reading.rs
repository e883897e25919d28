//! One run of `read`: every readable table, into a stream, a file or a folder.

use std::mem::take;

use anyhow::{anyhow, ensure};
use discovery_core::backend::{CursorSettings, Snapshot};
use discovery_core::{Depth, Merger, Retries, Session, Table, TableName, Tenancy, counted};
use itertools::Itertools;
use row_reader::{
    Alteration, Bookmark, Bookmarks, Cursor, CursorChoice, Layout, Outcome, ReadableTables,
    Recovery, Request, Resume, Run, Selection, Sink, SnapshotLost, Start, Subject, TableFailures,
};
use tracing::info;

use crate::destination::{Destination, Target};
use crate::{State, absent, origin};

const PRINTED: &str =
    "some of its rows are already printed, so to go on after a cut, use --state or --snapshot page";

const ROWS_BETWEEN_REPORTS: u64 = 4096;

pub struct Reading<'r> {
    pub session: &'r Session,
    pub target: Target<'r>,
    /// It must have been bound to the database and the target.
    pub state: Option<State>,
    pub cursors: CursorSettings,
    pub limit: Option<u64>,
    /// It is told of the progress now and then, and at the end of each table.
    pub watch: &'r (dyn Fn(Count) + Sync),
}

/// What a run has read so far.
#[derive(Clone, Copy, Default)]
pub struct Count {
    pub tables: usize,
    pub rows: u64,
}

impl Reading<'_> {
    /// Writes each row's columns, and nothing else.
    pub async fn plain(self, tables: ReadableTables) -> anyhow::Result<Count> {
        let (rules, merger) = (&self.session.source().merges, tables.merger.clone());
        let is_one_output = !matches!(self.target, Target::Folder(_));
        let select = |table: Table| {
            // It stays by itself, but nothing else would tell its rows from other tenants'.
            let names_tenant = is_one_output
                && rules.covers(&table.name)
                && merger.logical_of(&table.name).or(merger.named(&table.name)).is_none();
            Plain::new(table, names_tenant.then_some(rules.tenancy))
        };
        self.documents(tables, select).await
    }

    /// `select` lays out the documents of a table.
    pub async fn documents<S: Selection>(
        self,
        mut tables: ReadableTables,
        select: impl Fn(Table) -> anyhow::Result<S> + Send,
    ) -> anyhow::Result<Count> {
        let Self { session, target, mut state, cursors, limit, watch } = self;
        let mut failures = TableFailures::default();
        if let Some(state) = &mut state {
            absent::settle(state, &tables, session, &mut failures).await?;
        }
        let has_state = state.is_some();
        let mut destination = Destination::open(target, state, &tables, session).await?;
        origin::check_replaceable(&destination, &tables, session).await?;
        absent::check_hidden(destination.earlier_tables()?, &tables, session, &mut failures)
            .await?;
        // Without a state there is no earlier run, and so no use for a cursor.
        let cursor = if has_state { CursorChoice::Configured } else { CursorChoice::None };

        let mut sink = Lines {
            destination: &mut destination,
            merger: &tables.merger,
            tenancy: session.source().merges.tenancy,
            select,
            watch,
            count: Count::default(),
            rows_before_table: 0,
        };
        let mut retries = Retries::new(session);
        let outcome = loop {
            for (table, denial) in &tables.skipped {
                if sink.destination.replaced_by(table).is_some() {
                    failures.record(absent::stale(table, denial));
                }
            }
            let requests = tables.subjects.iter_mut().map(Subject::take).map(|subject| Request {
                cursor: cursor.clone(),
                limit,
                ..Request::new(subject.name().clone(), subject)
            });
            let run = Run { session, cursors: &cursors, failures: take(&mut failures) };
            let error = match run.read(requests, &mut sink).await {
                Err(error) if error.is::<SnapshotLost>() => error,
                outcome => break outcome,
            };
            if !sink.destination.retract_all()? {
                break Err(anyhow!("{error:#}; {PRINTED}"));
            }
            // Each table has had its own time for retries.
            if session.source().snapshot == Some(Snapshot::Table) {
                break Err(error);
            }
            retries.wait_after(error).await?;
            sink.count = Count::default();
        };
        let count = sink.count;
        let has_followed = destination.has_any_cursor();
        let finished = destination.finish(outcome.is_ok());
        let summary = outcome?;
        finished?;

        let idle = summary.finished_earlier.min(summary.without_cursor.len());
        ensure!(
            has_followed
                || idle < summary.tables.max(1)
                || other_shard_has(session, &cursors).await?,
            "no table has any of the cursors, so no run can give another row; correct their names"
        );
        if summary.finished_earlier > 0 {
            info!(
                "an earlier run finished {}; to read from the beginning, delete the state and any files that it wrote",
                counted(summary.finished_earlier, "table")
            );
        }
        Ok(count)
    }
}

/// A cursor may be right although this shard has none of its tables.
async fn other_shard_has(session: &Session, cursors: &CursorSettings) -> anyhow::Result<bool> {
    if session.source().shard.is_some() {
        let mut tables = session.discover(Depth::Details).await?;
        while let Some(table) = tables.next().await? {
            if let Ok(Some(_)) = CursorChoice::Configured.resolve(&table, cursors, Resume::Append) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

struct Plain {
    table: Table,
    /// It is there if each row is to name its tenant.
    tenancy: Option<Tenancy>,
}

impl Plain {
    fn new(table: Table, tenancy: Option<Tenancy>) -> anyhow::Result<Self> {
        if let Some(tenancy) = tenancy {
            let column = tenancy.source_column();
            ensure!(
                table.readable_columns().all(|(_, it)| it.name != column),
                "the rows of {} cannot name their {}, because it has a column {column} of its own; \
                 exclude that column, or use --output-dir",
                table.name,
                tenancy.noun()
            );
        }
        Ok(Self { table, tenancy })
    }
}

impl Selection for Plain {
    fn table(&self) -> &Table {
        &self.table
    }

    fn layout(&self) -> Layout<'_> {
        let layout = Layout::plain(&self.table);
        let Some(tenancy) = self.tenancy else { return layout };
        let own = self.table.readable_columns().map(|(_, column)| &*column.name);
        layout.within_logical(
            &self.table.name,
            tenancy,
            [tenancy.source_column()].into_iter().chain(own),
        )
    }
}

struct Lines<'l, F> {
    destination: &'l mut Destination,
    merger: &'l Merger,
    tenancy: Tenancy,
    select: F,
    watch: &'l (dyn Fn(Count) + Sync),
    count: Count,
    rows_before_table: u64,
}

impl<S: Selection, F: Fn(Table) -> anyhow::Result<S> + Send> Sink for Lines<'_, F> {
    type Entry = TableName;
    type Selection = S;
    const SNAPSHOT: Snapshot = Snapshot::Run;

    fn is_resumable(&self) -> bool {
        self.destination.has_state()
    }

    fn select(&mut self, _: &TableName, table: Table) -> anyhow::Result<S> {
        (self.select)(table)
    }

    fn bookmarks(
        &mut self,
        name: &TableName,
        _: &S,
        _: Option<Cursor<'_>>,
    ) -> anyhow::Result<Bookmarks> {
        let tables = self.merger.named(name).map_or(std::slice::from_ref(name), |it| &it.members);
        let saved = |table: &TableName| {
            anyhow::Ok(
                self.destination
                    .bookmark(table)?
                    .map(|it| (self.tenancy.tenant(table).to_string(), it)),
            )
        };
        tables.iter().map(saved).flatten_ok().collect()
    }

    fn begin(&mut self, name: &TableName, selection: &S, _: Start<'_>) -> anyhow::Result<()> {
        self.destination.begin(name, selection.table().kind)
    }

    fn pause(&mut self, name: &TableName) -> anyhow::Result<()> {
        self.destination.pause(name)
    }

    fn unpause(&mut self, name: &TableName) -> anyhow::Result<()> {
        self.destination.unpause(name)
    }

    fn begin_table(&mut self) {
        self.rows_before_table = self.count.rows;
        self.destination.begin_table();
    }

    fn row(
        &mut self,
        _: &TableName,
        _: &S,
        document: &[u8],
        _: &[Alteration],
    ) -> anyhow::Result<()> {
        self.count.rows += 1;
        if self.count.rows.is_multiple_of(ROWS_BETWEEN_REPORTS) {
            (self.watch)(self.count);
        }
        self.destination.write_line(document)
    }

    fn checkpoint(
        &mut self,
        _: &TableName,
        table: &TableName,
        at: Option<&Bookmark>,
    ) -> anyhow::Result<()> {
        at.map_or(Ok(()), |bookmark| self.destination.checkpoint(table, bookmark))
    }

    fn retract(
        &mut self,
        _: &TableName,
        table: &TableName,
        origin: &Bookmark,
    ) -> anyhow::Result<bool> {
        self.count.rows = self.rows_before_table;
        self.destination.retract(table, origin)
    }

    fn forget(&mut self, _: &TableName, table: &TableName) -> anyhow::Result<()> {
        self.destination.forget(table);
        Ok(())
    }

    fn withdraw(&mut self, _: &TableName, table: &TableName) {
        self.destination.forget(table);
    }

    fn recover(&mut self, _: &TableName, _: &anyhow::Error) -> anyhow::Result<Recovery> {
        self.destination.recover()
    }

    fn end(&mut self, _: &TableName, outcome: Outcome<'_>) -> anyhow::Result<()> {
        self.count.tables += 1;
        (self.watch)(self.count);
        self.destination.end(outcome.failure.is_none())
    }
}
