//! Gathers the catalog's rows about some tables, and makes each table's details from them.

use std::collections::HashMap;
use std::sync::Arc;

use discovery_core::{
    Column, ColumnType, Exposure, KeyFlaw, KeyOrigin, KeyPart, SqlType, TableDetails, TableName,
    UniqueKey,
};
use itertools::Itertools;

use crate::row::Row;
use crate::targeting::{Template, identifier};
use crate::type_map::column_type;
use crate::worker::Sink;

/// These engines show the keys that they were given, but leave the rows to other tables.
const ENGINES_WITHOUT_UNIQUENESS: [&str; 5] =
    ["MRG_MYISAM", "FEDERATED", "CONNECT", "SPIDER", "SPHINX"];

#[derive(Clone, Copy)]
pub(crate) enum Query {
    Tables,
    Columns,
    UniqueIndexes,
    JsonChecks,
}

impl Query {
    pub fn template(self) -> Template {
        match self {
            Self::Tables => Template::new(include_str!("../sql/tables.sql")),
            Self::Columns => Template::new(include_str!("../sql/columns.sql")).with_long_text(),
            Self::UniqueIndexes => Template::new(include_str!("../sql/unique_indexes.sql")),
            Self::JsonChecks => Template::new(include_str!("../sql/json_checks.sql"))
                .with_schema_column("constraint_schema"),
        }
    }
}

pub(crate) struct Drafts {
    /// What each statement of the request is.
    pub queries: &'static [Query],
    /// In the order of the names.
    pub tables: Vec<Draft>,
    names: Vec<TableName>,
    /// Rows of one table come together, so the search starts at the last one found.
    current: usize,
    types: HashMap<String, Arc<ColumnType>>,
}

#[derive(Default)]
pub(crate) struct Draft {
    table: Option<TableRow>,
    /// With their ordinal positions.
    columns: Vec<(u32, Column)>,
    key_parts: Vec<KeyPartRow>,
    /// The columns that say they are in a unique index.
    marked_as_key: Vec<String>,
    row_end_column: Option<String>,
    json_checks: Vec<String>,
}

#[derive(Default)]
struct TableRow {
    comment: Option<String>,
    is_system_versioned: bool,
    flaw: Option<KeyFlaw>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct KeyPartRow {
    index: String,
    position: u32,
    /// `None` for an expression.
    column: Option<String>,
}

impl Drafts {
    pub fn new(names: &[&TableName], queries: &'static [Query]) -> Self {
        Self {
            queries,
            tables: names.iter().map(|_| Draft::default()).collect(),
            names: names.iter().copied().cloned().collect(),
            current: 0,
            types: HashMap::new(),
        }
    }

    fn column_type(&mut self, spelling: &str) -> Arc<ColumnType> {
        if let Some(known) = self.types.get(spelling) {
            return known.clone();
        }
        let new = Arc::new(column_type(spelling));
        self.types.insert(spelling.into(), new.clone());
        new
    }
}

impl Sink for Drafts {
    fn accept(&mut self, statement: usize, row: &Row) -> anyhow::Result<()> {
        let (schema, table) = (row.text(0), row.text(1));
        let is_it = |&position: &usize| {
            *self.names[position].table == *table && *self.names[position].schema == *schema
        };
        // The server also returns tables whose names differ only in case or accents.
        let Some(position) = (self.current..self.names.len()).chain(0..self.current).find(is_it)
        else {
            return Ok(());
        };
        self.current = position;

        match self.queries[statement] {
            Query::Tables => self.tables[position].table = Some(TableRow::decode(row)),
            Query::Columns => {
                let column = Column {
                    name: row.text(3).into(),
                    ty: self.column_type(&row.text(4)),
                    nullable: row.flag(5),
                    is_generated: row.flag(10),
                    exposure: if row.flag(6) { Exposure::Readable } else { Exposure::Unreadable },
                    comment: row.optional_text(7),
                };
                let draft = &mut self.tables[position];
                if row.flag(8) {
                    draft.row_end_column = Some(column.name.clone());
                }
                if row.flag(9) {
                    draft.marked_as_key.push(column.name.clone());
                }
                draft.columns.push((row.number(2)?, column));
            }
            Query::UniqueIndexes => self.tables[position].key_parts.push(KeyPartRow {
                index: row.text(2).into(),
                position: row.number(3)?,
                column: row.optional_text(4),
            }),
            Query::JsonChecks => self.tables[position].json_checks.push(row.text(2).into()),
        }
        Ok(())
    }
}

impl TableRow {
    fn decode(row: &Row) -> Self {
        let (kind, engine) = (row.text(2), row.text(3));
        let is_unenforced =
            ENGINES_WITHOUT_UNIQUENESS.iter().any(|name| name.eq_ignore_ascii_case(&engine));
        Self {
            // For a view or a broken table, which has no engine, the server puts its own note here.
            comment: row.optional_text(4).filter(|_| !engine.is_empty()),
            is_system_versioned: kind == "SYSTEM VERSIONED",
            flaw: is_unenforced.then_some(KeyFlaw::NotEnforced),
        }
    }
}

impl Draft {
    pub fn exists(&self) -> bool {
        self.table.is_some()
    }

