//! What Flow's inference is told of a table, so that declared types count for more than the data.
//!
//! Flow intersects this schema with the collection's write schema, and widens the inferred one with
//! the result. So it needs no annotations and no `required`, which the write schema supplies.

use serde_json::{Map, Value, json};

use crate::collection_schema::{Allowance, allowance};
use crate::{Binding, Collection, Pointer};

const CONSTRAINTS: [&str; 7] =
    ["type", "format", "contentEncoding", "maxLength", "enum", "minItems", "maxItems"];

impl Binding {
    /// A closed schema of the typed columns. Flow learns the others from their values.
    pub fn sourced_schema(&self, collection: &Collection) -> serde_json::Result<Value> {
        let schema = serde_json::to_value(self.document_schema())?;
        Ok(object(&schema, None, collection))
    }
}

fn object(schema: &Value, location: Option<&Pointer>, collection: &Collection) -> Value {
    let property = |(name, schema): (&String, &Value)| {
        let location = location.map_or_else(|| Pointer::to_property(name), |it| it.join(name));
        let sourced = if allowance(&collection.schema, &location) == Allowance::Redacted {
            redacted()
        } else if schema["properties"].is_object() {
            object(schema, Some(&location), collection)
        } else {
            constraints(schema)?
        };
        Some((name.clone(), sourced))
    };
    let properties = schema["properties"].as_object().into_iter().flatten();
    let properties: Map<_, _> = properties.filter_map(property).collect();
    json!({"type": "object", "properties": properties, "additionalProperties": false})
}

/// `None` if the schema allows any value, or any within it, since inference could never narrow that.
fn constraints(schema: &Value) -> Option<Value> {
    let kept = CONSTRAINTS.iter().filter_map(|&it| Some((it.into(), schema.get(it)?.clone())));
    let mut kept: Map<_, _> = kept.collect();
    if let Some(items) = schema.get("items") {
        kept.insert("items".into(), constraints(items)?);
    }
    (!kept.is_empty() && schema["type"] != "object").then(|| kept.into())
}

/// Admits nothing, so that Flow learns the location from its hashed values alone.
///
/// Leaving it out would not do. The intersection would carry the write schema's `redact` into the
/// inferred schema, where Flow refuses it. But where two strategies might apply, Flow writes neither.
fn redacted() -> Value {
    let strategies = ["block", "sha256"].map(|it| json!({"redact": {"strategy": it}}));
    json!({"allOf": [false], "anyOf": strategies})
}
