//! Turns the rows of a listing into tables.

use std::sync::Arc;

use discovery_core::{ListedTable, Owner, TableKind, TableName};

use crate::row::Row;
use crate::worker::Sink;

pub(crate) const SYSTEM_SCHEMAS: [&str; 6] = [
    "information_schema",
    "mysql",
    "mysql_innodb_cluster_metadata",
    "ndbinfo",
    "performance_schema",
    "sys",
];

/// `None` for what is neither a table nor a view. A row without a type is taken for a table.
pub(crate) fn kind(row: &Row) -> Option<TableKind> {
    match &*row.text(2) {
        "VIEW" | "SYSTEM VIEW" => Some(TableKind::View),
        "TEMPORARY" => Some(TableKind::Temporary),
        "SEQUENCE" => None,
        _ => Some(TableKind::Table),
    }
}

#[derive(Default)]
pub(crate) struct Tables(pub Vec<ListedTable>);

impl Sink for Tables {
    fn accept(&mut self, _: usize, row: &Row) -> anyhow::Result<()> {
        let Some(kind) = kind(row) else { return Ok(()) };
        let (schema, table) = (row.text(0), row.text(1));
        let owner =
            if SYSTEM_SCHEMAS.contains(&&*schema) { Owner::SystemSchema } else { Owner::User };
        let previous =
            self.0.last().map(|table| &table.name.schema).filter(|previous| ***previous == *schema);
        let schema: Arc<str> = previous.cloned().unwrap_or_else(|| schema.into());
        self.0.push(ListedTable {
            kind,
            owner,
            ..ListedTable::new(TableName::new(schema, table), 0)
        });
        Ok(())
    }
}
