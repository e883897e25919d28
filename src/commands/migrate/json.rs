//! Edits a JSON configuration in place, keeping its layout.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use serde_json::Value;

use super::plan::{NEW_SECTION, OLD_SECTION, Plan};

pub fn apply(text: &str, plan: &Plan) -> Option<String> {
    let document = CstRootNode::parse(text, &ParseOptions::default()).ok()?;
    let root = document.object_value()?;
    let (old, new) = (root.object_value(OLD_SECTION)?, root.object_value_or_set(NEW_SECTION));
    for it in &plan.moves {
        old.get(it.from)?.remove();
        match new.get(it.to) {
            Some(setting) => setting.set_value(input(&it.value)),
            None => drop(new.append(it.to, input(&it.value))),
        }
    }
    if old.properties().is_empty() {
        root.get(OLD_SECTION)?.remove();
    }
    Some(document.to_string())
}

/// Only flags and lists of names are ever moved.
fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Array(names) => CstInputValue::Array(names.iter().map(input).collect()),
        Value::String(name) => CstInputValue::String(name.clone()),
        flag => CstInputValue::Bool(flag == true),
    }
}
