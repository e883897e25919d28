//! The arguments that name a database, and the way from them to an open session.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use discovery_core::backend::{Caller, PasswordCommand, SqlDialect};
use discovery_core::filter::{Filter, FilterSettings};
use discovery_core::settings::{RawSettings, is_given};
use discovery_core::{Engine, FailureKind, Session, Source};
use flow_binding::{CaptureSettings, Connector};
use schema_tools::baseline::Coverage;
use schema_tools::explore::Subject;
use serde_json::{Value, json};

use super::filter_flags::FilterFlags;
use super::rule_flags::RuleFlags;
use super::subject::baseline_path;
use super::{config_file, coverage, naming, password};
use crate::engines;
use crate::redact::file_name;

const MERGING: &str = "Merging tenants";

#[derive(clap::Args)]
pub struct SourceArgs {
    #[arg(
        value_name = "SOURCE",
        help_heading = None,
        help = "A URL such as postgres://user@host/database, or a connection string such as \
                'host=db dbname=shop' [default: $DATABASE_URL, or else $PGHOST or $PGSERVICE]"
    )]
    source: Option<String>,

    #[command(flatten)]
    options: SourceOptions,
}

impl SourceArgs {
    pub fn check_output(&self, output: Option<&Path>) -> anyhow::Result<()> {
        let [config, output] =
            [self.options.config.as_deref(), output].map(|path| path?.canonicalize().ok());
        ensure!(
            config.is_none() || config != output,
            "-o names the file of --config, which would be lost; name another file"
        );
        Ok(())
    }

    /// `None` if SOURCE is a database.
    pub fn baseline(&self) -> anyhow::Result<Option<(Subject, &'static SqlDialect)>> {
        let path = baseline_path(self.source.as_deref()).filter(|it| it.exists());
        path.map(|it| self.options.open_baseline(it)).transpose()
    }

    pub async fn connect(&self, caller: Caller) -> anyhow::Result<Connected> {
        self.connect_covering(caller, Coverage::clone).await
    }

    pub async fn connect_covering(
        &self,
        caller: Caller,
        choose: impl Fn(&Coverage) -> Coverage,
    ) -> anyhow::Result<Connected> {
        self.options.connect_covering(self.source.as_deref(), caller, choose).await
    }
}

pub struct Connected {
    pub engine: &'static Engine,
    pub session: Session,
    /// Any file may be a capture's configuration, and some commands print Flow's formats.
    pub capture: CaptureSettings,
    /// What the configuration and the flags select.
    pub asked: Coverage,
}

/// Everything about a source but the SOURCE itself.
#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Connecting")]
pub struct SourceOptions {
    /// An endpoint configuration, in JSON or YAML; beside a SOURCE, it gives the filters and the rest
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// The kind of database, for a --config that does not say; mysql alone uses ~/.my.cnf
    #[arg(long, hide_short_help = true, value_parser = engines::parser())]
    engine: Option<&'static Engine>,

    /// A shell command that prints the password or a token; it is run for each connection
    #[arg(long, hide_short_help = true, value_name = "CMD")]
    password_command: Option<String>,

    /// Treat same-named tables of the matching schemas as one, in bindings, rows and JSON Schemas; repeatable
    #[arg(long, help_heading = MERGING, hide_short_help = true, value_name = "REGEX=INTO", value_parser = parse_merge)]
    merge_schemas: Vec<Value>,

    /// The same for the matching databases; repeatable
    #[arg(long, help_heading = MERGING, hide_short_help = true, value_name = "REGEX=INTO", value_parser = parse_merge)]
    merge_databases: Vec<Value>,

    #[command(flatten)]
    filters: FilterFlags,

    #[command(flatten)]
    rules: RuleFlags,
}

fn parse_merge(text: &str) -> anyhow::Result<Value> {
    let rule =
        text.rsplit_once('=').filter(|(pattern, into)| !pattern.is_empty() && !into.is_empty());
    let (pattern, into) = rule.context(r"give a pattern and a name, as in 'tenant_\d+=tenants'")?;
    Ok(json!({"pattern": pattern, "into": into}))
}

impl SourceOptions {
    /// What the flags alone select.
    pub fn filter_flags(&self) -> FilterSettings {
        FilterSettings { table_rules: self.rules.rules(), ..self.filters.common() }
    }

    pub fn allows_unmatched(&self) -> bool {
        self.filters.allow_unmatched
    }

    pub fn has_config(&self) -> bool {
        self.config.is_some()
    }

    /// For a database other than the one that `--config` and `--engine` describe.
    pub fn without_config(&self) -> Self {
        Self { config: None, engine: None, ..self.clone() }
    }

