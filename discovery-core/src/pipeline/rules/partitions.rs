//! Refuses a partition that would give away what a rule withholds of its root table, and the reverse.

use std::collections::HashSet;

use itertools::Itertools;

use crate::backend::SystemCatalog;
use crate::filter::Filter;
use crate::model::{FailureKind, ListedTable, TableRule};

/// A partition and the tables above it hold the same rows.
pub(super) async fn check(
    catalog: &dyn SystemCatalog,
    filter: &Filter,
    listed: &[ListedTable],
) -> anyhow::Result<()> {
    let partitions = catalog.partitions().await?;
    let included = listed.iter().take_while(|_| !partitions.is_empty());
    let included: HashSet<_> =
        included.filter(|it| filter.judge(it).is_included()).map(|it| &it.name).collect();
    for (partition, root) in partitions.iter().sorted() {
        for (ruled, read) in [(partition, root), (root, partition)] {
            let own = filter.rules.of(read);
            let is_shared = |rule: &&TableRule| own.iter().any(|it| does_the_same(it, rule));
            if included.contains(read)
                && let Some(rule) = filter.rules.of(ruled).iter().find(|it| !is_shared(it))
            {
                return Err(FailureKind::Configuration.with_fix(
                    format!(
                        "{} covers {ruled}, but its rows would be read with {read}",
                        rule.label()
                    ),
                    "give that table the same rule, or exclude it",
                ));
            }
        }
    }
    Ok(())
}

fn does_the_same(a: &TableRule, b: &TableRule) -> bool {
    (&a.condition, &a.exclude, &a.only, &a.hash) == (&b.condition, &b.exclude, &b.only, &b.hash)
}
