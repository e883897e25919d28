//! `sql-discover infer`

use std::io::{self, BufRead, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use schema_tools::{Inference, parse_document};
use tracing::warn;

use crate::input;
use crate::output::Output;

const EXAMPLES: &str = "Examples:
  sql-discover read postgres://me@localhost/shop --table-pattern events | sql-discover infer
  sql-discover infer today.jsonl --from events.json -o events.json
  sql-discover infer --from first.json --from second.json </dev/null";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Files with one JSON document on each line; - is standard input [default: -]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Start from a schema that infer printed earlier, and widen it; repeat it to merge several
    #[arg(long, value_name = "SCHEMA")]
    from: Vec<PathBuf>,

    /// Write to this file, which is replaced only on success
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub async fn run(mut args: Args) -> anyhow::Result<()> {
    if args.files.is_empty() && !io::stdin().is_terminal() {
        args.files.push("-".into());
    }
    ensure!(
        !(args.files.is_empty() && args.from.is_empty()),
        "there are no documents; name a file, or pipe some in"
    );

    let mut earlier = Vec::new();
    for path in &args.from {
        earlier.push(
            read_schema(path).with_context(|| format!("cannot start from {}", path.display()))?,
        );
    }
    let mut inference = Inference::merged(earlier);
    for path in &args.files {
        if path == Path::new("-") {
            widen(&mut inference, input::decoded(io::stdin()))
                .context("cannot read standard input")?;
        } else {
            let widened = input::open(path)
                .map_err(Into::into)
                .and_then(|lines| widen(&mut inference, lines));
            widened.with_context(|| format!("cannot read {}", path.display()))?;
        }
    }

    if inference == Inference::default() {
        warn!("there were no documents, so the schema accepts nothing");
    }

    let mut output = Output::file_or_stdout(args.output.as_deref()).await?;
    writeln!(output.writer(), "{:#}", inference.to_schema())?;
    Ok(output.finish()?)
}

fn read_schema(path: &Path) -> anyhow::Result<Inference> {
    Inference::from_schema(
        &serde_json::from_reader(input::open(path)?).context("it is not one JSON document")?,
    )
}

fn widen(inference: &mut Inference, lines: impl BufRead) -> anyhow::Result<()> {
    for (index, line) in lines.split(b'\n').enumerate() {
        let line = line?;
        if line.trim_ascii().is_empty() {
            continue;
        }
        let document = parse_document(&line).map_err(|error| {
            anyhow!(
                "line {}, column {}: it is not valid JSON; put one whole document on each line",
                index + 1,
                error.column()
            )
        })?;
        inference.widen(&document);
    }
    Ok(())
}
