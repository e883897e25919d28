//! Turns settings into Rust values, or says all that is wrong with them.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::conform::conform;
use super::form::schema_for;

/// Everything that is wrong with some settings. It never quotes a value that could be a secret.
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.join("; "))]
pub struct InvalidSettings(Vec<String>);

pub fn parse<T: JsonSchema + DeserializeOwned>(settings: Value) -> Result<T, InvalidSettings> {
    parse_with(&schema_for::<T>(), settings)
}

/// Like [`parse`], for callers that parse many values of one type and keep its schema.
pub fn parse_with<T: DeserializeOwned>(
    schema: &Value,
    mut settings: Value,
) -> Result<T, InvalidSettings> {
    let problems = conform(schema, &mut settings);
    if !problems.is_empty() {
        return Err(InvalidSettings(problems));
    }
    // Serde's message would quote the value. After `conform`, only a wrong schema can lead here.
    serde_json::from_value(settings)
        .map_err(|_| InvalidSettings(vec!["the settings do not have the expected shape".into()]))
}
