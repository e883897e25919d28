//! The whole pipeline, from a catalog to a stream of bindings.

use std::sync::Arc;

use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use tracing::warn;

use crate::chunks::Depth;
use crate::filter::{ColumnFilter, Filter};
use crate::naming::Names;
use crate::{Binding, Catalog, Envelope, ListedTable, Listing, TableDetails, Tally, chunks};

/// A discovery under way. Only the names of its tables are held whole.
pub struct Discovery<'s> {
    described: BoxStream<'static, anyhow::Result<(ListedTable, Option<TableDetails>)>>,
    names: Names,
    columns: ColumnFilter<'s>,
    envelope: &'s Envelope,
    tally: Tally,
}

impl<'s> Discovery<'s> {
    /// Lists and filters the tables. Details are fetched as bindings are asked for.
    pub async fn start(
        catalog: Arc<dyn Catalog>,
        filter: &'s Filter,
        envelope: &'s Envelope,
    ) -> anyhow::Result<Self> {
        Self::to_depth(catalog, filter, envelope, Depth::Bindings).await
    }

    /// Like [`Self::start`], but also fetches each table's indexes, foreign keys and row estimate.
    pub async fn with_structure(
        catalog: Arc<dyn Catalog>,
        filter: &'s Filter,
        envelope: &'s Envelope,
    ) -> anyhow::Result<Self> {
        Self::to_depth(catalog, filter, envelope, Depth::WithStructure).await
    }

    async fn to_depth(
        catalog: Arc<dyn Catalog>,
        filter: &'s Filter,
        envelope: &'s Envelope,
        depth: Depth,
    ) -> anyhow::Result<Self> {
        let listing = Listing::of_included_schemas(&*catalog, filter).await?;
        // Left-out tables take part, so that a name never passes to another table when a pattern changes.
        let names = Names::for_tables(listing.tables());
        let (tables, tally) = listing.into_included();
        Ok(Self {
            described: chunks::describe(catalog, tables, depth).boxed(),
            names,
            columns: filter.columns(),
            envelope,
            tally,
        })
    }

    pub fn tally(&self) -> &Tally {
        &self.tally
    }

    /// The next binding, in byte order of schema and then table.
    pub async fn next(&mut self) -> anyhow::Result<Option<Binding<'s>>> {
        while let Some((table, details)) = self.described.try_next().await? {
            let Some(mut details) = details else {
                warn!("{} is skipped: it was dropped or renamed during the discovery", table.name);
                continue;
            };
            self.columns.apply(&mut details);
            let binding =
                Binding::new(self.names.recommend(&table.name), table, details, self.envelope);
            if let Some(caveat) = binding.caveat() {
                warn!("{} {caveat}", binding.table());
            }
            return Ok(Some(binding));
        }
        for warning in self.columns.unused_rules() {
            warn!("{warning}");
        }
        Ok(None)
    }
}
