//! What a page selects for each column, and how to get the column's value back from a row.

use std::borrow::Cow;

use anyhow::{Context, ensure};
use connector_common::advice;
use discovery_core::backend::{Page, Value, ValueSink};
use discovery_core::{Column, SqlType};

use super::batch::TextRow;
use super::composites::Composites;
use super::decode::{self, Decoder};
use super::spelling::{reference, unless_null};
use crate::charset::Charset;
use crate::type_map::COMPOSITE;

const MONEY: &str = "money";

pub(super) struct Selection<'p> {
    page: &'p Page<'p>,
    charset: Charset,
    /// One for each of the page's columns.
    decoders: Vec<Decoder>,
    /// One for each of the page's columns, then one for each doubt, and then the alternatives.
    pub expressions: Vec<String>,
    /// The columns of the key that have a doubt, as indexes into the page's.
    doubted: Vec<usize>,
    /// For each column, where to find its [`alternative`], if it has one.
    alternatives: Vec<Option<usize>>,
    /// Whether every value arrives as its exact text, as it does in most databases.
    is_plain: bool,
}

impl<'p> Selection<'p> {
    pub fn new(page: &'p Page<'p>, composites: &Composites, charset: Charset) -> Self {
        let select = |column: &&Column| {
            let value = match &column.ty.sql {
                _ if column.ty.base == COMPOSITE => composites.to_json(column),
                // Some types separate their elements by something other than a comma.
                SqlType::Array(element)
                    if column.ty.base == "box" || matches!(**element, SqlType::Unknown { .. }) =>
                {
                    format!("{}::pg_catalog.text[]", reference(column))
                }
                _ => reference(column),
            };
            transferred(value, column, charset)
        };
        let doubts =
            page.key.iter().filter_map(|&at| Some((at, doubt(page.columns[at], charset)?)));
        let (doubted, doubts): (Vec<_>, Vec<_>) = doubts.unzip();
        let mut expressions: Vec<_> = page.columns.iter().map(select).chain(doubts).collect();
        let add_alternative = |column: &&Column| {
            expressions.push(transferred(alternative(column)?, column, charset));
            Some(expressions.len() - 1)
        };
        let alternatives = page.columns.iter().map(add_alternative).collect();
        let decoders = page.columns.iter().map(|column| Decoder::of(&column.ty)).collect();
        let is_plain = expressions.len() == page.columns.len() && !charset.is_decoded_here();
        Self { page, charset, decoders, expressions, doubted, alternatives, is_plain }
    }

    #[inline]
    pub fn write(
        &self,
        row: TextRow<'_>,
        index: usize,
        sink: &mut dyn ValueSink,
    ) -> anyhow::Result<()> {
        let written = if self.is_plain {
            self.decoders[index].push(row.get(index), sink)
        } else {
            self.write_with_care(row, index, sink)?
        };
        written.ok_or_else(advice::retyped_meanwhile)
    }

    fn write_with_care(
        &self,
        row: TextRow<'_>,
        index: usize,
        sink: &mut dyn ValueSink,
    ) -> anyhow::Result<Option<()>> {
        let (column, decoder) = (self.page.columns[index], &self.decoders[index]);
        let is_lossless = sink.is_lossless() && !sink.is_key();
        let other = self.alternatives[index].map(|at| self.text(row, column, at, is_lossless));
        match other.transpose()?.flatten() {
            Some(amount) if column.ty.base == MONEY && !sink.localizes_money() => {
                return Ok(decoder.push(Some(&amount), sink));
            }
            Some(_) if column.ty.base == MONEY => {}
            Some(array) if sink.is_lossless() => return Ok(sink.push(Value::Text(&array)).ok()),
            Some(_) => sink.mark_inexact(),
            None => {}
        }
        let text = self.text(row, column, index, is_lossless)?;
        let written = decoder.push(text.as_deref(), sink);
        if !is_lossless && text.is_some_and(|text| self.is_inexact(row, index, &text)) {
            sink.mark_inexact();
        }
        Ok(written)
    }

