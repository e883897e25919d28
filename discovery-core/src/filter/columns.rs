//! Applies `exclude_column_patterns` as tables stream past.

use super::rules::{Rules, Usage, unused};
use crate::{Column, Exposure};

pub(crate) struct ColumnFilter<'f> {
    usage: Usage<'f, String>,
}

impl<'f> ColumnFilter<'f> {
    pub(super) fn new(rules: &'f Rules) -> Self {
        Self { usage: Usage::new(rules) }
    }

    pub fn apply(&mut self, columns: &mut [Column]) {
        for column in columns {
            let name = column.name.as_bytes();
            self.usage.observe(name, || format!("{:?}", column.name));
            if self.usage.rules.first_match(name).is_some() {
                column.exposure = Exposure::Excluded;
            }
        }
    }

    /// A warning for each pattern that has excluded nothing so far.
    pub fn unused_rules(&self) -> impl Iterator<Item = String> {
        self.usage.unmatched().map(|(index, entry)| {
            unused(self.usage.rules.setting, entry, "column", self.usage.near_misses[index].clone())
        })
    }
}
