//! What the pipeline yields.

use std::sync::Arc;

use super::{
    AppliedRules, Column, ColumnType, Exposure, HashKey, Hashing, Key, KeyTypes, ListedTable,
    SqlType, TableDetails, TableKind, TableName,
};

/// All that is known of one table, in no host's terms.
#[derive(Clone, Debug)]
pub struct Table {
    pub name: TableName,
    pub kind: TableKind,
    pub details: TableDetails,
    /// The best key, whatever the types of its columns. `None` if nothing keeps rows apart.
    pub key: Option<Key>,
    pub rules: AppliedRules,
}

impl Table {
    pub fn new(listed: ListedTable, mut details: TableDetails) -> Self {
        if matches!(listed.kind, TableKind::View | TableKind::Foreign) {
            // The server only guesses at a view's nulls, and does not check a foreign table's.
            details.columns.iter_mut().for_each(|column| column.nullable = true);
        }
        let key = Key::choose(&details, |_| true);
        Self { name: listed.name, kind: listed.kind, key, details, rules: AppliedRules::default() }
    }

    /// Gives these columns the type of their hashes, which is all that an outlet may know of them.
    pub(crate) fn hash(&mut self, columns: Vec<usize>, key: HashKey) {
        let stored = self.clone();
        let ty = Arc::new(ColumnType::new("char(64)", "char", SqlType::Hash));
        for &index in &columns {
            self.details.columns[index].ty = ty.clone();
        }
        self.rules.hashing = Some(Hashing { key, columns, stored }.into());
    }

    /// The same table, in which a hashed column has its type on the server.
    pub fn as_stored(&self) -> &Self {
        self.rules.hashing.as_ref().map_or(self, |hashing| &hashing.stored)
    }

    /// The best key for an outlet that accepts only some types in one.
    pub fn key_among(&self, fits: KeyTypes) -> Option<Key> {
        let Self { key, details, .. } = self.as_stored();
        let best = key.as_ref()?;
        if best.columns.iter().all(|&index| fits(&details.columns[index].ty.sql)) {
            Some(best.clone())
        } else {
            Key::choose(details, fits)
        }
    }

    /// The columns that no filter excludes, each with its index in the table.
    pub fn columns(&self) -> impl Iterator<Item = (usize, &Column)> {
        let columns = self.details.columns.iter().enumerate();
        columns.filter(|(_, column)| column.exposure != Exposure::Excluded)
    }

    /// Those of [`Self::columns`] that the login may select.
    pub fn readable_columns(&self) -> impl Iterator<Item = (usize, &Column)> {
        self.columns().filter(|(_, column)| column.exposure != Exposure::Unreadable)
    }
}
