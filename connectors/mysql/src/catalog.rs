//! Joins this crate's parts into the core's [`Endpoint`] and [`Catalog`].

use std::sync::{Arc, OnceLock};

use anyhow::Context;
use async_trait::async_trait;
use connector_network::Server;
use discovery_core::rows::{Reader, parse_zone};
use discovery_core::structure::Structure;
use discovery_core::{Catalog, Connection, Endpoint, ListedTable, Scope, TableDetails, TableName};
use futures::TryFutureExt;

use crate::connect::Connector;
use crate::lookup::{Lookup, SchemaSizes};
use crate::rows::MysqlReader;
use crate::session::Session;
use crate::worker::REQUESTS_PER_ROUND_TRIP;
use crate::{describe, inspect, list};

/// Both connections find a full batch waiting when they finish one.
const CHUNKS_IN_FLIGHT: usize = 4 * REQUESTS_PER_ROUND_TRIP;

pub(crate) struct MysqlEndpoint {
    pub server: Server,
    pub database: Option<String>,
    pub timezone: Option<String>,
}

#[async_trait]
impl Endpoint for MysqlEndpoint {
    async fn connect(&self) -> anyhow::Result<Arc<dyn Catalog>> {
        let session = self.open(Session::open).await?;
        Ok(Arc::new(MysqlCatalog { session, schema_sizes: OnceLock::new() }))
    }

    async fn reader(&self) -> anyhow::Result<Arc<dyn Reader>> {
        let zone = self.timezone.as_deref().map(parse_zone).transpose()?;
        Ok(Arc::new(self.open(|connector| MysqlReader::open(connector, zone)).await?))
    }
}

impl MysqlEndpoint {
    async fn open<T, F>(&self, open: impl FnOnce(Connector) -> F) -> anyhow::Result<T>
    where
        F: Future<Output = anyhow::Result<T>>,
    {
        let opened =
            Connector::new(self.server.clone(), self.database.clone()).and_then(open).await;
        opened.with_context(|| format!("cannot connect to MySQL at {}", self.server.address))
    }
}

struct MysqlCatalog {
    session: Session,
    /// Known once the tables have been listed.
    schema_sizes: OnceLock<SchemaSizes>,
}

impl MysqlCatalog {
    fn lookup(&self) -> Lookup<'_> {
        Lookup { dialect: self.session.dialect, schema_sizes: self.schema_sizes.get() }
    }
}

#[async_trait]
impl Catalog for MysqlCatalog {
    async fn list(&self, scope: Scope<'_>) -> anyhow::Result<Vec<ListedTable>> {
        let (tables, sizes) = list::all(&self.session, scope).await?;
        self.schema_sizes.get_or_init(|| sizes);
        Ok(tables)
    }

    async fn find(&self, names: &[TableName]) -> anyhow::Result<Vec<ListedTable>> {
        list::named(&self.session, self.lookup(), names).await
    }

    async fn describe(&self, chunk: &[ListedTable]) -> anyhow::Result<Vec<Option<TableDetails>>> {
        describe::chunk(&self.session, self.lookup(), chunk).await
    }

    async fn inspect(&self, chunk: &[ListedTable]) -> anyhow::Result<Vec<Structure>> {
        inspect::chunk(&self.session, self.lookup(), chunk).await
    }

    async fn schemas_resembling(&self, names: &[&str]) -> anyhow::Result<Vec<String>> {
        list::schemas_resembling(&self.session, names).await
    }

    fn chunks_in_flight(&self) -> usize {
        CHUNKS_IN_FLIGHT
    }
}

#[async_trait]
impl Connection for MysqlCatalog {
    async fn cancel(&self) -> anyhow::Result<()> {
        self.session.cancel().await
    }

    async fn close(&self) {
        self.session.close().await;
    }
}
