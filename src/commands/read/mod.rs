//! `sql-discover read`

mod absent;
mod claim;
mod destination;
mod state;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use discovery_core::backend::Caller;
use discovery_core::binding::{Binding, Envelope};
use discovery_core::rows::{Cursor, Layout, Scan, read_ahead};
use discovery_core::{
    LogicalTable, Merger, ReadableTables, Session, Setbacks, Table, TableName, counted,
};
use itertools::Itertools;
use tracing::{info, warn};

use self::destination::{Destination, Target};
use self::state::{Adoption, State};
use crate::cli::local_path;
use crate::emptying::EmptyingArgs;
use crate::extension;
use crate::source::SourceArgs;

const EXAMPLES: &str =
    "Keyed tables are read page by page, so rows that change meanwhile may be seen in either
state. No cursor sees a deleted row.

Examples:
  sql-discover read postgres://me@localhost/shop --table-pattern orders --limit 10
  sql-discover read 'mysql://me@localhost/shop?timezone=UTC' -o rows.jsonl
  sql-discover read postgres://me@localhost/shop --plain --output-dir rows
  sql-discover read postgres://me@localhost/shop --state shop.state --cursor xmin";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Read at most this many rows of each table [default: all]
    #[arg(long, value_name = "N")]
    limit: Option<u64>,

    /// Print only the columns, without _meta
    #[arg(long)]
    plain: bool,

    /// Write to this file, which is replaced only if every row is read; with --state, add to it
    #[arg(short, long, value_name = "FILE", value_parser = local_path())]
    output: Option<PathBuf>,

    /// Write one .jsonl file for each table into this folder
    #[arg(long, value_name = "DIR", conflicts_with = "output", value_parser = local_path())]
    output_dir: Option<PathBuf>,

    /// Keep each table's position in this file, and go on from there
    #[arg(long, value_name = "FILE", value_parser = local_path())]
    state: Option<PathBuf>,

    /// Let the state go on with a database or an output other than its own; repeatable
    #[arg(long, value_name = "WHAT", requires = "state", value_delimiter = ',')]
    adopt: Vec<Adoption>,

    /// With --state, later runs give the rows that are new or changed by this column; repeat it,
    /// and each table uses the first that it has; every PostgreSQL table has xmin
    #[arg(long, value_name = "COLUMN", requires = "state")]
    cursor: Vec<String>,

    /// How far a cursor of dates or times goes back, for transactions that commit late [default: 5m]
    #[arg(long, value_name = "DURATION", requires = "state", value_parser = parse_lookback)]
    lookback: Option<Duration>,

    #[command(flatten)]
    emptying: EmptyingArgs,

    #[command(flatten)]
    source: SourceArgs,
}

impl Args {
    fn target(&self) -> Target<'_> {
        match (&self.output_dir, &self.output) {
            (Some(folder), _) => Target::Folder(folder),
            (None, Some(path)) if path.is_file() || !path.exists() => Target::File(path),
            (None, device) => Target::Stream(device.as_deref()),
        }
    }
}

fn parse_lookback(text: &str) -> anyhow::Result<Duration> {
    humantime::parse_duration(text)
        .ok()
        .context("give a number and a unit, such as 30s or 1h, or 0")
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let written = args.output.as_deref().or(args.output_dir.as_deref());
    extension::check(written, "JSON Lines", extension::JSON_LINES)?;
    if let Some(path) = &args.output {
        let is_state =
            |state: &PathBuf| std::path::absolute(state).ok() == std::path::absolute(path).ok();
        ensure!(
            !args.state.as_ref().is_some_and(is_state),
            "--state and -o name the same file; give each its own"
        );
    }
    let mut state = args.state.as_deref().map(|path| State::open(path, &args.adopt)).transpose()?;
    let (connector, session) = args.source.connect(Caller::of_rows()).await?;
    if let Some(state) = &mut state {
        state.bind_database(session.database_id().await?)?;
        state.bind_output(args.target(), args.plain)?;
    }
    if session.source().capture_rules.are_any() {
        warn!(
            "skip_backfills, min_backfill_xid and feature_flags are settings for captures; read gives \
             every row of each table that the filters select"
        );
    }
    let tables = ReadableTables::discover(&session).await?;
    args.emptying.check_readable(args.output.as_deref(), &tables)?;
    let mut setbacks = Setbacks::default();
    if let Some(state) = &mut state {
        absent::settle(state, &tables, &session, &mut setbacks).await?;
    }
    let destination = Destination::open(args.target(), state, &tables).await?;
    for (table, denial) in tables.skipped() {
        if args.state.is_none() && destination.has_file_for(table) {
            setbacks.note(absent::stale(table, denial));
        }
    }

    let configured = &session.source().cursors;
    let mut reading = Reading {
        args: &args,
        session: &session,
        envelope: connector.envelope(session.source()),
        // Without a state there is no earlier run, and so no use for a cursor.
        cursors: args
            .state
            .iter()
            .flat_map(|_| [&args.cursor, &configured.columns])
            .flatten()
            .cloned()
            .collect(),
        lookback: args.lookback.unwrap_or(configured.lookback),
        destination,
        without_cursor: Vec::new(),
        finished_earlier: 0,
    };
    let count = tables.names().count();
    let outcome = reading.all(tables, setbacks).await;
    session.close().await;
    let followed = reading.check_cursors(count);
    let finished = reading.destination.finish(outcome.is_ok());
    outcome.and(finished).and(followed)
}

