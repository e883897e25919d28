//! Fetches the structure of one chunk of tables.

use std::collections::HashMap;
use std::sync::LazyLock;

use discovery_core::structure::{
    Action, Categories, Category, Check, ColumnTraits, ConstraintState, ForeignKey, HIDDEN,
    Identity, Index, IndexPart, Kind, Reference, Structure, TableColumns,
};
use discovery_core::{ListedTable, TableName};
use itertools::Itertools;

use crate::batch::Batch;
use crate::columns::Typing;
use crate::link::{Link, Row};
use crate::objects;
use crate::sql_dialect::QUOTING;
use crate::types::Types;

static BATCH: LazyLock<Batch<Structure>> = LazyLock::new(|| {
    Batch::new(&[
        (include_str!("../sql/kinds.sql"), kind),
        (include_str!("../sql/column_traits.sql"), column),
        (include_str!("../sql/indexes.sql"), index_part),
        (include_str!("../sql/foreign_keys.sql"), foreign_key_part),
        (include_str!("../sql/checks.sql"), check),
    ])
});

pub(crate) async fn chunk(
    link: &Link,
    types: &Types,
    tables: &[ListedTable],
    wanted: Categories,
) -> anyhow::Result<Vec<Structure>> {
    let mut structures = BATCH.run(link, &tables.iter().collect_vec(), types).await?;
    if (wanted - Categories::of(Category::Extensions)).is_more_than_basic() {
        for (structure, properties) in
            structures.iter_mut().zip(objects::of_tables(link, types, tables).await?)
        {
            structure.hides_definitions |= properties.definition.as_deref() == Some(HIDDEN);
            structure.properties = properties;
        }
    }
    Ok(structures)
}

pub(crate) async fn references(
    link: &Link,
    targets: &[ListedTable],
) -> anyhow::Result<Vec<(TableName, Reference)>> {
    let targets: HashMap<_, _> = targets.iter().map(|it| (it.id.cast_signed(), &it.name)).collect();
    let accept = |found: &mut Vec<(TableName, Reference)>, _, row: &Row| {
        let Some(&target) = targets.get(&row.get(0)?) else { return Ok(()) };
        let (name, table) = (row.get::<&str>(1)?, table_name(row, 2)?);
        let known = found.pop_if(|(_, last)| last.name == name && last.from.table == table);
        let from = TableColumns { table, columns: Vec::new() };
        let mut reference = known.map_or(Reference { from, name: name.into() }, |(_, it)| it);
        reference.from.columns.push(text(row, 4)?);
        found.push((target.clone(), reference));
        Ok(())
    };
    link.query(include_str!("../sql/references.sql"), &[], accept).await
}

fn text(row: &Row, index: usize) -> anyhow::Result<Option<String>> {
    Ok(row.optional::<&str>(index)?.map(Into::into))
}

fn table_name(row: &Row, index: usize) -> anyhow::Result<TableName> {
    Ok(TableName::new(row.get::<&str>(index)?, row.get::<&str>(index + 1)?))
}

fn definition(structure: &mut Structure, row: &Row, index: usize) -> anyhow::Result<String> {
    let text = row.optional::<&str>(index)?;
    structure.hides_definitions |= text.is_none();
    Ok(text.map_or(HIDDEN, |text| QUOTING.without_parentheses(text)).into())
}

/// Reads a flag that says whether there is a definition, and then that definition.
fn definition_if(
    structure: &mut Structure,
    row: &Row,
    index: usize,
) -> anyhow::Result<Option<String>> {
    row.flag(index)?.then(|| definition(structure, row, index + 1)).transpose()
}

/// Reads `is_disabled` and `is_not_trusted`.
fn state(row: &Row, index: usize) -> anyhow::Result<Option<ConstraintState>> {
    Ok(match (row.flag(index)?, row.flag(index + 1)?) {
        (true, _) => Some(ConstraintState::Disabled),
        (false, true) => Some(ConstraintState::NotValid),
        (false, false) => None,
    })
}

