//! Keeps a typo in a filter from replacing a good file with an empty result.

use std::path::Path;

use anyhow::bail;
use discovery_core::Tally;

#[derive(clap::Args)]
pub struct EmptyingArgs {
    /// With -o: replace the file even if a filter matches nothing and no table is left
    #[arg(long, requires = "output")]
    allow_empty: bool,
}

impl EmptyingArgs {
    pub fn check(&self, output: Option<&Path>, tally: &Tally) -> anyhow::Result<()> {
        match output {
            Some(path) if !self.allow_empty && tally.is_empty_by_mistake() && path.is_file() => {
                bail!(
                    "a filter matches nothing and no table is left, so {} is kept as it was; correct the \
                 filter, or use --allow-empty",
                    path.display()
                )
            }
            _ => Ok(()),
        }
    }
}
