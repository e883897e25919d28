//! Joins this crate's parts into the core's [`Catalog`].

use std::sync::{Arc, OnceLock};

use anyhow::Context;
use async_trait::async_trait;
use connector_network::Server;
use discovery_core::structure::Structure;
use discovery_core::{Catalog, Endpoint, ListedTable, Scope, TableDetails, TableName};
use tracing::debug;

use crate::connect::Connector;
use crate::lookup::{Lookup, SchemaSizes};
use crate::session::Session;
use crate::worker::REQUESTS_PER_ROUND_TRIP;
use crate::{describe, inspect, list};

/// Both connections find a full batch waiting when they finish one.
const CHUNKS_IN_FLIGHT: usize = 4 * REQUESTS_PER_ROUND_TRIP;

pub(crate) struct MysqlEndpoint {
    pub server: Server,
    pub database: Option<String>,
}

#[async_trait]
impl Endpoint for MysqlEndpoint {
    async fn connect(&self) -> anyhow::Result<Arc<dyn Catalog>> {
        let open = async {
            Session::open(Connector::new(self.server.clone(), self.database.clone()).await?).await
        };
        let session = open
            .await
            .with_context(|| format!("cannot connect to MySQL at {}", self.server.address))?;
        Ok(Arc::new(MysqlCatalog { session, schema_sizes: OnceLock::new() }))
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

    async fn cancel(&self) {
        if let Err(error) = self.session.cancel().await {
            debug!("the queries could not be cancelled: {error:#}");
        }
    }

    async fn close(&self) {
        self.session.close().await;
    }
}
