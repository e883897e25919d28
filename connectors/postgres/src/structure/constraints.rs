//! Indexes, foreign keys and checks.

use std::collections::HashMap;

use discovery_core::structure::{
    Action, Check, ConstraintState, Constraints, ForeignKey, Index, IndexPart, Reference,
    TableColumns, Timing,
};
use discovery_core::{ListedTable, TableName};
use itertools::Itertools;
use tokio_postgres::types::Type;

use super::expressions::{Expressions, Role, split_list};
use crate::link::Parameter;
use crate::row::Row;
use crate::transaction::Transaction;

/// The bits of `pg_index.indoption`.
const DESCENDING: i16 = 1;
const NULLS_FIRST: i16 = 2;

type IndexRow = (u32, Index, Vec<IndexPart>);

/// By table. Indexes and checks come with their own OIDs, and still lack their expressions.
pub(super) struct Rows {
    indexes: HashMap<u32, Vec<IndexRow>>,
    foreign_keys: HashMap<u32, Vec<ForeignKey>>,
    others: HashMap<u32, Vec<ConstraintRow>>,
}

/// Each has the OID of the check or of the index.
enum ConstraintRow {
    Check(u32, Check),
    OfIndex(u32, IndexConstraint),
}

#[derive(Default)]
struct IndexConstraint {
    is_unique: bool,
    timing: Timing,
    operators: Vec<String>,
    comment: Option<String>,
}

impl Rows {
    pub async fn fetch(transaction: &Transaction, ids: &[u32]) -> anyhow::Result<Self> {
        let [indexes, foreign_keys, others] = [
            include_str!("../../sql/indexes.sql"),
            include_str!("../../sql/foreign_keys.sql"),
            include_str!("../../sql/constraints.sql"),
        ]
        .map(|sql| transaction.for_this_version(sql));
        let (indexes, foreign_keys, others): (Vec<_>, Vec<_>, Vec<_>) = futures::try_join!(
            transaction.query_chunk(&indexes, ids, index),
            transaction.query_chunk(&foreign_keys, ids, foreign_key),
            transaction.query_chunk(&others, ids, constraint),
        )?;
        Ok(Self {
            indexes: indexes.into_iter().into_group_map(),
            foreign_keys: foreign_keys.into_iter().into_group_map(),
            others: others.into_iter().into_group_map(),
        })
    }

    pub fn take(&mut self, table: u32, expressions: &mut Expressions) -> Constraints {
        let (mut constraints, mut of_indexes) = (Constraints::default(), HashMap::new());
        for row in self.others.remove(&table).into_iter().flatten() {
            match row {
                ConstraintRow::Check(id, check) => {
                    let expression =
                        expressions.take(table, Role::Check, id).unwrap_or(check.expression);
                    constraints.checks.push(Check { expression, ..check });
                }
                ConstraintRow::OfIndex(id, constraint) => of_indexes.extend([(id, constraint)]),
            }
        }
        for (id, mut index, parts) in self.indexes.remove(&table).into_iter().flatten() {
            let list = expressions.take(table, Role::IndexParts, id);
            let mut texts = list.as_deref().map(split_list).into_iter().flatten();
            for part in parts {
                let expression = if part.column.is_none() { texts.next() } else { None };
                index.push(IndexPart { expression, ..part });
            }
            index.predicate = expressions.take(table, Role::IndexPredicate, id);
            index.partial = index.predicate.is_some();
            let IndexConstraint { is_unique, timing, operators, comment } =
                of_indexes.remove(&id).unwrap_or_default();
            (index.constraint, index.timing, index.exclusion) = (is_unique, timing, operators);
            index.comment = index
                .comment
                .into_iter()
                .chain(comment)
                .reduce(|own, other| format!("{own}\n{other}"));
            constraints.indexes.push(index);
        }
        let keys = self.foreign_keys.remove(&table).into_iter().flatten();
        for key in keys.sorted_by_key(|key| (key.on_partitions, key.name.clone())) {
            // Each partition has its own copy, under a name of its own.
            let is_alike =
                |it: &ForeignKey| (&it.columns, &it.references) == (&key.columns, &key.references);
            if !(key.on_partitions && constraints.foreign_keys.iter().any(is_alike)) {
                constraints.foreign_keys.push(key);
            }
        }
        constraints
    }
}

