//! Finds the exclusions that withhold nothing, and the names that they were probably meant for.

use std::collections::HashMap;

use itertools::Itertools;

use super::rules::{FilterError, Rules, Usage};
use super::{Filter, glob};
use crate::model::{ListedTable, TableDetails, TableName};

/// Each is compared with every name, and no one reads about more.
const MOST_ENTRIES: usize = 20;
/// On the Jaro-Winkler scale, on which `salary` has just over this with `salaries`.
const ALIKE: f64 = 0.88;

/// Looks for a match of each of `exclude_column_patterns`, as tables stream past.
pub(crate) struct UnmatchedColumns<'f> {
    usage: Usage<'f, ()>,
    /// Each name that has gone by, with the first table that had it.
    seen: HashMap<String, TableName>,
}

impl<'f> UnmatchedColumns<'f> {
    pub fn new(filter: &'f Filter) -> Self {
        Self { usage: Usage::new(&filter.exclude_column_patterns), seen: HashMap::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.usage.is_settled()
    }

    pub fn observe(&mut self, table: &TableName, details: TableDetails) {
        for column in details.columns {
            self.seen.entry(column.name).or_insert_with_key(|name| {
                self.usage.observe(name.as_bytes(), || ());
                table.clone()
            });
        }
    }

    pub fn problems(&self) -> Vec<String> {
        let problem = |(_, entry): (usize, &str)| {
            let hint = self.nearest(entry).map(|(name, table)| {
                format!(
                    " (the nearest is {name:?} of {table}; a pattern must match a column's whole \
                     name, in its case, and without its table)"
                )
            });
            let setting = self.usage.rules.setting;
            format!("{setting}: `{entry}` matches no column{}", hint.unwrap_or_default())
        };
        self.usage.unmatched().take(MOST_ENTRIES).map(problem).collect()
    }

    fn nearest(&self, entry: &str) -> Option<(&String, &TableName)> {
        // In `users.ssn`, the last word is the column's.
        let word = words(entry).filter(|word| word.len() > 1).last().unwrap_or_default();
        let likeness = |name: &str| {
            let name = name.to_lowercase();
            f64::from(name.contains(&word)) + strsim::jaro_winkler(&word, &name)
        };
        let scored = self.seen.iter().map(|seen| (likeness(seen.0), seen));
        let best = scored.max_by(|(a, x), (b, y)| a.total_cmp(b).then(y.0.cmp(x.0)));
        best.map(|(_, seen)| seen)
    }
}

/// The exclusions of schemas and tables that match nothing, but resemble something that is selected.
/// One that resembles nothing lets nothing out, as `.*_backup` on a day without backups.
pub(crate) fn near_misses(
    filter: &Filter,
    tables: &[ListedTable],
    other_schemas: &[String],
) -> Result<Vec<String>, FilterError> {
    let names = tables.iter().map(|table| &table.name);
    let schemas = names.clone().map(|it| &*it.schema).dedup();
    let schemas = schemas.chain(other_schemas.iter().map(String::as_str)).collect_vec();
    let selected = tables.iter().filter(|it| filter.judge(it).is_included()).map(|it| &it.name);
    let selected_schemas = selected.clone().map(|it| TableName::new("", &*it.schema)).dedup();
    let (selected, selected_schemas) =
        (selected.cloned().collect_vec(), selected_schemas.collect_vec());

    let mut problems = Vec::new();
    let mut report = |setting: &str, entry: &str, noun: &str, name: String| {
        problems.push(format!("{setting}: `{entry}` matches no {noun}, so {name} is not left out"));
    };
    let idle = filter.exclude_schemas.iter().filter(|entry| !schemas.contains(&entry.as_str()));
    for entry in idle.take(MOST_ENTRIES) {
        if let Some(schema) = selected_schemas.iter().find(|it| resembles(entry, &it.table)) {
            report("exclude_schemas", entry, "schema", format!("{:?}", schema.table));
        }
    }
    let rules = &filter.exclude_schema_patterns;
    for (entry, schema) in missed_by(rules, schemas.iter().copied(), &selected_schemas)? {
        report(rules.setting, entry, "schema", format!("{:?}", schema.table));
    }
    let rules = &filter.exclude_table_patterns;
    for (entry, table) in missed_by(rules, names.map(|it| &*it.table), &selected)? {
        report(rules.setting, entry, "table", table.to_string());
    }
    Ok(problems)
}

/// Each pattern that matches none of `all`, with one of `selected` that it nearly matches.
fn missed_by<'r, 's>(
    rules: &'r Rules,
    all: impl Iterator<Item = &'s str>,
    selected: &'s [TableName],
) -> Result<Vec<(&'r str, &'s TableName)>, FilterError> {
    let mut usage = Usage::new(rules);
    all.for_each(|name| usage.observe(name.as_bytes(), || ()));
    if usage.is_settled() {
        return Ok(Vec::new());
    }
    let globs = rules.read_as_globs()?;
    let missed = |(index, entry): (usize, &'r str)| {
        let is_literal = !entry.contains(['*', '+', '?', '[', '\\', '{']);
        let is_near = |name: &&TableName| {
            is_literal && resembles(entry, &name.table)
                || rules.near_matches(name.table.as_bytes()).contains(&index)
                || globs.matches(&glob::subject(name)).contains(&index)
        };
        Some((entry, selected.iter().find(is_near)?))
    };
    Ok(usage.unmatched().take(MOST_ENTRIES).filter_map(missed).collect())
}

/// Whether a word of the entry is nearly the name, or is one of the name's own words.
fn resembles(entry: &str, name: &str) -> bool {
    let name = name.to_lowercase();
    words(entry).any(|word| {
        strsim::osa_distance(&word, &name) <= 1
            || strsim::jaro_winkler(&word, &name) >= ALIKE
            || name.split('_').contains(&word.trim_matches('_'))
    })
}

fn words(entry: &str) -> impl Iterator<Item = String> {
    let words = entry.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.filter(|word| !word.is_empty()).map(str::to_lowercase)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_an_exclusion_that_resembles_a_selected_name_is_a_near_miss() {
        let tables = [("hr", "salaries"), ("shop", "backup_jobs"), ("shop", "latest")]
            .map(|(schema, table)| ListedTable::new(TableName::new(schema, table), 0));
        for (setting, entry, is_near) in [
            ("exclude_schemas", "HR", true),
            ("exclude_schemas", "hrr", true),
            ("exclude_schemas", "hr,legal", true),
            ("exclude_schemas", "hr", false),
            ("exclude_schemas", "archive", false),
            ("exclude_schema_patterns", "h*", true),
            ("exclude_table_patterns", "salary", true),
            ("exclude_table_patterns", "hr.salaries", true),
            ("exclude_table_patterns", "SAL.*", true),
            ("exclude_table_patterns", "backup", true),
            ("exclude_table_patterns", ".*_backup", false),
            ("exclude_table_patterns", "temp", false),
        ] {
            let settings = serde_json::from_value(json!({setting: [entry]})).unwrap();
            let problems = near_misses(&Filter::new(settings, Vec::new()).unwrap(), &tables, &[]);
            assert_eq!(problems.unwrap().len(), usize::from(is_near), "{entry}");
        }
    }
}
