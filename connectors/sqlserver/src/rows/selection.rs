//! What a page selects for each column, and how to get the column's value back from a row.

use anyhow::ensure;
use connector_common::advice;
use discovery_core::backend::{Fingerprints, Page, ValueSink};
use discovery_core::{Column, Length, SqlType};
use jiff::tz::TimeZone;
use tiberius::ColumnData;

use super::relation::Relation;
use super::stray_text::{self, Encoding, SUBSTITUTES};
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
    extras: Vec<Extras>,
}

/// Where a row has more about one of its columns.
struct Extras {
    /// The value of a `sql_variant` that holds text.
    text: Option<usize>,
    /// 1 if the Unicode text would not convert back to the stored bytes.
    is_lossy: Option<usize>,
    /// The stored bytes, if the text may not be valid Unicode.
    bytes: Option<(usize, Encoding)>,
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
        let mut add = |expression| {
            expressions.push(expression);
            expressions.len() - 1
        };
        let mut extras = Vec::new();
        for (index, column) in page.columns.iter().enumerate() {
            let (family, value) = (family(&column.ty), reference(column));
            let variant = (family == "sql_variant").then(|| variant_text(&value));
            let text = variant.as_ref().unwrap_or(&value);
            let collation = relation.collation(column);
            let unicode = Encoding::of(family, collation);
            let needs_round_trip = unicode.is_none()
                && stray_text::is_double_byte(family, collation)
                || matches!(family, "char" | "varchar") && page.key.contains(&index);
            extras.push(Extras {
                is_lossy: needs_round_trip.then(|| add(stray_text::is_lossy(text))),
                bytes: unicode.map(|it| (add(it.suspect_bytes(text)), it)),
                text: variant.map(&mut add),
            });
        }
        if page.fingerprints != Fingerprints::None {
            expressions.push(fingerprint::of_row(&page.columns));
        }
        Self { page, expressions, extras }
    }

    pub fn write(
        &self,
        row: &[ColumnData<'static>],
        index: usize,
        zone: &TimeZone,
        sink: &mut dyn ValueSink,
    ) -> anyhow::Result<()> {
        if sink.is_key() {
            self.check_key(row, index, sink)?;
        }
        let (ty, value) = (&self.page.columns[index].ty, self.value(row, index));
        if let ColumnData::String(Some(text)) = value {
            let exact = self.restored(row, index, text).filter(|exact| exact != text);
            if exact.is_some() && sink.is_lossless() {
                return decode::value(ty, &ColumnData::String(exact.map(Into::into)), zone, sink);
            }
            // Without a substitute, it only had the other of two codes for one character.
            if exact.is_some() || self.is_lossy(row, index) && text.contains(SUBSTITUTES) {
                sink.mark_inexact();
            }
        }
        decode::value(ty, value, zone, sink)
    }

    fn value<'r>(&self, row: &'r [ColumnData<'static>], index: usize) -> &'r ColumnData<'static> {
        let text = self.extras[index].text.map(|place| &row[place]);
        text.filter(|it| !decode::is_null(it)).unwrap_or(&row[index])
    }

    fn restored(&self, row: &[ColumnData<'static>], index: usize, text: &str) -> Option<String> {
        let (place, encoding) = self.extras[index].bytes?;
        let ColumnData::Binary(Some(bytes)) = &row[place] else { return None };
        text.contains(char::REPLACEMENT_CHARACTER).then(|| encoding.restore(text, bytes))?
    }

    fn is_lossy(&self, row: &[ColumnData<'static>], index: usize) -> bool {
        self.extras[index].is_lossy.is_some_and(|place| row[place] == ColumnData::I32(Some(1)))
    }

    /// Checks a value in the documents' key. A saved key can have a column that has been masked since.
    fn check_key(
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
        let ColumnData::String(Some(text)) = self.value(row, index) else { return false };
        // The driver puts U+FFFD for half of a surrogate pair.
        text.contains(char::REPLACEMENT_CHARACTER)
            && self.restored(row, index, text).is_none_or(|exact| exact != *text)
            || self.is_lossy(row, index)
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