fn kind(structure: &mut Structure, row: &Row, _: &Types) -> anyhow::Result<()> {
    let (is_view, is_external, is_versioned) = (row.flag(1)?, row.flag(2)?, row.flag(3)?);
    structure.kind = match row.get::<i32>(4)? {
        0 if is_view => Kind::View,
        _ if is_view => Kind::MaterializedView,
        _ if is_external => Kind::Foreign,
        _ if is_versioned => Kind::SystemVersioned,
        2.. => Kind::Partitioned,
        _ => Kind::Table,
    };
    Ok(())
}

fn column(structure: &mut Structure, row: &Row, types: &Types) -> anyhow::Result<()> {
    let Typing { ty, collation } = Typing::decode(row, None, types)?;
    let by_the_server = match row.get::<i32>(10)? {
        0 => (ty.base == "timestamp").then_some("rowversion"),
        1 => Some("ROW START"),
        2 => Some("ROW END"),
        _ => Some("ledger"),
    };
    let traits = ColumnTraits {
        base_type: (ty.base != ty.spelling).then_some(ty.base),
        collation: Some(collation).filter(|name| !name.is_empty()),
        identity: row.flag(9)?.then_some(Identity::Always),
        default: definition_if(structure, row, 11)?,
        generated: definition_if(structure, row, 13)?.or(by_the_server.map(Into::into)),
        is_virtual: row.flag(13)? && !row.flag(15)?,
        ..ColumnTraits::default()
    };
    structure.traits.insert(row.get::<&str>(2)?.into(), traits);
    Ok(())
}

fn index_part(structure: &mut Structure, row: &Row, _: &Types) -> anyhow::Result<()> {
    let name: &str = row.get(1)?;
    let method = match row.get::<i32>(8)? {
        3 => Some("xml"),
        4 => Some("spatial"),
        5 | 6 => Some("columnstore"),
        7 => Some("hash"),
        9 => Some("json"),
        _ => None,
    };
    let mut index = match structure.constraints.indexes.pop_if(|last| last.name == name) {
        Some(known) => known,
        None => Index {
            name: name.into(),
            unique: row.flag(3)?,
            primary: row.flag(4)?,
            constraint: row.flag(11)?,
            partial: row.flag(5)?,
            predicate: definition_if(structure, row, 5)?,
            state: row.flag(7)?.then_some(ConstraintState::Disabled),
            method: method.map(Into::into),
            ..Index::default()
        },
    };
    let column = text(row, 2)?;
    if row.flag(10)? || method.is_some() {
        index.push(IndexPart { column, is_descending: row.flag(9)?, ..IndexPart::default() });
    } else {
        index.included.push(column);
    }
    structure.constraints.indexes.push(index);
    Ok(())
}

fn foreign_key_part(structure: &mut Structure, row: &Row, _: &Types) -> anyhow::Result<()> {
    let action = |index| {
        row.get::<i32>(index).map(|code| match code {
            1 => Action::Cascade,
            2 => Action::SetNull,
            3 => Action::SetDefault,
            _ => Action::NoAction,
        })
    };
    let (keys, name) = (&mut structure.constraints.foreign_keys, row.get::<&str>(1)?);
    let mut key = match keys.pop_if(|last| last.name == name) {
        Some(known) => known,
        None => ForeignKey {
            on_update: Some(action(6)?),
            on_delete: Some(action(7)?),
            state: state(row, 8)?,
            ..ForeignKey::new(name.into(), table_name(row, 3)?)
        },
    };
    key.push(text(row, 2)?, text(row, 5)?);
    keys.push(key);
    Ok(())
}

fn check(structure: &mut Structure, row: &Row, _: &Types) -> anyhow::Result<()> {
    let expression = definition(structure, row, 2)?;
    let check = Check {
        name: row.get::<&str>(1)?.into(),
        expression,
        state: state(row, 3)?,
        comment: None,
    };
    structure.constraints.checks.push(check);
    Ok(())
}
