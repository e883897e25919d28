//! The messages, with only the fields that we read or write. Both codecs skip the rest.

use prost::Message;
use serde::{Deserialize, Serialize};

/// The protocol's version, which a `Spec` must state.
pub(crate) const PROTOCOL: u32 = 3_032_023;

/// Exactly one field is set.
#[derive(Message, Deserialize)]
#[serde(default)]
#[prost(skip_debug)]
pub(crate) struct Request {
    #[prost(message, optional, tag = "1")]
    pub spec: Option<Unread>,
    #[prost(message, optional, tag = "2")]
    pub discover: Option<Discover>,
    #[prost(message, optional, tag = "3")]
    pub validate: Option<Validate>,
    #[prost(message, optional, tag = "4")]
    pub apply: Option<Unread>,
    #[prost(message, optional, tag = "5")]
    pub open: Option<Unread>,
}

/// A message whose contents do not matter.
#[derive(Message, Deserialize, Serialize)]
pub(crate) struct Unread {}

#[derive(Message, Deserialize)]
#[serde(default)]
#[prost(skip_debug)]
pub(crate) struct Discover {
    #[prost(bytes, tag = "2")]
    #[serde(with = "embedded_json")]
    pub config: Vec<u8>,
}

#[derive(Message, Deserialize)]
#[serde(default)]
#[prost(skip_debug)]
pub(crate) struct Validate {
    #[prost(bytes, tag = "3")]
    #[serde(with = "embedded_json")]
    pub config: Vec<u8>,
    #[prost(message, repeated, tag = "4")]
    pub bindings: Vec<ValidateBinding>,
}

#[derive(Message, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ValidateBinding {
    #[prost(bytes, tag = "1")]
    #[serde(with = "embedded_json")]
    pub resource_config: Vec<u8>,
}

/// Exactly one field is set. `discovered` is too large to build whole, and has a module of its own.
#[derive(Message, Serialize)]
pub(crate) struct Response {
    #[prost(message, optional, tag = "1")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spec: Option<Spec>,
    #[prost(message, optional, tag = "3")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub validated: Option<Validated>,
    #[prost(message, optional, tag = "4")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub applied: Option<Unread>,
}

#[derive(Message, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Spec {
    #[prost(uint32, tag = "1")]
    pub protocol: u32,
    #[prost(bytes, tag = "2")]
    #[serde(with = "embedded_json")]
    pub config_schema: Vec<u8>,
    #[prost(bytes, tag = "3")]
    #[serde(with = "embedded_json")]
    pub resource_config_schema: Vec<u8>,
    #[prost(string, tag = "4")]
    pub documentation_url: String,
    #[prost(string, repeated, tag = "6")]
    pub resource_path_pointers: Vec<String>,
}

/// In JSON, a binding serializes itself.
#[derive(Message)]
pub(crate) struct DiscoveredBinding {
    #[prost(string, tag = "1")]
    pub recommended_name: String,
    #[prost(bytes, tag = "2")]
    pub resource_config: Vec<u8>,
    #[prost(bytes, tag = "3")]
    pub document_schema: Vec<u8>,
    #[prost(string, repeated, tag = "4")]
    pub key: Vec<String>,
    #[prost(bool, tag = "5")]
    pub disable: bool,
    #[prost(string, repeated, tag = "6")]
    pub resource_path: Vec<String>,
    #[prost(bool, tag = "7")]
    pub is_fallback_key: bool,
}

#[derive(Message, Serialize)]
pub(crate) struct Validated {
    #[prost(message, repeated, tag = "1")]
    pub bindings: Vec<ValidatedBinding>,
}

#[derive(Message, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ValidatedBinding {
    #[prost(string, repeated, tag = "1")]
    pub resource_path: Vec<String>,
}

/// Bytes that hold JSON in protobuf are a plain value in the JSON codec.
mod embedded_json {
    use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};
    use serde_json::value::RawValue;

    pub fn serialize<S: Serializer>(json: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        serde_json::from_slice::<&RawValue>(json).map_err(ser::Error::custom)?.serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
        Ok(<&RawValue>::deserialize(deserializer)?.get().into())
    }
}
