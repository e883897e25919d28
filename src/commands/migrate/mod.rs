//! `sql-discover migrate-config`

mod moves;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use itertools::Itertools;
use outlet_files::output::Output;
use outlet_pages::grid::printable;
use text_edit::TextFile;
use tracing::{error, warn};

use self::moves::Migration;
use crate::redact::file_name;
use crate::source::config_file::{self, MAX_FILE_MIB};

const EXAMPLES: &str = "Examples:
  sql-discover migrate-config --dry-run captures/*.config.yaml
  sql-discover migrate-config shop.config.json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Endpoint configurations, in JSON or YAML
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Say what would be moved, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let mut report = String::new();
    let mut failures = 0;
    for path in &args.files {
        match migrate(path, args.dry_run) {
            Ok(outcome) => {
                report.extend([&printable(&path.to_string_lossy()), ": ", &outcome, "\n"])
            }
            Err(error) => {
                error!("{}: {error:#}", file_name(path));
                failures += 1;
            }
        }
    }
    // The report is printed last, so that a closed pipe cannot stop the work half-way.
    let mut output = Output::stdout()?;
    let written = output.writer().write_all(report.as_bytes()).and_then(|()| output.finish());
    ensure!(
        failures == 0,
        "{failures} of {} files could not be migrated, and are unchanged",
        args.files.len()
    );
    Ok(written?)
}

fn migrate(path: &Path, dry_run: bool) -> anyhow::Result<String> {
    let file = TextFile::read(path, MAX_FILE_MIB)?;
    let config = config_file::parse(&file.text)?;
    if config.get("sops").is_some_and(serde_json::Value::is_object) {
        warn!(
            "{} is encrypted with sops, and any edit would break its checksum; decrypt it to migrate it",
            path.display()
        );
        return Ok("encrypted, left alone".into());
    }
    if config.contains_key("captures") {
        warn!(
            "{} is a Flow catalog, and configurations inside one are not migrated; move their settings by hand",
            path.display()
        );
        return Ok("a catalog, left alone".into());
    }
    let migration = Migration::for_config(config)?;
    if migration.moves.is_empty() {
        return Ok("nothing to move".into());
    }

    // Whatever the editor makes of an unusual layout, only a result that reads back right is saved.
    let edited = migration.apply(file.text)
        .filter(|text| config_file::parse(text).is_ok_and(|config| migration.is_met_by(&config)))
        .context("its layout, perhaps anchors or merge keys, cannot be edited safely; move the settings by hand")?;
    if !dry_run {
        let mut output = Output::file(path)?;
        output.writer().write_all(&file.encoding.encode(edited))?;
        output.finish()?;
    }
    let moves = migration
        .moves
        .iter()
        .map(|it| format!("advanced.{} to discoveryFilters.{}", it.from, it.to));
    Ok(format!("{} {}", if dry_run { "would move" } else { "moved" }, moves.format(", ")))
}
