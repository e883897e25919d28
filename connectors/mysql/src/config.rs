//! The endpoint configuration. Doc comments on settings are the titles and help texts of forms.

use std::io::Write;

use anyhow::ensure;
use connector_network::{
    Address, LoginSettings, Server, SslMode, TransportSettings, TunnelSettings,
};
use discovery_core::filter::{Filter, FilterSettings};
use discovery_core::{Engine, Envelope, Position, Source, settings};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::catalog::MysqlEndpoint;

const DEFAULT_PORT: u16 = 3306;

pub struct Mysql;

impl Engine for Mysql {
    fn config_schema(&self) -> Value {
        settings::schema_for::<Config>()
    }

    fn configure(&self, config: Value) -> anyhow::Result<Source> {
        let Config {
            login,
            database,
            timezone,
            history_mode,
            discovery_filters: mut filters,
            advanced,
            network_tunnel,
        } = settings::parse(config)?;
        let server = Server::new(login, &advanced.transport, network_tunnel, DEFAULT_PORT)?;
        ensure!(
            server.tls.mode < SslMode::Require || matches!(server.address, Address::Tcp { .. }),
            "advanced.sslmode: a Unix socket to MySQL cannot be encrypted; use prefer, or give host:port"
        );
        let mut named_schemas = filters.include_schemas.iter().chain(&advanced.discover_schemas);
        if named_schemas.all(|name| name.trim().is_empty()) {
            filters.include_schemas.extend(database.clone());
        }
        Ok(Source {
            endpoint: Box::new(MysqlEndpoint {
                server,
                database: database.or(advanced.dbname),
                timezone,
            }),
            filter: Filter::new(filters, advanced.discover_schemas)?,
            envelope: Envelope::new(position(), history_mode, advanced.source_tag),
        })
    }
}

fn position() -> Position {
    Position {
        properties: vec![
            ("cursor", json!({"type": "string"})),
            ("txid", json!({"type": "string"})),
        ],
        required: &["cursor"],
        key: &["/_meta/source/cursor"],
        write: |row, json| write!(json, r#""cursor":"backfill:{row}""#),
    }
}

/// # MySQL or MariaDB Connection
/// The server to discover tables on.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Config {
    #[serde(flatten)]
    login: LoginSettings,

    /// # Database
    /// The one database to discover, unless Include Schemas names others. Leave it empty for all.
    database: Option<String>,

    /// # Time Zone
    /// The zone of datetime values, such as Europe/Paris or +05:30. Leave it empty for the server's.
    timezone: Option<String>,

    /// # History Mode
    /// Keep every change to a row, rather than only its last state.
    #[serde(default)]
    history_mode: bool,

    /// # Discovery Filters
    /// Which tables and columns to discover. Matching is exact and case-sensitive.
    #[serde(default)]
    #[schemars(extend("additionalProperties" = false))]
    discovery_filters: FilterSettings,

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
struct Advanced {
    #[serde(flatten)]
    transport: TransportSettings,

    /// # Database Name
    /// The database to log in to, for proxies that need one. It does not limit the discovery.
    dbname: Option<String>,

    /// # Source Tag
    /// Text that every document carries in its metadata, to tell one source from another.
    source_tag: Option<String>,

    /// # Discovery Schema Selection
    /// Superseded by Include Schemas, under Discovery Filters. Schemas named in either are discovered.
    #[serde(default)]
    #[schemars(extend("x-superseded-by" = "discoveryFilters.include_schemas"))]
    discover_schemas: Vec<String>,
}
