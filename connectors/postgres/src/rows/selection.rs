//! What a page selects for each column, and how to get the column's value back from a row.

use std::borrow::Cow;

use anyhow::ensure;
use connector_common::advice;
use discovery_core::backend::{Page, Value, ValueSink};
use discovery_core::{Column, JsonFormat, SqlType};

use super::array::Brackets;
use super::batch::RawRow;
use super::binary;
use super::composites::Composites;
use super::decode::Decoder;
use super::spelling::{reference, unless_null};
use crate::charset::Charset;
use crate::type_map::COMPOSITE;

const MONEY: &str = "money";

pub(super) struct Selection<'p> {
    page: &'p Page<'p>,
    charset: Charset,
    /// One for each of the page's columns.
    forms: Vec<Form>,
    /// One for each of the page's columns, and then their doubts and alternatives.
    pub expressions: Vec<String>,
}

/// How a column's values arrive.
enum Form {
    Binary(binary::Decode),
    /// Each is its exact text, as in most databases.
    Text(Decoder),
    /// The indexes are those of its [`doubt`] and its [`alternative`] among the expressions.
    Delicate {
        decoder: Decoder,
        doubt: Option<usize>,
        alternative: Option<usize>,
    },
}

/// How a long value can be cut.
pub(super) enum Slicing<'s> {
    None,
    Bytes,
    /// It starts after so many bytes.
    Text {
        skip: u64,
    },
    Elements(&'s Decoder, Brackets),
}

impl<'p> Selection<'p> {
    pub fn new(
        page: &'p Page<'p>,
        composites: &Composites,
        charset: Charset,
        is_in_utc: bool,
    ) -> Self {
        let (mut forms, mut expressions, mut extras) = (Vec::new(), Vec::new(), Vec::new());
        for (index, column) in page.columns.iter().enumerate() {
            let (is_key, as_bytes) = (page.key.contains(&index), is_sent_as_bytes(column, charset));
            // A position is the server's text, and only an integer's is beyond doubt.
            let may_be_binary =
                !as_bytes && (!is_key || matches!(column.ty.sql, SqlType::Integer { .. }));
            if let Some(decode) = binary::decoder(&column.ty, is_in_utc).filter(|_| may_be_binary) {
                forms.push(Form::Binary(decode));
                expressions.push(reference(column));
                continue;
            }
            let mut add = |extra| {
                extras.push(extra);
                page.columns.len() + extras.len() - 1
            };
            let doubt = doubt(column, charset).filter(|_| is_key).map(&mut add);
            let alternative =
                alternative(column, composites).map(|it| add(as_text(&it, &it, as_bytes)));
            let decoder = Decoder::of(&column.ty);
            forms.push(match (doubt, alternative, as_bytes) {
                (None, None, false) => Form::Text(decoder),
                _ => Form::Delicate { decoder, doubt, alternative },
            });
            expressions.push(text_of(column, composites, as_bytes));
        }
        expressions.extend(extras);
        Self { page, charset, forms, expressions }
    }

    #[inline]
    pub fn write(
        &self,
        row: RawRow<'_>,
        index: usize,
        sink: &mut dyn ValueSink,
    ) -> anyhow::Result<()> {
        let written = match (row.get(index), &self.forms[index]) {
            (None, _) => sink.push(Value::Null).ok(),
            (Some(bytes), Form::Binary(decode)) => decode(bytes, sink),
            (Some(bytes), Form::Text(decoder)) => decoder.push(str::from_utf8(bytes)?, sink),
            (Some(bytes), Form::Delicate { decoder, alternative, .. }) => self.write_with_care(
                row,
                index,
                (bytes, alternative.and_then(|at| row.get(at))),
                decoder,
                sink,
            )?,
        };
        written.ok_or_else(advice::retyped_meanwhile)
    }

    fn write_with_care(
        &self,
        row: RawRow<'_>,
        index: usize,
        (bytes, alternative): (&[u8], Option<&[u8]>),
        decoder: &Decoder,
        sink: &mut dyn ValueSink,
    ) -> anyhow::Result<Option<()>> {
        let (column, is_lossless) =
            (self.page.columns[index], sink.is_lossless() && !sink.is_key());
        match alternative.map(|bytes| self.text(bytes, column, is_lossless)).transpose()? {
            Some(amount) if column.ty.base == MONEY && !sink.localizes_money() => {
                return Ok(decoder.push(&amount, sink));
            }
            Some(_) if column.ty.base == MONEY => {}
            Some(text) if sink.is_lossless() => return Ok(sink.push(Value::Text(&text)).ok()),
            Some(_) => sink.mark_inexact(),
            None => {}
        }
        let text = self.text(bytes, column, is_lossless)?;
        let written = decoder.push(&text, sink);
        if !is_lossless && self.is_inexact(row, index, &text) {
            sink.mark_inexact();
        }
        Ok(written)
    }

