//! Shapes a derived JSON Schema for the forms that hosts draw from it.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Map, Value};

/// The schema of `T`, self-contained, with fields numbered in the order that they are declared.
/// Superseded settings come last.
pub fn schema_for<T: JsonSchema>() -> Value {
    SchemaSettings::draft2020_12()
        .with(|settings| settings.inline_subschemas = true)
        .with_transform(RecursiveTransform(fit_for_forms))
        .into_generator()
        .into_root_schema_for::<T>()
        .to_value()
}

/// Adds the fields of `T` to a section of a form, before the one named `next`, or else at its end.
pub fn add_to_form<T: JsonSchema>(section: &mut Value, next: &str) {
    let (Value::Object(properties), Value::Object(added)) =
        (&mut section["properties"], schema_for::<T>()["properties"].take())
    else {
        return;
    };
    let start = properties.keys().take_while(|name| *name != next).count();
    for (index, (name, property)) in (start..).zip(added) {
        properties.shift_insert(index, name, property);
    }
    number(properties);
}

fn number(properties: &mut Map<String, Value>) {
    for (order, property) in properties.values_mut().filter_map(Value::as_object_mut).enumerate() {
        property.insert("order".into(), order.into());
    }
}

fn fit_for_forms(schema: &mut Schema) {
    let Some(keywords) = schema.as_object_mut() else { return };

    // An optional field is left out rather than null, and a form needs one type to pick a control.
    if let Some(Value::Array(types)) = keywords.get("type")
        && let Some(only) = types.iter().find(|name| *name != "null").cloned()
    {
        keywords["type"] = only;
    }
    if let Some(Value::Array(choices)) = keywords.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
    keywords.retain(|keyword, value| keyword != "default" || !value.is_null());
    // Formats such as `uint64` are not standard, and Flow refuses what it does not know.
    if keywords.get("type").is_some_and(|ty| ty == "integer") {
        keywords.shift_remove("format");
    }

    // Descriptions come from doc comments, whose line breaks mean nothing.
    if let Some(Value::String(description)) = keywords.get_mut("description") {
        *description = description.replace('\n', " ");
    }
    if let Some(Value::Object(properties)) = keywords.get_mut("properties") {
        let (superseded, current): (Map<_, _>, _) = std::mem::take(properties)
            .into_iter()
            .partition(|(_, property)| property.get("x-superseded-by").is_some());
        properties.extend(current.into_iter().chain(superseded));
        number(properties);
    }
}
