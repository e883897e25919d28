//! A database that is configured, but not yet connected to.

use std::sync::Arc;

use async_trait::async_trait;

use super::{CaptureRules, PageSize, Reader, SystemCatalog};
use crate::filter::Filter;

pub struct Source {
    pub endpoint: Box<dyn Endpoint>,
    pub filter: Filter,
    pub page_size: PageSize,
    /// The user's label for this source, for outlets whose documents can carry one.
    pub tag: Option<String>,
    /// Whether the user wants every version of a row kept, for outlets that can do so.
    pub keeps_history: bool,
    pub capture_rules: CaptureRules,
}

/// Opens connections. Only a [`Session`](crate::Session) calls this.
#[async_trait]
pub trait Endpoint: Send + Sync {
    async fn open_catalog(&self) -> anyhow::Result<Arc<dyn SystemCatalog>>;

    /// Rows get a connection of their own, so that the catalog's transaction never locks a table.
    async fn open_reader(&self) -> anyhow::Result<Arc<dyn Reader>>;
}
