//! Joins this crate's parts into the core's [`Endpoint`] and [`Catalog`].

use std::sync::Arc;

use anyhow::Context;
use async_trait::async_trait;
use discovery_core::rows::{Reader, parse_zone};
use discovery_core::structure::Structure;
use discovery_core::{Catalog, Connection, Endpoint, ListedTable, Scope, TableDetails, TableName};
use tokio::sync::OnceCell;

use crate::connect::Target;
use crate::rows::SqlServerReader;
use crate::session::Session;
use crate::types::Types;
use crate::{describe, inspect, list};

/// The connection runs one at a time. The others keep it busy while bindings are written.
const CHUNKS_IN_FLIGHT: usize = 3;

pub(crate) struct SqlServerEndpoint {
    pub target: Target,
    pub only_cdc_enabled: bool,
    pub timezone: Option<String>,
}

#[async_trait]
impl Endpoint for SqlServerEndpoint {
    async fn connect(&self) -> anyhow::Result<Arc<dyn Catalog>> {
        Ok(Arc::new(SqlServerCatalog {
            session: self.open().await?,
            only_cdc_enabled: self.only_cdc_enabled,
            types: OnceCell::new(),
        }))
    }

    async fn reader(&self) -> anyhow::Result<Arc<dyn Reader>> {
        let zone = parse_zone(self.timezone.as_deref().unwrap_or("UTC"))?;
        Ok(Arc::new(SqlServerReader { session: self.open().await?, zone }))
    }
}

impl SqlServerEndpoint {
    async fn open(&self) -> anyhow::Result<Session> {
        let session = Session::open(&self.target).await;
        session.with_context(|| {
            format!("cannot connect to SQL Server at {}", self.target.server.address)
        })
    }
}

struct SqlServerCatalog {
    session: Session,
    only_cdc_enabled: bool,
    types: OnceCell<Types>,
}

impl SqlServerCatalog {
    async fn types(&self) -> anyhow::Result<&Types> {
        self.types.get_or_try_init(|| Types::fetch(&self.session)).await
    }
}

#[async_trait]
impl Catalog for SqlServerCatalog {
    async fn list(&self, scope: Scope<'_>) -> anyhow::Result<Vec<ListedTable>> {
        list::all(&self.session, scope.schemas, self.only_cdc_enabled).await
    }

    async fn find(&self, names: &[TableName]) -> anyhow::Result<Vec<ListedTable>> {
        list::named(&self.session, names).await
    }

    async fn describe(&self, chunk: &[ListedTable]) -> anyhow::Result<Vec<Option<TableDetails>>> {
        describe::chunk(&self.session, self.types().await?, chunk).await
    }

    async fn inspect(&self, chunk: &[ListedTable]) -> anyhow::Result<Vec<Structure>> {
        inspect::chunk(&self.session, self.types().await?, chunk).await
    }

    async fn schemas_resembling(&self, names: &[&str]) -> anyhow::Result<Vec<String>> {
        list::schemas_resembling(&self.session, names).await
    }

    fn chunks_in_flight(&self) -> usize {
        CHUNKS_IN_FLIGHT
    }
}

/// TDS has no goodbye. A session, and any batch in it, ends with its connection.
impl Connection for SqlServerCatalog {}
