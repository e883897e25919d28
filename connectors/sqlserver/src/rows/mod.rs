//! Reads rows, one statement a page.

mod encode;
mod query;
mod temporal;

use std::collections::HashMap;

use async_trait::async_trait;
use discovery_core::TableName;
use discovery_core::backend::{Connection, Page, Reader, RowSink};
use itertools::Itertools;
use jiff::tz::TimeZone;

use crate::link::{Link, Row};

pub(crate) struct SqlServerReader {
    pub link: Link,
    /// The time zone of the types that have no offset.
    pub zone: TimeZone,
}

#[async_trait]
impl Reader for SqlServerReader {
    async fn read(&self, page: &Page<'_>, sink: &mut dyn RowSink) -> anyhow::Result<Vec<String>> {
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

    async fn collations(&self, table: &TableName) -> anyhow::Result<HashMap<String, String>> {
        let (schema, table) = (&*table.schema, &*table.table);
        let decode = |row: &Row| {
            Ok((row.get::<&str>(0)?.into(), row.optional::<&str>(1)?.unwrap_or_default().into()))
        };
        let rows = self
            .link
            .rows(include_str!("../../sql/collations.sql"), &[&schema, &table], decode)
            .await?;
        Ok(rows.into_iter().collect())
    }
}

/// TDS has no goodbye. A session, and any batch in it, ends with its connection.
impl Connection for SqlServerReader {}
