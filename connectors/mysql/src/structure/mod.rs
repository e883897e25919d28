//! Fetches the structure of one chunk of tables.

mod binary_defaults;
mod columns;
mod definitions;
mod properties;
mod references;
mod sizes;

use std::collections::{BTreeMap, HashMap};

use discovery_core::structure::{
    Categories, Category, Check, ConstraintState, ForeignKey, Index, IndexPart, Kind, Structure,
};
use discovery_core::{ListedTable, TableName};
use futures::future::try_join_all;
use itertools::Itertools;

pub(crate) use self::definitions::{show_each, unless_refused};
pub(crate) use self::properties::dependencies;
pub(crate) use self::references::references;
pub(crate) use self::sizes::sizes;
use crate::dialect::Dialect;
use crate::pool::Pool;
use crate::row::Row;
use crate::targeting::{Targeting, Template, identifier};
use crate::worker::Sink;

/// Each selects a table's schema and name, then a part's position, then what it is a part of.
type Statement = (Template, fn(&mut Structure, &Row, Dialect));

const STATEMENTS: [Statement; 4] = [
    (Template::new(include_str!("../../sql/table_traits.sql")), kind),
    (Template::new(include_str!("../../sql/column_traits.sql")).with_long_text(), columns::add),
    (Template::new(include_str!("../../sql/indexes.sql")), index_part),
    (references::FOREIGN_KEYS, foreign_key_part),
];

pub(crate) async fn chunk(
    pool: &Pool,
    targeting: Targeting<'_>,
    tables: &[ListedTable],
    wanted: Categories,
) -> anyhow::Result<Vec<Structure>> {
    let checks = match pool.dialect {
        Dialect::MariaDb => Some(
            Template::new(include_str!("../../sql/mariadb_checks.sql"))
                .with_schema_column("constraint_schema")
                .with_long_text(),
        ),
        Dialect::Dictionary { has_checks: true, .. } => {
            Some(Template::new(include_str!("../../sql/checks.sql")))
        }
        Dialect::Dictionary { .. } | Dialect::Mysql57 => None,
    };
    let checks = checks.map(|template| -> Statement { (template, check) });
    let statements =
        STATEMENTS.into_iter().chain(checks).chain(properties::statements(wanted)).collect_vec();
    let names = tables.iter().map(|table| &table.name).collect_vec();
    let mut structures = vec![Structure::default(); names.len()];
    add(pool, targeting, &statements, names.iter().copied().zip(&mut structures).collect()).await?;
    // These make the server open each table that they ask about.
    for (kind, is_wanted, statement) in [
        (Kind::View, wanted.has(Category::Views), properties::VIEWS),
        (Kind::Partitioned, wanted.is_more_than_basic(), properties::PARTITIONS),
    ] {
        let tables =
            names.iter().copied().zip(&mut structures).filter(|it| is_wanted && it.1.kind == kind);
        add(pool, targeting, &[statement], tables.collect()).await?;
    }
    properties::restore_sources(pool, names.iter().copied().zip(&mut structures)).await?;
    if wanted.has(Category::Options) {
        binary_defaults::add(pool, names.iter().copied().zip(&mut structures)).await?;
    }
    let ungranted = schemas_without_checks(pool, &names).await?;
    definitions::add(pool, names.into_iter().zip(&mut structures), |it| ungranted.contains(&it))
        .await?;
    if pool.dialect == Dialect::MariaDb {
        structures.iter_mut().for_each(recognise_json);
    }
    Ok(structures)
}

async fn add(
    pool: &Pool,
    targeting: Targeting<'_>,
    statements: &[Statement],
    tables: Vec<(&TableName, &mut Structure)>,
) -> anyhow::Result<()> {
    if tables.is_empty() {
        return Ok(());
    }
    let names = tables.iter().map(|it| it.0).collect_vec();
    let queries = statements.iter().map(|&(template, _)| targeting.query(template, &names));
    let Parts(mut parts) = pool.run(queries.collect(), Parts::default()).await?;
    for (name, structure) in tables {
        for ((statement, ..), row) in parts.remove(name).unwrap_or_default() {
            statements[statement].1(structure, &row, pool.dialect);
        }
    }
    Ok(())
}

