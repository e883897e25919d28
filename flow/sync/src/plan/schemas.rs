//! Flow's special references in a collection's schemas.

use serde_json::{Map, Value, json};
use text_edit::packed::{is_packed, pack, unpack_all};

pub(crate) use crate::catalog::CONNECTOR;
use crate::catalog::is_relative_file;

pub const INFERRED: &str = "flow://inferred-schema";
pub const ASKS_FOR_INFERENCE: &str = "x-infer-schema";
const WRITE: &str = "flow://write-schema";
const RELAXED_WRITE: &str = "flow://relaxed-write-schema";

/// The definitions that inference adds to a read schema.
pub const INLINED: [&str; 3] = [WRITE, RELAXED_WRITE, INFERRED];

pub fn has_connector_schema(write_schema: &Value) -> bool {
    let schema = &write_schema["$defs"][CONNECTOR];
    schema.is_object() || is_packed(schema)
}

pub fn connector_schema(write_schema: &Value) -> Option<Value> {
    has_connector_schema(write_schema)
        .then(|| unpack_all(&write_schema["$defs"][CONNECTOR]).into_owned())
}

/// Once it has, a collection without a read schema is one whose user took that away.
pub fn has_asked_for_inference(write_schema: &Value) -> bool {
    connector_schema(write_schema).is_some_and(|schema| schema[ASKS_FOR_INFERENCE] == true)
}

/// A write schema in which the user can add keywords beside the connector's.
pub fn around(connector_schema: Value) -> Value {
    let mut schema = json!({"$defs": {CONNECTOR: null}, "$ref": CONNECTOR});
    schema["$defs"][CONNECTOR] = pack(connector_schema);
    schema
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
    has_reference(schema, &|reference| reference.split('#').next() == Some(id))
}

fn has_reference(schema: &Value, is_it: &dyn Fn(&str) -> bool) -> bool {
    match schema {
        Value::Array(items) => items.iter().any(|item| has_reference(item, is_it)),
        Value::Object(keywords) => {
            schema["$ref"].as_str().is_some_and(is_it)
                || keywords.values().any(|value| has_reference(value, is_it))
        }
        _ => false,
    }
}

/// The forms of the write schema that a read schema refers to, as its definitions. Flow
/// supplies them itself, so a schema whose references to files would break is not copied.
pub fn write_definitions(read_schema: &Value, write_schema: &Value) -> Vec<(&'static str, Value)> {
    if has_reference(write_schema, &is_relative_file) {
        return Vec::new();
    }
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
