//! `sql-discover discover`

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use discovery_core::{Binding, Discovery, KeyKind};
use itertools::Itertools;

use crate::grid::Grid;
use crate::output::{Output, write_json_line};
use crate::source::SourceArgs;

const FORMAT_VERSION: u32 = 1;

#[derive(clap::Args)]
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

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// One document that holds all bindings
    Json,
    /// One binding on each line
    Jsonl,
    /// A summary for people
    Table,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let on_terminal = args.output.is_none() && io::stdout().is_terminal();
    let format = args.format.unwrap_or(if on_terminal { Format::Table } else { Format::Json });
    let mut output = match &args.output {
        Some(path) => Output::file(path).await?,
        None => Output::stdout()?,
    };

    let (source, catalog) = args.source.connect().await?;
    let mut discovery = Discovery::start(catalog.clone(), &source.filter, &source.envelope).await?;
    match format {
        Format::Json => write_json(&mut discovery, output.writer()).await?,
        Format::Jsonl => write_jsonl(&mut discovery, output.writer()).await?,
        Format::Table => write_table(&mut discovery, output.writer()).await?,
    }
    catalog.close().await;
    Ok(output.finish()?)
}

/// One binding to a line, so that saved files compare well. A failure leaves the document unclosed.
async fn write_json(discovery: &mut Discovery<'_>, output: &mut impl Write) -> anyhow::Result<()> {
    write!(output, r#"{{"formatVersion":{FORMAT_VERSION},"bindings":["#)?;
    let mut separator = "\n";
    while let Some(binding) = discovery.next().await? {
        output.write_all(separator.as_bytes())?;
        serde_json::to_writer(&mut *output, &binding).map_err(io::Error::from)?;
        separator = ",\n";
    }
    Ok(output.write_all(b"\n]}\n")?)
}

async fn write_jsonl(discovery: &mut Discovery<'_>, output: &mut impl Write) -> anyhow::Result<()> {
    while let Some(binding) = discovery.next().await? {
        write_json_line(output, &binding)?;
    }
    Ok(())
}

async fn write_table(discovery: &mut Discovery<'_>, output: &mut impl Write) -> anyhow::Result<()> {
    let mut grid = Grid::new(["TABLE", "BINDING", "COLUMNS", "KEY", "NOTES"]);
    while let Some(binding) = discovery.next().await? {
        grid.push([
            &binding.table().to_string(),
            binding.recommended_name(),
            &binding.columns().count().to_string(),
            &binding.key_properties().join(", "),
            &notes(&binding),
        ]);
    }
    Ok(grid.write(output)?)
}

fn notes(binding: &Binding<'_>) -> String {
    let key = match binding.key_kind() {
        KeyKind::Primary => None,
        KeyKind::UniqueIndex => Some("key from a unique index"),
        KeyKind::Position => Some("keyless"),
    };
    key.into_iter().chain(binding.is_disabled().then_some("disabled")).join(", ")
}
