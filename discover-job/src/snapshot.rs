//! A whole discovery, cut down to what a comparison needs.
//!
//! Column names and types repeat across tables, so each is stored once. That lets 100,000 tables
//! fit in a few tens of megabytes.

use std::borrow::Borrow;
use std::collections::{BTreeMap, HashSet};
use std::hash::Hash;
use std::sync::Arc;

use discovery_core::filter::Filter;
use discovery_core::{ListedTable, TableName};

#[derive(Default)]
pub struct Snapshot {
    pub(crate) tables: BTreeMap<TableName, TableShape>,
    texts: HashSet<Arc<str>>,
    shapes: HashSet<Arc<ColumnShape>>,
}

pub(crate) struct TableShape {
    pub key: Box<[Arc<str>]>,
    pub columns: Vec<Column>,
}

pub(crate) struct Column {
    pub name: Arc<str>,
    pub shape: Arc<ColumnShape>,
    pub nullable: bool,
}

/// A column's schema, without its description and nullability.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ColumnShape {
    pub source_type: String,
    /// Sorted. Empty for an untyped column.
    pub types: Vec<String>,
    pub format: Option<String>,
    pub content_encoding: Option<String>,
    pub max_length: Option<u64>,
    pub items: Option<Box<ColumnShape>>,
}

impl Snapshot {
    /// Returns false if the table was already there.
    pub(crate) fn insert(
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

    /// Drops what a filter rules out by name.
    pub fn narrow(&mut self, filter: &Filter) {
        self.tables.retain(|name, table| {
            table.columns.retain(|column| !filter.excludes_column(&column.name));
            filter.judge(&ListedTable::new(name.clone(), 0)).is_included()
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
