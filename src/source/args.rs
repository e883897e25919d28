//! The arguments that name a database, and the way from them to an open session.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, bail};
use discovery_core::binding::Connector;
use discovery_core::filter::Filter;
use discovery_core::settings::RawSettings;
use discovery_core::{Engine, FailureKind, Session};
use itertools::Itertools;

use super::filter_flags::FilterFlags;
use super::{config_file, password};
use crate::engines::{self, CONNECTORS};

#[derive(clap::Args)]
pub struct SourceArgs {
    #[arg(
        value_name = "SOURCE",
        conflicts_with = "config",
        help = "The database's URL, such as postgres://user@host/database [default: $DATABASE_URL]"
    )]
    url: Option<String>,

    #[command(flatten)]
    options: SourceOptions,
}

impl SourceArgs {
    pub async fn connect(self) -> anyhow::Result<(&'static Connector, Session)> {
        self.options.connect(self.url.as_deref()).await
    }
}

/// Everything about a source but its URL.
#[derive(clap::Args)]
pub struct SourceOptions {
    /// An endpoint configuration, in JSON or YAML, in place of a URL
    #[arg(long, value_name = "FILE", requires = "engine")]
    config: Option<PathBuf>,

    /// The kind of database that --config describes
    #[arg(long, requires = "config", value_parser = engines::parser())]
    engine: Option<&'static Connector>,

    #[command(flatten)]
    filters: FilterFlags,
}

impl SourceOptions {
    /// The filter that the flags alone make.
    pub fn filter(&self) -> anyhow::Result<Filter> {
        Ok(Filter::new(self.filters.common(), Vec::new())?)
    }

    pub async fn connect(
        &self,
        url: Option<&str>,
    ) -> anyhow::Result<(&'static Connector, Session)> {
        let (connector, mut config) = self.load(url)?;
        let engine = &connector.engine;
        self.filters.clone().add_to(engine, &mut config)?;
        password::fill_from_environment(engine, &mut config);

        let session = match connect(engine, &config).await {
            Err(error) if FailureKind::of(&error) == FailureKind::NoPassword => {
                if !password::prompt(&mut config)? {
                    bail!("{error:#}; {}", password::where_to_put_one(engine));
                }
                connect(engine, &config).await
            }
            outcome => outcome,
        };
        Ok((connector, session?))
    }

    fn load(&self, url: Option<&str>) -> anyhow::Result<(&'static Connector, RawSettings)> {
        if let Some(url) = url {
            return read_url(url).context("invalid URL");
        }
        if let (Some(path), Some(engine)) = (&self.config, self.engine) {
            let config = config_file::read(path)
                .with_context(|| format!("cannot read {}", path.display()))?;
            return Ok((engine, config));
        }
        match env::var("DATABASE_URL") {
            Ok(url) if !url.is_empty() => read_url(&url).context("invalid DATABASE_URL"),
            _ => bail!(
                "no database was named; give a URL, or --config with --engine, or set DATABASE_URL"
            ),
        }
    }
}

fn read_url(text: &str) -> anyhow::Result<(&'static Connector, RawSettings)> {
    let text = text.trim();
    let connector = text.split_once("://").and_then(|(scheme, _)| engines::named(scheme));
    let connector = connector.with_context(|| {
        let schemes = CONNECTORS.iter().flat_map(|it| it.engine.spellings()).format("://, ");
        format!("it must start with one of {schemes}://; for a file, use --config")
    })?;
    Ok((connector, (connector.engine.read_url)(text)?))
}

async fn connect(engine: &Engine, config: &RawSettings) -> anyhow::Result<Session> {
    let source = engine.configure(config.clone().into()).context("invalid configuration")?;
    let session = Session::new(source);
    session.connect().await?;
    Ok(session)
}
