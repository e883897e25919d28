//! A table's indexes, foreign keys and size. They cost more queries, so they are fetched on request.

use super::TableName;

#[derive(Clone, Debug, Default)]
pub struct Structure {
    /// Unique or not, in any order.
    pub indexes: Vec<Index>,
    pub foreign_keys: Vec<ForeignKey>,
    /// From the server's statistics, if it has any.
    pub row_estimate: Option<u64>,
}

/// `None` stands for an expression, or a column that is excluded or hidden.
pub type ColumnNames = Vec<Option<String>>;

#[derive(Clone, Debug)]
pub struct Index {
    pub name: String,
    pub columns: ColumnNames,
    pub is_unique: bool,
    pub is_primary: bool,
    pub is_partial: bool,
}

#[derive(Clone, Debug)]
pub struct ForeignKey {
    pub name: String,
    pub columns: ColumnNames,
    pub target: TableName,
    pub target_columns: ColumnNames,
}

impl Structure {
    /// For servers that give one row for each column of an index, in order. `index` has just that column.
    pub fn add_index_part(&mut self, index: Index) {
        match self.indexes.iter_mut().find(|known| known.name == index.name) {
            Some(known) => known.columns.extend(index.columns),
            None => self.indexes.push(index),
        }
    }

    /// Like [`Self::add_index_part`].
    pub fn add_foreign_key_part(&mut self, key: ForeignKey) {
        match self.foreign_keys.iter_mut().find(|known| known.name == key.name) {
            Some(known) => {
                known.columns.extend(key.columns);
                known.target_columns.extend(key.target_columns);
            }
            None => self.foreign_keys.push(key),
        }
    }

    /// Puts it in a stable order, and blanks the columns that a filter excludes.
    pub(crate) fn tidy(&mut self, is_excluded: impl Fn(&str) -> bool) {
        self.indexes.sort_by(|a, b| (!a.is_primary, &a.name).cmp(&(!b.is_primary, &b.name)));
        self.foreign_keys.sort_by(|a, b| a.name.cmp(&b.name));
        let in_indexes = self.indexes.iter_mut().flat_map(|index| &mut index.columns);
        let in_keys = self
            .foreign_keys
            .iter_mut()
            .flat_map(|key| key.columns.iter_mut().chain(&mut key.target_columns));
        for name in in_indexes.chain(in_keys) {
            name.take_if(|name| is_excluded(name));
        }
    }
}
