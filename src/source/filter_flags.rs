//! The flags that stand for `discoveryFilters`.

use anyhow::{bail, ensure};
use discovery_core::Engine;
use discovery_core::filter::FilterSettings;
use discovery_core::settings::{RawSettings, section};
use itertools::Itertools;
use serde_json::Value;

use crate::engines::ENGINES;

const SCHEMAS: &str = "Filters of databases and schemas";
const TABLES: &str = "Filters of tables and columns";
const KINDS: &str = "Kinds of table";

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Common filters (repeatable)")]
#[expect(clippy::struct_excessive_bools, reason = "they are independent flags")]
pub struct FilterFlags {
    /// All of the server's databases, in place of the one that SOURCE names
    #[arg(long)]
    all_databases: bool,

    /// The server's databases whose whole name matches
    #[arg(long, help_heading = SCHEMAS, hide_short_help = true, value_name = "REGEX", value_parser = not_blank)]
    include_database_pattern: Vec<String>,

    /// The server's databases, except those whose whole name matches
    #[arg(long, help_heading = SCHEMAS, hide_short_help = true, value_name = "REGEX", value_parser = not_blank)]
    exclude_database_pattern: Vec<String>,

    /// Only this schema, by exact name
    #[arg(long, value_name = "NAME", value_parser = not_blank)]
    include_schema: Vec<String>,

    /// Leave out this schema, by exact name
    #[arg(long, help_heading = SCHEMAS, hide_short_help = true, value_name = "NAME", value_parser = not_blank)]
    exclude_schema: Vec<String>,

    /// Only schemas whose whole name matches, and those of --include-schema
    #[arg(long, help_heading = SCHEMAS, hide_short_help = true, value_name = "REGEX", value_parser = not_blank)]
    include_schema_pattern: Vec<String>,

    /// Leave out schemas whose whole name matches
    #[arg(long, help_heading = SCHEMAS, hide_short_help = true, value_name = "REGEX", value_parser = not_blank)]
    exclude_schema_pattern: Vec<String>,

    /// Exactly this table, as NAME or SCHEMA.NAME; an error if it is absent or unreadable
    #[arg(long, value_name = "NAME", value_parser = not_blank)]
    table: Vec<String>,

    /// Only tables whose whole name, without the schema, matches
    #[arg(long, help_heading = TABLES, hide_short_help = true, value_name = "REGEX", value_parser = not_blank)]
    table_pattern: Vec<String>,

    /// Only tables that match, with * and ?; a dot separates the schema from the table
    #[arg(long, value_name = "GLOB", value_parser = not_blank)]
    table_glob: Vec<String>,

    /// Leave out tables whose whole name matches
    #[arg(long, help_heading = TABLES, hide_short_help = true, value_name = "REGEX", value_parser = not_blank)]
    exclude_table_pattern: Vec<String>,

    /// Leave out columns whose whole name matches
    #[arg(long, help_heading = TABLES, hide_short_help = true, value_name = "REGEX", value_parser = not_blank)]
    exclude_column_pattern: Vec<String>,

    /// Go on although a filter matches nothing, or looks like a slip
    #[arg(long, help_heading = TABLES, hide_short_help = true)]
    pub(super) allow_unmatched: bool,

    /// Also include views and materialized views
    #[arg(long, help_heading = KINDS, hide_short_help = true)]
    include_views: bool,

    /// Also include unlogged tables
    #[arg(long, help_heading = KINDS, hide_short_help = true)]
    include_unlogged: bool,

    /// Also include foreign and external tables
    #[arg(long, help_heading = KINDS, hide_short_help = true)]
    include_foreign: bool,

    /// PostgreSQL: also include tables outside the publication
    #[arg(long, help_heading = KINDS, hide_short_help = true)]
    discover_unpublished_tables: bool,

    /// SQL Server: only tables with a CDC capture instance
    #[arg(long, help_heading = KINDS, hide_short_help = true)]
    discover_only_enabled: bool,
}

fn not_blank(text: &str) -> anyhow::Result<String> {
    ensure!(
        !text.trim().is_empty(),
        "it would let everything through; check that the variable which holds it is set"
    );
    Ok(text.into())
}

impl FilterFlags {
    /// The filters that apply to every engine.
    pub fn common(&self) -> FilterSettings {
        let flags = self.clone();
        FilterSettings {
            include_database_patterns: self.included_databases(),
            exclude_database_patterns: flags.exclude_database_pattern,
            include_schemas: flags.include_schema,
            exclude_schemas: flags.exclude_schema,
            include_schema_patterns: flags.include_schema_pattern,
            exclude_schema_patterns: flags.exclude_schema_pattern,
            tables: flags.table,
            table_patterns: flags.table_pattern,
            table_globs: flags.table_glob,
            exclude_table_patterns: flags.exclude_table_pattern,
            exclude_column_patterns: flags.exclude_column_pattern,
            include_views: flags.include_views,
            include_unlogged: flags.include_unlogged,
            include_foreign: flags.include_foreign,
            ..FilterSettings::default()
        }
    }

    fn included_databases(&self) -> Vec<String> {
        let all = self.all_databases.then(|| ".*".into());
        self.include_database_pattern.iter().cloned().chain(all).collect()
    }

    pub fn add_to(self, engine: &Engine, config: &mut RawSettings) -> anyhow::Result<()> {
        let switches = [
            ("allow_unmatched", self.allow_unmatched),
            ("include_views", self.include_views),
            ("include_unlogged", self.include_unlogged),
            ("include_foreign", self.include_foreign),
            ("discover_unpublished_tables", self.discover_unpublished_tables),
            ("discover_only_enabled", self.discover_only_enabled),
        ];
        let switches = switches.into_iter().filter(|&(_, is_on)| is_on).map(|(setting, _)| setting);
        if let Some(setting) = switches.clone().find(|setting| !engine.has_filter(setting)) {
            let titles = ENGINES.iter().filter(|it| it.has_filter(setting)).map(|it| it.title);
            bail!("--{} applies only to {}", setting.replace('_', "-"), titles.format(" and "));
        }

        // If something else is in its place, the engine goes on to report that.
        let Some(filters) = section(config, "discoveryFilters") else { return Ok(()) };
        let lists = [
            ("include_database_patterns", self.included_databases()),
            ("exclude_database_patterns", self.exclude_database_pattern),
            ("include_schemas", self.include_schema),
            ("exclude_schemas", self.exclude_schema),
            ("include_schema_patterns", self.include_schema_pattern),
            ("exclude_schema_patterns", self.exclude_schema_pattern),
            ("tables", self.table),
            ("table_patterns", self.table_pattern),
            ("table_globs", self.table_glob),
            ("exclude_table_patterns", self.exclude_table_pattern),
            ("exclude_column_patterns", self.exclude_column_pattern),
        ];
        for (setting, added) in lists.into_iter().filter(|(_, added)| !added.is_empty()) {
            let mut entries = match filters.remove(setting) {
                None | Some(Value::Null) => Vec::new(),
                Some(Value::Array(entries)) => entries,
                Some(lone) => vec![lone],
            };
            entries.extend(added.into_iter().map(Value::from));
            filters.insert(setting.into(), entries.into());
        }
        for setting in switches {
            filters.insert(setting.into(), true.into());
        }
        Ok(())
    }
}
