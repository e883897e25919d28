//! The discovered tables whose rows can be read.

use std::collections::VecDeque;
use std::sync::Arc;

use discovery_core::rows::Reader;
use discovery_core::{Binding, Catalog, Discovery, Source, TableName};
use itertools::Itertools;
use tracing::warn;

/// How many tables' details are held at a time.
const BATCH: usize = 1000;

/// Reading can take hours, so no catalog stays open meanwhile. The discovery runs to its end first,
/// and tables past the first batch are described again when their turn comes.
pub struct ReadableTables<'s> {
    source: &'s Source,
    ready: VecDeque<Binding<'s>>,
    waiting: VecDeque<TableName>,
    reader: Option<Arc<dyn Reader>>,
}

impl<'s> ReadableTables<'s> {
    pub async fn discover(source: &'s Source, catalog: Arc<dyn Catalog>) -> anyhow::Result<Self> {
        let mut tables =
            Self { source, ready: VecDeque::new(), waiting: VecDeque::new(), reader: None };
        let mut discovery =
            Discovery::start(catalog.clone(), &source.filter, &source.envelope).await?;
        while let Some(binding) = discovery.next().await? {
            // The discovery has warned of it.
            if binding.details().denial.is_some() {
                continue;
            }
            if tables.ready.len() < BATCH {
                tables.ready.push_back(binding);
            } else {
                tables.waiting.push_back(binding.table().clone());
            }
        }
        catalog.close().await;
        Ok(tables)
    }

    pub async fn next(&mut self) -> anyhow::Result<Option<(Binding<'s>, &dyn Reader)>> {
        while self.ready.is_empty() && !self.waiting.is_empty() {
            self.describe_next_batch().await?;
        }
        let Some(binding) = self.ready.pop_front() else {
            if let Some(reader) = self.reader.take() {
                reader.close().await;
            }
            return Ok(None);
        };
        let reader = match self.reader.take() {
            Some(reader) => reader,
            None => self.source.endpoint.reader().await?,
        };
        Ok(Some((binding, &**self.reader.insert(reader))))
    }

    async fn describe_next_batch(&mut self) -> anyhow::Result<()> {
        let names = self.waiting.drain(..BATCH.min(self.waiting.len())).collect_vec();
        let mut found = self.source.look_up(names.iter().cloned()).await?;
        for name in names {
            let Some(binding) = found.remove(&name) else {
                warn!("{name} is skipped: it was dropped or renamed meanwhile");
                continue;
            };
            self.ready.push_back(binding);
        }
        Ok(())
    }
}
