//! Prints the differences, and decides the exit code.

use std::io;

use discovery_core::structure::Categories;
use itertools::Itertools;
use outlet_files::output::{self, Output};
use outlet_pages::diff::{Counts, Notes, markdown, text};
use schema_tools::diff::{self, Difference, Policy};
use tracing::info;

use crate::exit::Ending;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    /// Text for people
    Text,
    /// One document that holds all changes
    Json,
    /// A comment for a pull request
    Markdown,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum FailOn {
    Any,
    /// An application could fail
    Breaking,
    /// Someone may now see or do more
    Security,
    Never,
}

pub struct Report {
    format: Format,
    legend: Option<&'static str>,
    counts: Counts,
}

impl Report {
    pub fn new(format: Format, policy: &Policy) -> Self {
        Self { format, legend: policy.legend, counts: Counts::default() }
    }

    pub fn write(
        &mut self,
        differences: impl Iterator<Item = io::Result<Difference>>,
        left_out: Categories,
    ) -> anyhow::Result<()> {
        let Self { format, legend, counts } = self;
        let notes = Notes { legend: *legend, left_out };
        let mut output = Output::stdout()?;
        let written = differences.process_results(|differences| {
            let mut counted = differences.inspect(|it| counts.add(it));
            let written = match format {
                Format::Text => text::write(&mut counted, notes, output.writer()),
                Format::Json => diff::write_json(&mut counted, left_out, output.writer()),
                Format::Markdown => markdown::write(&mut counted, notes, output.writer()),
            };
            // The exit code is for all of them, even if the reader has left.
            counted.for_each(drop);
            written
        })?;
        output::despite_closed_pipe(written.and_then(|()| output.finish()))?;
        if legend.is_some() && counts.total == 0 && matches!(format, Format::Text) {
            info!(
                "Flow's rules compare only columns and keys; --policy strict compares all that describe knows"
            );
        }
        Ok(())
    }

    pub fn ending(&self, fail_on: &[FailOn]) -> Ending {
        Ending::findings_if(fail_on.iter().any(|kind| match kind {
            FailOn::Any => self.counts.total > 0,
            FailOn::Breaking => self.counts.breaking > 0,
            FailOn::Security => self.counts.security > 0,
            FailOn::Never => false,
        }))
    }
}
