//! Has the server try each condition on each of its tables.

use itertools::Itertools;

use crate::backend::{CHUNK_SIZE, SystemCatalog};
use crate::model::{AppliedRules, FailureKind, TableName, TableRule};

const ALWAYS: &str = "1 = 1";

pub(in crate::pipeline) async fn try_conditions(
    catalog: &dyn SystemCatalog,
    tables: &[(TableName, AppliedRules)],
) -> anyhow::Result<()> {
    let trials = tables.iter().flat_map(|(table, rules)| {
        rules.iter().filter_map(move |rule| Some((table, rule.condition.as_deref()?, rule)))
    });
    let trials = trials.collect_vec();
    catalog.dialect().conditions.check(trials.iter().map(|it| it.2))?;
    for chunk in trials.chunks(CHUNK_SIZE) {
        let together = chunk.iter().map(|&(table, condition, _)| (table, condition)).collect_vec();
        if catalog.refusal_of(&together).await?.is_some() {
            for &(table, condition, rule) in chunk {
                try_alone(catalog, table, condition, rule).await?;
            }
        }
    }
    Ok(())
}

/// A table that is gone, locked or unreadable is refused with any condition, and fails in its own turn.
async fn try_alone(
    catalog: &dyn SystemCatalog,
    table: &TableName,
    condition: &str,
    rule: &TableRule,
) -> anyhow::Result<()> {
    let refusal = async |condition| catalog.refusal_of(&[(table, condition)]).await;
    // It is asked again, in case that was a lock which has just been freed.
    if refusal(condition).await?.is_some()
        && refusal(ALWAYS).await?.is_none()
        && let Some(cause) = refusal(condition).await?
    {
        return Err(FailureKind::Configuration.with_fix(
            format!(
                "{}: the condition `{}` does not fit {table} ({cause})",
                rule.label(),
                condition.trim()
            ),
            "correct it, or narrow the rule to the tables that it fits",
        ));
    }
    Ok(())
}
