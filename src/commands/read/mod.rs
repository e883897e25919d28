//! `sql-discover read`

mod destination;
mod state;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use discovery_core::binding::{Binding, Envelope};
use discovery_core::rows::{Cursor, Layout, Scan, read_ahead};
use discovery_core::{
    LogicalTable, Merger, ReadableTables, Session, Setbacks, Table, TableName, counted,
};
use itertools::Itertools;
use tracing::{info, warn};

use self::destination::Destination;
use self::state::State;
use crate::emptying::EmptyingArgs;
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
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Write one .jsonl file for each table into this folder
    #[arg(long, value_name = "DIR", conflicts_with = "output")]
    output_dir: Option<PathBuf>,

    /// Keep each table's position in this file, and go on from there
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,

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

fn parse_lookback(text: &str) -> anyhow::Result<Duration> {
    humantime::parse_duration(text)
        .ok()
        .context("give a number and a unit, such as 30s or 1h, or 0")
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    if let Some(path) = &args.output {
        warn_of_another_format(path);
        let is_state =
            |state: &PathBuf| std::path::absolute(state).ok() == std::path::absolute(path).ok();
        ensure!(
            !args.state.as_ref().is_some_and(is_state),
            "--state and -o name the same file; give each its own"
        );
    }
    let state = args.state.as_deref().map(State::open).transpose()?;
    let (connector, session) = args.source.connect().await?;
    if session.source().capture_rules.are_any() {
        warn!(
            "skip_backfills, min_backfill_xid and feature_flags are settings for captures; read gives \
             every row of each table that the filters select"
        );
    }
    let tables = ReadableTables::discover(&session).await?;
    args.emptying.check_readable(args.output.as_deref(), &tables)?;
    let destination = match &args.output_dir {
        Some(folder) => Destination::folder(folder, state, tables.names(), tables.merger())?,
        None => Destination::one_stream(args.output.as_deref(), state, tables.names()).await?,
    };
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
    let outcome = reading.all(tables).await;
    session.close().await;
    reading.mention_what_stays_as_it_is();
    let finished = reading.destination.finish(outcome.is_ok());
    outcome.and(finished)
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
    async fn all(&mut self, mut tables: ReadableTables<'_>) -> anyhow::Result<()> {
        let (mut setbacks, merger) = (Setbacks::default(), tables.merger().clone());
        while let Some(few) = tables.next_few().await? {
            let names = few.iter().map(|table| &table.name).chain(tables.names().next());
            let names = names.cloned().collect_vec();
            let bindings: Vec<_>;
            let mut scans = if self.args.plain {
                few.iter().map(|table| self.scan(table, plain_layout(table, &merger))).collect_vec()
            } else {
                bindings =
                    few.into_iter().map(|it| Binding::new(it, self.envelope.clone())).collect();
                bindings.iter().map(|it| self.scan(it.table(), it.layout())).collect()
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

    fn scan<'t>(&mut self, table: &'t Table, layout: Layout<'t>) -> anyhow::Result<Scan<'t>> {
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

    fn mention_what_stays_as_it_is(&self) {
        if let Some(example) = self.without_cursor.first() {
            warn!(
                "no cursor was found in {}, such as {example}; such a table is read only once, so \
                 check the names {:?}: each is one column, in its exact case, and only PostgreSQL has xmin",
                counted(self.without_cursor.len(), "table"),
                self.cursors
            );
        }
        if self.finished_earlier > 0 {
            info!(
                "an earlier run finished {}; to read from the beginning, delete the state",
                counted(self.finished_earlier, "table")
            );
        }
    }
}

fn plain_layout<'t>(table: &'t Table, merger: &'t Merger) -> Layout<'t> {
    let layout = Layout::plain(table);
    let Some(logical) = merger.logical_of(&table.name) else { return layout };
    let columns = logical.union.readable_columns().map(|(_, column)| &*column.name);
    layout.within_logical(table, [LogicalTable::SOURCE_COLUMN].into_iter().chain(columns))
}

fn warn_of_another_format(path: &Path) {
    const OTHER_FORMATS: [&str; 7] = ["avro", "csv", "gz", "parquet", "sql", "tsv", "xlsx"];
    let extension = path.extension().unwrap_or_default();
    if OTHER_FORMATS.iter().any(|other| extension.eq_ignore_ascii_case(other)) {
        warn!(
            "{} will hold JSON Lines despite its name, since read has no other format",
            path.display()
        );
    }
}
