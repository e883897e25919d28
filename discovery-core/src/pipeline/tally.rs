//! Counts of a listing's verdicts.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use itertools::Itertools;

use crate::filter::Reason;
use crate::model::ListedTable;

#[derive(Clone, Debug, Default)]
pub struct Tally {
    by_reason: BTreeMap<Reason, usize>,
    included_by_schema: BTreeMap<Arc<str>, usize>,
    /// Whether a rule of the filter matched nothing, or not what it seems meant to.
    pub(super) has_doubtful_rule: bool,
}

impl Tally {
    pub(super) fn count(&mut self, table: &ListedTable, reason: Reason) {
        *self.by_reason.entry(reason).or_default() += 1;
        if reason == Reason::Included {
            *self.included_by_schema.entry(table.name.schema.clone()).or_default() += 1;
        }
    }

    /// Takes back the count of a table as included.
    pub(super) fn set_aside(&mut self, table: &ListedTable) {
        self.by_reason.entry(Reason::Included).and_modify(|count| *count -= 1);
        self.included_by_schema.entry(table.name.schema.clone()).and_modify(|count| *count -= 1);
        self.count(table, Reason::NoPatternMatched);
    }

    pub fn listed(&self) -> usize {
        self.by_reason.values().sum()
    }

    pub fn included(&self) -> usize {
        self.with_reason(Reason::Included)
    }

    pub(super) fn with_reason(&self, reason: Reason) -> usize {
        self.by_reason.get(&reason).copied().unwrap_or_default()
    }

    /// Whether no table is left, and a typo in the filter is the likely cause.
    pub fn is_empty_by_mistake(&self) -> bool {
        self.included() == 0 && self.has_doubtful_rule
    }

    pub fn included_by_schema(&self) -> &BTreeMap<Arc<str>, usize> {
        &self.included_by_schema
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} listed", self.listed())?;
        if !self.by_reason.is_empty() {
            let counts =
                self.by_reason.iter().map(|(reason, count)| format!("{count} {}", reason.code()));
            write!(f, ": {}", counts.format(", "))?;
        }
        Ok(())
    }
}