    /// The documents can have another key than the one that rows are sorted by, so this one is checked too.
    pub fn position(&self, row: TextRow<'_>) -> anyhow::Result<Vec<String>> {
        let part = |&index: &usize| {
            let text = self.text(row, self.page.columns[index], index, false)?.unwrap_or_default();
            ensure!(
                !self.is_inexact(row, index, &text),
                advice::inexact_position(&self.page.columns[index].name)
            );
            Ok(text.into())
        };
        self.page.key.iter().map(part).collect()
    }

    fn is_inexact(&self, row: TextRow<'_>, index: usize, text: &str) -> bool {
        let doubt = self.doubted.iter().position(|&doubted| doubted == index);
        let is_true = |doubt| row.get(self.page.columns.len() + doubt) == Some("t");
        self.charset.has_garbled(text) || doubt.is_some_and(is_true)
    }

    /// `at` is the place in the row of the column, or of its alternative.
    fn text<'r>(
        &self,
        row: TextRow<'r>,
        column: &Column,
        at: usize,
        is_lossless: bool,
    ) -> anyhow::Result<Option<Cow<'r, str>>> {
        let Some(text) = row.get(at) else { return Ok(None) };
        if !is_sent_as_bytes(column, self.charset) {
            return Ok(Some(text.into()));
        }
        let bytes =
            decode::bytes(text).context("the server sent text where bytes were asked for")?;
        let text = if is_lossless {
            self.charset.decode_exactly(&bytes)
        } else {
            self.charset.decode(&bytes).into()
        };
        Ok(Some(text.into()))
    }
}

/// Another form of a column, which some sinks take in place of the usual one.
fn alternative(column: &Column) -> Option<String> {
    let value = reference(column);
    match (&*column.ty.base, &column.ty.sql) {
        (MONEY, SqlType::Other) => Some(format!("{value}::pg_catalog.numeric")),
        (MONEY, SqlType::Array(element)) if **element == SqlType::Other => {
            Some(format!("{value}::pg_catalog.numeric[]"))
        }
        // JSON keeps no bounds, so this is the text of any array that is more than a list.
        (COMPOSITE, SqlType::Array(_)) => Some(format!(
            "CASE WHEN pg_catalog.array_dims({value}) OPERATOR(pg_catalog.!~) '^.1:[0-9]+.$' THEN {value} END"
        )),
        _ => None,
    }
}

/// A value of the column, in the form in which it is sent.
fn transferred(value: String, column: &Column, charset: Charset) -> String {
    if !is_sent_as_bytes(column, charset) {
        return value;
    }
    unless_null(&value, &format!("pg_catalog.convert_to(pg_catalog.concat({value}), 'SQL_ASCII')"))
}

/// If two values of a column can reach the client as the same text: the condition that is true of
/// a value which that text would not give back.
fn doubt(column: &Column, charset: Charset) -> Option<String> {
    let value = reference(column);
    let text = format!("pg_catalog.concat({value})");
    let bytes = |text: &str, encoding| format!("pg_catalog.convert_to({text}, '{encoding}')");
    let differ = |left: String, right| format!("{left} OPERATOR(pg_catalog.<>) {right}");
    let conversion = (charset.has_twins && column.ty.sql.is_text()).then(|| {
        let returned = format!("pg_catalog.convert_from({}, 'UTF8')", bytes(&text, "UTF8"));
        differ(bytes(&returned, "SQL_ASCII"), bytes(&text, "SQL_ASCII"))
    });
    // Its text leaves out the brackets in `a & (b & c)`.
    let grouping =
        (column.ty.base == "tsquery").then(|| differ(format!("{text}::pg_catalog.tsquery"), value));
    [conversion, grouping]
        .into_iter()
        .flatten()
        .reduce(|first, second| format!("{first} OR {second}"))
}

/// The driver gives no access to the bytes of text, so they are selected as a `bytea`.
fn is_sent_as_bytes(column: &Column, charset: Charset) -> bool {
    charset.is_decoded_here() && (column.ty.sql.element().is_text() || column.ty.sql.is_untyped())
}
