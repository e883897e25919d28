//! Excludes the generated columns that would give a withheld one away, as `upper(ssn)` does.

use std::sync::Arc;

use tracing::warn;

use super::rules::Rules;
use super::{Matched, TableRules};
use crate::model::structure::{HIDDEN, Structure, mentions};
use crate::model::{Column, Exposure, TableDetails, TableName};

#[derive(Clone, Debug)]
pub(crate) struct GeneratedColumns {
    exclusions: Arc<Rules>,
    rules: Arc<TableRules>,
}

impl GeneratedColumns {
    pub(super) fn new(exclusions: Arc<Rules>, rules: Arc<TableRules>) -> Self {
        Self { exclusions, rules }
    }

    /// To be missing from an `only` list is not enough, since that list names the generated column itself.
    fn is_withheld(&self, rules: &Matched<'_>, column: &Column) -> bool {
        column.exposure == Exposure::Excluded
            || self.exclusions.first_match(column.name.as_bytes()).is_some()
            || rules.exclude(&column.name)
            || rules.hash(&column.name)
    }

    /// Whether the table's formulas are worth fetching.
    pub fn may_reveal(
        &self,
        table: &TableName,
        TableDetails { columns, .. }: &TableDetails,
    ) -> bool {
        columns.iter().any(|it| it.is_generated) && {
            let rules = &self.rules.of(table);
            columns.iter().any(|it| it.is_generated && !self.is_withheld(rules, it))
                && columns.iter().any(|it| self.is_withheld(rules, it))
        }
    }

    /// One generated column can be made from another, so this goes on until it finds no more.
    pub fn exclude(&self, table: &TableName, details: &mut TableDetails, structure: &Structure) {
        let rules = &self.rules.of(table);
        while let Some((index, cause)) = self.next_to_exclude(rules, &details.columns, structure) {
            let column = &mut details.columns[index];
            column.exposure = Exposure::Excluded;
            if !rules.leave_out(&column.name) && self.rules.is_news(table, &column.name) {
                warn!("the column {:?} of {table} is left out too, because {cause}", column.name);
            }
        }
    }

    fn next_to_exclude(
        &self,
        rules: &Matched<'_>,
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
            let used = columns.iter().filter(|it| self.is_withheld(rules, it)).find(is_used)?;
            let fate = if rules.hash(&used.name) { "hashed" } else { "excluded" };
            Some(format!("it is generated from the {fate} column {:?}", used.name))
        };
        (columns.iter().enumerate())
            .filter(|(_, column)| column.is_generated && !self.is_withheld(rules, column))
            .find_map(|(index, column)| Some((index, cause(column)?)))
    }
}
