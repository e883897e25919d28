//! What the filters leave out, for a caller that must not even mention it.

use std::collections::HashSet;
use std::sync::LazyLock;

use discovery_core::TableName;
use discovery_core::filter::{Filter, FilterError, FilterSettings};
use itertools::Itertools;
use regex::Regex;

use super::table_positions::plain_tables;

/// A name, whether or not it is in quotes or within a string, and any dot or parenthesis after it.
static NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"([\w$]+)["`\]]?\s*([.(]?)"#).expect("the pattern is valid"));
/// These stand before a dot without being a user's schema, or being declared anywhere.
const BUILT_IN: [&str; 8] =
    ["deleted", "excluded", "information_schema", "inserted", "new", "old", "pg_catalog", "sys"];

pub struct Selection {
    /// A baseline has its own, besides those that it is read with.
    pub filters: Vec<Filter>,
    selected: Names,
    left_out: Names,
    /// Whether `left_out` is short, as it is for a baseline that was saved with inclusions.
    has_unknown: bool,
    /// The same, even within the selected schemas.
    has_unknown_tables: bool,
}

/// In lower case.
#[derive(Default)]
struct Names {
    schemas: HashSet<String>,
    tables: HashSet<String>,
}

impl Selection {
    /// Takes all of the user's tables that are known, selected or not. The `shared_schema` is where extensions live.
    pub(super) fn new<'t>(
        settings: FilterSettings,
        of_baseline: Option<&FilterSettings>,
        tables: impl Iterator<Item = &'t TableName> + Clone,
        shared_schema: Option<&str>,
    ) -> Result<Self, FilterError> {
        let all = [settings].into_iter().chain(of_baseline.cloned());
        let mut selection = Self {
            filters: all.map(|it| Filter::new(it, Vec::new())).try_collect()?,
            selected: Names::default(),
            left_out: Names::default(),
            has_unknown: of_baseline.is_some_and(|it| it.picks_schemas() || it.picks_tables()),
            has_unknown_tables: of_baseline.is_some_and(FilterSettings::picks_tables),
        };
        if selection.has_unknown || tables.clone().any(|it| !selection.includes(it)) {
            selection.selected.schemas.extend(shared_schema.map(String::from));
            for name in tables {
                let is_selected = selection.includes(name);
                let names =
                    if is_selected { &mut selection.selected } else { &mut selection.left_out };
                names.schemas.insert(name.schema.to_lowercase());
                names.tables.insert(name.table.to_lowercase());
            }
        }
        Ok(selection)
    }

    pub fn includes(&self, table: &TableName) -> bool {
        self.filters.iter().all(|filter| filter.includes_name(table))
    }

    /// Whether it has tables, and none of them is selected.
    pub fn leaves_out_schema(&self, schema: &str) -> bool {
        let is_named = self.filters.iter().any(|it| it.picks_schema(schema));
        let schema = &schema.to_lowercase();
        let may_have_tables = self.has_unknown && !is_named && !schema.is_empty();
        !self.selected.schemas.contains(schema)
            && (self.left_out.schemas.contains(schema) || may_have_tables)
    }

    /// Whether an exclusion covers a schema or a table of this name, in the database of `place`.
    pub fn excludes(&self, place: &TableName, word: &str) -> bool {
        let mut filters = self.filters.iter().filter(|it| it.excludes_any_table());
        filters.any(|filter| {
            let spellings = [word, &word.to_lowercase()];
            spellings.iter().any(|&it| filter.exclusion_of(&place.beside(it, it)).is_some())
        })
    }

    /// Whether some SQL may refer to a schema or a table that is not selected. A column or an alias
    /// may well have such a name, so only where it stands tells.
    pub fn is_exceeded_by(&self, sql: &str) -> bool {
        if self.left_out.tables.is_empty() && !self.has_unknown {
            return false;
        }
        let sql = sql.to_lowercase();
        let names = NAME.captures_iter(&sql).map(|it| it.extract().1).collect_vec();
        let declared: HashSet<_> = names.iter().filter(|it| it[1] != ".").map(|it| it[0]).collect();
        let is_schema = |name: &str| {
            !declared.contains(name)
                && !BUILT_IN.contains(&name)
                && !name.starts_with(char::is_numeric)
        };
        let is_left_out = |name: &str| {
            let may_be_unknown =
                self.has_unknown && !BUILT_IN.contains(&name) && !name.starts_with("pg_");
            !self.selected.tables.contains(name)
                && (may_be_unknown || self.left_out.tables.contains(name))
        };
        let mut pairs = [["", ""]].iter().chain(&names).tuple_windows();
        plain_tables(&sql).into_iter().any(is_left_out)
            || pairs.any(|(&[before, mark], &[name, after])| {
                let is_qualified = mark == "." && is_schema(before);
                match after {
                    "." => is_schema(name) && self.leaves_out_schema(name),
                    _ if self.selected.tables.contains(name) => false,
                    _ if is_qualified => {
                        self.left_out.tables.contains(name)
                            || self.has_unknown_tables && after != "("
                    }
                    _ => false,
                }
            })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_name_counts_only_where_a_schema_or_a_table_can_stand() {
        let settings = || serde_json::from_value(json!({"include_schemas": ["shop"]})).unwrap();
        let tables =
            [("hr", "e"), ("hr", "status"), ("shop", "users")].map(|it| TableName::new(it.0, it.1));
        let live = Selection::new(settings(), None, tables.iter(), None).unwrap();
        let saved =
            Selection::new(settings(), Some(&settings()), tables[2..].iter(), None).unwrap();
        for (sql, expected) in [
            ("SELECT e.status, users.id FROM shop.users e WHERE new.n > 1.5", [false, false]),
            ("SELECT 1 FROM shop.users, `HR` . `pay`", [true, true]),
            ("nextval('hr.numbers'::regclass)", [true, true]),
            ("SELECT 1 FROM (status JOIN users)", [true, true]),
            ("SELECT 1 FROM users, status", [true, true]),
            ("SELECT status FROM users, pg_class", [false, false]),
            ("email LIKE '%@example.com'", [false, true]),
        ] {
            assert_eq!([&live, &saved].map(|it| it.is_exceeded_by(sql)), expected, "{sql}");
        }
    }
}
