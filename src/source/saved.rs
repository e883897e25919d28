//! A baseline or a file of bindings, in place of a database.

use std::path::Path;

use anyhow::{Context, bail};
use discovery_core::Engine;
use flow_schemas::diff::Bindings;
use flow_schemas::saved::Saved;
use outlet_pages::folder::Folder;
use schema_tools::baseline::{Baseline, Heading};

use crate::engines;
use crate::redact::file_name;

pub fn read(path: &Path) -> anyhow::Result<Saved<Bindings>> {
    let read_file = || anyhow::Ok(Bindings::read(text_edit::open_text(path)?)?);
    let saved = if path.is_dir() { read_folder(path).map(Saved::Baseline) } else { read_file() };
    saved.with_context(|| format!("cannot read {}", file_name(path)))
}

/// `describe --format json --output-dir` makes each table a baseline of its own.
fn read_folder(path: &Path) -> anyhow::Result<Box<Baseline>> {
    let mut whole: Option<Box<Baseline>> = None;
    for file in Folder::open(path, "json")?.files() {
        match (read(&file)?, &mut whole) {
            (Saved::Baseline(part), Some(whole)) => whole.extend(*part)?,
            (Saved::Baseline(first), None) => whole = Some(first),
            (Saved::Bindings(_), _) => bail!("{} is not a baseline", file.display()),
        }
    }
    whole.context("it has no baseline; make one with `describe --format json --output-dir`")
}

pub fn engine_of(heading: &Heading) -> anyhow::Result<&'static Engine> {
    engines::named(&heading.engine)
        .context("the baseline is of an engine that this program lacks; upgrade sql-discover")
}
