//! Checks settings against their schema, and corrects slips that can mean only one thing.
//!
//! A general validator would refuse a lone string where a list belongs, and would quote
//! passwords in its messages. This one knows just the keywords that our own schemas use.

use itertools::Itertools;
use serde_json::{Map, Value};

use super::raw::{is_given, password_start};
use super::unknown::{Known, MAX_NAME_BYTES, join};

/// Checking stops after this many, which is more than anyone reads.
const MAX_PROBLEMS: usize = 100;

/// Returns the problems that remain, each naming its field's path.
pub(super) fn conform(schema: &Value, settings: &mut Value) -> Vec<String> {
    let mut checker = Checker { known: Known::of(schema), problems: Vec::new() };
    checker.check(schema, settings, "");
    checker.problems
}

struct Checker<'s> {
    known: Known<'s>,
    problems: Vec<String>,
}

impl Checker<'_> {
    fn check(&mut self, schema: &Value, value: &mut Value, path: &str) {
        let problems = &mut self.problems;
        if problems.len() >= MAX_PROBLEMS {
            return;
        }
        let expected = schema["type"].as_str().unwrap_or_default();
        if let Some(mended) = mend(expected, value) {
            *value = mended;
        }
        match (expected, value) {
            ("object", Value::Object(entries)) if schema["additionalProperties"].is_object() => {
                for (name, entry) in entries {
                    self.check(
                        &schema["additionalProperties"],
                        entry,
                        &format!("{path}[{name:?}]"),
                    );
                }
            }
            ("object", Value::Object(fields)) => self.check_fields(schema, fields, path),
            ("array", Value::Array(items)) if items.is_empty() && schema["minItems"] == 1 => {
                problems.push(blank(path));
            }
            ("array", Value::Array(items)) => {
                for (index, item) in items.iter_mut().enumerate() {
                    self.check(&schema["items"], item, &format!("{path}[{index}]"));
                }
            }
            // Our messages and the server's quote the other settings.
            ("string", Value::String(text)) if !may_be_secret(schema) && is_locator(text) => {
                problems.push(format!(
                "{path} holds a URL or a connection string with a password; give each part a setting of its own"
            ));
            }
            ("string", text @ Value::String(_)) => {
                if let Some(choices) = schema["enum"].as_array()
                    && !choices.contains(text)
                {
                    let choices = choices.iter().filter(|choice| *choice != "");
                    // What is unlike every choice could be a password in the wrong place.
                    let is_slip = choices.clone().any(|choice| is_slip_for(text, choice));
                    let choices = choices.format(", ");
                    let subject = if is_slip { text.to_string() } else { "the value".into() };
                    problems.push(format!(
                        "{path}: {subject} is not supported (choose from {choices})"
                    ));
                }
            }
            ("integer", Value::Number(number)) if number.is_u64() => {}
            ("integer", _) => problems.push(format!("{path} must be a whole number, 0 or more")),
            ("boolean", Value::Bool(_)) | ("", _) => {}
            (_, found) => {
                let subject = if path.is_empty() { "the top level" } else { path };
                problems.push(format!(
                    "{subject} must be {}, not {}",
                    wanted(expected),
                    kind_of(found)
                ));
            }
        }
    }

    fn check_fields(&mut self, schema: &Value, fields: &mut Map<String, Value>, path: &str) {
        if schema["x-never-blank"] == true {
            let blanks = fields.iter().filter(|(_, value)| !is_given(Some(value)));
            self.problems.extend(blanks.map(|(name, _)| blank(&join(path, name))));
        }
        fields.retain(|_, value| is_given(Some(value)));
        for (name, value) in fields.iter_mut() {
            match schema["properties"].get(name) {
                Some(property) => self.check(property, value, &join(path, name)),
                None if self.problems.len() >= MAX_PROBLEMS => {}
                None => self.problems.extend(self.known.judge(schema, path, name, value)),
            }
        }
        for name in schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str) {
            if !fields.contains_key(name) {
                self.problems.push(format!("{} is required", join(path, name)));
            }
        }
    }
}