    pub fn has_columns(&self) -> bool {
        !self.columns.is_empty()
    }

    pub fn has_longtext(&self) -> bool {
        self.columns.iter().any(|(_, column)| column.ty.base == "longtext")
    }

    pub fn missing_key_columns(&self) -> impl Iterator<Item = &str> {
        let names = self.key_parts.iter().filter_map(|part| part.column.as_deref());
        names.filter(|name| !self.is_row_end(name) && self.position_of(name).is_none())
    }

    pub fn lacks_an_index(&self) -> bool {
        let is_indexed =
            |name| self.key_parts.iter().any(|part| part.column.as_ref() == Some(name));
        !self.marked_as_key.iter().all(is_indexed)
    }

    /// `fault` is the server's reason why the table cannot be opened, if it gave one.
    pub fn finish(mut self, fault: Option<String>) -> TableDetails {
        // A server can return a table twice, for two names that it takes to be the same.
        self.columns.sort_unstable_by_key(|&(ordinal, _)| ordinal);
        self.columns.dedup_by_key(|&mut (ordinal, _)| ordinal);
        self.key_parts.sort_unstable();
        let unique_keys = self
            .key_parts
            .chunk_by(|a, b| a.index == b.index)
            .map(|parts| self.unique_key(parts))
            .collect();

        let mut columns = self.columns.into_iter().map(|(_, column)| column).collect_vec();
        let is_denied = columns.iter().all(|column| column.exposure == Exposure::Unreadable);
        for column in &mut columns {
            if is_denied {
                // A table that cannot be read at all is described as it would be after a grant.
                column.exposure = Exposure::Readable;
            }
            if is_json(column, &self.json_checks) {
                column.ty = Arc::new(ColumnType {
                    sql: SqlType::Json(None),
                    ..ColumnType::clone(&column.ty)
                });
            }
        }
        TableDetails {
            hidden_cursor: None,
            comment: self.table.unwrap_or_default().comment,
            columns,
            unique_keys,
            denial: fault.or_else(|| is_denied.then(|| "the login needs SELECT on it".into())),
            ..TableDetails::default()
        }
    }

    fn unique_key(&self, rows: &[KeyPartRow]) -> UniqueKey {
        let parts = rows
            .iter()
            .map(|row| row.column.as_deref())
            .filter(|name| !name.is_some_and(|name| self.is_row_end(name)))
            .map(|name| {
                name.and_then(|name| self.position_of(name))
                    .map_or(KeyPart::Opaque, KeyPart::Column)
            });
        UniqueKey {
            origin: match rows[0].index.as_str() {
                "PRIMARY" => KeyOrigin::Primary,
                name => KeyOrigin::Index(name.into()),
            },
            parts: parts.collect(),
            flaw: self.table.as_ref().and_then(|table| table.flaw),
        }
    }

    fn position_of(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|(_, column)| column.name == name)
    }

    /// MariaDB adds this column to each key of a versioned table. All current rows share its value.
    fn is_row_end(&self, name: &str) -> bool {
        self.table.as_ref().is_some_and(|table| table.is_system_versioned)
            && name == self.row_end_column.as_deref().unwrap_or("row_end")
    }
}

fn is_json(column: &Column, checks: &[String]) -> bool {
    column.ty.base == "longtext"
        && checks.contains(&format!("json_valid({})", identifier(&column.name)))
}
