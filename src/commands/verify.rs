//! `sql-discover verify`

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use discovery_core::backend::Caller;
use discovery_core::binding::Binding;
use discovery_core::rows::{Scan, read_ahead};
use discovery_core::{ReadableTables, Session, Setbacks, TableName, counted};
use itertools::Itertools;
use schema_tools::saved::SavedBindings;
use schema_tools::{Verifier, Violation};
use serde_json::{Value, json};
use tracing::{info, warn};

use crate::exit::Ending;
use crate::grid::printable;
use crate::input;
use crate::output::{self, Output, write_json_line};
use crate::redact::file_name;
use crate::source::SourceArgs;

const EXAMPLES: &str = "Exits with 1 if there are violations. No value is ever printed.

Examples:
  sql-discover verify postgres://me@localhost/shop
  sql-discover verify postgres://me@localhost/shop --against bindings.json --limit 100000";

const EXACT_KEY: &str = "exactKey";
const READABLE_TABLE: &str = "readableTable";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Check against the bindings in this file, which discover wrote [default: fresh ones]
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,

    /// How many rows of each table to check
    #[arg(long, value_name = "N", default_value = "1000")]
    limit: NonZeroU64,

    /// How to print the violations
    #[arg(long, default_value = "text")]
    format: Format,

    #[command(flatten)]
    source: SourceArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// Text for people
    Text,
    /// One violation on each line
    Jsonl,
}

pub async fn run(args: Args) -> anyhow::Result<Ending> {
    let mut report = Report { output: Output::stdout()?, format: args.format, violations: 0 };
    let written = verify(args, &mut report).await.and_then(|()| Ok(report.output.finish()?));
    output::despite_closed_pipe(written)?;
    Ok(if report.violations > 0 { Ending::Findings } else { Ending::Success })
}

async fn verify(args: Args, report: &mut Report) -> anyhow::Result<()> {
    let read = |path: &Path| {
        let saved = input::open(path)
            .map_err(Into::into)
            .and_then(|text| anyhow::Ok(SavedBindings::read(text)?));
        saved.with_context(|| format!("cannot read {}", file_name(path)))
    };
    let mut saved = args.against.as_deref().map(read).transpose()?;
    let (connector, session) =
        args.source.connect(Caller::default().for_flow(saved.is_some())).await?;
    let envelope = connector.envelope(session.source());
    let mut tables = ReadableTables::discover(&session).await?;
    let (mut table_count, mut row_count) = (0, 0);
    let mut setbacks = Setbacks::default();

    while let Some(few) = tables.next_few().await? {
        let expect = |table| Expectation::of(Binding::new(table, envelope.clone()), saved.as_mut());
        let expectations: Vec<_> = few.into_iter().map(expect).flatten_ok().try_collect()?;
        let mut scans = expectations.iter().map(|it| it.scan(&session, args.limit)).collect_vec();
        read_ahead(&session, scans.iter_mut().collect()).await;
        let mut checks = expectations.iter().zip(scans);
        while let Some((expectation, scan)) = checks.next() {
            let (rows, violations) = match check(scan, &session, expectation).await {
                Err(error) if checks.len() > 0 || tables.has_more() => {
                    setbacks.get_past(error, &session).await?;
                    continue;
                }
                outcome => outcome?,
            };
            (table_count, row_count) = (table_count + 1, row_count + rows);
            for (violation, rows) in violations {
                report.add(expectation.binding.name(), &violation, rows)?;
            }
        }
    }
    session.close().await;
    for table in saved.iter().flat_map(SavedBindings::tables) {
        if session.source().filter.includes_name(table) {
            report.add(
                table,
                &Violation { column: String::new(), rule: READABLE_TABLE.into() },
                0,
            )?;
        }
    }
    info!(
        "checked {} of {}: {}",
        counted(row_count, "row"),
        counted(table_count, "table"),
        counted(report.violations, "violation")
    );
    setbacks.finish()?;
    ensure!(
        table_count > 0 || report.violations > 0,
        "no table was checked; check the filters and the login's privileges"
    );
    Ok(())
}

/// What a table's documents must be like.
struct Expectation {
    binding: Binding,
    key: Vec<String>,
    schema: Value,
}

impl Expectation {
    fn of(mut binding: Binding, saved: Option<&mut SavedBindings>) -> anyhow::Result<Option<Self>> {
        let expected = match saved {
            Some(saved) => saved.take(binding.name())?,
            None => Some((binding.key(), serde_json::to_value(binding.document_schema())?)),
        };
        let Some((key, schema)) = expected else {
            warn!("{} is not checked: it has no saved binding", binding.name());
            return Ok(None);
        };
        // A key column that is gone shows as a violation of the schema.
        binding.impose_key(&key);
        Ok(Some(Self { binding, key, schema }))
    }

    fn scan(&self, session: &Session, limit: NonZeroU64) -> Scan<'_> {
        Scan::new(self.binding.table(), self.binding.layout(), session.source().page_size)
            .with_limit(Some(limit.get()))
    }
}

/// Also returns how many rows were checked.
async fn check(
    mut scan: Scan<'_>,
    session: &Session,
    Expectation { key, schema, .. }: &Expectation,
) -> anyhow::Result<(u64, BTreeMap<Violation, u64>)> {
    // Compiling a schema costs more than finding that a table is empty.
    let (mut verifier, mut rows) = (None, 0);
    let check = |document: &[u8]| {
        rows += 1;
        match &mut verifier {
            Some(verifier) => verifier,
            None => verifier.insert(Verifier::new(schema, key)?),
        }
        .check(document)
    };
    let outcome = scan.read(session, check).await;
    let mut violations = verifier.map(Verifier::finish).unwrap_or_default();
    if let Err(error) = outcome {
        let column = scan.inexact_key().ok_or(error)?.name.clone();
        warn!(
            "{} is checked only up to the first key value that cannot be written exactly",
            scan.table()
        );
        violations.insert(Violation { column, rule: EXACT_KEY.into() }, 1);
    }
    Ok((rows, violations))
}

struct Report {
    output: Output,
    format: Format,
    violations: usize,
}

impl Report {
    fn add(
        &mut self,
        table: &TableName,
        Violation { column, rule }: &Violation,
        rows: u64,
    ) -> io::Result<()> {
        self.violations += 1;
        let writer = self.output.writer();
        match self.format {
            Format::Jsonl => write_json_line(
                writer,
                &json!({"schema": &*table.schema, "table": table.table, "column": column, "rule": rule, "rows": rows}),
            ),
            Format::Text if rule == READABLE_TABLE => {
                writeln!(
                    writer,
                    "{table}: {rule}: it has a saved binding, but is gone or cannot be read"
                )
            }
            Format::Text => writeln!(
                writer,
                "{table}: {}: {}, in {}",
                printable(column),
                printable(rule),
                counted(rows, "row")
            ),
        }
    }
}
