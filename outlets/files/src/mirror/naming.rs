//! The name of each table's folder. Once it has one, it keeps it.

use std::collections::{HashMap, HashSet};

use discovery_core::{FileNames, TableName, fold_name};

use super::manifest::TableCopy;

pub struct FolderNames<'n> {
    fresh: FileNames,
    kept: HashMap<&'n TableName, &'n str>,
    /// Those, as a file system that ignores case sees them.
    taken: HashSet<String>,
}

impl<'n> FolderNames<'n> {
    pub fn new<'t>(
        tables: impl Iterator<Item = &'t TableName>,
        copies: impl Iterator<Item = &'n TableCopy>,
    ) -> Self {
        let kept: HashMap<_, _> = copies.map(|copy| (&copy.name, &*copy.folder)).collect();
        let taken = kept.values().map(|folder| fold_name(folder).into_owned()).collect();
        Self { fresh: FileNames::new(tables), kept, taken }
    }

    pub fn of(&self, table: &TableName) -> String {
        match (self.kept.get(table), self.fresh.stem(table)) {
            (Some(&folder), _) => folder.into(),
            (None, stem) if self.taken.contains(&*fold_name(&stem)) => {
                FileNames::suffixed_stem(table)
            }
            (None, stem) => stem,
        }
    }
}
