//! Joins this crate's parts into the core's [`Catalog`].

use std::sync::Arc;

use anyhow::Context;
use async_trait::async_trait;
use discovery_core::structure::Structure;
use discovery_core::{Catalog, Endpoint, ListedTable, Scope, TableDetails, TableName};
use tokio::sync::OnceCell;

use crate::connect::Target;
use crate::session::Session;
use crate::types::Types;
use crate::{describe, inspect, list};

/// The connection runs one at a time. The others keep it busy while bindings are written.
const CHUNKS_IN_FLIGHT: usize = 3;

pub(crate) struct SqlServerEndpoint {
    pub target: Target,
    pub only_cdc_enabled: bool,
}

#[async_trait]
impl Endpoint for SqlServerEndpoint {
    async fn connect(&self) -> anyhow::Result<Arc<dyn Catalog>> {
        let session = Session::open(&self.target).await.with_context(|| {
            format!("cannot connect to SQL Server at {}", self.target.server.address)
        })?;
        Ok(Arc::new(SqlServerCatalog {
            session,
            only_cdc_enabled: self.only_cdc_enabled,
            types: OnceCell::new(),
        }))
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

    /// The server stops a batch when its connection ends, as it is about to.
    async fn cancel(&self) {}

    /// TDS has no goodbye: a session ends with its connection.
    async fn close(&self) {}
}
