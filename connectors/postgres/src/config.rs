//! The endpoint configuration. Doc comments on settings are the titles and help texts of forms.

use std::io::Write;

use connector_network::{Address, LoginSettings, Server, TransportSettings, TunnelSettings};
use discovery_core::filter::{Filter, FilterSettings};
use discovery_core::{Engine, Envelope, Position, Source, settings};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::catalog::PostgresEndpoint;
use crate::list::ListOptions;
use crate::publication::DEFAULT_PUBLICATION;

const DEFAULT_PORT: u16 = 5432;

pub struct Postgres;

impl Engine for Postgres {
    fn config_schema(&self) -> Value {
        settings::schema_for::<Config>()
    }

    fn configure(&self, config: Value) -> anyhow::Result<Source> {
        let Config {
            login,
            database,
            history_mode,
            discovery_filters: filters,
            advanced,
            network_tunnel,
        } = settings::parse(config)?;
        let mut server = Server::new(login, &advanced.transport, network_tunnel, DEFAULT_PORT)?;
        // As in libpq, a directory stands for the socket in it.
        if let Address::Unix(path) = &mut server.address
            && path.is_dir()
        {
            path.push(format!(".s.PGSQL.{DEFAULT_PORT}"));
        }
        let options = ListOptions {
            publication: advanced.publication_name,
            discover_unpublished: filters.discover_unpublished_tables
                || advanced.discover_unpublished_tables,
            capture_as_partitions: advanced.capture_as_partitions,
        };
        Ok(Source {
            endpoint: Box::new(PostgresEndpoint { server, database, options }),
            filter: Filter::new(filters.common, advanced.discover_schemas)?,
            envelope: Envelope::new(position(), history_mode, advanced.source_tag),
        })
    }
}

fn position() -> Position {
    Position {
        properties: vec![
            ("txid", json!({"type": "integer"})),
            (
                "loc",
                json!({"type": "array", "items": {"type": "integer"}, "minItems": 3, "maxItems": 3}),
            ),
        ],
        required: &["loc"],
        key: &["/_meta/source/loc/0", "/_meta/source/loc/1", "/_meta/source/loc/2"],
        write: |row, json| write!(json, r#""loc":[-1,{row},0]"#),
    }
}

/// # PostgreSQL Connection
/// The database to discover tables in.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Config {
    #[serde(flatten)]
    login: LoginSettings,

    /// # Database
    /// The database to discover tables in.
    #[serde(default = "default_database")]
    database: String,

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

    /// # Discover Unpublished Tables
    /// Discover tables that are not in the publication too.
    #[serde(default)]
    discover_unpublished_tables: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
struct Advanced {
    #[serde(flatten)]
    transport: TransportSettings,

    /// # Publication Name
    /// Only the tables of this publication are discovered. If the default one does not exist,
    /// all tables are.
    #[serde(rename = "publicationName")]
    #[schemars(extend("default" = DEFAULT_PUBLICATION))]
    publication_name: Option<String>,

    /// # Capture As Partitions
    /// Discover the partitions of a partitioned table, rather than its root.
    #[serde(default)]
    capture_as_partitions: bool,

    /// # Source Tag
    /// Text that every document carries in its metadata, to tell one source from another.
    source_tag: Option<String>,

    /// # Discovery Schema Selection
    /// Superseded by Include Schemas, under Discovery Filters. Schemas named in either are discovered.
    #[serde(default)]
    #[schemars(extend("x-superseded-by" = "discoveryFilters.include_schemas"))]
    discover_schemas: Vec<String>,

    /// # Discover Unpublished Tables
    /// Superseded by the same setting under Discovery Filters. Either one turns it on.
    #[serde(default)]
    #[schemars(extend("x-superseded-by" = "discoveryFilters.discover_unpublished_tables"))]
    discover_unpublished_tables: bool,
}

fn default_database() -> String {
    "postgres".into()
}
