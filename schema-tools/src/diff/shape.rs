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
