//! Keeps a mapping as one string of JSON, which takes a tenth of the memory.
//!
//! A document can hold such strings anywhere. In its text each is written as the mapping that it stands for.

use std::borrow::Cow;

use serde_json::Value;

/// No text file can have these characters, unless it escapes them.
const MARK: &str = "\0\u{1}packed";

/// Any value but a mapping stays as it is.
pub fn pack(value: Value) -> Value {
    if value.is_object() { [MARK, &unpack_all(&value).to_string()].concat().into() } else { value }
}

/// `None` unless the value itself is packed.
pub fn unpack(value: &Value) -> Option<Value> {
    serde_json::from_str(value.as_str()?.strip_prefix(MARK)?).ok()
}

/// Unpacks at any depth.
pub fn unpack_all(value: &Value) -> Cow<'_, Value> {
    match value {
        _ if !has_packed(value) => Cow::Borrowed(value),
        Value::Array(items) => {
            Cow::Owned(items.iter().map(|it| unpack_all(it).into_owned()).collect())
        }
        Value::Object(entries) => {
            Cow::Owned(entries.iter().map(|(key, it)| (key, unpack_all(it).into_owned())).collect())
        }
        _ => unpack(value).map_or(Cow::Borrowed(value), Cow::Owned),
    }
}

pub fn is_packed(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.starts_with(MARK))
}

fn has_packed(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_packed),
        Value::Object(entries) => entries.values().any(has_packed),
        _ => is_packed(value),
    }
}
