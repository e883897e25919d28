//! Reads rows, one statement a page.

mod encode;
mod query;
mod temporal;

use async_trait::async_trait;
use discovery_core::TableName;
use discovery_core::backend::{
    ColumnDefinition, Connection, Definition, Encoder, Hold, Page, Reader, RowSink,
};
use itertools::Itertools;
use jiff::tz::TimeZone;
use tiberius::ColumnData;

use crate::details;
use crate::link::{Link, Row};
use crate::types::Types;

pub(crate) struct SqlServerReader {
    pub link: Link,
    pub types: Types,
    /// The time zone of the types that have no offset.
    pub zone: TimeZone,
}

#[async_trait]
impl Reader for SqlServerReader {
    /// Takes no lock, because any that outlasts a statement would also keep writers waiting.
    async fn hold(&self, table: &TableName) -> anyhow::Result<(Definition, Box<dyn Hold + '_>)> {
        let (schema, table) = (&*table.schema, &*table.table);
        let decode = |row: &Row| {
            let column = details::column(row, &self.types)?;
            let definition = ColumnDefinition {
                spelling: column.ty.spelling.clone(),
                nullable: column.nullable,
                collation: row.optional::<&str>(0)?.unwrap_or_default().into(),
                ..ColumnDefinition::default()
            };
            Ok((column.name, definition))
        };
        let sql = include_str!("../../sql/definition.sql");
        let columns = self.link.rows(sql, &[&schema, &table], decode).await?;
        Ok((columns.into_iter().collect(), Box::new(self)))
    }
}

#[async_trait]
impl Hold for &SqlServerReader {
    async fn read(
        self: Box<Self>,
        page: &Page<'_>,
        sink: &mut dyn RowSink,
    ) -> anyhow::Result<Vec<String>> {
        let query = query::select(page)?;
        let position = |row: &[ColumnData<'static>]| {
            page.key.iter().map(|&index| encode::exact(&row[index])).collect()
        };
        let mut last = None;
        let accept = |row: tiberius::Row| {
            let row = last.insert(row.into_iter().collect_vec());
            let write = |index: usize, encoder: &mut Encoder<'_>| {
                encode::value(&page.columns[index].ty, &row[index], &self.zone, encoder)
            };
            sink.accept(&write, &|| position(row))
        };
        self.link.stream(query, accept).await?;
        last.map_or(Ok(Vec::new()), |last| position(&last))
    }
}

/// TDS has no goodbye. A session, and any batch in it, ends with its connection.
impl Connection for SqlServerReader {}
