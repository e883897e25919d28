//! Cuts a large row down to a value that breaks the same rules of a schema.
//!
//! The schema that discovery gives a column looks at no more than its type, and perhaps at each of
//! its items alone. So the inside of a large JSON value need not be built.

use std::collections::BTreeSet;

use anyhow::ensure;
use discovery_core::settings::has_more_values;
use serde_json::{Map, Value};

use crate::document::{Content, Items, Json, Members};
use crate::formats::validator_for;

/// Of a value whose schema was edited to look further inside, which has to be built whole.
const MAX_VALUES: usize = 1_000_000;

/// These say the same of a full array or object as of an empty one.
const SHALLOW_KEYWORDS: [&str; 13] = [
    "type",
    "format",
    "contentEncoding",
    "contentMediaType",
    "minLength",
    "maxLength",
    "pattern",
    "minimum",
    "maximum",
    "title",
    "description",
    "default",
    "reduce",
];

pub(crate) fn outline(json: &Json<'_>, schema: &Value) -> anyhow::Result<Value> {
    if !json.text().starts_with(['[', '{']) {
        return Ok(json.to_value());
    }
    match json.content() {
        Content::Array(items)
            if is_shallow(schema, &["items"]) && is_shallow(&schema["items"], &[]) =>
        {
            offending_items(items, &schema["items"])
        }
        Content::Object(_) if is_shallow(schema, &["items"]) => Ok(Map::new().into()),
        Content::Object(members) if is_closed(schema) => outline_members(members, schema),
        _ => {
            ensure_room(!has_more_values(json.text().as_bytes(), MAX_VALUES))?;
            Ok(json.to_value())
        }
    }
}

fn ensure_room(has_room: bool) -> anyhow::Result<()> {
    ensure!(
        has_room,
        "a value holds more than {MAX_VALUES} keys and values, and its schema looks inside it; use \
         the schema that discover wrote, or exclude the column"
    );
    Ok(())
}

/// Keeps the first item to break each rule.
fn offending_items(items: Items<'_>, schema: &Value) -> anyhow::Result<Value> {
    let (mut offenders, mut broken) = (Vec::new(), BTreeSet::new());
    if !schema.is_null() {
        let validator = validator_for(schema)?;
        for item in items {
            let item = outline(&item, &Value::Null)?;
            if !validator.is_valid(&item) {
                let known = broken.len();
                broken
                    .extend(validator.iter_errors(&item).map(|it| it.kind().keyword().to_owned()));
                offenders.extend((broken.len() > known).then_some(item));
            }
        }
    }
    Ok(offenders.into())
}

fn outline_members(members: Members<'_>, schema: &Value) -> anyhow::Result<Value> {
    let mut outlined = Map::new();
    for (name, member) in members {
        ensure_room(outlined.len() < MAX_VALUES / 2)?;
        let member = outline(&member, &schema["properties"][&*name])?;
        outlined.insert(name.into(), member);
    }
    Ok(outlined.into())
}

/// Whether it judges each member of an object alone, as the schema of a row does.
fn is_closed(schema: &Value) -> bool {
    schema["additionalProperties"] == false
        && is_shallow(
            schema,
            &["properties", "required", "additionalProperties", "if", "then", "else"],
        )
        && [&schema["then"], &schema["else"]].into_iter().all(only_reduces)
}

/// Then it does not matter which way an `if` goes.
fn only_reduces(schema: &Value) -> bool {
    schema.is_null() || schema.as_object().is_some_and(|it| it.keys().all(|key| key == "reduce"))
}

/// Whether no keyword but the exceptions looks inside an array or an object.
fn is_shallow(schema: &Value, exceptions: &[&str]) -> bool {
    let is_scalar = |value: &Value| !(value.is_array() || value.is_object());
    schema.as_object().into_iter().flatten().all(|(keyword, value)| match keyword.as_str() {
        "enum" => value.as_array().is_some_and(|choices| choices.iter().all(is_scalar)),
        name => {
            name.starts_with("x-") || SHALLOW_KEYWORDS.contains(&name) || exceptions.contains(&name)
        }
    })
}
