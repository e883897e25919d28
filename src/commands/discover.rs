//! `sql-discover discover`

use std::io::{self, Write};
use std::path::PathBuf;

use discover_job::FORMAT_VERSION;
use discovery_core::{Binding, Discovery, KeyKind};
use itertools::Itertools;

use crate::grid::Grid;
use crate::output::{Output, write_json_line};
use crate::source::SourceArgs;
use crate::terminal::{self, Progress};

const EXAMPLES: &str = "Examples:
  sql-discover discover postgres://me@localhost/shop --include-schema sales
  sql-discover discover mysql://me@localhost/shop --exclude-table-pattern '.*_old' -o bindings.json
  sql-discover discover --config shop.yaml --engine sqlserver --format jsonl";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// How to print the bindings [default: table on a terminal, otherwise json]
    #[arg(long)]
    format: Option<Format>,

    /// Write to this file, which is replaced only if the discovery succeeds
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    source: SourceArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// One document that holds all bindings
    Json,
    /// One binding on each line
    Jsonl,
    /// A summary for people
    Table,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let screen_width = terminal::width().filter(|_| args.output.is_none());
    let format =
        args.format.unwrap_or(if screen_width.is_some() { Format::Table } else { Format::Json });
    let mut output = Output::file_or_stdout(args.output.as_deref()).await?;
    let writer = output.writer();

    let (source, catalog) = args.source.connect().await?;
    let mut discovery = Discovery::start(catalog.clone(), &source.filter, &source.envelope).await?;
    let mut progress = Progress::new(&discovery, screen_width.is_some() && format != Format::Table);
    let mut grid = Grid::new(["TABLE", "BINDING", "COLUMNS", "KEY", "NOTES"]);
    // One binding to a line, so that saved files compare well. A failure leaves the document unclosed.
    let mut separator = "\n";
    if format == Format::Json {
        write!(writer, r#"{{"formatVersion":{FORMAT_VERSION},"bindings":["#)?;
    }
    while let Some(binding) = discovery.next().await? {
        progress.count(&binding);
        match format {
            Format::Json => {
                writer.write_all(std::mem::replace(&mut separator, ",\n").as_bytes())?;
                serde_json::to_writer(&mut *writer, &binding).map_err(io::Error::from)?;
            }
            Format::Jsonl => write_json_line(writer, &binding)?,
            Format::Table => add_row(&mut grid, &binding),
        }
    }
    catalog.close().await;

    let summarize = progress.finish();
    match format {
        Format::Json => writer.write_all(b"\n]}\n")?,
        Format::Jsonl => {}
        Format::Table => grid.write(screen_width, writer)?,
    }
    output.finish()?;
    summarize();
    Ok(())
}

fn add_row(grid: &mut Grid<5>, binding: &Binding<'_>) {
    grid.push([
        &binding.table().to_string(),
        binding.recommended_name(),
        &binding.columns().count().to_string(),
        &binding.key_properties().join(", "),
        &notes(binding),
    ]);
}

fn notes(binding: &Binding<'_>) -> String {
    let key = match binding.key_kind() {
        KeyKind::Primary => None,
        KeyKind::UniqueIndex => Some("key from a unique index"),
        KeyKind::Position => Some("keyless"),
    };
    key.into_iter().chain(binding.is_disabled().then_some("disabled")).join(", ")
}
