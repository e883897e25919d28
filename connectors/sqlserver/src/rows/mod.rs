//! Reads rows, one statement a page.

mod encode;
mod query;
mod temporal;

use async_trait::async_trait;
use discovery_core::TableName;
use discovery_core::backend::{
    ColumnDefinition, Connection, Definition, Hold, Page, Reader, RowSink,
};
use itertools::Itertools;
use jiff::tz::TimeZone;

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
                labels: Vec::new(),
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
        let mut last = Vec::new();
        let accept = |row: tiberius::Row| {
            last = row.into_iter().collect_vec();
            sink.accept(&|index, encoder| {
                encode::value(&page.columns[index].ty, &last[index], &self.zone, encoder)
            })
        };
        self.link.stream(query, accept).await?;
        if last.is_empty() {
            return Ok(Vec::new());
        }
        page.key.iter().map(|&index| encode::exact(&last[index])).collect()
    }
}

/// TDS has no goodbye. A session, and any batch in it, ends with its connection.
impl Connection for SqlServerReader {}
