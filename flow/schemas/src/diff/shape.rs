//! A whole discovery, cut down to what a comparison needs.
//!
//! Column names and types repeat across tables, so each is stored once. That lets 100,000 tables
//! fit in a few tens of megabytes.

use std::borrow::Borrow;
use std::collections::{BTreeMap, HashSet};
use std::hash::Hash;
use std::sync::Arc;

use discovery_core::TableName;
use discovery_core::filter::Filter;
use discovery_core::structure::{Constraints, Kind};
use flow_binding::META;
use schema_tools::description::{
    Description, Key, {self},
};
use schema_tools::diff::SchemaMap;

use super::ColumnShape;

#[derive(Default)]
pub struct DatabaseShape {
    pub(super) tables: BTreeMap<TableName, TableShape>,
    texts: HashSet<Arc<str>>,
    shapes: HashSet<Arc<ColumnShape>>,
}

pub(super) struct TableShape {
    pub key: Box<[Arc<str>]>,
    pub columns: Vec<Column>,
}

pub(super) struct Column {
    pub name: Arc<str>,
    pub shape: Arc<ColumnShape>,
    pub nullable: bool,
}

impl DatabaseShape {
    /// Returns false if the table was already there.
    pub(super) fn insert(
        &mut self,
        [schema, table]: [String; 2],
        key: &[String],
        columns: impl Iterator<Item = (String, ColumnShape, bool)>,
    ) -> bool {
        let name = TableName::new(intern(&mut self.texts, &*schema), table);
        let key = key.iter().map(|pointer| intern(&mut self.texts, &**pointer)).collect();
        let column = |(name, shape, nullable): (String, _, _)| Column {
            name: intern(&mut self.texts, &*name),
            shape: intern(&mut self.shapes, shape),
            nullable,
        };
        let mut columns: Vec<_> = columns.map(column).collect();
        columns.shrink_to_fit();
        self.tables.insert(name, TableShape { key, columns }).is_none()
    }

    pub fn is_empty(&self) -> bool {
        self.tables.is_empty()
    }

    /// Gives its schemas the names that they have on the other side, in the names of types too.
    pub fn rename(&mut self, schemas: &SchemaMap) {
        let tables = std::mem::take(&mut self.tables).into_iter();
        self.tables = tables.filter_map(|(name, it)| Some((schemas.table(name)?, it))).collect();
        let columns = self.tables.values_mut().flat_map(|table| &mut table.columns);
        for column in columns.filter(|it| schemas.bears_on(&it.shape.source_type)) {
            let source_type = schemas.qualified(&column.shape.source_type);
            let shape = ColumnShape { source_type, ..ColumnShape::clone(&column.shape) };
            column.shape = intern(&mut self.shapes, shape);
        }
    }

    /// Drops the tables to which the map gives no name on the other side.
    pub fn keep_counterparts(&mut self, outward: &SchemaMap) {
        self.tables.retain(|name, _| outward.table(name.clone()).is_some());
    }

    pub fn names(&self) -> impl Iterator<Item = &TableName> + Clone {
        self.tables.keys()
    }

    /// As the server spells them.
    pub fn types(&self) -> impl Iterator<Item = &str> {
        self.shapes.iter().map(|shape| &*shape.source_type)
    }

    /// Bindings know only the names, types and nullability of columns, and the key.
    pub fn descriptions(&self) -> impl Iterator<Item = Description> {
        self.tables.iter().map(|(name, table)| {
            let column = |column: &Column| description::Column {
                name: column.name.to_string(),
                source_type: column.shape.source_type.clone(),
                nullable: column.nullable,
                ..description::Column::default()
            };
            let property = |pointer: &Arc<str>| {
                let name =
                    pointer.strip_prefix('/').filter(|it| it.split('/').next() != Some(META))?;
                Some(name.replace("~1", "/").replace("~0", "~"))
            };
            let key: Option<_> = table.key.iter().map(property).collect();
            Description {
                name: name.clone(),
                kind: Kind::Table,
                comment: None,
                unreadable: false,
                hides_definitions: false,
                row_security: false,
                columns: table.columns.iter().map(column).collect(),
                key: key.map(|columns| Key { columns, index: None }),
                constraints: Constraints::default(),
            }
        })
    }

    /// Drops what a filter rules out by name.
    pub fn narrow(&mut self, filter: &Filter) {
        self.tables.retain(|name, table| {
            table.columns.retain(|column| !filter.excludes_column(&column.name));
            filter.includes_name(name)
        });
    }
}

fn intern<T: Eq + Hash + ?Sized>(
    pool: &mut HashSet<Arc<T>>,
    value: impl Borrow<T> + Into<Arc<T>>,
) -> Arc<T> {
    pool.get(value.borrow()).cloned().unwrap_or_else(|| {
        let shared = value.into();
        pool.insert(shared.clone());
        shared
    })
}
