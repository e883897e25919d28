//! The query for one page. After the columns, it selects each part of the key once more, in a
//! form that the server reads back exactly, and then the key's [`doubts`].

use anyhow::ensure;
use discovery_core::backend::{Page, after_key};
use discovery_core::{Column, TableName, ValueType};
use itertools::Itertools;

use crate::enum_labels;
use crate::targeting::{identifier, text_literal};
use crate::type_map::SPATIAL;

/// The most bytes of a key that an index holds.
const LONGEST_INDEXED: u32 = 3072;

pub(super) fn table(name: &TableName) -> String {
    format!("{}.{}", identifier(&name.schema), identifier(&name.table))
}

pub(super) fn select(page: &Page<'_>) -> anyhow::Result<String> {
    let key = page.key_columns().collect_vec();
    let columns = page.columns.iter().map(|column| selected(column));
    let columns = columns.chain(key.iter().map(|column| Exact::of(column).select(column)));
    let columns = columns.chain(doubts(page).map(|(_, condition)| condition));
    let mut clauses = vec![format!(
        "SELECT {} FROM {} AS t",
        columns.pad_using(1, |_| "NULL".into()).format(", "),
        table(page.table)
    )];
    if !page.after.is_empty() {
        let literals =
            key.iter().zip(page.after).map(|(column, value)| Exact::of(column).literal(value));
        let literals: Vec<_> = literals.try_collect()?;
        let compare = |part: usize, operator: &str| {
            format!("{} {operator} {}", sorted(key[part]), literals[part])
        };
        clauses.push(format!("WHERE {}", after_key(key.len(), compare)));
    }
    if !key.is_empty() {
        clauses.push(format!("ORDER BY {}", key.into_iter().map(sorted).format(", ")));
    }
    clauses.push(format!("LIMIT {}, {}", page.skip, page.limit.unwrap_or(u64::MAX >> 2)));
    Ok(clauses.join(" "))
}

/// The key columns in which two values can reach the client as the same text. Each comes with the
/// condition that is true of a value which does not get its own.
pub(super) fn doubts(page: &Page<'_>) -> impl Iterator<Item = (usize, String)> {
    page.key.iter().enumerate().filter_map(|(part, &index)| {
        let column = page.columns[index];
        let charset = page.collations.get(part).and_then(|name| Some(name.split_once('_')?.0));
        let value = reference(column);
        let condition = match (&column.ty.value, charset) {
            // The invalid value is shown as the empty string, which can also be a label.
            (ValueType::Enum(_), _) if enum_labels::has_empty(&column.ty.spelling) => {
                format!("{value} + 0 = 0")
            }
            (ValueType::Text { .. }, Some(charset)) if !charset.starts_with("utf8") => format!(
                "HEX(CONVERT(CONVERT({value} USING utf8mb4) USING {})) <> HEX(CONCAT({value}))",
                identifier(charset)
            ),
            _ => return None,
        };
        Some((index, condition))
    })
}

fn reference(column: &Column) -> String {
    format!("t.{}", identifier(&column.name))
}

/// The expression for one part of the key. `ORDER BY` and `WHERE` both use it, so that they agree.
fn sorted(column: &Column) -> String {
    let (reference, base) = (reference(column), column.ty.base.as_str());
    let is_long = match column.ty.value {
        ValueType::Text { max_chars: Some(length) }
        | ValueType::Binary { max_bytes: Some(length) } => length > LONGEST_INDEXED,
        _ => base.ends_with("text") || base.ends_with("blob") || SPATIAL.contains(&base),
    };
    match base {
        // A sort sees only the start of a long value. No index could give this order anyway.
        _ if is_long => format!(
            "CONCAT(RPAD(CAST({reference} AS BINARY), 256, X'00'), UNHEX(SHA2({reference}, 256)))"
        ),
        // Without the cast, a set with many members would be compared as a double, and lose bits.
        "set" => format!("CAST({reference} AS UNSIGNED)"),
        _ => reference,
    }
}

fn selected(column: &Column) -> String {
    match column.ty.base.as_str() {
        "bit" | "float" | "double" => Exact::of(column).select(column),
        base if SPATIAL.contains(&base) => as_text(&reference(column)),
        _ => reference(column),
    }
}

/// WKT with the longitude first, after `SRID=n;` unless that is zero. MariaDB fills a new `NOT NULL`
/// column with an empty value, which is no geometry and becomes the empty string.
fn as_text(geometry: &str) -> String {
    format!(
        "CASE WHEN LENGTH({geometry}) = 0 THEN '' ELSE CONCAT(\
         IF(ST_SRID({geometry}) = 0, '', CONCAT('SRID=', ST_SRID({geometry}), ';')), \
         ST_AsText({geometry} /*!80001 , 'axis-order=long-lat' */)) END"
    )
}

/// How a value goes to the client and back without changing its place in the order.
enum Exact {
    Number,
    /// An enum or set sorts by its number, but compares with text as text.
    Ordinal,
    /// The server prints only six digits of a `float`.
    Double,
    /// Text may not survive a change of character set. A hexadecimal literal takes the column's
    /// own, and its collation.
    Bytes,
    Text,
}

impl Exact {
    fn of(column: &Column) -> Self {
        match (column.ty.base.as_str(), &column.ty.value) {
            ("bit" | "enum" | "set", _) => Self::Ordinal,
            (_, ValueType::Integer | ValueType::Decimal) => Self::Number,
            (_, ValueType::Float { .. }) => Self::Double,
            ("time" | "inet4" | "inet6", _)
            | (_, ValueType::Date | ValueType::Timestamp | ValueType::Uuid) => Self::Text,
            _ => Self::Bytes,
        }
    }

    fn select(self, column: &Column) -> String {
        let reference = reference(column);
        match self {
            Self::Number | Self::Text => reference,
            Self::Ordinal => format!("CAST({reference} AS UNSIGNED)"),
            Self::Double => format!("{reference} + 0e0"),
            Self::Bytes => format!("HEX({})", sorted(column)),
        }
    }

    /// The value comes from a checkpoint, so it is checked before it becomes SQL.
    fn literal(self, value: &str) -> anyhow::Result<String> {
        let is_number = value.parse().is_ok_and(f64::is_finite);
        let (is_valid, literal) = match self {
            Self::Double if !value.contains('e') => (is_number, format!("{value}e0")),
            Self::Number | Self::Ordinal | Self::Double => (is_number, value.into()),
            Self::Bytes => (hex::decode(value).is_ok(), format!("X'{value}'")),
            Self::Text => (true, text_literal(value)),
        };
        ensure!(
            is_valid,
            "the saved position does not fit the table's key; start the table afresh"
        );
        Ok(literal)
    }
}
