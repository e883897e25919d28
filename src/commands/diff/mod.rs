//! `sql-discover diff`

mod render;

use anyhow::Context;
use discover_job::Snapshot;
use discovery_core::Discovery;

use crate::output::{self, Output};
use crate::source::SourceOptions;
use crate::terminal::Progress;
use crate::{Outcome, input};

const EXAMPLES: &str = "Exits with 1 if there are differences.

Examples:
  sql-discover diff yesterday.json today.json
  sql-discover diff bindings.json postgres://me@localhost/shop
  sql-discover diff bindings.json --config shop.yaml --engine postgres --format json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A file that discover wrote, or a database's URL
    old: String,

    #[arg(conflicts_with = "config", help = "The same [default: --config, or $DATABASE_URL]")]
    new: Option<String>,

    /// How to print the changes
    #[arg(long, default_value = "text")]
    format: Format,

    #[command(flatten)]
    source: SourceOptions,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// Text for people
    Text,
    /// One document that holds all changes
    Json,
}

pub async fn run(args: Args) -> anyhow::Result<Outcome> {
    let old = load(Some(&args.old), &args.source).await.context("OLD")?;
    let new = load(args.new.as_deref(), &args.source).await.context("NEW")?;
    let mut changes = discover_job::diff(&old, &new).peekable();
    let outcome = if changes.peek().is_some() { Outcome::Findings } else { Outcome::Success };

    let mut output = Output::stdout()?;
    let written = match args.format {
        Format::Text => render::text(changes, output.writer()),
        Format::Json => render::json(changes, output.writer()),
    };
    output::despite_closed_pipe(written.and_then(|()| output.finish()))?;
    Ok(outcome)
}

async fn load(side: Option<&str>, options: &SourceOptions) -> anyhow::Result<Snapshot> {
    if let Some(path) = side.filter(|side| !side.contains("://")) {
        let mut snapshot = read(path).with_context(|| format!("cannot read {path}"))?;
        snapshot.narrow(&options.filter()?);
        return Ok(snapshot);
    }
    let (source, catalog) = options.connect(side).await?;
    let mut discovery = Discovery::start(catalog.clone(), &source.filter, &source.envelope).await?;
    let mut progress = Progress::new(&discovery, false);
    let mut snapshot = Snapshot::default();
    while let Some(binding) = discovery.next().await? {
        progress.count(&binding);
        snapshot.add(&binding)?;
    }
    catalog.close().await;
    Ok(snapshot)
}

fn read(path: &str) -> anyhow::Result<Snapshot> {
    Ok(Snapshot::read(input::open(path.as_ref())?)?)
}
