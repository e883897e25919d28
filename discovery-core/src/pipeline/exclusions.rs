//! Makes sure, before any row, that each exclusion withholds something.

use std::collections::HashSet;
use std::pin::pin;
use std::sync::Arc;

use futures::TryStreamExt;
use itertools::Itertools;

use super::{Depth, chunks};
use crate::backend::{CHUNK_SIZE, Scope, Source, SystemCatalog};
use crate::filter::{Filter, FilterSettings, Reason, UnmatchedColumns, near_misses};
use crate::model::{FailureKind, ListedTable, Owner, TableName};

/// The search ends after the first batch that settles it. Batches double up to this size.
const LARGEST_BATCH: usize = 32 * CHUNK_SIZE;

/// A rule may be right although this run leaves its table out. So if the `listed` tables do not
/// settle it, all the others are asked too.
pub(super) async fn check(
    catalog: Arc<dyn SystemCatalog>,
    source: &Source,
    listed: &[ListedTable],
) -> anyhow::Result<()> {
    let filter = &source.filter;
    let is_included = |table: &ListedTable| filter.judge(table).is_included();
    let alternatives = filter.column_alternatives()?;
    let mut columns = UnmatchedColumns::new(filter, &alternatives);
    search(&catalog, &mut columns, listed.iter().filter(|it| is_included(it))).await?;
    refuse(&[columns.slips_of_case(), read_partitions(&*catalog, filter, listed).await?])?;
    if columns.problems().is_empty() && near_misses(filter, listed, &[])?.is_empty() {
        return Ok(());
    }

    // On MySQL, the server's other databases are no part of the one that a connection names.
    let schemas = source.implied_schema.as_slice();
    let mut all = catalog.list(Scope { schemas, kind_matters: &is_included }).await?;
    all.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    // The server's own tables have columns such as `password`, and no rule is meant for those.
    let is_users =
        |table: &ListedTable| !matches!(table.owner, Owner::SystemSchema | Owner::System);
    let others = all.iter().filter(|it| !is_included(it) && is_users(it) && !it.is_misnamed);
    search(&catalog, &mut columns, others).await?;
    refuse(&[columns.problems(), near_misses(filter, &all, &catalog.schemas().await?)?])
}

/// The exclusions of partitions whose rows would come out with those of their root.
async fn read_partitions(
    catalog: &dyn SystemCatalog,
    filter: &Filter,
    listed: &[ListedTable],
) -> anyhow::Result<Vec<String>> {
    if !filter.excludes_any_table() {
        return Ok(Vec::new());
    }
    let included = listed.iter().filter(|it| filter.judge(it).is_included());
    let included: HashSet<_> = included.map(|it| &it.name).collect();
    let problem = |(partition, root): (TableName, TableName)| {
        let verdict = filter.judge_name(&partition);
        let is_excluded =
            matches!(verdict.reason, Reason::SchemaExcluded | Reason::ExclusionPattern);
        (is_excluded && included.contains(&root)).then(|| {
            format!(
                "{partition} is left out ({verdict}), but as a partition it would be read with {root} \
                 (exclude that too, or set advanced.capture_as_partitions)"
            )
        })
    };
    Ok(Vec::from_iter(catalog.partitions().await?.into_iter().sorted().find_map(problem)))
}

fn refuse(problems: &[Vec<String>]) -> anyhow::Result<()> {
    let problems = problems.iter().flatten().join("; ");
    if problems.is_empty() {
        return Ok(());
    }
    Err(FailureKind::Configuration.with_fix(
        problems,
        "correct the rule, or if it is meant to match nothing, use --allow-unmatched or the \
         setting discoveryFilters.allow_unmatched",
    ))
}

/// Each batch is taken whole, so that no request is left unanswered on the connection.
async fn search<'t>(
    catalog: &Arc<dyn SystemCatalog>,
    columns: &mut UnmatchedColumns<'_>,
    mut tables: impl Iterator<Item = &'t ListedTable>,
) -> anyhow::Result<()> {
    // With the real filter, each generated column of a table that is not read would get its notice.
    let (mut size, unfiltered) = (CHUNK_SIZE, Filter::new(FilterSettings::default(), Vec::new())?);
    while !columns.is_settled() {
        let batch = tables.by_ref().take(size).cloned().collect_vec();
        if batch.is_empty() {
            break;
        }
        let mut fetched =
            pin!(chunks::details(catalog.clone(), batch, Depth::Details, &unfiltered));
        while let Some((table, details)) = fetched.try_next().await? {
            columns.observe(&table.name, details.unwrap_or_default());
        }
        size = LARGEST_BATCH.min(size * 2);
    }
    Ok(())
}
