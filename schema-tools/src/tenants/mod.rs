//! Finds the schemas that have drifted from the others.

mod grouping;

use std::sync::Arc;

use anyhow::{Context, ensure};
use discovery_core::backend::SqlDialect;
use discovery_core::filter::Reason;
use discovery_core::{Depth, Listing, Session, Table, TableName};
use itertools::Itertools;
use serde::Serialize;

use self::grouping::{Group, SchemaGrouper};
use crate::diff::{self, Difference, Equivalence, STRICT, SchemaMap, Side};

pub struct Survey {
    pub template: Arc<str>,
    /// The template's own comes first.
    pub groups: Vec<Verdict>,
}

#[derive(Serialize)]
pub struct Verdict {
    pub schemas: Vec<Arc<str>>,
    /// From the template to the first of the schemas.
    pub changes: Vec<Difference>,
    #[serde(skip)]
    pub table_count: usize,
}

/// Without a `template`, the first schema of the largest group is one. `watch` sees each table.
pub async fn survey(
    session: &Session,
    listing: Listing<'_>,
    dialect: &SqlDialect,
    template: Option<&str>,
    mut watch: impl FnMut(&Table),
) -> anyhow::Result<Survey> {
    ensure!(
        listing.tally().included() > 0,
        "no table is selected, so there is nothing to compare; check the filters"
    );
    let expected = expected_schemas(session, &listing).await?;
    let (mut tables, mut grouper) =
        (session.stream(listing, Depth::Structure).await?, SchemaGrouper::new(dialect));
    let mut has_columns = !session.source().filter.excludes_any_column();
    while let Some(table) = tables.next().await? {
        watch(&table);
        has_columns |= table.columns().next().is_some();
        grouper.add(table.into());
    }
    ensure!(
        has_columns,
        "every column is excluded, so there is nothing to compare; correct exclude_column_patterns"
    );
    let mut groups = grouper.into_groups(expected);
    let is_model = |group: &Group| {
        group.table_count() > 0
            && template.is_none_or(|name| group.schemas.iter().any(|it| **it == *name))
    };
    let position = groups.iter().position(is_model).with_context(|| {
        format!(
            "the template {:?} has no selected table; check its name and the filters",
            template.unwrap_or_default()
        )
    })?;
    ensure!(
        groups.len() > 1 || groups[0].schemas.len() > 1,
        "only one schema is selected, so there is nothing to compare; check the filters"
    );
    groups[..=position].rotate_right(1);
    let template: Arc<str> = template.map_or_else(|| groups[0].schemas[0].clone(), Into::into);
    let mut verdicts = Vec::new();
    for group in &groups {
        let changes = changes(
            session,
            dialect,
            [&template, &group.schemas[0]],
            &groups[0].tables_unlike(group),
        )
        .await?;
        verdicts.push(Verdict {
            schemas: group.schemas.clone(),
            changes,
            table_count: group.table_count(),
        });
    }
    Ok(Survey { template, groups: verdicts })
}

/// A tenant that lacks every selected table has drifted too, though no table speaks of it.
async fn expected_schemas(
    session: &Session,
    listing: &Listing<'_>,
) -> anyhow::Result<Vec<Arc<str>>> {
    let picked =
        session.schemas().await?.into_iter().filter(|it| session.source().filter.picks_schema(it));
    let with_other_tables =
        listing.verdicts().filter(|(_, it)| it.reason == Reason::NoPatternMatched);
    let with_other_tables = with_other_tables.map(|(table, _)| table.name.schema.clone()).dedup();
    Ok(picked.map(Into::into).chain(with_other_tables).collect())
}

/// Describes these tables again, since the grouper keeps those of only one schema.
async fn changes(
    session: &Session,
    dialect: &SqlDialect,
    [template, schema]: [&Arc<str>; 2],
    tables: &[&str],
) -> anyhow::Result<Vec<Difference>> {
    let describe = async |schema: &Arc<str>| {
        let names = tables.iter().map(|&table| TableName::new(schema.clone(), table));
        let mut side = Side::default();
        for table in session.look_up(names, Depth::Structure).await?.into_values() {
            side.add(&table.into())?;
        }
        anyhow::Ok(side)
    };
    let (mut old, mut new) = (describe(template).await?, describe(schema).await?);
    let schemas = SchemaMap::one(template, schema);
    new.hidden = session.obscured(new.doubtful(&mut old, &schemas)?).await?;
    old.rename(&schemas);
    Ok(diff::differences(old, new, Equivalence::within(dialect, &schemas), &STRICT)
        .try_collect()?)
}
