//! `sql-discover infer`

use std::io::{self, BufRead, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use discovery_core::settings::{has_more_values, read_line};
use flow_schemas::{Inference, parse_document};
use outlet_files::extension;
use outlet_files::output::Output;
use tracing::warn;

use crate::cli::local_path;
use crate::redact::file_name;

const EXAMPLES: &str = "Examples:
  sql-discover read postgres://me@localhost/shop --table-pattern events | sql-discover infer
  sql-discover infer today.jsonl --from events.json -o events.json
  sql-discover infer --from first.json --from second.json </dev/null";

/// The limit on one line, and on a schema to start from.
const MAX_DOCUMENT_MIB: usize = 128;
const MAX_DOCUMENT_BYTES: usize = MAX_DOCUMENT_MIB << 20;
const MAX_SCHEMA_VALUES: usize = 1_000_000;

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
    #[arg(short, long, value_name = "FILE", value_parser = local_path())]
    output: Option<PathBuf>,
}

pub fn run(mut args: Args) -> anyhow::Result<()> {
    extension::check(args.output.as_deref(), "JSON", extension::JSON)?;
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
            read_schema(path).with_context(|| format!("cannot start from {}", file_name(path)))?,
        );
    }
    let mut inference = Inference::merged(earlier);
    for path in &args.files {
        if path == Path::new("-") {
            widen(&mut inference, text_edit::decoded(io::stdin()))
                .context("cannot read standard input")?;
        } else {
            let widened = text_edit::open_text(path)
                .map_err(Into::into)
                .and_then(|lines| widen(&mut inference, lines));
            widened.with_context(|| format!("cannot read {}", file_name(path)))?;
        }
    }

    if inference == Inference::default() {
        warn!("there were no documents, so the schema accepts nothing");
    }

    let mut output = Output::file_or_stdout(args.output.as_deref())?;
    writeln!(output.writer(), "{:#}", inference.to_schema())?;
    Ok(output.finish()?)
}

fn read_schema(path: &Path) -> anyhow::Result<Inference> {
    let mut json = Vec::new();
    text_edit::open_text(path)?.take(MAX_DOCUMENT_BYTES as u64 + 1).read_to_end(&mut json)?;
    ensure!(
        json.len() <= MAX_DOCUMENT_BYTES && !has_more_values(&json, MAX_SCHEMA_VALUES),
        "it is larger than {MAX_DOCUMENT_MIB} MiB or {MAX_SCHEMA_VALUES} keys and values; give what \
         `sql-discover infer` printed"
    );
    Inference::from_schema(&serde_json::from_slice(&json).context("it is not one JSON document")?)
}

fn widen(inference: &mut Inference, mut input: impl BufRead) -> anyhow::Result<()> {
    for number in 1_u64.. {
        let buffer = read_line(&mut input, MAX_DOCUMENT_BYTES + 1)?;
        if buffer.is_empty() {
            break;
        }
        let line = buffer.strip_suffix(b"\n").unwrap_or(&buffer);
        ensure!(
            line.len() <= MAX_DOCUMENT_BYTES,
            "line {number} is longer than {MAX_DOCUMENT_MIB} MiB; put each document on a line of its own"
        );
        if line.trim_ascii().is_empty() {
            continue;
        }
        let document = parse_document(line).map_err(|error| {
            anyhow!(
                "line {number}, column {}: it is not valid JSON; put one whole document on each line",
                error.column()
            )
        })?;
        inference.widen(&document);
    }
    Ok(())
}
