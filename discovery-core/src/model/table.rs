//! What the pipeline yields.

use super::{Column, Exposure, Key, KeyTypes, ListedTable, TableDetails, TableKind, TableName};

/// All that is known of one table, in no host's terms.
#[derive(Clone, Debug)]
pub struct Table {
    pub name: TableName,
    pub kind: TableKind,
    pub details: TableDetails,
    /// The best key, whatever the types of its columns. `None` if nothing keeps rows apart.
    pub key: Option<Key>,
}

impl Table {
    pub fn new(listed: ListedTable, mut details: TableDetails) -> Self {
        if matches!(listed.kind, TableKind::View | TableKind::Foreign) {
            // The server only guesses at a view's nulls, and does not check a foreign table's.
            details.columns.iter_mut().for_each(|column| column.nullable = true);
        }
        let key = Key::choose(&details, |_| true);
        Self { name: listed.name, kind: listed.kind, key, details }
    }

    /// The best key for an outlet that accepts only some types in one.
    pub fn key_among(&self, fits: KeyTypes) -> Option<Key> {
        let best = self.key.as_ref()?;
        if best.columns.iter().all(|&index| fits(&self.details.columns[index].ty.sql)) {
            Some(best.clone())
        } else {
            Key::choose(&self.details, fits)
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
