//! The type that the host's catalog gives a column, from which the destination has made its own.

use discovery_core::settings::Bounded;
use outlet_streams::ValueSchema;
use serde::Deserialize;
use serde_json::Value;

/// A catalog can be large, so this keeps only what decides that type. Every column there takes null.
#[derive(Deserialize)]
#[serde(from = "Bounded<Value>")]
pub(crate) struct Declared {
    /// Empty if any type will do.
    types: Box<[Box<str>]>,
    format: Option<Box<str>>,
    airbyte_type: Option<Box<str>>,
    is_base64: bool,
    items: Option<Box<Self>>,
}

impl From<Bounded<Value>> for Declared {
    fn from(Bounded(schema): Bounded<Value>) -> Self {
        Self::of(&schema)
    }
}

impl Declared {
    fn of(schema: &Value) -> Self {
        let types =
            schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), |it| it);
        let types = types.iter().filter_map(Value::as_str).filter(|&name| name != "null");
        let text = |keyword| schema[keyword].as_str().map(Into::into);
        Self {
            types: types.map(Into::into).collect(),
            format: text("format"),
            airbyte_type: text("airbyte_type"),
            is_base64: schema["contentEncoding"] == "base64",
            items: schema.get("items").map(|items| Self::of(items).into()),
        }
    }

    /// Whether each value of the column as it is now fits.
    pub fn admits(&self, now: &ValueSchema<'_>) -> bool {
        let allows = |name: &str| self.types.iter().any(|it| **it == *name);
        let is_integer = self.airbyte_type.as_deref() == Some("integer");
        let fits_type = match now.types.first().copied() {
            _ if self.types.is_empty() => true,
            Some("integer") => allows("integer") || allows("number"),
            Some(name) => allows(name) && !is_integer,
            None => allows("object"),
        };
        let is_kept =
            |declared: &Option<Box<str>>, now| declared.is_none() || declared.as_deref() == now;
        let mut items = self.items.iter().zip(&now.items);
        fits_type
            && is_kept(&self.format, now.format)
            && (is_integer || is_kept(&self.airbyte_type, now.airbyte_type))
            && (!self.is_base64 || now.encoding.is_some())
            && items.all(|(declared, now)| declared.admits(now))
    }
}
