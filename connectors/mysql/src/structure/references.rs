//! Finds the foreign keys that refer to some tables.
//!
//! The catalog can only be asked what a table refers to, so every table that could refer to them is
//! asked. That is each one in their own databases.

use std::collections::BTreeMap;

use discovery_core::backend::CHUNK_SIZE;
use discovery_core::structure::{Reference, TableColumns};
use discovery_core::{ListedTable, TableName};
use futures::future::try_join_all;
use itertools::Itertools;
use tracing::warn;

use crate::dialect::Dialect;
use crate::pool::Pool;
use crate::row::Row;
use crate::targeting::{Targeting, Template};
use crate::worker::Sink;

pub(super) const FOREIGN_KEYS: Template = Template::new(include_str!("../../sql/foreign_keys.sql"));

/// Without a dictionary the server opens each table that is asked, so a look at one could take minutes.
const MAX_OTHER_TABLES: usize = 5_000;

pub(crate) async fn references(
    pool: &Pool,
    targeting: Targeting<'_>,
    targets: &[ListedTable],
) -> anyhow::Result<Vec<(TableName, Reference)>> {
    let schemas = targets.iter().map(|table| &*table.name.schema).dedup().collect_vec();
    let size = |&schema: &&str| targeting.schema_sizes?.get(schema);
    let others = schemas.iter().filter_map(size).sum::<usize>().saturating_sub(targets.len());
    let is_slow = others > MAX_OTHER_TABLES && !matches!(pool.dialect, Dialect::Dictionary { .. });
    let queries = if is_slow {
        warn!(
            "only the selected tables are searched for foreign keys that refer to them, because this \
             server would have to open {others} others; --around TABLE searches all that the filters pass"
        );
        let names = targets.iter().map(|table| &table.name).collect_vec();
        names.chunks(CHUNK_SIZE).map(|chunk| targeting.query(FOREIGN_KEYS, chunk)).collect_vec()
    } else {
        schemas.chunks(CHUNK_SIZE).map(|it| FOREIGN_KEYS.for_schemas(it.iter().copied())).collect()
    };
    let found = queries.into_iter().map(|query| pool.run(vec![query], Keys::default()));
    let keys = try_join_all(found).await?.into_iter().flat_map(|Keys(keys)| keys);
    let references = keys.map(|((table, name, target), columns)| {
        let from = TableColumns { table, columns: columns.into_values().collect() };
        (target, Reference { from, name })
    });
    // A server can return a table twice, for two names that it takes to be the same.
    Ok(references.sorted().dedup().collect())
}

/// The columns by position, under each key's table, name and target.
#[derive(Default)]
struct Keys(BTreeMap<(TableName, String, TableName), BTreeMap<u32, Option<String>>>);

impl Sink for Keys {
    fn accept(&mut self, _: usize, row: &Row) -> anyhow::Result<()> {
        let name = |index| TableName::new(row.text(index), row.text(index + 1));
        let columns = self.0.entry((name(0), row.text(3).into(), name(5))).or_default();
        columns.insert(row.number(2)?, row.optional_text(4));
        Ok(())
    }
}
