//! The endpoint configuration of every engine. Doc comments on settings are the titles and help
//! texts of forms.

use std::env;
use std::time::Duration;

use anyhow::{anyhow, ensure};
use discovery_core::backend::{Caller, CursorSettings, Endpoint, PageSize, Snapshot};
use discovery_core::filter::{Filter, FilterSettings, MergeRules, MergeSetting};
use discovery_core::{HashKey, Source, TableRule, Tenancy};
use schemars::JsonSchema;
use secrecy::SecretString;
use serde::Deserialize;

use crate::login::{Credential, LoginSettings};
use crate::server::{self, Server};
use crate::settings::{TransportSettings, TunnelSettings};
use crate::tunnel::Bastion;

const DEFAULT_LOOKBACK: Duration = Duration::from_mins(5);

// Each parameter is a struct with the engine's own settings for that section.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-misnamed" = {
    "host": "the host belongs in address, as host:port",
    "hostname": "the host belongs in address, as host:port",
    "port": "the port belongs in address, as host:port",
    "dbname": "the database's name belongs in database",
    "db": "the database's name belongs in database",
    "username": "the login's name belongs in user",
    "databases": "to choose databases, set discoveryFilters.include_database_patterns",
    "schema": "to choose schemas, set discoveryFilters.include_schemas",
    "schemas": "to choose schemas, set discoveryFilters.include_schemas",
    "table": "to choose tables, set discoveryFilters.tables or table_globs",
    "tables": "to choose tables, set discoveryFilters.tables or table_globs",
}))]
#[schemars(extend("x-unused" = ["engine", "schemaInStreamName", "sops"]))]
pub struct Config<Own, OwnFilters: Default, OwnAdvanced: Default> {
    #[serde(flatten)]
    pub login: LoginSettings,

    #[serde(flatten)]
    pub own: Own,

    /// # Discovery Filters
    /// Which tables and columns to discover. Matching is exact and case-sensitive.
    #[serde(default)]
    pub discovery_filters: Filters<OwnFilters>,

    /// # Table Rules
    /// Withhold some rows or columns of some tables, or hash their values.
    #[serde(default)]
    table_rules: Vec<TableRule>,

    /// # Hash Key
    /// The secret with which columns are hashed, of at least 16 bytes. Another key gives other hashes.
    #[schemars(with = "Option<String>", extend("secret" = true))]
    hash_key: Option<SecretString>,

    /// # Merge Schemas
    /// Treat tables of the same name in the matching schemas as one table, as for a schema for each customer.
    #[serde(default)]
    pub merge_schemas: Vec<MergeSetting>,

    /// # Merge Databases
    /// Treat tables of the same schema and name in the matching databases as one table, as for a database for each customer.
    #[serde(default)]
    merge_databases: Vec<MergeSetting>,

    /// Once [`Self::take_databases_as_schemas`] has moved the rules of the setting above.
    #[serde(skip)]
    merges_databases_as_schemas: bool,

    /// # Advanced Options
    /// Settings that most databases do not need.
    #[serde(default)]
    #[schemars(extend("advanced" = true))]
    pub advanced: Advanced<OwnAdvanced>,

    /// # Network Tunnel
    /// Reach the database through an SSH server.
    #[serde(default)]
    network_tunnel: TunnelSettings,
}

#[derive(Default, Deserialize, JsonSchema)]
#[schemars(extend("additionalProperties" = false))]
// A file need not say its engine, so `migrate-config` moves these here on engines that lack them too.
#[schemars(extend("x-ignored" = ["discover_only_enabled", "discover_unpublished_tables"]))]
pub struct Filters<Own> {
    #[serde(flatten)]
    pub common: FilterSettings,

    /// # Allow Unmatched Exclusions
    /// Go on although an exclusion matches nothing. Without this, a typo in one is an error.
    #[serde(default)]
    allow_unmatched: bool,

    #[serde(flatten)]
    pub own: Own,
}

#[derive(Default, Deserialize, JsonSchema)]
// Settings for replication, which withhold nothing, in configurations that other connectors share.
#[schemars(extend("x-unused" = [
    "capture_instance_management", "change_table_cleanup", "discover_only_enabled",
    "discover_only_published", "discover_tables_without_ct", "discover_unpublished_tables",
    "feature_flags", "filegroup", "heartbeat_interval", "node_id",
    "polling_interval", "read_only_capture", "rediscovery_interval", "role_name",
    "skip_binlog_retention_check", "slotName", "watermarksTable", "watermarks_table",
]))]
#[schemars(extend("x-misnamed" = {
    "schemaInStreamName": "it belongs at the top level",
    "skip_backfills": "it cannot be honoured here; to leave tables out, use discoveryFilters",
    "min_backfill_xid": "it cannot be honoured here; remove it",
}))]
pub struct Advanced<Own> {
    #[serde(flatten)]
    transport: TransportSettings,

    /// # Discovery Schema Selection
    /// Superseded by Include Schemas, under Discovery Filters. Schemas named in either are discovered.
    #[serde(default)]
    #[schemars(extend("x-superseded-by" = "discoveryFilters.include_schemas"))]
    pub discover_schemas: Vec<String>,

    #[serde(flatten)]
    pub own: Own,

    /// # Rows in a Page
    /// The most rows that one query reads from a table with a key. It is never more than 100,000.
    backfill_chunk_size: Option<u64>,

    /// # Snapshot
    /// What is read as of one instant: all the tables of a run, each table, or only each page. The default is table.
    snapshot: Option<Snapshot>,

