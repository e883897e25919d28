//! One closed schema for the documents of two.

use itertools::Itertools;
use serde_json::{Map, Value};

use super::schemas::ASKS_FOR_INFERENCE;

/// The keywords that a discovery writes and that constrain a value, with the type that each is about.
const CONSTRAINTS: [(&str, &str); 7] = [
    ("format", "string"),
    ("contentEncoding", "string"),
    ("maxLength", "string"),
    ("items", "array"),
    ("properties", "object"),
    ("required", "object"),
    ("additionalProperties", "object"),
];

/// Annotations come from the first schema. If that already admits the second, it is returned unchanged.
pub(super) fn union(first: Value, second: &Value) -> Value {
    let Value::Object(mut schema) = first else { return first };
    let (ours, theirs) = (types(schema.get("type")), types(second.get("type")));

    for (keyword, about) in CONSTRAINTS {
        let united = match (has(&ours, about), has(&theirs, about)) {
            _ if ours.is_empty() || theirs.is_empty() => None,
            (true, true) => schema
                .get_mut(keyword)
                .map(Value::take)
                .zip(second.get(keyword))
                .and_then(|(a, b)| unite(keyword, a, b)),
            (false, true) => second.get(keyword).cloned(),
            (_, false) => continue,
        };
        put(&mut schema, keyword, united);
    }
    let choices = schema.get("enum").and_then(Value::as_array).zip(second["enum"].as_array());
    let choices = choices.map(|(a, b)| a.iter().chain(b).unique().cloned().collect());
    put(&mut schema, "enum", choices);

    put(&mut schema, "type", unite_types(&ours, &theirs));
    if second[ASKS_FOR_INFERENCE] == true {
        put(&mut schema, ASKS_FOR_INFERENCE, Some(true.into()));
    }
    schema.into()
}

/// The properties of `old` whose annotations are those of this table's schema.
pub(super) fn annotated_alike<'o>(old: &'o Value, table: &Value) -> Vec<&'o String> {
    let is_alike = |(name, property): &(&String, &Value)| {
        let annotations = ["x-source-type", "description", "contentMediaType"];
        annotations.iter().all(|keyword| property[keyword] == table["properties"][name][keyword])
    };
    old["properties"].as_object().into_iter().flatten().filter(is_alike).map(|it| it.0).collect()
}

/// A union's annotations are its first table's, so they would change whenever another comes first.
/// This keeps each of the named properties as it was, if it admits just the same values.
pub(super) fn keep_equivalent<'n>(
    old: &Value,
    new: &mut Value,
    names: impl IntoIterator<Item = &'n String>,
) {
    let admits = |a: &Value, b: &Value| union(a.clone(), b) == *a;
    for name in names {
        let before = &old["properties"][name];
        let Some(now) = new["properties"].get_mut(name) else { continue };
        if now != before
            && before["properties"].is_null()
            && admits(before, now)
            && admits(now, before)
        {
            *now = before.clone();
        }
    }
}

/// `None` for no constraint.
fn unite(keyword: &str, first: Value, second: &Value) -> Option<Value> {
    match (keyword, first) {
        ("maxLength", first) => Some(first.as_u64()?.max(second.as_u64()?).into()),
        ("items", first) => Some(union(first, second)),
        ("required", Value::Array(names)) => Some(
            names
                .into_iter()
                .filter(|name| second.as_array().is_some_and(|also| also.contains(name)))
                .collect(),
        ),
        ("properties", Value::Object(mut properties)) => {
            for (name, theirs) in second.as_object()? {
                let ours = properties.entry(name).or_insert_with(|| theirs.clone());
                *ours = union(ours.take(), theirs);
            }
            Some(properties.into())
        }
        (_, first) => (first == *second).then_some(first),
    }
}

fn put(schema: &mut Map<String, Value>, keyword: &str, value: Option<Value>) {
    match value {
        Some(value) => schema.insert(keyword.into(), value),
        None => schema.shift_remove(keyword),
    };
}

fn unite_types(ours: &[Value], theirs: &[Value]) -> Option<Value> {
    let mut all = ours.iter().chain(theirs).unique().cloned().collect_vec();
    if has(&all, "number") {
        all.retain(|name| name != "integer");
    }
    match &all[..] {
        _ if ours.is_empty() || theirs.is_empty() => None,
        [only] => Some(only.clone()),
        _ => Some(all.into()),
    }
}

/// Empty for any.
fn types(keyword: Option<&Value>) -> Vec<Value> {
    match keyword {
        Some(Value::Array(names)) => names.clone(),
        name => name.into_iter().cloned().collect(),
    }
}

fn has(types: &[Value], name: &str) -> bool {
    types.iter().any(|known| known == name)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_union_admits_both_and_then_stays_as_it_is() {
        let date = json!({"type": "string", "format": "date"});
        for (first, second, expected) in [
            (
                json!({"type": "integer"}),
                json!({"type": ["number", "null"]}),
                json!({"type": ["number", "null"]}),
            ),
            (
                json!({"type": "integer"}),
                date.clone(),
                json!({"type": ["integer", "string"], "format": "date"}),
            ),
            (date.clone(), json!({"type": "string", "maxLength": 3}), json!({"type": "string"})),
            (date, json!({"description": "any"}), json!({})),
            (
                json!({"type": "string", "maxLength": 3, "enum": ["a"], "description": "first"}),
                json!({"type": "string", "maxLength": 9, "enum": ["b", "a"], "description": "second"}),
                json!({"type": "string", "maxLength": 9, "enum": ["a", "b"], "description": "first"}),
            ),
            (
                json!({"type": "object", "properties": {"a": {}, "b": {}}, "required": ["a", "b"], "additionalProperties": false}),
                json!({"type": "object", "properties": {"a": {}, "c": {}}, "required": ["a"], "additionalProperties": false}),
                json!({"type": "object", "properties": {"a": {}, "b": {}, "c": {}}, "required": ["a"], "additionalProperties": false}),
            ),
        ] {
            assert_eq!(union(first, &second), expected);
            assert_eq!(union(expected.clone(), &second), expected);
        }
    }
}
