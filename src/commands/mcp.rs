//! `sql-discover mcp`

use std::path::PathBuf;

use outlet_mcp::Origin;

use crate::source::{SubjectArgs, check_baseline};

const EXAMPLES: &str =
    "Its tools are overview, search, describe and joins. They read no rows, run none of the
assistant's SQL, and see only what the filters select.

Examples:
  sql-discover mcp postgres://me@localhost/shop --exclude-schema payroll
  sql-discover mcp baseline.json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    subject: SubjectArgs,
}

pub async fn run(Args { subject }: Args) -> anyhow::Result<()> {
    let origin = if let Some(path) = subject.baseline_path().map(PathBuf::from) {
        // The client is greeted before a baseline is read, which can take seconds.
        check_baseline(&path)?;
        Origin::Baseline(path.clone(), Box::new(move || subject.open_baseline(&path)))
    } else {
        // The database may be away now, and back by the first call.
        let (source, dialect) = subject.configure()?;
        Origin::Database(source.into(), dialect)
    };
    outlet_mcp::serve(origin).await
}
