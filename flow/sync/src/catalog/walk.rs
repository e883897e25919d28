//! Lenient reads of a value that a person wrote. A value of the wrong type reads as empty.

use discovery_core::settings::as_flag;
use serde_json::Value;

/// Takes `yes` too, so that a binding that was meant to be disabled is never treated as enabled.
pub(crate) fn is_set(flag: &Value) -> bool {
    flag.as_bool().or_else(|| as_flag(flag.as_str()?)).unwrap_or_default()
}

pub(super) fn entries(mapping: &Value) -> impl Iterator<Item = (&str, &Value)> {
    mapping.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
}

pub(super) fn items(list: &Value) -> impl Iterator<Item = (usize, &Value)> {
    list.as_array().into_iter().flatten().enumerate()
}
