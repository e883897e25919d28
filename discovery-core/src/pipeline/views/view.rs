//! What the words of a view's query tell of the tables and columns that it reads.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use crate::filter::Filter;
use crate::model::structure::HIDDEN;
use crate::model::{ListedTable, TableDetails, TableKind, TableName};

/// All tables, by names in lower case, since a query may spell a name in any.
pub(super) struct Names<'t> {
    by_table: HashMap<String, Vec<&'t ListedTable>>,
    /// Only those that have a rule.
    by_schema: HashMap<String, Vec<&'t ListedTable>>,
}

impl<'t> Names<'t> {
    pub fn new(all: &'t [ListedTable], filter: &Filter) -> Self {
        let has_rule =
            |it: &&ListedTable| it.kind != TableKind::View && !filter.rules.of(&it.name).is_empty();
        Self {
            by_table: all.iter().into_group_map_by(|it| it.name.table.to_lowercase()),
            by_schema: all
                .iter()
                .filter(has_rule)
                .into_group_map_by(|it| it.name.schema.to_lowercase()),
        }
    }

    fn used_by(&self, query: &str, schema: &str) -> Vec<&'t ListedTable> {
        let names: HashSet<_> =
            query.split(|c| !is_in_word(c)).chain(query.split(QUOTES)).chain([schema]).collect();
        let tables =
            names.iter().sorted().filter_map(|&name| self.by_table.get(name)).flatten().copied();
        tables.filter(|it| names.contains(&*it.name.schema.to_lowercase())).collect()
    }
}

const QUOTES: [char; 4] = ['"', '`', '[', ']'];

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

pub(super) struct View<'t> {
    /// In lower case. `None` if the login may not see it.
    query: Option<String>,
    pub columns: Vec<String>,
    /// Those that it may read. Without its query, that is each table of its schema that has a rule.
    pub tables: Vec<&'t ListedTable>,
}

impl<'t> View<'t> {
    pub fn new(
        name: &TableName,
        TableDetails { columns, structure, .. }: TableDetails,
        names: &Names<'t>,
    ) -> Self {
        let query = structure.properties.definition.filter(|it| it != HIDDEN && !it.is_empty());
        let (query, schema) = (query.map(|it| it.to_lowercase()), name.schema.to_lowercase());
        let mut tables = match &query {
            Some(query) => names.used_by(query, &schema),
            None => names.by_schema.get(&schema).cloned().unwrap_or_default(),
        };
        // SQL Server keeps the whole statement, which has the view's own name.
        tables.retain(|table| table.name != *name);
        Self { query, columns: columns.into_iter().map(|it| it.name).collect(), tables }
    }

    pub fn is_hidden(&self) -> bool {
        self.query.is_none()
    }

    /// How often it may read a column of this name. `t.*` reads each once, and a name after `AS` is no use.
    pub fn uses_of(&self, column: &str) -> usize {
        let Some(query) = &self.query else { return usize::MAX };
        let column = column.to_lowercase();
        let is_use = |&(at, _): &(usize, &str)| {
            let (before, after) = (&query[..at], &query[at + column.len()..]);
            !before.ends_with(is_in_word)
                && !after.starts_with(is_in_word)
                && !before.trim_end_matches(QUOTES).ends_with(" as ")
        };
        let named = query.match_indices(&column).filter(is_use).count();
        let has_it = self.columns.iter().any(|it| it.to_lowercase() == column);
        // A bare `*` shows only in the view's own columns.
        (named + query.matches(".*").count()).max(usize::from(has_it && query.contains('*')))
    }
}
