//! Bytes that hold JSON in protobuf are a plain value in the JSON codec.

use anyhow::{anyhow, ensure};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};
use serde_json::Value;
use serde_json::value::RawValue;

pub fn serialize<S: Serializer>(json: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serde_json::from_slice::<&RawValue>(json).map_err(ser::Error::custom)?.serialize(serializer)
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    Ok(<&RawValue>::deserialize(deserializer)?.get().into())
}

pub fn parse(json: &[u8]) -> anyhow::Result<Value> {
    ensure!(!json.is_empty(), "the request does not have one");
    // Into a value, any JSON is of the right type, so the message quotes none of it.
    serde_json::from_slice(json).map_err(|error| anyhow!("it is not valid JSON: {error}"))
}

/// For a field that may be left out.
pub fn parse_or_null(json: &[u8]) -> anyhow::Result<Value> {
    if json.is_empty() { Ok(Value::Null) } else { parse(json) }
}
