//! What a page selects for each column, and how to get the column's value back from a row.

use anyhow::ensure;
use connector_common::advice;
use discovery_core::backend::{Fingerprints, Page, ValueSink};
use discovery_core::{Column, Length, SqlType};
use tiberius::ColumnData;

use super::relation::Relation;
use super::{decode, fingerprint};
use crate::quote;
use crate::type_map::{USERS_CLR_TYPE, family};

/// The driver would make a float of `money`.
const MONEY: &str = "decimal(19,4)";
const TEXT_TYPES: &str = "N'char', N'varchar', N'nchar', N'nvarchar'";

pub(super) struct Selection<'p> {
    page: &'p Page<'p>,
    /// One for each of the page's columns, then the extras, and then any fingerprint.
    pub expressions: Vec<String>,
    /// For each column, where to find its extra, if it has one.
    extras: Vec<Option<Extra>>,
}

#[derive(Clone, Copy)]
enum Extra {
    /// The value of a `sql_variant` that holds text.
    Text(usize),
    /// 1 if the Unicode text would not convert back to the stored bytes.
    IsLossy(usize),
}

impl<'p> Selection<'p> {
    pub fn new(page: &'p Page<'p>, relation: &Relation) -> Self {
        let select = |column: &&Column| match family(&column.ty) {
            "char" | "varchar" | "text" | "ntext" if relation.forbids_cast(column) => {
                reference(column)
            }
            _ => converted(column),
        };
        let mut expressions: Vec<_> = page.columns.iter().map(select).collect();
        let mut extras = Vec::new();
        for (index, column) in page.columns.iter().enumerate() {
            let (value, place) = (reference(column), expressions.len());
            let (extra, expression) = match family(&column.ty) {
                "sql_variant" => Some((Extra::Text(place), variant_text(&value))),
                "char" | "varchar" if page.key.contains(&index) => {
                    Some((Extra::IsLossy(place), is_lossy(&value)))
                }
                _ => None,
            }
            .unzip();
            extras.push(extra);
            expressions.extend(expression);
        }
        if page.fingerprints != Fingerprints::None {
            expressions.push(fingerprint::of_row(&page.columns));
        }
        Self { page, expressions, extras }
    }

    pub fn value<'r>(
        &self,
        row: &'r [ColumnData<'static>],
        index: usize,
    ) -> &'r ColumnData<'static> {
        match self.extras[index] {
            Some(Extra::Text(place)) if !decode::is_null(&row[place]) => &row[place],
            _ => &row[index],
        }
    }

    /// Checks a value in the documents' key. A saved key can have a column that has been masked since.
    pub fn check_key(
        &self,
        row: &[ColumnData<'static>],
        index: usize,
        sink: &mut dyn ValueSink,
    ) -> anyhow::Result<()> {
        ensure!(
            !self.page.columns[index].exposure.may_show_mask(),
            "it is in the key and may be masked for this login, so rows would share a key; \
             grant UNMASK, or discover again to get another key"
        );
        if self.is_inexact(row, index) {
            sink.mark_inexact();
        }
        Ok(())
    }

    /// Whether another stored value could arrive as the same text.
    fn is_inexact(&self, row: &[ColumnData<'static>], index: usize) -> bool {
        match (self.value(row, index), self.extras[index]) {
            // The driver puts this for half of a surrogate pair.
            (ColumnData::String(Some(text)), _) if text.contains(char::REPLACEMENT_CHARACTER) => {
                true
            }
            (_, Some(Extra::IsLossy(place))) => row[place] == ColumnData::I32(Some(1)),
            _ => false,
        }
    }

    /// The documents can have another key than the one that rows are sorted by, so this one is checked too.
    pub fn position(&self, row: &[ColumnData<'static>]) -> anyhow::Result<Vec<String>> {
        let part = |&index: &usize| {
            ensure!(
                !self.is_inexact(row, index),
                advice::inexact_position(&self.page.columns[index].name)
            );
            decode::exact(&row[index])
        };
        self.page.key.iter().map(part).collect()
    }
}

pub(super) fn reference(column: &Column) -> String {
    format!("t.{}", quote::identifier(&column.name))
}

/// A column's value, in a type that the driver decodes without loss.
pub(super) fn converted(column: &Column) -> String {
    let value = reference(column);
    let target = match (family(&column.ty), &column.ty.sql) {
        ("geometry" | "geography", _) => return spatial_text(&value),
        ("sql_variant", _) => return variant_without_text(&value),
        ("money" | "smallmoney", _) => MONEY,
        // The server knows every code page, and the driver only some. The target is longer than the
        // column, so that a value which has outgrown the column is never cut to a length that fits.
        ("char" | "varchar", SqlType::Text { length: Length::Declared(..4000), .. }) => {
            "nvarchar(4000)"
        }
        ("char" | "varchar" | "text" | "ntext" | "xml" | "json" | "vector", _) => "nvarchar(max)",
        ("hierarchyid", _) => "varbinary(892)",
        (USERS_CLR_TYPE, _) => "varbinary(max)",
        _ => return value,
    };
    format!("CAST({value} AS {target})")
}

/// WKT, after the SRID unless that is 0.
fn spatial_text(value: &str) -> String {
    format!(
        "CASE WHEN {value}.STSrid = 0 THEN N'' \
         ELSE N'SRID=' + CAST({value}.STSrid AS nvarchar(11)) + N';' END + {value}.ToString()"
    )
}

fn variant_holds(value: &str, types: &str) -> String {
    format!("CAST(SQL_VARIANT_PROPERTY({value}, 'BaseType') AS nvarchar(128)) IN ({types})")
}

/// Inside a `sql_variant`, the driver fails on half of a surrogate pair and on some code pages.
fn variant_text(value: &str) -> String {
    format!(
        "CASE WHEN {} THEN CAST({value} AS nvarchar(max)) END",
        variant_holds(value, TEXT_TYPES)
    )
}

fn variant_without_text(value: &str) -> String {
    format!(
        "CASE WHEN {} THEN NULL WHEN {} THEN CAST(CAST({value} AS {MONEY}) AS sql_variant) ELSE {value} END",
        variant_holds(value, TEXT_TYPES),
        variant_holds(value, "N'money', N'smallmoney'")
    )
}

/// A cast keeps the collation of its input, and so converts back to the column's own code page.
fn is_lossy(value: &str) -> String {
    let converted_back = format!("CAST(CAST({value} AS nvarchar(4000)) AS varchar(8000))");
    format!(
        "CAST(CASE WHEN CAST({converted_back} AS varbinary(8000)) = CAST({value} AS varbinary(8000)) \
         THEN 0 ELSE 1 END AS int)"
    )
}
