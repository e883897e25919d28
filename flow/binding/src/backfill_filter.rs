//! The condition that Estuary's connectors take from a binding's resource.

use discovery_core::{TableName, TableRule};

/// `None` if it is unset or blank.
pub fn backfill_filter(table: &TableName, condition: Option<&str>) -> Option<TableRule> {
    Some(TableRule {
        tables: table.to_string(),
        condition: Some(condition.filter(|it| !it.trim().is_empty())?.into()),
        setting: Some("advanced.additional_backfill_filter"),
        ..TableRule::default()
    })
}
