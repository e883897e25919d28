//! Refuses a view that would give away what is withheld of a table beneath it.
//!
//! Only its user knows what a view makes of a column. So it is refused unless it passes the column on
//! under a name that is withheld too, or the user has given it a rule of its own.

mod view;

use std::collections::{HashMap, HashSet};
use std::pin::pin;
use std::sync::Arc;

use futures::TryStreamExt;
use itertools::Itertools;

use self::view::{Names, View};
use super::{Depth, chunks};
use crate::backend::{Scope, SystemCatalog};
use crate::filter::Filter;
use crate::model::structure::{Categories, Category};
use crate::model::{Exposure, FailureKind, ListedTable, TableKind, TableName, TableRule};

pub(super) async fn check(
    catalog: &Arc<dyn SystemCatalog>,
    filter: &Filter,
    listed: &[ListedTable],
) -> anyhow::Result<()> {
    let is_vouched_for = |it: &ListedTable| filter.rules.of(&it.name).iter().any(says_all_is_safe);
    let selected = listed.iter().filter(|it| it.kind == TableKind::View);
    let selected =
        selected.filter(|it| filter.judge(it).is_included() && !is_vouched_for(it)).collect_vec();
    if selected.is_empty() {
        return Ok(());
    }
    let all = catalog.list(Scope { schemas: &[], kind_matters: &|_| true }).await?;
    let views = fetch_views(catalog, &Names::new(&all, filter), selected.clone()).await?;
    let withheld =
        fetch_withheld(catalog, filter, views.values().flat_map(|it| &it.tables).copied()).await?;
    let lineage = Lineage { filter, views, withheld };
    selected.into_iter().try_for_each(|view| lineage.check(&view.name))
}

fn says_all_is_safe(rule: &TableRule) -> bool {
    rule.condition.as_ref().is_some_and(|it| it.replace(' ', "") == "1=1")
}

/// These, and all that they read.
async fn fetch_views<'t>(
    catalog: &Arc<dyn SystemCatalog>,
    names: &Names<'t>,
    mut pending: Vec<&'t ListedTable>,
) -> anyhow::Result<HashMap<TableName, View<'t>>> {
    let depth = Depth::Structure(Categories::of(Category::Views));
    let mut seen: HashSet<_> = pending.iter().map(|it| &it.name).collect();
    let mut views = HashMap::new();
    while !pending.is_empty() {
        let round = pending.drain(..).cloned().sorted_by(|a, b| a.name.cmp(&b.name)).collect();
        let mut fetched = pin!(chunks::details(catalog.clone(), round, depth, &Filter::none()?));
        while let Some((ListedTable { name, .. }, details)) = fetched.try_next().await? {
            let Some(details) = details else { continue };
            let view = View::new(&name, details, names);
            pending.extend(
                view.tables.iter().filter(|it| it.kind == TableKind::View && seen.insert(&it.name)),
            );
            views.insert(name, view);
        }
    }
    Ok(views)
}

/// The names of each table's columns that are excluded or hashed, or generated from one that is.
async fn fetch_withheld<'t>(
    catalog: &Arc<dyn SystemCatalog>,
    filter: &Filter,
    tables: impl Iterator<Item = &'t ListedTable>,
) -> anyhow::Result<HashMap<TableName, Vec<String>>> {
    let may_have_any =
        |it: &&ListedTable| filter.has_column_patterns() || !filter.rules.of(&it.name).is_empty();
    let tables = tables.filter(may_have_any).unique_by(|it| &it.name).cloned();
    let tables = tables.sorted_by(|a, b| a.name.cmp(&b.name)).collect();
    let fetched = chunks::details(catalog.clone(), tables, Depth::Details, filter);
    let withheld = fetched.map_ok(|(ListedTable { name, .. }, details)| {
        let columns = details.into_iter().flat_map(|it| it.columns);
        let withheld = columns.filter(|it| {
            it.exposure == Exposure::Excluded || filter.withholds_column(&name, &it.name)
        });
        let names = withheld.map(|column| column.name).collect();
        (name, names)
    });
    withheld.try_collect().await
}

struct Lineage<'t> {
    filter: &'t Filter,
    views: HashMap<TableName, View<'t>>,
    withheld: HashMap<TableName, Vec<String>>,
}

impl Lineage<'_> {
    fn check(&self, selected: &TableName) -> anyhow::Result<()> {
        let (mut pending, mut seen) = (vec![selected], HashSet::new());
        while let Some(name) = pending.pop() {
            for table in self.views.get(name).into_iter().flat_map(|view| &view.tables) {
                if let Some(leak) = self.leak(selected, name, &table.name) {
                    let grant = if self.views[name].is_hidden() {
                        "let the login see its query, "
                    } else {
                        ""
                    };
                    return Err(FailureKind::Configuration.with_fix(
                        format!("the view {selected} may show {leak}"),
                        format!(
                            "{grant}exclude the view, or give it a table rule of its own; if it is safe \
                             as it is, the condition 1 = 1 says so"
                        ),
                    ));
                }
                pending.extend(seen.insert(&table.name).then_some(&table.name));
            }
        }
        Ok(())
    }

    /// What would get out of `table`, which is read by `reader`. That is `selected`, or a view beneath it.
    fn leak(&self, selected: &TableName, reader: &TableName, table: &TableName) -> Option<String> {
        let (own, rules) = (self.filter.rules.of(selected), self.filter.rules.of(table));
        let limits_rows = |rule: &&TableRule| rule.condition.is_some() && !says_all_is_safe(rule);
        if let Some(rule) =
            rules.iter().find(limits_rows).filter(|_| own.iter().all(|it| it.condition.is_none()))
        {
            return Some(format!("rows of {table} that {} withholds", rule.label()));
        }
        // A glob that takes in the table too says nothing about the view.
        let is_meant_for_view = |rule: &TableRule| {
            let has = |column| self.views[selected].columns.contains(column);
            !rules.iter().contains(rule) && (!rule.only.is_empty() || rule.withheld().any(has))
        };
        if own.iter().any(is_meant_for_view) {
            return None;
        }
        let view = &self.views[reader];
        let gets_out = |column: &&String| {
            let namesake = view.columns.iter().find(|it| it.eq_ignore_ascii_case(column));
            let is_withheld_too =
                namesake.is_some_and(|it| self.filter.withholds_column(reader, it));
            view.uses_of(column) > usize::from(is_withheld_too)
        };
        let column = self.withheld.get(table)?.iter().find(gets_out)?;
        Some(format!("the withheld column {column:?} of {table}"))
    }
}
