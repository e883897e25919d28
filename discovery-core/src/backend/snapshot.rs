//! How much of a read is of one instant.

use schemars::JsonSchema;
use serde::Deserialize;

// All the tables of a run, each table, or each page. Doc comments here would end up in forms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Snapshot {
    Run,
    Table,
    Page,
}
