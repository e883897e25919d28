//! Prints the differences, and decides the exit code.

use std::io;

use itertools::Itertools;
use outlet_files::output::{
    Output, {self},
};
use outlet_pages::diff::{markdown, text};
use schema_tools::diff::strict::Policy;
use schema_tools::diff::{
    Difference, {self},
};
use tracing::info;

use crate::exit::Ending;

pub const NOTHING_TO_COMPARE: &str = "nothing was compared, because neither side has a table; check the filters and the login's privileges";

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
    pub format: Format,
    pub fail_on: FailOn,
    pub policy: Policy,
}

impl Report {
    pub fn write(
        &self,
        differences: impl Iterator<Item = io::Result<Difference>>,
    ) -> anyhow::Result<Ending> {
        let (mut has_any, mut has_breaking) = (false, false);
        let mut output = Output::stdout()?;
        let written = differences.process_results(|differences| {
            let mut noted = differences
                .inspect(|it| (has_any, has_breaking) = (true, has_breaking || it.breaking));
            let written = match self.format {
                Format::Text => text::write(&mut noted, self.policy, output.writer()),
                Format::Json => diff::write_json(&mut noted, output.writer()),
                Format::Markdown => markdown::write(&mut noted, self.policy, output.writer()),
            };
            // The exit code is for all of them, even if the reader has left.
            noted.for_each(drop);
            written
        })?;
        output::despite_closed_pipe(written.and_then(|()| output.finish()))?;
        if self.policy == Policy::Flow && !has_any && matches!(self.format, Format::Text) {
            info!(
                "Flow's rules compare only columns and keys; --policy strict compares all that describe knows"
            );
        }
        Ok(Ending::findings_if(match self.fail_on {
            FailOn::Any => has_any,
            FailOn::Breaking => has_breaking,
            FailOn::Never => false,
        }))
    }
}