pub(crate) async fn references(
    transaction: &Transaction,
    targets: &[ListedTable],
    partitions_are_tables: bool,
) -> anyhow::Result<Vec<(TableName, Reference)>> {
    let ids = targets.iter().map(|table| table.id).collect_vec();
    let parameters: [Parameter; 2] =
        [(&ids, Type::OID_ARRAY), (&partitions_are_tables, Type::BOOL)];
    let decode = |row: &Row| {
        let from = TableColumns { table: table_name(row, 2)?, columns: row.optional_texts(5)? };
        Ok((table_name(row, 0)?, Reference { from, name: row.text(4)?.into() }))
    };
    transaction.query(include_str!("../../sql/references.sql"), &parameters, decode).await
}

fn table_name(row: &Row, index: usize) -> anyhow::Result<TableName> {
    Ok(TableName::new(row.text(index)?, row.text(index + 1)?))
}

fn index(row: &Row) -> anyhow::Result<(u32, IndexRow)> {
    let mut columns = row.optional_texts(3)?.into_iter();
    let (mut collations, mut classes) =
        (row.optional_texts(10)?.into_iter(), row.optional_texts(11)?.into_iter());
    let part = |(option, column): (i16, _)| IndexPart {
        column,
        is_descending: option & DESCENDING != 0,
        has_nulls_reversed: (option & NULLS_FIRST != 0) != (option & DESCENDING != 0),
        collation: collations.next().flatten(),
        operator_class: classes.next().flatten(),
        ..IndexPart::default()
    };
    let parts = row.get::<Vec<_>>(4)?.into_iter().zip(&mut columns).map(part).collect();
    let index = Index {
        name: row.text(2)?.into(),
        included: columns.collect(),
        unique: row.get(5)?,
        primary: row.get(6)?,
        nulls_not_distinct: row.get(7)?,
        state: (!row.get::<bool>(8)?).then_some(ConstraintState::NotValid),
        method: row.optional_text(9)?,
        comment: row.optional_text(12)?,
        options: row.options(13)?,
        ..Index::default()
    };
    Ok((row.get(0)?, (row.get(1)?, index, parts)))
}

fn foreign_key(row: &Row) -> anyhow::Result<(u32, ForeignKey)> {
    let key = ForeignKey {
        name: row.text(1)?.into(),
        columns: row.optional_texts(4)?,
        references: TableColumns { table: table_name(row, 2)?, columns: row.optional_texts(5)? },
        on_update: Some(action(row.letter(6)?)),
        on_delete: Some(action(row.letter(7)?)),
        on_partitions: row.get(8)?,
        state: state(row, 9)?,
        timing: timing(row, 11)?,
        match_full: row.get(13)?,
        on_delete_columns: row.optional_texts(14)?,
        comment: row.optional_text(15)?,
    };
    Ok((row.get(0)?, key))
}

fn action(letter: u8) -> Action {
    match letter {
        b'r' => Action::Restrict,
        b'c' => Action::Cascade,
        b'n' => Action::SetNull,
        b'd' => Action::SetDefault,
        _ => Action::NoAction,
    }
}

fn constraint(row: &Row) -> anyhow::Result<(u32, ConstraintRow)> {
    let (class, id, comment) = (row.letter(1)?, row.get(2)?, row.optional_text(10)?);
    let constraint = if matches!(class, b'c' | b'n') {
        let expression = row.optional_text(8)?.unwrap_or_default();
        ConstraintRow::Check(
            id,
            Check { name: row.text(3)?.into(), expression, state: state(row, 4)?, comment },
        )
    } else {
        let operators = if class == b'x' { row.texts(9)? } else { Vec::new() };
        let operators = operators.iter().map(|name| name.trim_start_matches("pg_catalog.").into());
        ConstraintRow::OfIndex(
            id,
            IndexConstraint {
                is_unique: class == b'u',
                timing: timing(row, 6)?,
                operators: operators.collect(),
                comment,
            },
        )
    };
    Ok((row.get(0)?, constraint))
}

/// Reads `condeferrable` and `condeferred`.
fn timing(row: &Row, index: usize) -> anyhow::Result<Timing> {
    Ok(match (row.get(index)?, row.get(index + 1)?) {
        (_, true) => Timing::Deferred,
        (true, false) => Timing::Deferrable,
        (false, false) => Timing::Immediate,
    })
}

/// Reads `convalidated` and `conenforced`.
fn state(row: &Row, index: usize) -> anyhow::Result<Option<ConstraintState>> {
    Ok(match (row.get(index)?, row.get(index + 1)?) {
        (_, false) => Some(ConstraintState::Disabled),
        (false, true) => Some(ConstraintState::NotValid),
        (true, true) => None,
    })
}
