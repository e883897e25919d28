//! The arguments of a command that asks about a live database or a baseline.

use std::path::Path;

use anyhow::{Context, bail};
use discovery_core::Source;
use discovery_core::backend::{Caller, SqlDialect};
use flow_schemas::saved::Saved;
use schema_tools::baseline::Coverage;
use schema_tools::explore::Subject;

use super::{Connected, SourceOptions, names_a_database, saved};
use crate::redact::file_name;

const NO_DATABASE: &str =
    "SOURCE is neither a URL nor a baseline (for a configuration, use --config)";

type WithDialect<T> = (T, &'static SqlDialect);

#[derive(clap::Args)]
pub struct SubjectArgs {
    /// A URL, a connection string, or a baseline's file or folder [default: $DATABASE_URL]
    #[arg(value_name = "SOURCE")]
    #[expect(clippy::doc_markdown, reason = "it is the text of --help")]
    source: Option<String>,

    #[command(flatten)]
    options: SourceOptions,
}

impl SubjectArgs {
    pub async fn open(&self) -> anyhow::Result<WithDialect<Subject>> {
        if let Some(path) = self.baseline_path() {
            return self.open_baseline(path);
        }
        let source = self.source.as_deref();
        let Connected { engine, session, .. } =
            self.options.connect_covering(source, Caller::default(), Coverage::whole).await?;
        session.go_on_after_failed_databases();
        Ok((Subject::Live(session.into()), &engine.dialect))
    }

    /// `None` if SOURCE is a database.
    pub fn baseline_path(&self) -> Option<&Path> {
        baseline_path(self.source.as_deref())
    }

    pub fn open_baseline(&self, path: &Path) -> anyhow::Result<WithDialect<Subject>> {
        self.options.open_baseline(path)
    }

    /// It does not connect.
    pub fn configure(&self) -> anyhow::Result<WithDialect<Source>> {
        self.options.configure(self.source.as_deref(), Coverage::whole)
    }
}

impl SourceOptions {
    pub(super) fn open_baseline(&self, path: &Path) -> anyhow::Result<WithDialect<Subject>> {
        let Saved::Baseline(baseline) = saved::read(path).context(NO_DATABASE)? else {
            bail!("SOURCE is a file of bindings; save a baseline with `describe --format json`");
        };
        let engine = saved::engine_of(&baseline.heading)?;
        let (source, dialect) = (self.for_baseline(engine)?, &engine.dialect);
        Ok((Subject::saved(*baseline, &source, dialect)?, dialect))
    }
}

/// Fails if there is no such file or folder.
pub fn check_baseline(path: &Path) -> anyhow::Result<()> {
    path.metadata()
        .with_context(|| format!("cannot read {}", file_name(path)))
        .context(NO_DATABASE)?;
    Ok(())
}

pub(super) fn baseline_path(source: Option<&str>) -> Option<&Path> {
    source.filter(|it| !it.trim().is_empty() && !names_a_database(it)).map(Path::new)
}
