//! Applies `exclude_column_patterns` as tables stream past.

use super::rules::{Rules, Usage};
use crate::model::{Exposure, FailureKind, TableDetails, TableName};

pub(crate) struct ColumnFilter<'f> {
    usage: Usage<'f, String>,
    /// Whether slips in the rules are errors. Each rule is then known to match a column, if only in
    /// a table that is left out.
    pub is_checked: bool,
}

impl<'f> ColumnFilter<'f> {
    pub(super) fn new(rules: &'f Rules) -> Self {
        Self { usage: Usage::new(rules), is_checked: false }
    }

    pub fn apply(&mut self, table: &TableName, details: &mut TableDetails) -> anyhow::Result<()> {
        let mut excluded = Vec::new();
        for column in &mut details.columns {
            let name = column.name.as_bytes();
            self.usage.observe(name, || format!("{:?}", column.name));
            if self.usage.rules.first_match(name).is_some() {
                column.exposure = Exposure::Excluded;
                excluded.push(column.name.clone());
            } else if let Some(rule) = self.missed_by_case(name) {
                return Err(FailureKind::Configuration.with_fix(
                    format!(
                        "exclude_column_patterns: `{rule}` misses the column {:?} of {table} only by \
                         its case or spaces",
                        column.name
                    ),
                    "start the pattern with (?i), or if that column is to stay in, use \
                     --allow-unmatched or the setting discoveryFilters.allow_unmatched",
                ));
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
        if !self.usage.rules.is_empty() {
            self.hide_uses_of(&excluded, details);
        }
        Ok(())
    }

    fn missed_by_case(&self, name: &[u8]) -> Option<&str> {
        let rules = self.is_checked.then_some(self.usage.rules).filter(|it| !it.is_empty())?;
        rules.near_matches(name).next().map(|index| rules.entries[index].as_str())
    }

    fn hide_uses_of(&self, excluded: &[String], details: &mut TableDetails) {
        let is_excluded = |name: &str| self.usage.rules.first_match(name.as_bytes()).is_some();
        details.structure.constraints.hide_uses_of(excluded, is_excluded);
        details.structure.traits.values_mut().for_each(|traits| traits.hide_uses_of(excluded));
        for name in details.referenced_by.iter_mut().flat_map(|it| &mut it.from.columns) {
            name.take_if(|name| is_excluded(name));
        }
    }

    /// A warning for each pattern that has excluded nothing so far.
    pub fn unused_rules(&self) -> impl Iterator<Item = String> {
        self.usage.warnings("column").filter(|_| !self.is_checked)
    }
}
