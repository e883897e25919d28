//! All that the rest of the program knows about one kind of database server.

use std::iter;

use serde_json::Value;

use super::Source;
use crate::model::FailureKind;
use crate::settings::RawSettings;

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
    /// Checks an endpoint configuration, without connecting. Callers use [`Self::configure`].
    pub read_config: fn(Value) -> anyhow::Result<Source>,
    /// Turns a URL into an endpoint configuration. No error may quote the URL.
    pub read_url: fn(&str) -> anyhow::Result<RawSettings>,
    /// The environment variable from which the engine's own client takes a password.
    pub password_variable: &'static str,
    /// Looks for the password of a configuration in the files of that client.
    pub stored_password: fn(&RawSettings) -> Option<String>,
}

impl Engine {
    pub fn configure(&self, config: Value) -> anyhow::Result<Source> {
        (self.read_config)(config)
            .map_err(|error| FailureKind::Configuration.because(format_args!("{error:#}")))
    }

    pub fn spellings(&self) -> impl Iterator<Item = &'static str> {
        iter::once(self.name).chain(self.aliases.iter().copied())
    }

    pub fn is_called(&self, name: &str) -> bool {
        self.spellings().any(|spelling| spelling.eq_ignore_ascii_case(name))
    }

    /// Whether this setting exists under `discoveryFilters`.
    pub fn has_filter(&self, setting: &str) -> bool {
        (self.config_schema)()["properties"]["discoveryFilters"]["properties"][setting].is_object()
    }
}
