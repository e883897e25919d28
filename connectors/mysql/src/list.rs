//! Lists tables, with the facts that filters need.

use std::collections::{HashMap, HashSet};

use discovery_core::backend::{CHUNK_SIZE, Scope};
use discovery_core::{ListedTable, TableKind, TableName};
use futures::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;

use crate::dialect::Dialect;
use crate::listed::{Tables, kind};
use crate::pool::Pool;
use crate::relist;
use crate::row::Row;
use crate::targeting::{SchemaSizes, Targeting, Template, is_possible_name, text_literal};
use crate::worker::{REQUESTS_PER_ROUND_TRIP, Sink};

const NAMES: Template = Template::new(include_str!("../sql/names.sql"));
pub(crate) const KINDS: Template = Template::new(include_str!("../sql/kinds.sql"));
/// Fewer tables are done before a second connection would be ready.
const TABLES_FOR_TWO_CONNECTIONS: usize = 1_000;

pub(crate) async fn all(
    pool: &Pool,
    scope: Scope<'_>,
) -> anyhow::Result<(Vec<ListedTable>, SchemaSizes)> {
    // Without a dictionary, learning a table's kind means reading its file.
    let kinds_are_free = matches!(pool.dialect, Dialect::Dictionary { .. });
    let template = if kinds_are_free { KINDS } else { NAMES };
    let statements = if scope.schemas.is_empty() {
        vec![template.for_everything()]
    } else {
        let schemas =
            scope.schemas.iter().map(String::as_str).filter(|name| is_possible_name(name));
        schemas.chunks(CHUNK_SIZE).into_iter().map(|chunk| template.for_schemas(chunk)).collect()
    };
    let Tables(mut tables) = pool.run(statements.clone(), Tables::default()).await?;
    if !kinds_are_free {
        tables = relist::add_missed(pool, &statements, tables).await?;
    }

    let sizes = tables.iter().map(|table| table.name.schema.clone()).counts();
    let wanted = tables
        .iter()
        .filter(|table| (scope.kind_matters)(table))
        .map(|table| &table.name)
        .collect_vec();
    if wanted.len() >= TABLES_FOR_TWO_CONNECTIONS {
        pool.add_second_connection();
    }
    if !kinds_are_free {
        let others = non_tables(pool, &wanted, &sizes).await?;
        tables.retain_mut(|table| match others.get(&table.name) {
            Some(kind) => kind.inspect(|&kind| table.kind = kind).is_some(),
            None => true,
        });
    }
    Ok((tables, sizes))
}

pub(crate) async fn named(pool: &Pool, names: &[TableName]) -> anyhow::Result<Vec<ListedTable>> {
    // Without sizes, each table is looked up by itself. That waits for DDL, where a folder would not.
    let targeting = Targeting { dialect: pool.dialect, schema_sizes: None };
    let names = names
        .iter()
        .filter(|name| is_possible_name(&name.schema) && is_possible_name(&name.table))
        .collect_vec();
    if names.is_empty() {
        return Ok(Vec::new());
    }
    Ok(pool.run(vec![targeting.query(KINDS, &names)], Tables::default()).await?.0)
}

pub(crate) async fn schemas(pool: &Pool) -> anyhow::Result<Vec<String>> {
    let sql = "SELECT schema_name FROM information_schema.schemata";
    Ok(pool.run(vec![sql.into()], Schemas::default()).await?.0.into_iter().collect())
}

pub(crate) async fn schemas_resembling(pool: &Pool, names: &[&str]) -> anyhow::Result<Vec<String>> {
    let names = names.iter().map(|name| text_literal(name.trim())).join(",");
    let sql = include_str!("../sql/schemas_resembling.sql").replace("{names}", &names);
    Ok(pool.run(vec![sql], Schemas::default()).await?.0.into_iter().collect())
}

/// Finds the views and sequences among `wanted`, whose schemas come one after another.
async fn non_tables(
    pool: &Pool,
    wanted: &[&TableName],
    sizes: &SchemaSizes,
) -> anyhow::Result<HashMap<TableName, Option<TableKind>>> {
    let targeting = Targeting { dialect: pool.dialect, schema_sizes: Some(sizes) };
    // Where most of a schema is wanted, one pass over it is cheapest.
    let (mostly, partly): (Vec<_>, Vec<_>) = wanted
        .chunk_by(|a, b| a.schema == b.schema)
        .partition(|tables| tables.len() * 2 >= sizes[&tables[0].schema]);
    let partly = partly.concat();

    let mut statements =
        partly.chunks(CHUNK_SIZE).map(|chunk| targeting.query(KINDS, chunk)).collect_vec();
    let mut schemas = mostly.into_iter().peekable();
    while schemas.peek().is_some() {
        // Small schemas share a statement.
        let mut tables = 0;
        let batch = schemas.by_ref().take_while_inclusive(|schema| {
            tables += schema.len();
            tables < CHUNK_SIZE
        });
        statements.push(KINDS.for_schemas(batch.map(|tables| &*tables[0].schema)));
    }
    stream::iter(statements)
        .map(|sql| pool.run(vec![sql], NonTables::default()))
        .buffer_unordered(4 * REQUESTS_PER_ROUND_TRIP)
        .map_ok(|NonTables(found)| found)
        .err_into()
        .try_concat()
        .await
}

#[derive(Default)]
struct NonTables(HashMap<TableName, Option<TableKind>>);

impl Sink for NonTables {
    fn accept(&mut self, _: usize, row: &Row) -> anyhow::Result<()> {
        let kind = kind(row);
        if kind != Some(TableKind::Table) {
            self.0.insert(TableName::new(row.text(0), row.text(1)), kind);
        }
        Ok(())
    }
}

#[derive(Default)]
struct Schemas(HashSet<String>);

impl Sink for Schemas {
    fn accept(&mut self, _: usize, row: &Row) -> anyhow::Result<()> {
        self.0.insert(row.text(0).into());
        Ok(())
    }
}
