//! Refuses a table that would give away what a rule withholds of another.

use std::collections::{HashMap, HashSet};
use std::pin::pin;
use std::sync::Arc;

use futures::TryStreamExt;
use itertools::Itertools;

use crate::backend::{Scope, SystemCatalog};
use crate::filter::{Filter, FilterSettings};
use crate::model::structure::{Categories, Category, HIDDEN};
use crate::model::{FailureKind, ListedTable, TableDetails, TableKind, TableName, TableRule};
use crate::pipeline::{Depth, chunks};

/// A partition and the tables above it hold the same rows.
pub(super) async fn check_partitions(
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

/// Only its user knows what a view makes of the tables beneath it. So if it uses a table that has a
/// rule, it needs one of its own.
pub(super) async fn check_views(
    catalog: &Arc<dyn SystemCatalog>,
    filter: &Filter,
    listed: &[ListedTable],
) -> anyhow::Result<()> {
    let is_open_view =
        |it: &&ListedTable| it.kind == TableKind::View && filter.rules.of(&it.name).is_empty();
    let selected = listed.iter().filter(is_open_view).filter(|it| filter.judge(it).is_included());
    // Each view that is to be looked into, with the selected view that leads to it.
    let mut pending: HashMap<_, _> = selected.map(|it| (&it.name, (it, &it.name))).collect();
    if pending.is_empty() {
        return Ok(());
    }
    let all = catalog.list(Scope { schemas: &[], kind_matters: &|_| true }).await?;
    let by_name = all.iter().into_group_map_by(|it| it.name.table.to_lowercase());
    let mut visited: HashSet<_> = pending.keys().copied().collect();
    let unfiltered = Filter::new(FilterSettings::default(), Vec::new())?;
    let depth = Depth::Structure(Categories::of(Category::Views));
    while !pending.is_empty() {
        let round = std::mem::take(&mut pending);
        let views = round.values().map(|it| it.0.clone()).sorted_by(|a, b| a.name.cmp(&b.name));
        let mut fetched =
            pin!(chunks::details(catalog.clone(), views.collect(), depth, &unfiltered));
        while let Some((view, details)) = fetched.try_next().await? {
            let (outer, view) =
                (round[&view.name].1, View::new(&view.name, details.unwrap_or_default()));
            for table in view.tables(&by_name, &all) {
                if let Some(rule) =
                    filter.rules.of(&table.name).iter().find(|it| view.may_reveal(it))
                {
                    return Err(FailureKind::Configuration.with_fix(
                        format!("{} does not cover the view {outer}, which may show the same data as {}", rule.label(), table.name),
                        "exclude the view, or give it a rule of its own; if it is safe as it is, the condition 1 = 1 will do",
                    ));
                }
                if table.kind == TableKind::View && visited.insert(&table.name) {
                    pending.insert(&table.name, (table, outer));
                }
            }
        }
    }
    Ok(())
}

/// All in lower case, since a query may spell a name in any.
struct View {
    schema: String,
    /// `None` if the login may not see it.
    query: Option<String>,
    columns: Vec<String>,
}

impl View {
    fn new(name: &TableName, TableDetails { columns, structure, .. }: TableDetails) -> Self {
        let query = structure.properties.definition.filter(|it| it != HIDDEN && !it.is_empty());
        Self {
            schema: name.schema.to_lowercase(),
            query: query.map(|it| it.to_lowercase()),
            columns: columns.iter().map(|column| column.name.to_lowercase()).collect(),
        }
    }

    /// Those that it may read. Without its query, that is any table of its schema.
    fn tables<'t>(
        &self,
        by_name: &HashMap<String, Vec<&'t ListedTable>>,
        all: &'t [ListedTable],
    ) -> Vec<&'t ListedTable> {
        let is_beside = |table: &ListedTable| table.name.schema.to_lowercase() == self.schema;
        let Some(query) = &self.query else {
            return all.iter().filter(|it| it.kind != TableKind::View && is_beside(it)).collect();
        };
        let names: HashSet<_> = names_in(query).collect();
        let tables = names.iter().filter_map(|&name| by_name.get(name)).flatten().copied();
        tables
            .filter(|it| is_beside(it) || names.contains(&*it.name.schema.to_lowercase()))
            .collect()
    }

    fn may_reveal(&self, rule: &TableRule) -> bool {
        let uses = |column: &String| {
            let column = column.to_lowercase();
            self.columns.contains(&column)
                || self
                    .query
                    .as_ref()
                    .is_none_or(|it| it.contains(".*") || names_in(it).contains(&&*column))
        };
        rule.condition.is_some() || !rule.only.is_empty() || rule.withheld().any(uses)
    }
}

/// Each word, and each stretch between two quotes.
fn names_in(query: &str) -> impl Iterator<Item = &str> {
    let words = query.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.chain(query.split(['"', '`', '[', ']']))
}
