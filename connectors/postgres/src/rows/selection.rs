//! What a page selects for each column, and how to get the column's value back from a row.

use std::borrow::Cow;

use anyhow::{Context, ensure};
use connector_common::advice;
use discovery_core::backend::{Encoder, Page};
use discovery_core::{Column, ValueType};
use tokio_postgres::SimpleQueryRow;

use super::composites::Composites;
use super::encode;
use super::query::{reference, unless_null};
use crate::charset::Charset;
use crate::type_map::COMPOSITE;

pub(super) struct Selection<'p> {
    page: &'p Page<'p>,
    charset: Charset,
    /// One for each of the page's columns.
    pub expressions: Vec<String>,
}

impl<'p> Selection<'p> {
    pub fn new(page: &'p Page<'p>, composites: &Composites, charset: Charset) -> Self {
        let select = |column: &&Column| {
            let value = match &column.ty.value {
                _ if column.ty.base == COMPOSITE => composites.to_json(column),
                // Some types separate their elements by something other than a comma.
                ValueType::Array(element)
                    if column.ty.base == "box" || **element == ValueType::UNTYPED =>
                {
                    format!("{}::pg_catalog.text[]", reference(column))
                }
                _ => reference(column),
            };
            if !is_sent_as_bytes(column, charset) {
                return value;
            }
            let bytes = format!("pg_catalog.convert_to(pg_catalog.concat({value}), 'SQL_ASCII')");
            unless_null(&reference(column), &bytes)
        };
        Self { page, charset, expressions: page.columns.iter().map(select).collect() }
    }

    pub fn write(
        &self,
        row: &SimpleQueryRow,
        index: usize,
        json: &mut Encoder<'_>,
    ) -> anyhow::Result<()> {
        let (text, ty) = (self.text(row, index)?, &self.page.columns[index].ty);
        if json.is_key() && text.as_ref().is_some_and(|text| self.charset.has_garbled(text)) {
            json.mark_inexact();
        }
        encode::value(&ty.value, &ty.base, text.as_deref(), json)
    }

    /// The documents can have another key than the one that rows are sorted by, so this one is checked too.
    pub fn position(&self, row: &SimpleQueryRow) -> anyhow::Result<Vec<String>> {
        let part = |&index: &usize| {
            let text = self.text(row, index)?.unwrap_or_default();
            ensure!(
                !self.charset.has_garbled(&text),
                advice::inexact_position(&self.page.columns[index].name)
            );
            Ok(text.into())
        };
        self.page.key.iter().map(part).collect()
    }

    fn text<'r>(
        &self,
        row: &'r SimpleQueryRow,
        index: usize,
    ) -> anyhow::Result<Option<Cow<'r, str>>> {
        let Some(text) = row.try_get(index)? else { return Ok(None) };
        if !is_sent_as_bytes(self.page.columns[index], self.charset) {
            return Ok(Some(text.into()));
        }
        let bytes = text.strip_prefix("\\x").and_then(|digits| hex::decode(digits).ok());
        let bytes = bytes.context("the server sent text where bytes were asked for")?;
        Ok(Some(self.charset.decode(&bytes).into_owned().into()))
    }
}

/// The driver gives no access to the bytes of text, so they are selected as a `bytea`.
fn is_sent_as_bytes(column: &Column, charset: Charset) -> bool {
    charset.is_decoded_here()
        && matches!(column.ty.value.element(), ValueType::Text { .. } | ValueType::Untyped { .. })
}
