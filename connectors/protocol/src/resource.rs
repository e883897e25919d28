//! A binding's resource configuration. Doc comments are the titles and help texts of forms.

use schemars::JsonSchema;
use serde::Deserialize;

pub(crate) const PATH_POINTERS: [&str; 2] = ["/namespace", "/stream"];

/// # Table
/// The table that a binding captures.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct ResourceConfig {
    /// # Schema
    /// The schema that holds the table.
    #[schemars(extend("readOnly" = true))]
    pub namespace: String,

    /// # Table Name
    /// The table's exact name.
    #[schemars(extend("readOnly" = true))]
    pub stream: String,

    /// # Backfill Mode
    /// Discovery sets "Without Primary Key" for a table that has no usable key.
    #[schemars(extend("enum" = ["", "Normal", "Precise", "Only Changes", "Without Primary Key"]))]
    #[expect(dead_code, reason = "declared for forms; only reading rows depends on it")]
    mode: Option<String>,
}
