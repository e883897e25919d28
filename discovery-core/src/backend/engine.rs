//! All that the rest of the program knows about one kind of database server.

use std::iter;

use serde_json::Value;

use super::{Caller, Client, Source, SqlDialect};
use crate::model::FailureKind;
use crate::settings;

/// Each engine fills this in once, so one that leaves something out does not compile.
pub struct Engine {
    /// As commands, URL schemes and image names spell it.
    pub name: &'static str,
    /// Other spellings, for commands and URL schemes.
    pub aliases: &'static [&'static str],
    /// As messages spell it.
    pub title: &'static str,
    /// The JSON Schema of its endpoint configuration.
    pub config_schema: fn() -> Value,
    /// Takes a configuration that fits the schema. Callers use [`Self::configure`].
    pub read_config: fn(Value, &Caller) -> anyhow::Result<Source>,
    pub client: Client,
    pub dialect: SqlDialect,
}

impl Engine {
    /// Checks an endpoint configuration, without connecting.
    pub fn configure(&self, config: Value, caller: &Caller) -> anyhow::Result<Source> {
        self.configure_checked(settings::check(&(self.config_schema)(), config)?, caller)
    }

    /// For a host that adds settings of its own, and has checked them all together.
    pub fn configure_checked(&self, config: Value, caller: &Caller) -> anyhow::Result<Source> {
        let source = (self.read_config)(config, caller)
            .map_err(|error| FailureKind::Configuration.because(format_args!("{error:#}")))?;
        self.dialect.conditions.check(source.filter.rules.iter())?;
        Ok(source)
    }

    pub fn spellings(&self) -> impl Iterator<Item = &'static str> {
        iter::once(self.name).chain(self.aliases.iter().copied())
    }

    pub fn is_called(&self, name: &str) -> bool {
        self.spellings().any(|spelling| spelling.eq_ignore_ascii_case(name))
    }

    pub fn has_filter(&self, setting: &str) -> bool {
        self.has_setting("discoveryFilters", setting)
    }

    pub fn has_setting(&self, section: &str, setting: &str) -> bool {
        (self.config_schema)()["properties"][section]["properties"][setting].is_object()
    }
}
