//! The endpoint configuration. Doc comments on settings are the titles and help texts of forms.

use std::io::Write;

use anyhow::ensure;
use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use connector_network::{Address, LoginSettings, Server, TransportSettings, TunnelSettings};
use discovery_core::filter::{Filter, FilterSettings};
use discovery_core::{Engine, Envelope, Position, Source, settings};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::catalog::SqlServerEndpoint;
use crate::connect::Target;

const DEFAULT_PORT: u16 = 1433;
const BROWSER_PORT: u16 = 1434;

pub struct SqlServer;

impl Engine for SqlServer {
    fn config_schema(&self) -> Value {
        settings::schema_for::<Config>()
    }

    fn configure(&self, config: Value) -> anyhow::Result<Source> {
        let Config {
            mut login,
            database,
            timezone,
            history_mode,
            discovery_filters: filters,
            advanced,
            network_tunnel,
        } = settings::parse(config)?;
        let instance;
        (login.address, instance) = split_instance(&login.address);
        let default_port = if instance.is_some() { BROWSER_PORT } else { DEFAULT_PORT };
        let server = Server::new(login, &advanced.transport, network_tunnel, default_port)?;
        ensure!(
            matches!(server.address, Address::Tcp { .. }),
            "address: SQL Server has no Unix socket; give host:port"
        );
        ensure!(
            server.tls.identity.is_none(),
            "advanced.ssl_cert: SQL Server does not take client certificates; remove it"
        );
        Ok(Source {
            endpoint: Box::new(SqlServerEndpoint {
                target: Target { server, instance, database },
                only_cdc_enabled: filters.discover_only_enabled || advanced.discover_only_enabled,
                timezone,
            }),
            filter: Filter::new(filters.common, advanced.discover_schemas)?,
            envelope: Envelope::new(position(), history_mode, advanced.source_tag),
        })
    }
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

fn position() -> Position {
    Position {
        properties: vec![
            ("lsn", json!({"type": "string"})),
            ("seqval", json!({"type": "string"})),
            ("updateMask", json!({})),
        ],
        required: &["lsn", "seqval"],
        key: &["/_meta/source/lsn", "/_meta/source/seqval"],
        write: |row, json| {
            let seqval = BASE64_STANDARD.encode([&[0, 0][..], &row.to_be_bytes()].concat());
            write!(json, r#""lsn":"","seqval":"{seqval}""#)
        },
    }
}

/// # SQL Server Connection
/// The database to discover tables in.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Config {
    #[serde(flatten)]
    login: LoginSettings,

    /// # Database
    /// The database to discover tables in. Leave it empty for the login's default.
    database: Option<String>,

    /// # Time Zone
    /// The zone of values that have no offset, such as Europe/Paris or +05:30. Leave it empty for UTC.
    timezone: Option<String>,

    /// # History Mode
    /// Keep every change to a row, rather than only its last state.
    #[serde(default)]
    history_mode: bool,

    /// # Discovery Filters
    /// Which tables and columns to discover. Matching is exact and case-sensitive.
    #[serde(default)]
    discovery_filters: Filters,

    /// # Advanced Options
    /// Settings that most databases do not need.
    #[serde(default)]
    #[schemars(extend("advanced" = true))]
    advanced: Advanced,

    /// # Network Tunnel
    /// Reach the database through an SSH server.
    #[serde(default)]
    network_tunnel: TunnelSettings,
}

#[derive(Default, Deserialize, JsonSchema)]
#[schemars(extend("additionalProperties" = false))]
struct Filters {
    #[serde(flatten)]
    common: FilterSettings,

    /// # Discover Only CDC-Enabled Tables
    /// Discover only tables that have a CDC capture instance.
    #[serde(default)]
    discover_only_enabled: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
struct Advanced {
    #[serde(flatten)]
    transport: TransportSettings,

    /// # Source Tag
    /// Text that every document carries in its metadata, to tell one source from another.
    source_tag: Option<String>,

    /// # Discovery Schema Selection
    /// Superseded by Include Schemas, under Discovery Filters. Schemas named in either are discovered.
    #[serde(default)]
    #[schemars(extend("x-superseded-by" = "discoveryFilters.include_schemas"))]
    discover_schemas: Vec<String>,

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
