//! Discovered bindings, and the rules that all of them must obey.

use itertools::Itertools;
use jsonschema::Validator;
use serde_json::{Value, json};

#[derive(Debug, PartialEq)]
pub struct Bindings(pub Vec<Value>);

impl Bindings {
    /// Each as `schema.table`, in the order given.
    pub fn tables(&self) -> Vec<String> {
        self.0.iter().map(|binding| strings(&binding["resourcePath"]).join(".")).collect()
    }

    pub fn find(&self, schema: &str, table: &str) -> Option<&Value> {
        self.0.iter().find(|binding| binding["resourcePath"] == json!([schema, table]))
    }

    #[track_caller]
    pub fn get(&self, schema: &str, table: &str) -> &Value {
        self.find(schema, table)
            .unwrap_or_else(|| panic!("no {schema}.{table} in {:?}", self.tables()))
    }

    pub fn assert_lawful(&self) {
        let mut names = self
            .0
            .iter()
            .map(|binding| binding["recommendedName"].as_str().unwrap().to_lowercase());
        assert!(names.all_unique(), "names collide in {:?}", self.tables());
        assert!(self.0.iter().map(|binding| strings(&binding["resourcePath"])).is_sorted());

        for binding in &self.0 {
            let schema = &binding["documentSchema"];
            jsonschema::draft202012::meta::validate(schema).unwrap();
            assert_eq!(schema["additionalProperties"], false);

            let key = strings(&binding["key"]);
            assert!(!key.is_empty());
            let key_columns = key.iter().filter(|pointer| !pointer.starts_with("/_meta/"));
            let mut required = key_columns
                .map(|pointer| pointer[1..].replace("~1", "/").replace("~0", "~"))
                .collect_vec();
            for column in &required {
                let json_type = schema["properties"][column]["type"].as_str();
                assert!(
                    matches!(json_type, Some("integer" | "string" | "boolean")),
                    "{column} in {binding}"
                );
            }
            required.push("_meta".into());
            assert_eq!(schema["required"], json!(required));
        }
    }
}

/// A binding's columns, in order.
pub fn columns(binding: &Value) -> Vec<&str> {
    let properties = binding["documentSchema"]["properties"].as_object().unwrap();
    properties.keys().map(String::as_str).filter(|name| *name != "_meta").collect()
}

/// A list of strings, a lone string or nothing.
pub fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().map(|item| item.as_str().unwrap()).collect(),
        other => other.as_str().into_iter().collect(),
    }
}

/// Enforces formats, as Flow does.
pub fn validator(schema: &Value) -> Validator {
    jsonschema::draft202012::options()
        .should_validate_formats(true)
        .with_format("number", |text: &str| text.parse::<f64>().is_ok())
        .build(schema)
        .unwrap()
}
