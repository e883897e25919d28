//! Reads an endpoint configuration from a JSON or YAML file.

use std::fmt;
use std::path::Path;

use anyhow::{anyhow, bail};
use discover_job::TextFile;
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_saphyr::{NonFiniteFloatPolicy, Spanned};

use super::{Config, sops};

pub const MAX_FILE_MIB: usize = 16;

pub fn read(path: &Path) -> anyhow::Result<Config> {
    let file = TextFile::read(path, MAX_FILE_MIB)?;
    sops::decrypt(&file.text, parse(&file.text)?)
}

/// For a configuration that is part of a larger file.
pub fn decrypt_inline(config: Config) -> anyhow::Result<Config> {
    sops::decrypt(&serde_json::to_string(&config)?, config)
}

/// JSON is read as the YAML that it is, which also refuses a repeated key.
pub fn parse(text: &str) -> anyhow::Result<Config> {
    let options = serde_saphyr::options! {
        with_snippet: false,
        // Otherwise the password `!abc` would be a tag on nothing.
        reject_unsupported_tags: true,
        non_finite_float_policy: NonFiniteFloatPolicy::PassThrough,
    };
    let root =
        serde_saphyr::from_str_with_options(text, options).map_err(|error| explain(&error))?;
    match to_value(root, text) {
        // YAML takes a comment of JavaScript's to be the start of the next name, which would hide a setting.
        config if has_quote_in_a_name(&config) => {
            bail!("JSON cannot hold comments; remove them, or use YAML")
        }
        Value::Object(config) => Ok(config),
        _ => bail!("it must hold a mapping of settings, such as address and user"),
    }
}

fn has_quote_in_a_name(value: &Value) -> bool {
    value
        .as_object()
        .into_iter()
        .flatten()
        .any(|(name, value)| name.contains('"') || has_quote_in_a_name(value))
}

/// The parser's own messages quote what they stumble on, and that is often a password.
fn explain(error: &serde_saphyr::Error) -> anyhow::Error {
    use serde_saphyr::Error::{Budget, DuplicateMappingKey, MultipleDocuments};
    let problem = match error.original_error() {
        DuplicateMappingKey { .. } => "a setting is given twice; keep one",
        MultipleDocuments { .. } => "a second document starts; keep one",
        Budget { .. } => "it is nested too deeply, or has too many values",
        _ => {
            "it is not valid JSON or YAML; check the indentation, and put quotes around values with punctuation"
        }
    };
    match error.location() {
        Some(place) => anyhow!("line {}, column {}: {problem}", place.line(), place.column()),
        None => anyhow!(problem),
    }
}

/// YAML would read the schema `no` as false and the password `0x1F` as 31. So every scalar keeps
/// its spelling, and the setting that it lands in decides what it means.
fn to_value(node: Spanned<Node>, source: &str) -> Value {
    match node.value {
        Node::Null => Value::Null,
        Node::Text(text) => text.into(),
        Node::Retyped => {
            let span = node.defined.span();
            let index = |bytes: Option<u64>| usize::try_from(bytes?).ok();
            let bounds = index(span.byte_offset()).zip(index(span.byte_len()));
            bounds.and_then(|(start, length)| source.get(start..start + length)).into()
        }
        Node::List(items) => items.into_iter().map(|item| to_value(item, source)).collect(),
        Node::Mapping(entries) => {
            entries.into_iter().map(|(key, value)| (key, to_value(value, source))).collect()
        }
    }
}

enum Node {
    Null,
    Text(String),
    /// A scalar that the parser took for a number or a boolean.
    Retyped,
    List(Vec<Spanned<Node>>),
    Mapping(Vec<(String, Spanned<Node>)>),
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NodeVisitor)
    }
}

struct NodeVisitor;

impl<'de> Visitor<'de> for NodeVisitor {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a setting")
    }

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::Null)
    }

    fn visit_str<E>(self, text: &str) -> Result<Node, E> {
        Ok(Node::Text(text.into()))
    }

    fn visit_bool<E>(self, _: bool) -> Result<Node, E> {
        Ok(Node::Retyped)
    }

    fn visit_i64<E>(self, _: i64) -> Result<Node, E> {
        Ok(Node::Retyped)
    }

    fn visit_u64<E>(self, _: u64) -> Result<Node, E> {
        Ok(Node::Retyped)
    }

    fn visit_f64<E>(self, _: f64) -> Result<Node, E> {
        Ok(Node::Retyped)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(Node::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| entries.next_entry().transpose())
            .collect::<Result<_, _>>()
            .map(Node::Mapping)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn scalars_keep_their_spelling() {
        let spellings = [
            "no",
            "On",
            "true",
            "007",
            "0x1F",
            "1e3",
            "1.50",
            "+5",
            "1_000",
            ".inf",
            "12:30",
            "123456789012345678901234567890123456789012",
        ];
        for spelling in spellings {
            let config =
                parse(&format!("é: &a {spelling} # note\r\nlist: [{spelling}, *a]\r\n")).unwrap();
            assert_eq!(Value::from(config), json!({"é": spelling, "list": [spelling, spelling]}));
        }
    }

    #[test]
    fn json_is_read_too() {
        let config = parse("{\n\t\"a\":\"\\ud83d\\ude00\\/\",\n\t\"b\":[null,false]\n}").unwrap();
        assert_eq!(Value::from(config), json!({"a": "😀/", "b": [null, "false"]}));
    }

    #[test]
    fn a_repeated_key_is_refused() {
        assert!(parse(r#"{"a": 1, "a": 2}"#).is_err());
    }
}