fn blank(path: &str) -> String {
    format!("{path} is blank, as from an unset variable; fill it in or remove it")
}

fn is_slip_for(text: &Value, choice: &Value) -> bool {
    let [text, choice] = [text, choice].map(|it| it.as_str().unwrap_or_default().to_lowercase());
    choice.contains(&text)
        || text.len() <= MAX_NAME_BYTES && strsim::osa_distance(&text, &choice) <= 2
}

fn may_be_secret(schema: &Value) -> bool {
    schema["secret"] == true || schema["multiline"] == true
}

/// A name or a label may have a colon and an `@` too, but then nothing that starts a port or a path.
fn is_locator(text: &str) -> bool {
    let has_more_after_login = |(_, rest): (_, &str)| rest.contains(['/', ':', '(']);
    password_start(text).is_some_and(|start| {
        let rest = &text[start..];
        if rest.starts_with(':') {
            text.contains("://") || rest.rsplit_once('@').is_some_and(has_more_after_login)
        } else {
            ["password", "pwd"].iter().any(|name| rest.to_ascii_lowercase().starts_with(name))
        }
    })
}

fn mend(expected: &str, value: &Value) -> Option<Value> {
    match (expected, value) {
        ("array", Value::String(_) | Value::Number(_)) => Some(vec![value.clone()].into()),
        // A float no longer shows how it was written (1.5 or 1.50), and a password must not be guessed.
        ("string", Value::Number(number)) if !number.is_f64() => Some(number.to_string().into()),
        ("integer", Value::String(text)) => text.parse::<u64>().ok().map(Value::from),
        ("boolean", Value::String(text)) => as_flag(text).map(Value::from),
        _ => None,
    }
}

/// Reads any of YAML's spellings of a boolean.
pub fn as_flag(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" => Some(true),
        "false" | "no" | "off" => Some(false),
        _ => None,
    }
}

fn wanted(schema_type: &str) -> &str {
    match schema_type {
        "object" => "a mapping of names to values",
        "array" => "a list",
        "string" => "text in quotes",
        "boolean" => "true or false",
        other => other,
    }
}

fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "empty",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "other text",
        Value::Array(_) => "a list",
        Value::Object(_) => "a mapping",
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn conformed(mut settings: Value) -> (Value, Vec<String>) {
        let schema = json!({
            "type": "object",
            "required": ["password"],
            "properties": {
                "password": {"type": "string", "secret": true},
                "mode": {"type": "string", "enum": ["a", "b"]},
                "filters": {
                    "type": "object",
                    "additionalProperties": false,
                    "properties": {
                        "schemas": {"type": "array", "items": {"type": "string"}},
                        "views": {"type": "boolean"},
                    },
                },
            },
        });
        let problems = conform(&schema, &mut settings);
        (settings, problems)
    }

    #[test]
    fn unambiguous_slips_are_mended() {
        let (settings, problems) = conformed(json!({
            "password": 1234, "mode": "", "extra": 1, "filters": {"schemas": "a", "views": "Yes"},
        }));
        assert_eq!(problems, [""; 0]);
        assert_eq!(
            settings,
            json!({"password": "1234", "extra": 1, "filters": {"schemas": ["a"], "views": true}})
        );
    }

    #[test]
    fn all_problems_are_reported_by_path_without_secrets() {
        let (_, problems) = conformed(json!({
            "password": ["hunter2"], "mode": "c", "filters": {"shemas": [], "schemas": ["a", {}]},
        }));
        assert_eq!(
            problems,
            [
                "password must be text in quotes, not a list",
                r#"mode: "c" is not supported (choose from "a", "b")"#,
                "filters.shemas is not a setting (did you mean filters.schemas?)",
                "filters.schemas[1] must be text in quotes, not a mapping",
            ]
        );
    }

    #[test]
    fn an_empty_required_field_is_missing() {
        assert_eq!(conformed(json!({"password": null})).1, ["password is required"]);
    }
}
