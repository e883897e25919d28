//! Describes tables by name, without listing the rest and whatever the table filters say.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use futures::{TryStreamExt, future};

use crate::chunks::Depth;
use crate::filter::Filter;
use crate::{Binding, Catalog, Envelope, ListedTable, Source, TableName, chunks};

/// The bindings of those tables that exist. A name that sets one apart from all other tables
/// would take a listing, so they have none.
pub async fn look_up<'e>(
    catalog: Arc<dyn Catalog>,
    filter: &Filter,
    envelope: &'e Envelope,
    names: impl IntoIterator<Item = TableName>,
) -> anyhow::Result<BTreeMap<TableName, Binding<'e>>> {
    let mut unseen: BTreeSet<TableName> = names.into_iter().collect();
    let found: Vec<ListedTable> = chunks::map(
        catalog.clone(),
        unseen.iter().cloned().collect(),
        |catalog, chunk| async move { catalog.find(&chunk).await },
    )
    .try_filter(|table| future::ready(unseen.remove(&table.name)))
    .try_collect()
    .await?;

    let mut columns = filter.columns();
    let mut bindings = BTreeMap::new();
    let mut described = std::pin::pin!(chunks::describe(catalog, found, Depth::Bindings));
    while let Some((table, details)) = described.try_next().await? {
        let Some(mut details) = details else { continue };
        columns.apply(&mut details);
        bindings.insert(table.name.clone(), Binding::new(String::new(), table, details, envelope));
    }
    Ok(bindings)
}

impl Source {
    /// Looks tables up on a connection of their own.
    pub async fn look_up(
        &self,
        names: impl IntoIterator<Item = TableName>,
    ) -> anyhow::Result<BTreeMap<TableName, Binding<'_>>> {
        let catalog = self.endpoint.connect().await?;
        let bindings = look_up(catalog.clone(), &self.filter, &self.envelope, names).await?;
        catalog.close().await;
        Ok(bindings)
    }
}