    /// The documents can have another key than the one that rows are sorted by, so this one is checked too.
    pub fn position(&self, row: RawRow<'_>) -> anyhow::Result<Vec<String>> {
        let part = |&index: &usize| {
            let (column, bytes) = (self.page.columns[index], row.get(index).unwrap_or_default());
            if let Form::Binary(_) = self.forms[index] {
                return Ok(binary::integer(bytes).map(|it| it.to_string()).unwrap_or_default());
            }
            let text = self.text(bytes, column, false)?;
            ensure!(!self.is_inexact(row, index, &text), advice::inexact_position(&column.name));
            Ok(text.into())
        };
        self.page.key.iter().map(part).collect()
    }

    /// The indexes of all expressions that a column's value is made from.
    pub fn places_of(&self, index: usize) -> impl Iterator<Item = usize> {
        let extras = match self.forms[index] {
            Form::Delicate { doubt, alternative, .. } => [doubt, alternative],
            _ => [None; 2],
        };
        extras.into_iter().flatten().chain([index])
    }

    pub fn places_of_key(&self) -> impl Iterator<Item = usize> {
        self.page.key.iter().flat_map(|&index| self.places_of(index))
    }

    /// The one among those that a lossless sink gets.
    pub fn exact_place(&self, index: usize, has_value: impl Fn(usize) -> bool) -> usize {
        match self.forms[index] {
            Form::Delicate { alternative: Some(place), .. } if has_value(place) => place,
            _ => index,
        }
    }

    /// Takes the column's [`Self::exact_place`], and the first bytes there.
    pub fn slicing(&self, index: usize, place: usize, opening: [u8; 2]) -> Slicing<'_> {
        let ty = &self.page.columns[index].ty;
        match (&self.forms[index], &ty.sql) {
            (Form::Binary(_), SqlType::Binary { .. }) => Slicing::Bytes,
            (Form::Binary(_), SqlType::Json(_)) => Slicing::Text { skip: 1 },
            (Form::Binary(_), _) => Slicing::None,
            _ if place != index && ty.base != MONEY => Slicing::Text { skip: 0 },
            (Form::Text(decoder) | Form::Delicate { decoder, .. }, _) => decoder.slicing(opening),
        }
    }

    pub fn exact_text<'r>(&self, bytes: &'r [u8], index: usize) -> anyhow::Result<Cow<'r, str>> {
        self.text(bytes, self.page.columns[index], true)
    }

    fn is_inexact(&self, row: RawRow<'_>, index: usize, text: &str) -> bool {
        let is_true = |at| row.get(at) == Some(&[1]);
        self.charset.has_garbled(text)
            || matches!(self.forms[index], Form::Delicate { doubt: Some(at), .. } if is_true(at))
    }

    fn text<'r>(
        &self,
        bytes: &'r [u8],
        column: &Column,
        is_lossless: bool,
    ) -> anyhow::Result<Cow<'r, str>> {
        Ok(match is_sent_as_bytes(column, self.charset) {
            false => str::from_utf8(bytes)?.into(),
            true if is_lossless => self.charset.decode_exactly(bytes).into(),
            true => self.charset.decode(bytes),
        })
    }
}

fn text_of(column: &Column, composites: &Composites, as_bytes: bool) -> String {
    let own = reference(column);
    let value = match &column.ty.sql {
        _ if column.ty.base == COMPOSITE => composites.to_json(column),
        // Their binary form is their text.
        SqlType::Text { .. } | SqlType::Json(Some(JsonFormat::Text)) if !as_bytes => return own,
        // Some types separate their elements by something other than a comma.
        SqlType::Array(element)
            if column.ty.base == "box" || matches!(**element, SqlType::Unknown { .. }) =>
        {
            format!("{own}::pg_catalog.text[]")
        }
        _ => own.clone(),
    };
    as_text(&value, &own, as_bytes)
}

/// Another form of a column, which some sinks take in place of the usual one.
fn alternative(column: &Column, composites: &Composites) -> Option<String> {
    let value = reference(column);
    match (&*column.ty.base, &column.ty.sql) {
        (MONEY, SqlType::Other) => Some(format!("{value}::pg_catalog.numeric")),
        (MONEY, SqlType::Array(element)) if **element == SqlType::Other => {
            Some(format!("{value}::pg_catalog.numeric[]"))
        }
        (COMPOSITE, _) => {
            composites.ambiguity(column).map(|it| format!("CASE WHEN {it} THEN {value} END"))
        }
        _ => None,
    }
}

/// The server's own text for a value, unless its `source` is null. A cast to `text` may give another.
fn as_text(value: &str, source: &str, as_bytes: bool) -> String {
    let text = format!("pg_catalog.concat({value})");
    let text = if as_bytes { format!("pg_catalog.convert_to({text}, 'SQL_ASCII')") } else { text };
    unless_null(source, &text)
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

/// The server would convert text, so its bytes are selected as a `bytea`.
fn is_sent_as_bytes(column: &Column, charset: Charset) -> bool {
    charset.is_decoded_here() && (column.ty.sql.element().is_text() || column.ty.sql.is_untyped())
}
