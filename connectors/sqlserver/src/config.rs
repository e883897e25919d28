//! SQL Server's own settings. Doc comments on them are the titles and help texts of forms.

use anyhow::ensure;
use connector_common::{Address, Config};
use discovery_core::{Source, settings};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::catalog::SqlServerEndpoint;
use crate::connect::Target;

const DEFAULT_PORT: u16 = 1433;
const BROWSER_PORT: u16 = 1434;

pub(crate) fn schema() -> Value {
    settings::schema_for::<SqlServerConfig>()
}

pub(crate) fn read(config: Value) -> anyhow::Result<Source> {
    let SqlServerConfig(mut config) = settings::parse(config)?;
    let instance;
    (config.login.address, instance) = split_instance(&config.login.address);
    let server = config.server(if instance.is_some() { BROWSER_PORT } else { DEFAULT_PORT })?;
    ensure!(
        matches!(server.address, Address::Tcp { .. }),
        "address: SQL Server has no Unix socket; give host:port"
    );
    ensure!(
        server.tls.identity.is_none(),
        "advanced.ssl_cert: SQL Server does not take client certificates; remove it"
    );
    let Own { database, timezone } = config.own.clone();
    let only_cdc_enabled = config.discovery_filters.own.discover_only_enabled
        || config.advanced.own.discover_only_enabled;
    let target = Target { server, instance, database };
    config.into_source(SqlServerEndpoint { target, only_cdc_enabled, timezone })
}

/// Takes the instance out of `host\instance`, and reads `host,port` as `host:port`.
/// As in Microsoft's clients, a port makes the instance's name needless.
fn split_instance(address: &str) -> (String, Option<String>) {
    let address = address.trim().replace(',', ":");
    let Some((host, instance)) = address.split_once('\\') else { return (address, None) };
    match instance.split_once(':') {
        Some((_, port)) => (format!("{host}:{port}"), None),
        None => (host.into(), Some(instance.into())),
    }
}

/// # SQL Server Connection
/// The database to discover tables in.
#[derive(Deserialize, JsonSchema)]
struct SqlServerConfig(Config<Own, OwnFilters, OwnAdvanced>);

#[derive(Clone, Deserialize, JsonSchema)]
struct Own {
    /// # Database
    /// The database to discover tables in. Leave it empty for the login's default.
    database: Option<String>,

    /// # Time Zone
    /// The zone of values that have no offset, such as Europe/Paris or +05:30. Leave it empty for UTC.
    timezone: Option<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
struct OwnFilters {
    /// # Discover Only CDC-Enabled Tables
    /// Discover only tables that have a CDC capture instance.
    #[serde(default)]
    discover_only_enabled: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
struct OwnAdvanced {
    /// # Discover Only CDC-Enabled Tables
    /// Superseded by the same setting under Discovery Filters. Either one turns it on.
    #[serde(default)]
    #[schemars(extend("x-superseded-by" = "discoveryFilters.discover_only_enabled"))]
    discover_only_enabled: bool,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn microsofts_forms_of_address_are_read() {
        assert_eq!(split_instance("db,1500"), ("db:1500".into(), None));
        assert_eq!(split_instance(r"db\dev"), ("db".into(), Some("dev".into())));
        assert_eq!(split_instance(r"db\dev,1500"), ("db:1500".into(), None));
    }
}
