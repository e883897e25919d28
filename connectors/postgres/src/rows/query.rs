//! The query for one page. Every name in it is qualified, so the search path cannot change its meaning.

use discovery_core::backend::{Condition, Fingerprints, Page, Threshold, after_key};
use discovery_core::{Column, SqlType};
use itertools::Itertools;
use postgres_protocol::escape::{escape_identifier, escape_literal};

use super::relation::{Inheritance, Relation};
use super::selection::Selection;
use super::spelling::{BUILT_IN, reference, table};
use super::{fingerprint, xmin};
use crate::wire::SLICE_COLUMN;

pub(super) fn select(page: &Page<'_>, selection: &Selection<'_>, relation: &Relation) -> String {
    let fingerprint = || fingerprint::of_row(&page.columns, relation);
    if page.fingerprints == Fingerprints::InPlaceOfRows {
        return format!(
            "SELECT COALESCE({BUILT_IN}.sum(f), 0)::{BUILT_IN}.text, {BUILT_IN}.count(*) FROM ({}) AS t (f)",
            rows(&fingerprint(), page, relation)
        );
    }
    let fingerprint = (page.fingerprints == Fingerprints::WithRows).then(fingerprint);
    let slice = format!("NULL::{BUILT_IN}.bytea AS {}", escape_identifier(SLICE_COLUMN));
    let columns = selection.expressions.iter().chain(&fingerprint).chain([&slice]).join(", ");
    rows(&columns, page, relation)
}

fn rows(columns: &str, page: &Page<'_>, relation: &Relation) -> String {
    let only = if relation.inheritance == Inheritance::Parts { "" } else { "ONLY " };
    let has_xmin = page.conditions.iter().any(|it| matches!(it, Condition::WrittenSince(_)));
    let names = page.columns.iter().map(|column| escape_identifier(&column.name));
    let has_version = page.fingerprints != Fingerprints::None && relation.has_versions;
    let hidden = has_version.then_some(fingerprint::COLUMNS).or(has_xmin.then_some(xmin::COLUMNS));
    let names = names.chain(hidden.map(String::from));
    let source = page.source(format!("{only}{}", table(page.table)), names);
    let mut clauses = vec![format!("SELECT {columns} FROM {source} AS t")];
    let bounds =
        [(">", &page.after), ("<=", &page.until)].into_iter().filter(|it| !it.1.is_empty());
    let bounds = bounds.map(|(operator, key)| compare_key(operator, key, page, relation));
    let conditions = bounds.chain(page.conditions.iter().map(|it| condition(it, page, relation)));
    let conditions = conditions.format(" AND ").to_string();
    if !conditions.is_empty() {
        clauses.push(format!("WHERE {conditions}"));
    }
    if !page.key.is_empty() {
        clauses.push(format!("ORDER BY {}", page.key_columns().map(reference).format(", ")));
        clauses.extend(page.is_descending.then(|| "DESC".into()));
    }
    clauses.push(format!("OFFSET {}", page.skip));
    // A unique index can tell apart values that the column's own collation does not.
    let ties = if page.key.is_empty() || page.is_descending { "ONLY" } else { "WITH TIES" };
    clauses.extend(page.limit.map(|limit| format!("FETCH FIRST {limit} ROWS {ties}")));
    clauses.join(" ")
}

/// `operator` is `>` or `<=`.
fn compare_key(operator: &str, key: &[String], page: &Page<'_>, relation: &Relation) -> String {
    let columns = page.key_columns().collect_vec();
    let values = key.iter().map(|value| escape_literal(value)).collect_vec();
    if columns.iter().all(|column| operator_schema(column) == BUILT_IN) {
        let columns = columns.into_iter().map(compared).format(", ");
        return format!("({columns}) OPERATOR({BUILT_IN}.{operator}) ({})", values.join(", "));
    }
    let compare =
        |part: usize, operator: &str| compare(columns[part], operator, &values[part], relation);
    let after = after_key(columns.len(), compare);
    if operator == ">" { after } else { format!("{} AND NOT ({after})", compare(0, "<=")) }
}

fn condition(condition: &Condition<'_>, page: &Page<'_>, relation: &Relation) -> String {
    match condition {
        Condition::From(Threshold { column, operator, value, or_blank, .. }) => {
            let from = compare(column, operator, &escape_literal(value), relation);
            if *or_blank { format!("({from} OR {} IS NULL)", reference(column)) } else { from }
        }
        Condition::Blank(column) => format!("{} IS NULL", reference(column)),
        Condition::Past(column, time)
            if matches!(column.ty.sql, SqlType::Timestamp { is_zoned: true, .. }) =>
        {
            compare(column, "<=", &format!("'{}'::{BUILT_IN}.timestamptz", time.instant), relation)
        }
        Condition::Past(column, time) => {
            compare(column, "<=", &format!("'{}'::{BUILT_IN}.timestamp", time.local), relation)
        }
        Condition::Issued(column) => is_issued(column, page, relation),
        Condition::WrittenSince(horizon) => xmin::written_since(*horizon, relation),
    }
}

fn is_issued(column: &Column, page: &Page<'_>, relation: &Relation) -> String {
    let value = reference(column);
    match column.ty.sql {
        // A row can be given a number that its sequence has yet to reach.
        SqlType::Integer { min: ..0, max } => {
            let (table, name) = (escape_literal(&table(page.table)), escape_literal(&column.name));
            let last = format!(
                "COALESCE((SELECT {BUILT_IN}.pg_sequence_last_value(s::{BUILT_IN}.regclass) \
                 FROM {BUILT_IN}.pg_get_serial_sequence({table}, {name}) AS s \
                 WHERE {BUILT_IN}.has_sequence_privilege(s, 'SELECT, USAGE')), {max})"
            );
            compare(column, "<=", &last, relation)
        }
        // NaN and infinity sort after all numbers, and leave NaN when taken from themselves.
        SqlType::Decimal(_) | SqlType::Float { .. } => {
            format!("({value} OPERATOR({BUILT_IN}.-) {value}) OPERATOR({BUILT_IN}.=) 0")
        }
        _ => format!("{value} IS NOT NULL"),
    }
}

fn compare(column: &Column, operator: &str, value: &str, relation: &Relation) -> String {
    let (schema, compared) = (operator_schema(column), compared(column));
    if !relation.without_operators.contains(&column.name) {
        return format!("{compared} OPERATOR({schema}.{operator}) {value}");
    }
    // Arrays compare by their elements' own order, which no one has to name. No index helps, though.
    let value = format!("CASE WHEN false THEN {compared} ELSE {value} END");
    format!("ARRAY[{compared}] OPERATOR({BUILT_IN}.{operator}) ARRAY[{value}]")
}

/// An enum's operators do not accept a domain over that enum. A cast would need `USAGE` on the
/// enum's schema, but `CASE` drops the domain too, and the planner then drops the `CASE`.
fn compared(column: &Column) -> String {
    let (base, is_domain) = (&column.ty.base, column.ty.base != column.ty.spelling);
    if base.contains('.') && is_domain {
        format!("CASE WHEN true THEN {} END", reference(column))
    } else {
        reference(column)
    }
}

/// The built-in operators accept `citext` too, but compare it in a different order from `ORDER BY`.
fn operator_schema(column: &Column) -> &str {
    column.ty.base.strip_suffix(".citext").unwrap_or(BUILT_IN)
}
