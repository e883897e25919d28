//! The database that a command works on. A URL, a file and flags all become one endpoint
//! configuration, so they are checked alike.

pub mod config_file;
mod filter_flags;
pub mod password;
mod sops;
mod url;

use std::env;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, bail};
use discovery_core::filter::Filter;
use discovery_core::{Catalog, Engine, PasswordRequired, Source};
use serde_json::{Map, Value};

use self::filter_flags::FilterFlags;
use crate::engines::EngineName;

type Config = Map<String, Value>;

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
    pub async fn connect(self) -> anyhow::Result<(Source, Arc<dyn Catalog>)> {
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
    #[arg(long, requires = "config")]
    engine: Option<EngineName>,

    #[command(flatten)]
    filters: FilterFlags,
}

impl SourceOptions {
    /// The filter that the flags alone make.
    pub fn filter(&self) -> anyhow::Result<Filter> {
        Ok(Filter::new(self.filters.common(), Vec::new())?)
    }

    pub async fn connect(&self, url: Option<&str>) -> anyhow::Result<(Source, Arc<dyn Catalog>)> {
        let (engine, mut config) = self.load(url)?;
        self.filters.clone().add_to(engine, &mut config)?;
        password::fill_from_environment(engine, &mut config);

        match connect(engine, &config).await {
            Err(error) if error.is::<PasswordRequired>() => {
                if !password::prompt(&mut config)? {
                    bail!("{error:#}; {}", password::where_to_put_one(engine));
                }
                connect(engine, &config).await
            }
            outcome => outcome,
        }
    }

    fn load(&self, url: Option<&str>) -> anyhow::Result<(EngineName, Config)> {
        if let Some(url) = url {
            return url::parse(url).context("invalid URL");
        }
        if let (Some(path), Some(engine)) = (&self.config, self.engine) {
            let config = config_file::read(path)
                .with_context(|| format!("cannot read {}", path.display()))?;
            return Ok((engine, config));
        }
        match env::var("DATABASE_URL") {
            Ok(url) if !url.is_empty() => url::parse(&url).context("invalid DATABASE_URL"),
            _ => bail!(
                "no database was named; give a URL, or --config with --engine, or set DATABASE_URL"
            ),
        }
    }
}

async fn connect(
    engine: EngineName,
    config: &Config,
) -> anyhow::Result<(Source, Arc<dyn Catalog>)> {
    let source =
        engine.engine().configure(config.clone().into()).context("invalid configuration")?;
    let catalog = source.endpoint.connect().await?;
    Ok((source, catalog))
}

/// A section of the configuration, made if it is absent. `None` if something else is in its
/// place, which the engine goes on to report.
fn section<'c>(config: &'c mut Config, name: &str) -> Option<&'c mut Config> {
    let section = config.entry(name).or_insert(Value::Null);
    if section.is_null() || section == "" {
        *section = Map::new().into();
    }
    section.as_object_mut()
}