/// MariaDB's catalog has checks only for a login with a grant on their whole schema.
async fn schemas_without_checks<'t>(
    pool: &Pool,
    tables: &[&'t TableName],
) -> anyhow::Result<Vec<&'t str>> {
    let has_global_grant = || definitions::is_granted(pool, definitions::ABSENT_NAME);
    if pool.dialect != Dialect::MariaDb
        || *pool.has_global_grant.get_or_try_init(has_global_grant).await?
    {
        return Ok(Vec::new());
    }
    let schemas = tables.iter().map(|name| &*name.schema).dedup().collect_vec();
    let grants = try_join_all(schemas.iter().map(|it| definitions::is_granted(pool, it))).await?;
    Ok(schemas
        .into_iter()
        .zip(grants)
        .filter(|(_, is_granted)| !is_granted)
        .map(|(it, _)| it)
        .collect())
}

/// MariaDB's JSON type is longtext with a check that is named after the column.
fn recognise_json(Structure { traits, constraints, .. }: &mut Structure) {
    constraints.checks.retain(|Check { name, expression, .. }| {
        let is_json = *expression == format!("json_valid({})", identifier(name));
        let Some(column) = traits.get_mut(name).filter(|_| is_json) else { return true };
        column.base_type = Some("json".into());
        false
    });
}

/// Each table's rows, put in order and rid of repeats.
#[derive(Default)]
struct Parts(HashMap<TableName, BTreeMap<(usize, String, u32), Row>>);

impl Sink for Parts {
    fn accept(&mut self, statement: usize, row: &Row) -> anyhow::Result<()> {
        let rows = self.0.entry(TableName::new(row.text(0), row.text(1))).or_default();
        rows.insert((statement, row.text(3).into(), row.number(2)?), row.clone());
        Ok(())
    }
}

fn kind(structure: &mut Structure, row: &Row, _: Dialect) {
    structure.kind = match &*row.text(4) {
        "VIEW" | "SYSTEM VIEW" => Kind::View,
        "SYSTEM VERSIONED" => Kind::SystemVersioned,
        _ if row.flag(5) => Kind::Partitioned,
        _ => Kind::Table,
    };
    structure.properties.options =
        row.named(6).map(|(name, value)| (name, value.replace("utf8_", "utf8mb3_"))).collect();
}

fn index_part(structure: &mut Structure, row: &Row, dialect: Dialect) {
    let (indexes, name) = (&mut structure.constraints.indexes, row.text(3));
    let mut index = indexes.pop_if(|last| last.name == name).unwrap_or_else(|| Index {
        name: name.to_string(),
        unique: row.flag(5),
        primary: name == "PRIMARY",
        method: Some(row.text(8).to_lowercase()).filter(|method| method != "btree"),
        comment: row.optional_text(9),
        options: row.flag(10).then(|| ("invisible".into(), "yes".into())).into_iter().collect(),
        ..Index::default()
    });
    // The servers report a spatial index as having a prefix, though none can be declared.
    let has_prefixes = index.method.as_deref() != Some("spatial");
    index.push(IndexPart {
        column: row.optional_text(4),
        expression: row.optional_text(11).map(|text| dialect.expression(&text)),
        prefix_length: row.text(6).parse().ok().filter(|_| has_prefixes),
        is_descending: row.flag(7),
        ..IndexPart::default()
    });
    indexes.push(index);
}

fn foreign_key_part(structure: &mut Structure, row: &Row, _: Dialect) {
    let (keys, name) = (&mut structure.constraints.foreign_keys, row.text(3));
    let mut key = keys
        .pop_if(|last| last.name == name)
        .unwrap_or_else(|| ForeignKey::new(name.into(), TableName::new(row.text(5), row.text(6))));
    key.push(row.optional_text(4), row.optional_text(7));
    keys.push(key);
}

fn check(structure: &mut Structure, row: &Row, dialect: Dialect) {
    let (name, expression) = (row.text(3).into_owned(), dialect.expression(&row.text(4)));
    let state = row.flag(5).then_some(ConstraintState::Disabled);
    structure.constraints.checks.push(Check { name, expression, state, comment: None });
}
