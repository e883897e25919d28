//! MySQL's own settings. Doc comments on them are the titles and help texts of forms.

use anyhow::ensure;
use connector_common::{Config, NoSettings, SslMode};
use discovery_core::backend::Caller;
use discovery_core::{Source, settings};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::catalog::MysqlEndpoint;

const DEFAULT_PORT: u16 = 3306;

pub(crate) fn schema() -> Value {
    settings::schema_for::<MysqlConfig>()
}

pub(crate) fn read(config: Value, caller: &Caller) -> anyhow::Result<Source> {
    let MysqlConfig(mut config) = settings::from_checked(config)?;
    config.take_databases_as_schemas()?;
    let server = config.server(DEFAULT_PORT, caller)?;
    ensure!(
        server.tls.mode < SslMode::Require || !server.has_socket(),
        "advanced.sslmode: a Unix socket to MySQL cannot be encrypted; use prefer, or give host:port"
    );
    let Own { database, timezone } = config.own.clone();
    let filters = &mut config.discovery_filters.common;
    let picks_schemas = filters.picks_schemas()
        || config.advanced.discover_schemas.iter().any(|name| !name.trim().is_empty());
    let named = database.clone().filter(|_| !picks_schemas);
    // The tenants of a rule are other databases, but that is no reason to read the rest of the server.
    let tenants = config.merge_schemas.iter().filter(|_| named.is_some());
    filters.include_schema_patterns.extend(tenants.map(|rule| rule.pattern.clone()));
    filters.include_schemas.extend(named.clone());
    let includes_views = filters.include_views;
    let implied_schema = named.filter(|_| config.merge_schemas.is_empty());
    let database = database.or(config.advanced.own.dbname.take());
    Ok(Source {
        implied_schema,
        ..config
            .into_source(MysqlEndpoint { server, database, timezone, includes_views }, caller)?
    })
}

/// # MySQL or MariaDB Connection
/// The server to discover tables on.
#[derive(Deserialize, JsonSchema)]
struct MysqlConfig(Config<Own, NoSettings, OwnAdvanced>);

#[derive(Clone, Deserialize, JsonSchema)]
struct Own {
    /// # Database
    /// The one database to discover, beside those of Merge Schemas. Include Schemas and its patterns replace it. Leave it empty for all.
    database: Option<String>,

    /// # Time Zone
    /// The zone of datetime values, such as Europe/Paris or +05:30. Leave it empty for the server's.
    timezone: Option<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
struct OwnAdvanced {
    /// # Database Name
    /// The database to log in to, for proxies that need one. It does not limit the discovery.
    dbname: Option<String>,
}
