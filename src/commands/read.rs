//! `sql-discover read`

use std::io::Write;
use std::path::{Path, PathBuf};

use discovery_core::binding::Binding;
use discovery_core::rows::Scan;
use discovery_core::{ReadableTables, Setbacks};
use tracing::warn;

use crate::emptying::EmptyingArgs;
use crate::output::Output;
use crate::source::SourceArgs;

const EXAMPLES: &str =
    "This is a snapshot, not change capture. Keyed tables are read page by page, so rows
that change meanwhile may be seen in either state.

Examples:
  sql-discover read postgres://me@localhost/shop --table-pattern orders --limit 10
  sql-discover read 'mysql://me@localhost/shop?timezone=UTC' -o rows.jsonl";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Read at most this many rows of each table [default: all]
    #[arg(long, value_name = "N")]
    limit: Option<u64>,

    /// Write to this file, which is replaced only if every row is read
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    emptying: EmptyingArgs,

    #[command(flatten)]
    source: SourceArgs,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    if let Some(path) = &args.output {
        warn_of_another_format(path);
    }
    let mut output = Output::file_or_stdout(args.output.as_deref()).await?;
    let writer = output.writer();
    let (connector, session) = args.source.connect().await?;
    if session.source().capture_rules.are_any() {
        warn!(
            "skip_backfills, min_backfill_xid and feature_flags are settings for captures; read gives \
             every row of each table that the filters select"
        );
    }
    let envelope = connector.envelope(session.source());
    let mut tables = ReadableTables::discover(&session).await?;
    args.emptying.check_readable(args.output.as_deref(), &tables)?;
    let mut setbacks = Setbacks::default();
    while let Some(table) = tables.next().await? {
        let (binding, reader) = (Binding::new(table, envelope.clone()), session.reader().await?);
        let print = |document: &[u8]| {
            writer.write_all(document)?;
            Ok(writer.write_all(b"\n")?)
        };
        let mut scan = Scan::new(binding.table(), binding.layout(), session.source().page_size);
        match scan.read(&*reader, args.limit, print).await {
            // A file is written whole or not at all, so there would be no point in going on.
            Err(error) if args.output.is_none() && tables.has_more() => {
                setbacks.get_past(error, &session).await?;
            }
            outcome => outcome?,
        }
    }
    session.close().await;
    output.finish()?;
    setbacks.finish()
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
