//! Takes over the collections that `flowctl raw discover` wrote.
//!
//! Their whole schema is what a connector discovered. It is moved into the definition that marks it
//! as the connector's, which later stages may replace.

use anyhow::anyhow;
use flow_binding::META;
use itertools::Itertools;
use serde_json::Value;

use super::schemas::{self, ASKS_FOR_INFERENCE, CONNECTOR};
use super::{Plan, Situation};
use crate::Action;
use crate::catalog::Edit;

/// Any other keyword is the user's, and would be lost when the definition is replaced.
const DISCOVERED: [&str; 24] = [
    "$anchor",
    "$defs",
    "$ref",
    "$schema",
    "additionalProperties",
    "allOf",
    "contentEncoding",
    "contentMediaType",
    "description",
    "else",
    "enum",
    "format",
    "if",
    "items",
    "maxItems",
    "maxLength",
    "minItems",
    "minLength",
    "properties",
    "required",
    "then",
    "type",
    ASKS_FOR_INFERENCE,
    "x-source-type",
];

pub(super) fn plan(Situation { model, discoveries, mode }: Situation<'_>) -> Plan {
    let mut plan = Plan::default();
    let captures =
        discoveries.keys().filter(|_| mode.adopts).map(|it| &model.captures[it.as_str()]);
    let bindings = captures.flat_map(|it| it.bindings.iter().map(move |binding| (it, binding)));
    let targets =
        bindings.filter_map(|(capture, it)| Some((it.target?, capture.name, it.is_enabled)));
    for (name, capture, is_enabled) in targets.unique_by(|(name, ..)| *name) {
        let Some(collection) = model.collections.get(name) else { continue };
        let schema = collection.write_schema;
        if schemas::has_connector_schema(schema) || !has_envelope(schema) {
            continue;
        }
        match own_keyword(schema) {
            None => {
                plan.edits.push(Edit::Set(collection.write_place.clone(), wrapped(schema)));
                let detail =
                    format!("schema adopted: what was discovered is now under {CONNECTOR}");
                plan.events.push(Action::CollectionUpdated.on(name, detail));
            }
            Some(keyword) if is_enabled => plan.refuse(
                capture,
                &anyhow!(
                    "{name}: its schema has {keyword:?}, which no discovery writes and sync would \
                     overwrite; take that out, sync, and then put it back beside the schema's $ref"
                ),
            ),
            Some(_) => {}
        }
    }
    plan
}

/// Whether the schema describes change documents, as Estuary's connectors and ours do.
fn has_envelope(schema: &Value) -> bool {
    let mut parts = schema["allOf"].as_array().into_iter().flatten().chain([schema]);
    parts.any(|part| part["properties"][META]["properties"]["source"].is_object())
}

fn own_keyword(schema: &Value) -> Option<&str> {
    let mut keywords = schema.as_object()?.keys().map(String::as_str);
    let named =
        ["$defs", "properties"].into_iter().filter_map(|it| schema[it].as_object()).flatten();
    let named = named.filter(|(name, _)| *name != META).map(|(_, inner)| inner);
    let listed = schema["allOf"].as_array().into_iter().flatten();
    let mut inner = named.chain(listed).chain(schema.get("items"));
    keywords.find(|it| !DISCOVERED.contains(it)).or_else(|| inner.find_map(own_keyword))
}

/// That command writes no read schema, which must not be taken for the user's choice.
fn wrapped(schema: &Value) -> Value {
    let mut discovered = schemas::identified(CONNECTOR, schema.clone());
    if let Some(keywords) = discovered.as_object_mut() {
        keywords.shift_remove(ASKS_FOR_INFERENCE);
    }
    schemas::around(discovered)
}
