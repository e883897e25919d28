//! Prints the differences, and decides the exit code.

use std::io;

use itertools::Itertools;
use outlet_files::output::{self, Output};
use outlet_pages::diff::{markdown, text};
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

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum FailOn {
    Any,
    Breaking,
    Never,
}

pub struct Report {
    format: Format,
    legend: Option<&'static str>,
    has_any: bool,
    has_breaking: bool,
}

impl Report {
    pub fn new(format: Format, policy: &Policy) -> Self {
        Self { format, legend: policy.legend, has_any: false, has_breaking: false }
    }

    pub fn write(
        &mut self,
        differences: impl Iterator<Item = io::Result<Difference>>,
    ) -> anyhow::Result<()> {
        let Self { format, legend, has_any, has_breaking } = self;
        let mut output = Output::stdout()?;
        let written = differences.process_results(|differences| {
            let mut noted = differences
                .inspect(|it| (*has_any, *has_breaking) = (true, *has_breaking || it.breaking));
            let written = match format {
                Format::Text => text::write(&mut noted, *legend, output.writer()),
                Format::Json => diff::write_json(&mut noted, output.writer()),
                Format::Markdown => markdown::write(&mut noted, *legend, output.writer()),
            };
            // The exit code is for all of them, even if the reader has left.
            noted.for_each(drop);
            written
        })?;
        output::despite_closed_pipe(written.and_then(|()| output.finish()))?;
        if legend.is_some() && !*has_any && matches!(format, Format::Text) {
            info!(
                "Flow's rules compare only columns and keys; --policy strict compares all that describe knows"
            );
        }
        Ok(())
    }

    pub fn ending(&self, fail_on: FailOn) -> Ending {
        Ending::findings_if(match fail_on {
            FailOn::Any => self.has_any,
            FailOn::Breaking => self.has_breaking,
            FailOn::Never => false,
        })
    }
}