struct Reading<'a> {
    args: &'a Args,
    session: &'a Session,
    envelope: Arc<Envelope>,
    cursors: Vec<String>,
    lookback: Duration,
    destination: Destination,
    without_cursor: Vec<TableName>,
    finished_earlier: usize,
}

impl Reading<'_> {
    async fn all(
        &mut self,
        mut tables: ReadableTables<'_>,
        mut setbacks: Setbacks,
    ) -> anyhow::Result<()> {
        let merger = tables.merger().clone();
        while let Some(few) = tables.next_few().await? {
            let names = few.iter().map(|table| &table.name).chain(tables.names().next());
            let names = names.cloned().collect_vec();
            let bindings: Vec<_>;
            let mut scans = if self.args.plain {
                few.iter()
                    .map(|it| self.scan(it, self.plain_layout(it, &merger)?, &merger))
                    .collect_vec()
            } else {
                bindings =
                    few.into_iter().map(|it| Binding::new(it, self.envelope.clone())).collect();
                bindings.iter().map(|it| self.scan(it.table(), it.layout(), &merger)).collect()
            };
            read_ahead(self.session, scans.iter_mut().flatten().collect()).await;
            for (index, scan) in scans.into_iter().enumerate() {
                let next = names.get(index + 1);
                let outcome = self.write(scan).await;
                let ended = self.destination.end(&names[index], outcome.is_ok(), next);
                match outcome {
                    // One file is whole or not, so there would be no point in going on.
                    Err(error) if self.args.output.is_none() && next.is_some() => {
                        setbacks.get_past(error, self.session).await?;
                    }
                    outcome => outcome?,
                }
                ended?;
            }
        }
        setbacks.finish()
    }

    fn plain_layout<'t>(&self, table: &'t Table, merger: &'t Merger) -> anyhow::Result<Layout<'t>> {
        const SOURCE: &str = LogicalTable::SOURCE_COLUMN;
        let is_tenants = self.session.source().merges.target_of(&table.name.schema).is_some();
        let whole = match merger.logical_of(&table.name) {
            Some(logical) => &logical.union,
            // It stays by itself, but nothing else would tell its rows from other tenants'.
            None if is_tenants && self.args.output_dir.is_none() => table,
            None => return Ok(Layout::plain(table)),
        };
        let columns = || whole.readable_columns().map(|(_, column)| &*column.name);
        ensure!(
            !columns().contains(&SOURCE),
            "the rows of {} cannot name their schema, because it has a column {SOURCE} of its own; \
             exclude that column, or use --output-dir",
            table.name
        );
        Ok(Layout::plain(table).within_logical(table, [SOURCE].into_iter().chain(columns())))
    }

    fn scan<'t>(
        &mut self,
        table: &'t Table,
        layout: Layout<'t>,
        merger: &Merger,
    ) -> anyhow::Result<Scan<'t>> {
        if let Some(logical) = merger.logical_of(&table.name) {
            logical
                .check_grants(table, logical.union.readable_columns().map(|(_, it)| &*it.name))?;
        }
        let cursor = Cursor::first_of(table, &self.cursors)?;
        if cursor.is_none() && !self.cursors.is_empty() {
            self.without_cursor.push(table.name.clone());
        }
        let mut scan = Scan::new(table, layout, self.session.source().page_size)
            .with_cursor(cursor, self.lookback)
            .with_limit(self.args.limit);
        if let Some(saved) = self.destination.bookmark(&table.name)? {
            scan.resume(saved);
        }
        self.finished_earlier += usize::from(scan.bookmark().done);
        Ok(scan)
    }

    async fn write(&mut self, scan: anyhow::Result<Scan<'_>>) -> anyhow::Result<()> {
        let mut scan = scan?;
        let table = scan.table();
        if !self.destination.begin(table).await? {
            return Ok(());
        }
        scan.follow(self.session, |step| self.destination.take(table, step)).await
    }

    /// Says which of the `count` tables stay as they are. If all do, no run could ever give a row.
    fn check_cursors(&self, count: usize) -> anyhow::Result<()> {
        if let Some(example) = self.without_cursor.first() {
            let problem = format!(
                "no cursor was found in {}, such as {example}; such a table is read only once, so \
                 check the names {:?}: each is one column, in its exact case, and only PostgreSQL has xmin",
                counted(self.without_cursor.len(), "table"),
                self.cursors
            );
            ensure!(self.without_cursor.len().min(self.finished_earlier) < count, problem);
            warn!("{problem}");
        }
        if self.finished_earlier > 0 {
            info!(
                "an earlier run finished {}; to read from the beginning, delete the state and any files that it wrote",
                counted(self.finished_earlier, "table")
            );
        }
        Ok(())
    }
}
