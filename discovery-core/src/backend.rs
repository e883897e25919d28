//! The seam between the core and a database engine.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;

use crate::filter::Filter;
use crate::rows::Reader;
use crate::structure::Structure;
use crate::{Envelope, ListedTable, TableDetails, TableName};

/// A kind of database server.
pub trait Engine: Sync {
    /// The JSON Schema of its endpoint configuration.
    fn config_schema(&self) -> Value;

    /// Checks an endpoint configuration, without connecting.
    fn configure(&self, config: Value) -> anyhow::Result<Source>;
}

/// A configured database: where it is, and what to discover in it.
pub struct Source {
    pub endpoint: Box<dyn Endpoint>,
    pub filter: Filter,
    pub envelope: Envelope,
}

#[async_trait]
pub trait Endpoint: Send + Sync {
    async fn connect(&self) -> anyhow::Result<Arc<dyn Catalog>>;

    /// Rows have a connection of their own, so that a catalog's snapshot never gathers table locks.
    async fn reader(&self) -> anyhow::Result<Arc<dyn Reader>>;
}

#[async_trait]
pub trait Connection: Send + Sync {
    /// Asks the server to stop the queries that are running, for a process that is about to exit.
    async fn cancel(&self) -> anyhow::Result<()> {
        Ok(())
    }

    /// Ends the session politely, without waiting long. Nothing was written, so nothing depends on its success.
    async fn close(&self) {}
}

/// An open, read-only view of a database's catalog.
#[async_trait]
pub trait Catalog: Connection {
    /// Lists tables and views, in any order.
    async fn list(&self, scope: Scope<'_>) -> anyhow::Result<Vec<ListedTable>>;

    /// Lists those of one chunk of names that exist. Loose matches do no harm: the caller
    /// compares names exactly.
    async fn find(&self, names: &[TableName]) -> anyhow::Result<Vec<ListedTable>>;

    /// Describes one chunk of tables, in the order given. A table that no longer exists is `None`.
    async fn describe(&self, chunk: &[ListedTable]) -> anyhow::Result<Vec<Option<TableDetails>>>;

    /// Fetches what only `describe` shows of one chunk of tables, in the order given.
    async fn inspect(&self, chunk: &[ListedTable]) -> anyhow::Result<Vec<Structure>>;

    /// The schemas whose names equal one of `names`, once case and surrounding spaces are ignored.
    async fn schemas_resembling(&self, names: &[&str]) -> anyhow::Result<Vec<String>>;

    /// How many chunks to request at a time, to keep the server busy and hide round trips.
    fn chunks_in_flight(&self) -> usize;
}

/// What a listing covers.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    /// Empty means all.
    pub schemas: &'a [String],
    /// Where telling a table from a view is slow, a backend may skip that for the entries that
    /// this rejects, and list them as tables.
    pub kind_matters: &'a (dyn Fn(&ListedTable) -> bool + Sync),
}

/// The server wants a password and the configuration has none. A terminal may ask and try again.
#[derive(Debug, thiserror::Error)]
#[error("the server asks for a password, and none was given")]
pub struct PasswordRequired;
