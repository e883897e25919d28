//! Applies `exclude_column_patterns` as tables stream past.

use tracing::warn;

use super::rules::Usage;
use super::{Concealer, Filter};
use crate::backend::SqlDialect;
use crate::model::{Exposure, FailureKind, TableDetails, TableName};

pub(crate) struct ColumnFilter<'f> {
    filter: &'f Filter,
    dialect: &'static SqlDialect,
    usage: Usage<'f, String>,
    /// Whether slips in the rules are errors. Each rule is then known to match a column, if only in
    /// a table that is left out.
    pub is_checked: bool,
    has_warned_of_case: bool,
}

impl<'f> ColumnFilter<'f> {
    pub fn new(filter: &'f Filter, dialect: &'static SqlDialect) -> Self {
        let usage = Usage::new(&filter.exclude_column_patterns);
        Self { filter, dialect, usage, is_checked: false, has_warned_of_case: false }
    }

    pub fn apply(&mut self, table: &TableName, details: &mut TableDetails) -> anyhow::Result<()> {
        let mut excluded = Vec::new();
        for column in &mut details.columns {
            let name = column.name.as_bytes();
            if !self.is_checked {
                self.usage.observe(name, || format!("{:?}", column.name));
            }
            if self.usage.rules.first_match(name).is_some() {
                column.exposure = Exposure::Excluded;
                excluded.push(column.name.clone());
                continue;
            }
            self.check_case(table, &column.name)?;
            if column.exposure == Exposure::Misnamed {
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
        let structure = &mut details.structure;
        Concealer { filter: self.filter, dialect: self.dialect, schema: &table.schema }
            .apply(structure.kind.object_kind(), &mut structure.properties);
        Ok(())
    }

    fn check_case(&mut self, table: &TableName, column: &str) -> anyhow::Result<()> {
        let rules = self.usage.rules;
        if rules.is_empty() || self.has_warned_of_case {
            return Ok(());
        }
        let Some(index) = rules.near_matches(column.as_bytes()).next() else { return Ok(()) };
        let cause = format!(
            "{}: `{}` misses the column {column:?} of {table} only by its case or spaces",
            rules.setting, rules.entries[index]
        );
        let fix = "start the pattern with (?i), or with (?-i) if that column is to stay in";
        if self.is_checked {
            return Err(FailureKind::Configuration.with_fix(cause, fix));
        }
        warn!("{cause}; {fix}");
        self.has_warned_of_case = true;
        Ok(())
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
