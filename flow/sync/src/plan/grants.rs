//! Tells a change of grants from a change of schema, so that nothing is undone for want of a right.

use discovery_core::{Exposure, TableName};
use flow_binding::Binding;
use serde_json::Value;

use super::{Found, project, schemas};
use crate::catalog::{Capture, CaptureBinding, CollectionDef, Model};

/// The bound tables that seem to be gone, or to have lost a column. Only the server can say if they have.
pub(crate) fn suspects(model: &Model<'_>, capture: &Capture<'_>, found: &Found) -> Vec<TableName> {
    let suspect = |spec: &CaptureBinding<'_>| {
        let table = spec.table.as_ref()?;
        let is_suspect = match found.tables.get(table) {
            None => !found.filtered.contains(table),
            Some(named) => {
                let write_schema = model.collections.get(spec.target?)?.write_schema;
                named.binding.may_lack_a_column_of(&schemas::connector_schema(write_schema)?)
            }
        };
        is_suspect.then(|| table.clone())
    };
    capture.bindings.iter().filter_map(suspect).collect()
}

/// Why what the login sees of a table must not shape its collection, as words to follow "but".
pub(super) fn why_held(
    found: &Found,
    spec: &CaptureBinding<'_>,
    binding: &Binding,
    collection: &CollectionDef<'_>,
) -> Option<String> {
    let details = &binding.table().details;
    if let Some(denial) = &details.denial {
        return Some(format!("cannot be read: {denial}"));
    }
    let is_obscured = found.obscured.contains(binding.name());
    if !is_obscured && details.columns.iter().all(|it| it.exposure != Exposure::Unreadable) {
        return None;
    }
    let (mut binding, target) = (binding.clone(), collection.as_target());
    if project(&mut binding, spec, &target, found.is_adopted).is_err() {
        return is_obscured
            .then(|| "its fields may name a column that this login cannot see".into());
    }
    let is_withheld = |pointer: &&String| match binding.column_at(pointer) {
        Some(index) => details.columns[index].exposure == Exposure::Unreadable,
        None => is_obscured && !pointer.starts_with("/_meta/"),
    };
    let pointer = target.key.iter().find(is_withheld)?;
    Some(format!("this login cannot read {pointer} of its key; grant SELECT on that column"))
}

/// What to tell the user of a bound table that the login sees only in part, as words to follow "but".
pub(super) fn remark(
    model: &Model<'_>,
    found: &Found,
    spec: &CaptureBinding<'_>,
    binding: &Binding,
) -> Option<String> {
    let may_hide =
        "may have columns that this login cannot see, so none is taken out of its schema";
    why_held(found, spec, binding, model.collections.get(spec.target?)?)
        .or_else(|| found.obscured.contains(binding.name()).then(|| may_hide.into()))
}

/// Adds the properties that only the old schema has.
pub(super) fn keep_hidden(old: &Value, new: &mut Value) {
    let (Some(old), Some(Value::Object(new))) =
        (old["properties"].as_object(), new.get_mut("properties"))
    else {
        return;
    };
    for (name, schema) in old {
        keep_hidden(schema, new.entry(name).or_insert_with(|| schema.clone()));
    }
}
