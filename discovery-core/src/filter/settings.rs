//! The filters that all engines share, as users write them.

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct FilterSettings {
    /// # Include Schemas
    /// Discover only these schemas, by exact name. Leave it empty for all of them.
    #[serde(default)]
    pub include_schemas: Vec<String>,

    /// # Exclude Schemas
    /// Never discover these schemas, by exact name. Exclusion wins over inclusion.
    #[serde(default)]
    pub exclude_schemas: Vec<String>,

    /// # Table Patterns
    /// Discover only tables whose whole name, without the schema, matches one of these regular
    /// expressions or one of the table globs. Example: orders|invoice_\d+
    #[serde(default)]
    pub table_patterns: Vec<String>,

    /// # Table Globs
    /// Like table patterns, with * for any text and ? for one character. A dot separates the
    /// schema from the table. Example: sales.order_*
    #[serde(default)]
    pub table_globs: Vec<String>,

    /// # Exclude Table Patterns
    /// Never discover tables whose whole name matches one of these regular expressions.
    #[serde(default)]
    pub exclude_table_patterns: Vec<String>,

    /// # Exclude Column Patterns
    /// Leave columns whose whole name matches one of these regular expressions out of every
    /// schema and key.
    #[serde(default)]
    pub exclude_column_patterns: Vec<String>,

    /// # Include Views
    /// Discover views and materialized views too.
    #[serde(default)]
    pub include_views: bool,
}
