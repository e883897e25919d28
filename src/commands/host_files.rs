//! The files that Airbyte and Meltano hand to a connector.

use std::path::Path;

use discovery_core::FailureKind;
use discovery_core::settings::{RawSettings, excess, without_values};
use serde::de::DeserializeOwned;

use crate::redact::file_name;
use crate::source::config_file;

pub fn config(path: &Path) -> anyhow::Result<RawSettings> {
    config_file::read(path).map_err(|error| {
        FailureKind::Configuration.because(format!("cannot read {}: {error:#}", file_name(path)))
    })
}

pub fn catalog<T: DeserializeOwned>(path: &Path) -> anyhow::Result<T> {
    json(path, "catalog", "correct that, or make it again from this connector's discovery")
}

/// `contents` says what the file should hold.
pub fn state<T: DeserializeOwned + Default>(
    path: Option<&Path>,
    contents: &str,
) -> anyhow::Result<T> {
    let fix = format!("give {contents}, or no state to start afresh");
    path.map_or_else(|| Ok(T::default()), |path| json(path, "state", &fix))
}

fn json<T: DeserializeOwned>(path: &Path, kind: &str, fix: &str) -> anyhow::Result<T> {
    let parse = || {
        let text = text_edit::open_text(path).map_err(|error| error.to_string())?;
        serde_json::from_reader(text)
            .map_err(|error| excess(&error).map_or_else(|| without_values(&error), Into::into))
    };
    parse().map_err(|error: String| {
        let cause = format!("cannot read the {kind} in {}: {error}", file_name(path));
        FailureKind::Configuration.with_fix(cause, fix)
    })
}
