//! From the server's text for a value to its JSON.

use connector_common::advice;
use discovery_core::ValueType;
use discovery_core::backend::Encoder;
use serde_json::value::RawValue;

use super::{array, temporal};
use crate::type_map::COMPOSITE;

pub(super) fn value(
    ty: &ValueType,
    base: &str,
    text: Option<&str>,
    json: &mut Encoder<'_>,
) -> anyhow::Result<()> {
    encode(ty, base, text, json).ok_or_else(advice::retyped_meanwhile)
}

fn encode(ty: &ValueType, base: &str, text: Option<&str>, json: &mut Encoder<'_>) -> Option<()> {
    let Some(text) = text else {
        json.null();
        return Some(());
    };
    match (ty, base) {
        (ValueType::Array(_), _) => {
            json.raw("[");
            flatten(ty, base, Some(text), &mut "", json)?;
            json.raw("]");
        }
        (ValueType::Integer, _) => json.integer(text)?,
        (ValueType::Boolean, _) => json.boolean(text == "t"),
        (ValueType::Float { .. }, _) => json.float(text)?,
        (ValueType::Binary { .. }, _) => json.bytes(&hex::decode(text.strip_prefix("\\x")?).ok()?),
        (ValueType::Date, _) => temporal::date(text, json)?,
        (ValueType::Timestamp, _) => temporal::timestamp(text, json)?,
        (ValueType::Time, _) => temporal::time(text, json)?,
        (_, "json" | "jsonb" | COMPOSITE) => json.json_or_text(text),
        (_, "interval") => json.text(&temporal::interval(text)?),
        (
            _,
            "daterange" | "tsrange" | "tstzrange" | "datemultirange" | "tsmultirange"
            | "tstzmultirange",
        ) => temporal::range(text, json)?,
        _ => json.text(text),
    }
    Some(())
}

/// Writes the innermost elements, each after `separator`.
fn flatten(
    ty: &ValueType,
    base: &str,
    text: Option<&str>,
    separator: &mut &str,
    json: &mut Encoder<'_>,
) -> Option<()> {
    match (ty, text) {
        // These were selected as JSON, where only an array starts with a bracket.
        (_, Some(text)) if base == COMPOSITE && text.starts_with('[') => {
            let elements: Vec<&RawValue> = serde_json::from_str(text).ok()?;
            let mut texts = elements.iter().map(|element| Some(element.get()));
            texts.try_for_each(|text| flatten(ty.element(), base, text, separator, json))
        }
        (ValueType::Array(element), Some(text)) => array::elements(text)
            .try_for_each(|text| flatten(element, base, text.as_deref(), separator, json)),
        _ => {
            json.raw(std::mem::replace(separator, ","));
            encode(ty, base, text, json)
        }
    }
}
