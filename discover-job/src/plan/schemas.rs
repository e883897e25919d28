//! Flow's special references in a collection's schemas.

use serde_json::{Map, Value, json};

pub const CONNECTOR: &str = "flow://connector-schema";
pub const INFERRED: &str = "flow://inferred-schema";
const WRITE: &str = "flow://write-schema";
const RELAXED_WRITE: &str = "flow://relaxed-write-schema";

pub fn connector_schema(write_schema: &Value) -> Option<&Value> {
    write_schema["$defs"].get(CONNECTOR).filter(|schema| schema.is_object())
}

pub fn wants_inference(connector_schema: &Value) -> bool {
    connector_schema["x-infer-schema"] == true
}

pub fn initial_read_schema() -> Value {
    json!({"allOf": [{"$ref": RELAXED_WRITE}, {"$ref": INFERRED}]})
}

pub fn identified(id: &str, schema: Value) -> Value {
    let Value::Object(keywords) = schema else { return schema };
    let others = keywords.into_iter().filter(|(keyword, _)| keyword != "$id");
    [("$id".into(), id.into())].into_iter().chain(others).collect::<Map<_, _>>().into()
}

pub fn refers_to(schema: &Value, id: &str) -> bool {
    match schema {
        Value::Array(items) => items.iter().any(|item| refers_to(item, id)),
        Value::Object(keywords) => {
            let is_it = |reference: &str| reference.split('#').next() == Some(id);
            schema["$ref"].as_str().is_some_and(is_it)
                || keywords.values().any(|value| refers_to(value, id))
        }
        _ => false,
    }
}

/// The forms of the write schema that a read schema refers to, as its definitions.
pub fn write_definitions(read_schema: &Value, write_schema: &Value) -> Vec<(&'static str, Value)> {
    let form = |id| match id {
        RELAXED_WRITE => relaxed(write_schema),
        _ => write_schema.clone(),
    };
    [WRITE, RELAXED_WRITE]
        .into_iter()
        .filter(|id| refers_to(read_schema, id))
        .map(|id| (id, identified(id, form(id))))
        .collect()
}

/// Without the constraints that the inferred schema takes over, by Flow's rules.
fn relaxed(schema: &Value) -> Value {
    let Value::Object(keywords) = schema else { return schema.clone() };
    let relax = |(keyword, value): (&String, &Value)| {
        let value = match (keyword.as_str(), value) {
            (
                "type" | "required" | "format" | "const" | "enum" | "minLength" | "maxLength"
                | "redact",
                _,
            )
            | ("additionalProperties", Value::Bool(false)) => return None,
            ("$defs" | "properties", Value::Object(schemas)) => {
                schemas.iter().map(|(name, it)| (name, relaxed(it))).collect()
            }
            ("allOf" | "items", Value::Array(schemas)) => schemas.iter().map(relaxed).collect(),
            ("items" | "additionalItems" | "additionalProperties", _) => relaxed(value),
            _ => value.clone(),
        };
        Some((keyword.clone(), value))
    };
    keywords.iter().filter_map(relax).collect()
}
