//! Aims a query on `information_schema` at given tables, at a cost that the rest of the catalog
//! does not raise.
//!
//! Names are written as hexadecimal literals, which no name and no `sql_mode` can turn into SQL.
//! Bound parameters would need prepared statements, and those cannot share a round trip.

use std::collections::HashMap;
use std::sync::Arc;

use discovery_core::TableName;
use itertools::Itertools;

use crate::dialect::Dialect;

/// How many tables each schema holds.
pub(crate) type SchemaSizes = HashMap<Arc<str>, usize>;

const MAX_NAME_CHARS: usize = 64;

/// The text of a `.sql` file, with `{source}` and `{condition}` still to be filled in.
#[derive(Clone, Copy)]
pub(crate) struct Template {
    sql: &'static str,
    schema_column: &'static str,
    name_column: &'static str,
    /// A branch of a union costs as much as passing over this many names in a schema's folder.
    names_per_branch: usize,
}

impl Template {
    pub const fn new(sql: &'static str) -> Self {
        Self {
            sql,
            schema_column: "table_schema",
            name_column: "table_name",
            names_per_branch: 100,
        }
    }

    pub const fn with_schema_column(self, schema_column: &'static str) -> Self {
        Self { schema_column, ..self }
    }

    pub const fn with_columns(
        self,
        schema_column: &'static str,
        name_column: &'static str,
    ) -> Self {
        Self { schema_column, name_column, ..self }
    }

    /// For a query that selects long text, each branch makes a temporary table on disk.
    pub const fn with_long_text(self) -> Self {
        Self { names_per_branch: 300, ..self }
    }

    pub fn for_everything(self) -> String {
        self.union(["TRUE".into()])
    }

    pub fn for_schemas<'a>(self, schemas: impl IntoIterator<Item = &'a str>) -> String {
        self.union(schemas.into_iter().map(|schema| self.is_schema(schema)))
    }

    /// For objects other than tables, which the server can at best look up by their schema.
    pub fn for_names(self, names: &[TableName]) -> String {
        self.union(names.chunk_by(|a, b| a.schema == b.schema).map(|names| {
            let literals = names.iter().map(|name| name_literal(&name.table)).join(",");
            format!("{} AND {} IN ({literals})", self.is_schema(&names[0].schema), self.name_column)
        }))
    }

    /// For a view that the server reads whole, whatever the condition.
    pub fn for_all_of<'a>(self, schemas: impl IntoIterator<Item = &'a str>) -> String {
        self.union([format!(
            "{} IN ({})",
            self.schema_column,
            schemas.into_iter().map(name_literal).join(",")
        )])
    }

    fn is_schema(self, schema: &str) -> String {
        format!("{} = {}", self.schema_column, name_literal(schema))
    }

    /// The server looks a schema or table up directly only for a plain equality. With `OR`, it
    /// reads them all.
    fn union(self, conditions: impl IntoIterator<Item = String>) -> String {
        let query = self
            .sql
            .lines()
            .filter(|line| !line.starts_with("--"))
            .join(" ")
            .replace("{source}", "");
        conditions
            .into_iter()
            .map(|condition| query.replace("{condition}", &condition))
            .join("\nUNION ALL ")
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Targeting<'a> {
    pub dialect: Dialect,
    pub schema_sizes: Option<&'a SchemaSizes>,
}

impl Targeting<'_> {
    /// Servers compare names loosely, so the query can also return tables that were not asked for.
    pub fn query(self, template: Template, tables: &[&TableName]) -> String {
        match self.dialect {
            Dialect::Dictionary { ignores_case, .. } => {
                join_dictionary(template, tables, ignores_case)
            }
            Dialect::Mysql57 | Dialect::MariaDb => {
                let by_schema = tables.chunk_by(|a, b| a.schema == b.schema);
                template.union(by_schema.flat_map(|tables| self.conditions(template, tables)))
            }
        }
    }

    /// `IN` reads the schema's whole folder, so in a large schema each table gets its own branch.
    fn conditions(self, template: Template, tables: &[&TableName]) -> Vec<String> {
        let schema = &tables[0].schema;
        let (is_schema, column) = (template.is_schema(schema), template.name_column);
        let mut names = tables.iter().map(|name| name_literal(&name.table));
        let size = self.schema_sizes.and_then(|sizes| sizes.get(schema));
        if size.is_some_and(|&size| size <= tables.len() * template.names_per_branch) {
            vec![format!("{is_schema} AND {column} IN ({})", names.join(","))]
        } else {
            names.map(|name| format!("{is_schema} AND {column} = {name}")).collect()
        }
    }
}

/// `IN` would scan a schema for every chunk. This join makes one index lookup for each table, as
/// long as the names have the dictionary's own collation.
fn join_dictionary(template: Template, tables: &[&TableName], ignores_case: bool) -> String {
    let pairs: serde_json::Value =
        tables.iter().map(|name| vec![&*name.schema, &*name.table]).collect();
    let collation = if ignores_case { "utf8_tolower_ci" } else { "utf8_bin" };
    let name = format!("varchar({MAX_NAME_CHARS}) CHARACTER SET utf8 COLLATE {collation}");
    let source = format!(
        "JSON_TABLE({}, '$[*]' COLUMNS (s {name} PATH '$[0]', t {name} PATH '$[1]')) wanted STRAIGHT_JOIN",
        text_literal(&pairs.to_string())
    );
    let condition =
        format!("{} = wanted.s AND {} = wanted.t", template.schema_column, template.name_column);
    template.sql.replace("{source}", &source).replace("{condition}", &condition)
}

/// Whether a schema or table could have this name. Others cannot be put in a query.
pub(crate) fn is_possible_name(name: &str) -> bool {
    !name.is_empty()
        && name.chars().count() <= MAX_NAME_CHARS
        && name.chars().all(|c| ('\u{1}'..='\u{FFFF}').contains(&c))
}

/// In the catalog's own character set, without which the server could not look the name up.
fn name_literal(name: &str) -> String {
    format!("_utf8 X'{}'", hex::encode(name))
}

pub(crate) fn text_literal(text: &str) -> String {
    format!("_utf8mb4 X'{}'", hex::encode(text))
}

/// Backticks quote in every `sql_mode`, and only a backtick is special between them.
pub(crate) fn identifier(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

pub(crate) fn qualified(name: &TableName) -> String {
    format!("{}.{}", identifier(&name.schema), identifier(&name.table))
}
