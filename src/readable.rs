//! The discovered tables whose rows can be read.

use std::collections::VecDeque;
use std::sync::Arc;

use discovery_core::rows::Reader;
use discovery_core::{Binding, Catalog, Discovery, Source};

/// Up to this many tables are described before any is read, so that the catalog's transaction has
/// usually ended by then, and one connection is enough.
const TABLES_AHEAD: usize = 1000;

pub struct ReadableTables<'s> {
    source: &'s Source,
    discovery: Option<(Discovery<'s>, Arc<dyn Catalog>)>,
    ready: VecDeque<Binding<'s>>,
    reader: Option<Arc<dyn Reader>>,
}

impl<'s> ReadableTables<'s> {
    pub async fn start(source: &'s Source, catalog: Arc<dyn Catalog>) -> anyhow::Result<Self> {
        let discovery = Discovery::start(catalog.clone(), &source.filter, &source.envelope).await?;
        Ok(Self {
            source,
            discovery: Some((discovery, catalog)),
            ready: VecDeque::new(),
            reader: None,
        })
    }

    /// The reader is absent for a table that the login cannot read, of which the discovery has warned.
    pub async fn next(&mut self) -> anyhow::Result<Option<(Binding<'s>, Option<Arc<dyn Reader>>)>> {
        while self.ready.len() < TABLES_AHEAD
            && let Some((discovery, catalog)) = &mut self.discovery
        {
            if let Some(binding) = discovery.next().await? {
                self.ready.push_back(binding);
            } else {
                catalog.close().await;
                self.discovery = None;
            }
        }
        let Some(binding) = self.ready.pop_front() else {
            if let Some(reader) = self.reader.take() {
                reader.close().await;
            }
            return Ok(None);
        };
        if self.reader.is_none() {
            self.reader = Some(self.source.endpoint.reader().await?);
        }
        let reader = self.reader.clone().filter(|_| binding.details().denial.is_none());
        Ok(Some((binding, reader)))
    }
}
