//! One table that holds the rows of several.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;

use super::shapes::Shape;
use crate::model::{
    AppliedRules, Column, ColumnType, Exposure, Key, KeyKind, KeyOrigin, KeyPart, Table,
    TableDetails, TableName, UniqueKey,
};

/// Takes shapes that agree. The order of columns and the comments are those of the first that has each.
pub(super) fn of(name: TableName, shapes: &[Shape]) -> Option<Table> {
    let tables = || shapes.iter().map(|shape| &shape.table);
    let first = tables().next()?;
    let all = || tables().flat_map(|table| table.columns().map(|(_, column)| column));
    let versions: HashMap<_, _> = all().into_group_map_by(|column| &column.name);
    let columns = all().map(|column| &column.name).unique();
    let columns = columns.map(|name| unite(&versions[name], shapes.len())).collect_vec();

    let key = first.key.as_ref().map(|key| {
        let position = |&index: &usize| {
            columns.iter().position(|it| it.name == first.details.columns[index].name)
        };
        let kind = tables()
            .filter_map(|table| table.key.as_ref())
            .map(|key| key.kind)
            .fold(key.kind, Ord::max);
        Key { kind, columns: key.columns.iter().filter_map(position).collect() }
    });
    let declare = |key: &Key| UniqueKey {
        origin: match key.kind {
            KeyKind::Primary => KeyOrigin::Primary,
            KeyKind::UniqueIndex => KeyOrigin::Index(name.table.to_string()),
        },
        parts: key.columns.iter().copied().map(KeyPart::Column).collect(),
        flaw: None,
    };
    let details = TableDetails {
        comment: tables().find_map(|table| table.details.comment.clone()),
        columns,
        unique_keys: key.iter().map(declare).collect(),
        denial: first
            .details
            .denial
            .clone()
            .filter(|_| tables().all(|it| it.details.denial.is_some())),
        hidden_cursor: tables().map(|it| it.details.hidden_cursor).all_equal_value().ok().flatten(),
        ..TableDetails::default()
    };
    Some(Table { name, kind: first.kind, details, key, rules: AppliedRules::default() })
}

/// `versions` is never empty.
fn unite(versions: &[&Column], shapes: usize) -> Column {
    let first = versions[0];
    let readable = versions.iter().filter(|it| it.exposure != Exposure::Unreadable).collect_vec();
    let types = || versions.iter().map(|column| &column.ty);
    let ty = ColumnType {
        spelling: types().map(|ty| &ty.spelling).sorted().dedup().join(" or "),
        sql: types().fold(first.ty.sql.clone(), |wide, ty| wide.union(&ty.sql)),
        id: None,
        ..ColumnType::clone(&first.ty)
    };
    Column {
        name: first.name.clone(),
        ty: Arc::new(ty),
        nullable: readable.len() < shapes || versions.iter().any(|column| column.nullable),
        is_generated: first.is_generated,
        exposure: readable.first().map_or(first.exposure, |column| column.exposure),
        comment: versions.iter().find_map(|column| column.comment.clone()),
    }
}
