//! Looks for columns by name, as tables stream past.

use super::Filter;
use super::compile::Compiler;
use super::rules::{BUDGET_MIB, FilterError, Rules, Usage};
use crate::model::{TableDetails, TableName};

pub(crate) struct ColumnSearch(Rules);

impl ColumnSearch {
    pub fn compile(patterns: Vec<String>) -> Result<Self, FilterError> {
        Rules::regexes("--with-column", patterns, &mut Compiler::with_mib(BUDGET_MIB)).map(Self)
    }

    /// The columns that the filter excludes are never found.
    pub fn start<'s>(&'s self, filter: &'s Filter) -> Searching<'s> {
        Searching { usage: Usage::new(&self.0), filter }
    }
}

pub(crate) struct Searching<'s> {
    usage: Usage<'s, String>,
    filter: &'s Filter,
}

impl Searching<'_> {
    pub fn finds_one_in(&mut self, table: &TableName, details: &TableDetails) -> bool {
        let mut is_found = false;
        for column in
            details.columns.iter().filter(|it| !self.filter.excludes_column(table, &it.name))
        {
            self.usage.observe(column.name.as_bytes(), || format!("{:?}", column.name));
            is_found |= self.usage.rules.first_match(column.name.as_bytes()).is_some();
        }
        is_found
    }

    pub fn unused_rules(&self) -> impl Iterator<Item = String> {
        let advice = "; a pattern must match the whole name, so put .* around a part of one";
        self.usage.warnings("column").map(move |warning| warning + advice)
    }
}