    /// `choose` gets what the configuration and the flags select, and says what to select instead.
    pub async fn connect_covering(
        &self,
        source: Option<&str>,
        caller: Caller,
        choose: impl Fn(&Coverage) -> Coverage,
    ) -> anyhow::Result<Connected> {
        let (engine, config) = naming::resolve(source, self.config.as_deref(), self.engine)?;
        let (mut config, caller) = (self.add_to(engine, config)?, self.caller(caller));
        match open(engine, &config, &caller, &choose).await {
            Err(error) if FailureKind::of(&error) == FailureKind::NoPassword => {
                if !password::prompt(&mut config)? {
                    bail!("{error:#}; {}", password::where_to_put_one(engine));
                }
                open(engine, &config, &caller, &choose).await
            }
            outcome => outcome,
        }
    }

    /// It does not connect, and so cannot ask for a password.
    pub(super) fn configure(
        &self,
        source: Option<&str>,
        choose: impl Fn(&Coverage) -> Coverage,
    ) -> anyhow::Result<(Source, &'static SqlDialect)> {
        let (engine, config) = naming::resolve(source, self.config.as_deref(), self.engine)?;
        let config = self.add_to(engine, config)?;
        let (source, ..) = configure(engine, &config, &self.caller(Caller::default()), choose)?;
        Ok((source, &engine.dialect))
    }

    /// What the flags and any file select of a baseline. Only an engine can check a file, and it wants an address.
    pub(super) fn for_baseline(&self, engine: &'static Engine) -> anyhow::Result<Source> {
        let read = |path| {
            config_file::read(path).with_context(|| format!("cannot read {}", file_name(path)))
        };
        let mut config = self.config.as_deref().map(read).transpose()?.unwrap_or_default();
        config.remove("engine");
        for required in ["address", "user"] {
            config.insert(required.into(), "unused".into());
        }
        let config = self.add_to(engine, config)?;
        Ok(configure(engine, &config, &self.caller(Caller::default()), Coverage::whole)?.0)
    }

    fn caller(&self, caller: Caller) -> Caller {
        let caller = Caller { table_rules: self.rules.rules(), ..caller };
        at_the_command_line(&caller, self.password_command.clone())
    }

    fn add_to(&self, engine: &Engine, mut config: RawSettings) -> anyhow::Result<RawSettings> {
        self.filters.clone().add_to(engine, &mut config)?;
        let merges =
            [("mergeSchemas", &self.merge_schemas), ("mergeDatabases", &self.merge_databases)];
        for (setting, added) in merges.into_iter().filter(|(_, added)| !added.is_empty()) {
            match config.entry(setting).or_insert(Value::Null) {
                Value::Array(rules) => rules.extend(added.clone()),
                unset if !is_given(Some(unset)) => *unset = added.clone().into(),
                // The engine goes on to report what is there.
                _ => {}
            }
        }
        Ok(config)
    }
}

/// Adds what a person's own machine has, and a connector's does not.
pub fn at_the_command_line(caller: &Caller, password_command: Option<String>) -> Caller {
    Caller {
        password_command: password_command.map(PasswordCommand),
        known_hosts: env::home_dir().map(|home| home.join(".ssh/known_hosts")),
        ..caller.clone()
    }
}

async fn open(
    engine: &'static Engine,
    config: &RawSettings,
    caller: &Caller,
    choose: impl Fn(&Coverage) -> Coverage,
) -> anyhow::Result<Connected> {
    let (source, capture, asked) = configure(engine, config, caller, choose)?;
    let session = Session::new(source);
    session.connect().await?;
    Ok(Connected { engine, session, capture, asked })
}

fn configure(
    engine: &'static Engine,
    config: &RawSettings,
    caller: &Caller,
    choose: impl Fn(&Coverage) -> Coverage,
) -> anyhow::Result<(Source, CaptureSettings, Coverage)> {
    let connector = Connector::of(engine)?;
    let configure = |config: RawSettings| {
        connector.configure(config.into(), caller).context("invalid configuration")
    };
    let (mut source, capture) = configure(config.clone())?;
    let asked = coverage::of(engine, config, &source);
    let chosen = choose(&asked);
    if chosen.advanced != asked.advanced {
        (source, _) = configure(coverage::impose(engine, config.clone(), &chosen))?;
    }
    if chosen.filters != asked.filters {
        source.filter = Filter::new(chosen.filters, Vec::new())?;
        source.filter.exclude_bookkeeping(connector.is_bookkeeping);
    }
    if chosen.includes_bookkeeping {
        source.filter.exclude_bookkeeping(|_| false);
    }
    Ok((source, capture, asked))
}
