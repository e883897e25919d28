//! Checks tables by name, without listing the rest and whatever the filters say.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::bail;
use futures::{TryStreamExt, future};

use crate::chunks::Depth;
use crate::{Catalog, ListedTable, TableName, chunks};

/// Fails with one error that names every table that is missing or cannot be read.
pub async fn check_readable(
    catalog: Arc<dyn Catalog>,
    names: &BTreeSet<TableName>,
) -> anyhow::Result<()> {
    let wanted = names.iter().cloned().collect();
    let mut unseen: BTreeSet<&TableName> = names.iter().collect();
    let found: Vec<ListedTable> = chunks::map(
        catalog.clone(),
        wanted,
        |catalog, chunk| async move { catalog.find(&chunk).await },
    )
    .try_filter(|table| future::ready(unseen.remove(&table.name)))
    .try_collect()
    .await?;

    let mut problems: Vec<_> = unseen.into_iter().map(missing).collect();
    let mut described = std::pin::pin!(chunks::describe(catalog, found, Depth::Bindings));
    while let Some((ListedTable { name, .. }, details)) = described.try_next().await? {
        match details.map(|details| details.denial) {
            None => problems.push(missing(&name)),
            Some(Some(denial)) => problems.push(format!("{name} cannot be read: {denial}")),
            Some(None) => {}
        }
    }

    if !problems.is_empty() {
        problems.sort_unstable();
        bail!(
            "{} of {} bound tables cannot be captured; fix them, or disable their bindings:\n- {}",
            problems.len(),
            names.len(),
            problems.join("\n- ")
        );
    }
    Ok(())
}

fn missing(name: &TableName) -> String {
    format!("{name} does not exist, or is hidden from this login")
}
