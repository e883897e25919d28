//! Keeps a typo in a filter, or the wrong login, from replacing a good file with an empty result.

use std::path::Path;

use anyhow::bail;
use discovery_core::{ReadableTables, Tally};

#[derive(clap::Args)]
pub struct EmptyingArgs {
    /// With -o: replace the file even if no table is left, because a filter matches nothing or
    /// all tables are skipped
    #[arg(long, requires = "output")]
    allow_empty: bool,
}

impl EmptyingArgs {
    pub fn check_selected(&self, output: Option<&Path>, tally: &Tally) -> anyhow::Result<()> {
        if let Some(path) = self.guarded(output)
            && tally.is_empty_by_mistake()
        {
            bail!(
                "a filter matches nothing and no table is left, so {} is kept as it was; correct the \
                 filter, or use --allow-empty",
                path.display()
            );
        }
        Ok(())
    }

    pub fn check_readable(
        &self,
        output: Option<&Path>,
        tables: &ReadableTables<'_>,
    ) -> anyhow::Result<()> {
        if let Some(path) = self.guarded(output)
            && tables.tally().included() > 0
            && !tables.has_more()
        {
            bail!(
                "none of the selected tables can be read, so {} is kept as it was; check the login's \
                 privileges, or use --allow-empty",
                path.display()
            );
        }
        self.check_selected(output, tables.tally())
    }

    fn guarded<'p>(&self, output: Option<&'p Path>) -> Option<&'p Path> {
        output.filter(|path| !self.allow_empty && path.is_file())
    }
}
