//! Applies `exclude_column_patterns` as tables stream past.

use super::rules::{Rules, Usage, unused};
use crate::model::{Exposure, FailureKind, TableDetails, TableName};

pub(crate) struct ColumnFilter<'f> {
    usage: Usage<'f, String>,
}

impl<'f> ColumnFilter<'f> {
    pub(super) fn new(rules: &'f Rules) -> Self {
        Self { usage: Usage::new(rules) }
    }

    pub fn apply(&mut self, table: &TableName, details: &mut TableDetails) -> anyhow::Result<()> {
        details.structure.tidy(|name| self.usage.rules.first_match(name.as_bytes()).is_some());
        for column in &mut details.columns {
            let name = column.name.as_bytes();
            self.usage.observe(name, || format!("{:?}", column.name));
            if self.usage.rules.first_match(name).is_some() {
                column.exposure = Exposure::Excluded;
            } else if column.exposure == Exposure::Misnamed {
                return Err(FailureKind::Other.with_fix(
                    format!(
                        "the name of the column {:?} of {table} has bytes with no form in Unicode",
                        column.name
                    ),
                    "rename it, or exclude it by a pattern that has . in their place",
                ));
            }
        }
        Ok(())
    }

    /// A warning for each pattern that has excluded nothing so far.
    pub fn unused_rules(&self) -> impl Iterator<Item = String> {
        self.usage.unmatched().map(|(index, entry)| {
            unused(self.usage.rules.setting, entry, "column", self.usage.near_misses[index].clone())
        })
    }
}
