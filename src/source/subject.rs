//! The arguments of a command that asks about a live database or a baseline.

use anyhow::{Context, bail};
use discovery_core::Source;
use discovery_core::backend::{Caller, SqlDialect};
use flow_schemas::saved::Saved;
use schema_tools::baseline::Coverage;
use schema_tools::explore::Subject;

use super::{Connected, SourceOptions, names_a_database, saved};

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
        if let Some(saved) = self.baseline()? {
            return Ok(saved);
        }
        let source = self.source.as_deref();
        let Connected { engine, session, .. } =
            self.options.connect_covering(source, Caller::default(), Coverage::whole).await?;
        session.go_on_after_failed_databases();
        Ok((Subject::Live(session.into()), &engine.dialect))
    }

    /// `None` if SOURCE is a database.
    pub fn baseline(&self) -> anyhow::Result<Option<WithDialect<Subject>>> {
        self.options.baseline(self.source.as_deref())
    }

    /// It does not connect.
    pub fn configure(&self) -> anyhow::Result<WithDialect<Source>> {
        self.options.configure(self.source.as_deref(), Coverage::whole)
    }
}

impl SourceOptions {
    pub(super) fn baseline(
        &self,
        source: Option<&str>,
    ) -> anyhow::Result<Option<WithDialect<Subject>>> {
        let Some(path) = source.filter(|it| !it.trim().is_empty() && !names_a_database(it)) else {
            return Ok(None);
        };
        let Saved::Baseline(baseline) = saved::read(path.as_ref()).context(NO_DATABASE)? else {
            bail!("SOURCE is a file of bindings; save a baseline with `describe --format json`");
        };
        let engine = saved::engine_of(&baseline.heading)?;
        let (source, dialect) = (self.for_baseline(engine)?, &engine.dialect);
        Ok(Some((Subject::saved(*baseline, &source, dialect)?, dialect)))
    }
}