    /// # Jobs
    /// How many connections read rows at once, from 1 to 64. The default is 1.
    #[schemars(range(min = 1))]
    jobs: Option<u64>,

    /// # Cursors
    /// Names of columns that tell which rows are new or changed. A table's cursor is the first of these that it has. On PostgreSQL, every table has xmin.
    #[serde(default)]
    cursors: Vec<String>,

    /// # Cursor Lookback
    /// How far a cursor of dates or times goes back, such as 1h, for transactions that commit late. The default is 5m.
    cursor_lookback: Option<String>,
}

// For a section to which an engine adds nothing.
#[derive(Default, Deserialize, JsonSchema)]
pub struct NoSettings {}

impl<Own, OwnFilters: Default, OwnAdvanced: Default> Config<Own, OwnFilters, OwnAdvanced> {
    pub fn server(&self, default_port: u16, caller: &Caller) -> anyhow::Result<Server> {
        let Self { login, advanced, network_tunnel, .. } = self;
        let credential = Credential::new(login, caller.password_command.clone())?;
        let tunnel = network_tunnel.ssh_forwarding.as_ref();
        let bastion =
            tunnel.map(|it| Bastion::new(it, caller.known_hosts.as_deref())).transpose()?;
        let bastion =
            bastion.flatten().map(|it| if self.has_databases() { it.shared() } else { it });
        Server::new(login, credential, &advanced.transport, bastion, default_port)
    }

    fn has_databases(&self) -> bool {
        let FilterSettings {
            include_database_patterns: included,
            exclude_database_patterns: excluded,
            ..
        } = &self.discovery_filters.common;
        !(included.is_empty() && excluded.is_empty() && self.merge_databases.is_empty())
    }

    /// For an engine whose databases are schemas.
    pub fn take_databases_as_schemas(&mut self) -> anyhow::Result<()> {
        let filters = &mut self.discovery_filters.common;
        // Two lists of inclusions would add up here, while on other engines one narrows the other.
        if filters.picks_schemas() {
            filters.include_database_patterns.retain(|it| it != ".*");
            ensure!(
                filters.include_database_patterns.is_empty(),
                "a database is a schema here, so include_database_patterns cannot be combined with \
                 inclusions of schemas; use only one of them"
            );
        }
        self.settle_databases()?;
        self.discovery_filters.common.take_databases_as_schemas();
        self.merges_databases_as_schemas = !self.merge_databases.is_empty();
        self.merge_schemas.append(&mut self.merge_databases);
        Ok(())
    }

    /// Unless a pattern says which databases are wanted, those that are merged are.
    fn settle_databases(&mut self) -> anyhow::Result<()> {
        ensure!(
            self.merge_schemas.is_empty() || self.merge_databases.is_empty(),
            "mergeSchemas and mergeDatabases cannot be used together; give each a run of its own"
        );
        let included = &mut self.discovery_filters.common.include_database_patterns;
        if included.is_empty() {
            included.extend(self.merge_databases.iter().map(|rule| rule.pattern.clone()));
        }
        Ok(())
    }

    pub fn into_source(
        mut self,
        endpoint: impl Endpoint + 'static,
        caller: &Caller,
    ) -> anyhow::Result<Source> {
        self.settle_databases()?;
        let lookback = self.advanced.cursor_lookback.as_deref().map(humantime::parse_duration);
        let lookback = lookback.unwrap_or(Ok(DEFAULT_LOOKBACK)).map_err(|_| {
            anyhow!("advanced.cursor_lookback: give a number and a unit, such as 30s or 5m, or 0")
        })?;
        let jobs = self.advanced.jobs.map(|count| count.to_string().parse());
        let jobs = jobs.transpose().map_err(|error| anyhow!("advanced.jobs: {error}"))?;
        let mut filters = self.discovery_filters.common;
        filters.table_rules = [self.table_rules, caller.table_rules.clone()].concat();
        filters.table_rules.iter().try_for_each(TableRule::check)?;
        if !(filters.table_rules.is_empty() && filters.tables.is_empty()) {
            filters.merge_schemas.clone_from(&self.merge_schemas);
            filters.merge_databases.clone_from(&self.merge_databases);
        }
        let merges = match (self.merge_databases.is_empty(), self.merges_databases_as_schemas) {
            (false, _) => MergeRules::new(Tenancy::Databases, self.merge_databases),
            (true, true) => MergeRules::new(Tenancy::DatabasesAsSchemas, self.merge_schemas),
            (true, false) => MergeRules::new(Tenancy::Schemas, self.merge_schemas),
        };
        let key = self.hash_key.or_else(|| env::var(HashKey::VARIABLE).ok().map(Into::into));
        let hashes = filters.table_rules.iter().any(|rule| !rule.hash.is_empty());
        Ok(Source {
            hash_key: hashes.then(|| HashKey::new(key)).transpose()?,
            is_comparison: caller.is_comparison,
            snapshot: caller.snapshot.or(self.advanced.snapshot),
            jobs: caller.jobs.or(jobs).unwrap_or_default(),
            shard: caller.shard,
            cursors: CursorSettings { columns: self.advanced.cursors, lookback },
            retry_timeout: server::retry_timeout(&self.advanced.transport)?,
            endpoint: Box::new(endpoint),
            filter: Filter::new(filters, self.advanced.discover_schemas)?,
            allows_unmatched: self.discovery_filters.allow_unmatched,
            lets_rows_out: caller.lets_rows_out,
            implied_schema: None,
            merges: merges?,
            page_size: PageSize::at_most(self.advanced.backfill_chunk_size.unwrap_or_default()),
        })
    }
}
