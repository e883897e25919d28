//! What the job is given by the program that runs it.

use std::path::PathBuf;
use std::time::Duration;

use discovery_core::Source;
use discovery_core::settings::RawSettings;
use flow_binding::{CaptureSettings, Connector};

use crate::catalog::Capture;

#[expect(clippy::struct_excessive_bools, reason = "they are independent flags")]
pub struct Options {
    pub catalog: PathBuf,
    /// Discover only this capture, as a manual discovery in Flow would.
    pub capture: Option<String>,
    pub dry_run: bool,
    /// Whether the run is a gate, which must not pass without having looked at anything.
    pub check: bool,
    pub prune: bool,
    pub adopt: bool,
    pub infer: bool,
    pub split: bool,
    /// `None` for a job that runs once.
    pub every: Option<Duration>,
}

impl Options {
    /// Whether the user or the catalog asks for changes in this capture's tables to be looked for.
    pub(super) fn discovers(&self, capture: &Capture<'_>) -> bool {
        self.capture.is_some() || capture.discovers_itself()
    }
}

pub struct Host {
    pub connectors: Vec<Connector>,
    /// Decrypts a configuration, and adds what it may take from the environment.
    pub configure: Box<Configure>,
}

type Configure = dyn Fn(&Connector, ConfigSource) -> anyhow::Result<(Source, CaptureSettings)>;

/// Where a capture keeps its endpoint configuration.
pub enum ConfigSource {
    Inline(RawSettings),
    File(PathBuf),
}
