//! The name of each table's file in a folder. It is safe on any file system, and the table's own.

use std::collections::HashSet;

use itertools::Itertools;

use super::{TableName, fold_name};

/// Two of these and a suffix fit the 255 bytes that file systems allow.
const MAX_PART_BYTES: usize = 110;
const SUFFIX_BYTES: usize = 8;

pub struct FileNames {
    /// The stems that several tables would share on a file system that ignores case.
    contested: HashSet<String>,
}

impl FileNames {
    pub fn new<'t>(tables: impl Iterator<Item = &'t TableName>) -> Self {
        let stems = tables.filter_map(plain_stem).map(|stem| fold_name(&stem).into_owned());
        Self { contested: stems.duplicates().collect() }
    }

    pub fn of(&self, table: &TableName, extension: &str) -> String {
        format!("{}.{extension}", self.stem(table))
    }

    /// A plain stem has one dot and a suffixed one two, so the two kinds never meet.
    pub fn stem(&self, table: &TableName) -> String {
        let is_own = |stem: &String| {
            let folded = fold_name(stem);
            folded == *stem || !self.contested.contains(&*folded)
        };
        plain_stem(table).filter(is_own).unwrap_or_else(|| Self::suffixed_stem(table))
    }

    /// The name that a table gets when it cannot have its plain one.
    pub fn suffixed(table: &TableName, extension: &str) -> String {
        format!("{}.{extension}", Self::suffixed_stem(table))
    }

    pub fn suffixed_stem(table: &TableName) -> String {
        let suffix = table.digest().into_iter().take(SUFFIX_BYTES).format("");
        format!("{}.{}.{suffix:02x}", safe(&table.schema), safe(&table.table))
    }
}

/// `None` if the name cannot be kept as it is.
fn plain_stem(table: &TableName) -> Option<String> {
    let is_safe = |part: &str| safe(part) == part;
    (is_safe(&table.schema) && is_safe(&table.table))
        .then(|| format!("{}.{}", table.schema, table.table))
}

fn safe(part: &str) -> String {
    // A name that starts with a dash would pass for a flag.
    let keep =
        |(at, c): (usize, char)| if c.is_alphanumeric() || c == '-' && at > 0 { c } else { '_' };
    let mut part: String = part.char_indices().map(keep).pad_using(1, |_| '_').collect();
    part.truncate(part.floor_char_boundary(MAX_PART_BYTES));
    part
}
