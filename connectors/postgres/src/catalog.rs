//! Joins this crate's parts into the core's [`Endpoint`] and [`Catalog`].

use std::sync::Arc;

use anyhow::Context;
use async_trait::async_trait;
use connector_network::Server;
use discovery_core::rows::Reader;
use discovery_core::structure::Structure;
use discovery_core::{Catalog, Connection, Endpoint, ListedTable, Scope, TableDetails, TableName};

use crate::link::Link;
use crate::list::{self, ListOptions};
use crate::rows::PostgresReader;
use crate::session::Session;
use crate::type_cache::TypeCache;
use crate::{describe, inspect};

/// Queries are pipelined on one connection, so this many chunks share a round trip.
const CHUNKS_IN_FLIGHT: usize = 24;

pub(crate) struct PostgresEndpoint {
    pub server: Server,
    pub database: String,
    pub options: ListOptions,
}

#[async_trait]
impl Endpoint for PostgresEndpoint {
    async fn connect(&self) -> anyhow::Result<Arc<dyn Catalog>> {
        let session = Session::open(&self.server, &self.database)
            .await
            .with_context(|| self.unreachable())?;
        Ok(Arc::new(PostgresCatalog {
            session,
            options: self.options.clone(),
            types: TypeCache::default(),
        }))
    }

    async fn reader(&self) -> anyhow::Result<Arc<dyn Reader>> {
        let link = Link::open(&self.server, &self.database).await;
        Ok(Arc::new(PostgresReader(link.with_context(|| self.unreachable())?)))
    }
}

impl PostgresEndpoint {
    fn unreachable(&self) -> String {
        format!("cannot connect to PostgreSQL at {}", self.server.address)
    }
}

struct PostgresCatalog {
    session: Session,
    options: ListOptions,
    types: TypeCache,
}

#[async_trait]
impl Catalog for PostgresCatalog {
    async fn list(&self, scope: Scope<'_>) -> anyhow::Result<Vec<ListedTable>> {
        list::all(&self.session, &self.options, scope.schemas).await
    }

    async fn find(&self, names: &[TableName]) -> anyhow::Result<Vec<ListedTable>> {
        list::named(&self.session, &self.options, names).await
    }

    async fn describe(&self, chunk: &[ListedTable]) -> anyhow::Result<Vec<Option<TableDetails>>> {
        // Nothing vanishes from a snapshot.
        Ok(describe::chunk(&self.session, &self.types, chunk)
            .await?
            .into_iter()
            .map(Some)
            .collect())
    }

    async fn inspect(&self, chunk: &[ListedTable]) -> anyhow::Result<Vec<Structure>> {
        inspect::chunk(&self.session, chunk).await
    }

    async fn schemas_resembling(&self, names: &[&str]) -> anyhow::Result<Vec<String>> {
        list::schemas_resembling(&self.session, names).await
    }

    fn chunks_in_flight(&self) -> usize {
        CHUNKS_IN_FLIGHT
    }
}

#[async_trait]
impl Connection for PostgresCatalog {
    async fn cancel(&self) -> anyhow::Result<()> {
        self.session.link.cancel().await
    }

    async fn close(&self) {
        self.session.close().await;
    }
}
