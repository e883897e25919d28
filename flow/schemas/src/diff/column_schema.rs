//! The parts of a column's JSON Schema that a comparison looks at.

use std::fmt;

use serde::Deserialize;
use serde_json::Value;

use crate::saved::Texts;

/// JSON Schema has no more.
const TYPE_COUNT: usize = 7;
pub(super) const UNTYPED: &str = "any value";

/// A column's schema, without its description and nullability.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ColumnShape {
    pub source_type: String,
    /// Sorted. Empty for an untyped column.
    pub types: Vec<String>,
    pub format: Option<String>,
    pub content_encoding: Option<String>,
    pub max_length: Option<u64>,
    pub items: Option<Box<ColumnShape>>,
}

impl ColumnShape {
    /// A schema that no discovery would write counts as untyped.
    pub fn of(schema: &Value) -> Self {
        ColumnSchema::deserialize(schema).map(|schema| schema.into_shape().0).unwrap_or_default()
    }
}

/// Such as `string, date-time` or `array of integer`. No destination's column depends on anything else.
impl fmt::Display for ColumnShape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.types[..] {
            [] => f.write_str(UNTYPED)?,
            types => f.write_str(&types.join(" or "))?,
        }
        self.format.iter().chain(&self.content_encoding).try_for_each(|it| write!(f, ", {it}"))?;
        self.max_length.iter().try_for_each(|length| write!(f, ", up to {length}"))?;
        self.items.iter().try_for_each(|items| write!(f, " of {items}"))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ColumnSchema {
    #[serde(rename = "x-source-type", default)]
    source_type: String,
    r#type: Option<Texts<TYPE_COUNT>>,
    format: Option<String>,
    content_encoding: Option<String>,
    max_length: Option<u64>,
    items: Option<Box<ColumnSchema>>,
}

impl ColumnSchema {
    /// Also returns whether null is allowed, as it always is where there is no type.
    pub fn into_shape(self) -> (ColumnShape, bool) {
        let Self { source_type, r#type, format, content_encoding, max_length, items } = self;
        let mut types = r#type.map(|types| types.0).unwrap_or_default();
        let nullable = types.is_empty() || types.iter().any(|name| name == "null");
        types.retain(|name| name != "null");
        types.sort_unstable();
        let items = items.map(|items| Box::new(items.into_shape().0));
        (ColumnShape { source_type, types, format, content_encoding, max_length, items }, nullable)
    }
}
