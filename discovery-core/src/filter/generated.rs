//! Excludes the generated columns that would give an excluded one away, as `upper(ssn)` does.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, PoisonError};

use tracing::warn;

use super::rules::Rules;
use crate::model::structure::{HIDDEN, Structure, mentions};
use crate::model::{Column, Exposure, TableDetails, TableName};

#[derive(Debug)]
pub(crate) struct GeneratedColumns {
    exclusions: Arc<Rules>,
    /// By table and column, without the schema, since thousands of tenants may have the same.
    announced: Mutex<HashSet<(Box<str>, String)>>,
}

impl GeneratedColumns {
    pub(super) fn new(exclusions: Arc<Rules>) -> Self {
        Self { exclusions, announced: Mutex::default() }
    }

    fn is_excluded(&self, column: &Column) -> bool {
        column.exposure == Exposure::Excluded
            || self.exclusions.first_match(column.name.as_bytes()).is_some()
    }

    /// Whether the table's formulas are worth fetching.
    pub fn may_reveal(&self, TableDetails { columns, .. }: &TableDetails) -> bool {
        columns.iter().any(|it| it.is_generated && !self.is_excluded(it))
            && columns.iter().any(|it| self.is_excluded(it))
    }

    /// One generated column can be made from another, so this goes on until it finds no more.
    pub fn exclude(&self, table: &TableName, details: &mut TableDetails, structure: &Structure) {
        while let Some((index, cause)) = self.next_to_exclude(&details.columns, structure) {
            let column = &mut details.columns[index];
            column.exposure = Exposure::Excluded;
            let mut announced = self.announced.lock().unwrap_or_else(PoisonError::into_inner);
            if announced.insert((table.table.clone(), column.name.clone())) {
                warn!("the column {:?} of {table} is left out too, because {cause}", column.name);
            }
        }
    }

    fn next_to_exclude(
        &self,
        columns: &[Column],
        structure: &Structure,
    ) -> Option<(usize, String)> {
        let cause = |column: &Column| {
            let formula = structure.traits.get(&column.name).and_then(|it| it.generated.as_ref());
            let Some(formula) = formula.filter(|formula| *formula != HIDDEN) else {
                return Some(
                    "it may be generated from an excluded column; grant VIEW DEFINITION to settle that".into(),
                );
            };
            // MySQL and SQL Server take a column's name in any case.
            let formula = formula.to_lowercase();
            let is_used = |it: &&Column| mentions(&formula, &[it.name.to_lowercase()]);
            let used = columns.iter().filter(|it| self.is_excluded(it)).find(is_used)?;
            Some(format!("it is generated from the excluded column {:?}", used.name))
        };
        (columns.iter().enumerate())
            .filter(|(_, column)| column.is_generated && !self.is_excluded(column))
            .find_map(|(index, column)| Some((index, cause(column)?)))
    }
}
