//! Writes new values as YAML that versions 1.1 and 1.2 read alike.
//!
//! Each line of a block starts with its line break, so that a block can follow any line.

use std::fmt::Write;

use itertools::Itertools;
use serde_json::Value;

use crate::read::packed::{is_packed, unpack};

/// A collection with no mapping in it goes on one line, up to this length.
const INLINE_BYTES: usize = 80;
/// YAML allows a key 1,024 characters, unless a question mark announces it.
const LONGEST_PLAIN_KEY: usize = 1000;
const RESERVED_WORDS: [&str; 9] = ["true", "false", "null", "yes", "no", "on", "off", "y", "n"];

/// How many lines a new entry with this value takes in a YAML file.
pub fn count_lines(value: &Value) -> usize {
    let mut text = String::new();
    entry(Some("key"), value, 0, &mut text);
    text.matches('\n').count()
}

pub(super) fn new_line(indent: usize) -> String {
    format!("\n{:indent$}", "")
}

/// An entry of a block mapping, or without a key an item of a block sequence.
pub(super) fn entry(key: Option<&str>, value: &Value, indent: usize, text: &mut String) {
    text.push_str(&new_line(indent));
    let Some(key) = key else {
        text.push('-');
        return after_dash(value, indent, text);
    };
    match string(key) {
        key if key.len() > LONGEST_PLAIN_KEY => text.extend(["? ", &key, &new_line(indent), ":"]),
        key => text.extend([&key, ":"]),
    }
    after_key(value, indent, text);
}

pub(super) fn after_key(value: &Value, indent: usize, text: &mut String) {
    if let Some(mapping) = unpack(value) {
        return after_key(&mapping, indent, text);
    }
    match inline(value) {
        Some(inline) => text.extend([" ", &inline]),
        None => children(value).for_each(|(key, child)| entry(key, child, indent + 2, text)),
    }
}

pub(super) fn after_dash(value: &Value, indent: usize, text: &mut String) {
    let mut item = String::new();
    after_key(value, indent, &mut item);
    text.extend([" ", item.trim_start()]);
}

pub(super) fn flow(value: &Value) -> String {
    if let Some(mapping) = unpack(value) {
        return flow(&mapping);
    }
    let entries = || children(value).map(|(key, child)| flow_entry(key, child)).format(", ");
    match value {
        Value::Array(_) => format!("[{}]", entries()),
        Value::Object(_) => format!("{{{}}}", entries()),
        Value::String(text) => string(text),
        // Version 1.1 wants a point before an exponent, and a sign in it.
        Value::Number(number) => match number.to_string().split_once('e') {
            Some((digits, exponent)) => {
                let point = if digits.contains('.') { "" } else { ".0" };
                let sign = if exponent.starts_with(['+', '-']) { "" } else { "+" };
                format!("{digits}{point}e{sign}{exponent}")
            }
            None => number.to_string(),
        },
        Value::Null | Value::Bool(_) => value.to_string(),
    }
}

pub(super) fn flow_entry(key: Option<&str>, value: &Value) -> String {
    match key.map(string) {
        Some(key) if key.len() > LONGEST_PLAIN_KEY => format!("? {key}: {}", flow(value)),
        Some(key) => format!("{key}: {}", flow(value)),
        None => flow(value),
    }
}

pub(super) fn string(text: &str) -> String {
    let is_plain = text.starts_with(|first: char| first.is_alphabetic() || "_/$".contains(first))
        && text.chars().all(|c| c.is_alphanumeric() || "_/$.-() ".contains(c))
        && !text.ends_with(' ')
        && !RESERVED_WORDS.iter().any(|word| word.eq_ignore_ascii_case(text));
    if is_plain { text.into() } else { escaped(&Value::from(text).to_string()) }
}

/// Escapes the characters that JSON allows in a string and YAML does not.
pub(super) fn escaped(json: &str) -> String {
    json.chars().fold(String::with_capacity(json.len()), |mut text, c| {
        match c {
            '\u{7F}'..='\u{9F}'
            | '\u{2028}'
            | '\u{2029}'
            | '\u{FEFF}'
            | '\u{FFFE}'
            | '\u{FFFF}' => {
                let _ = write!(text, "\\u{:04x}", u32::from(c));
            }
            _ => text.push(c),
        }
        text
    })
}

fn inline(value: &Value) -> Option<String> {
    let is_leaf = |value: &Value| children(value).next().is_none();
    let is_flat = |child: &Value| {
        !child.is_object() && !is_packed(child) && children(child).all(|(_, item)| is_leaf(item))
    };
    if is_leaf(value) {
        return Some(flow(value));
    }
    children(value)
        .all(|(_, child)| is_flat(child))
        .then(|| flow(value))
        .filter(|text| text.len() <= INLINE_BYTES)
}

fn children(value: &Value) -> impl Iterator<Item = (Option<&str>, &Value)> {
    let items = value.as_array().into_iter().flatten().map(|item| (None, item));
    items.chain(
        value.as_object().into_iter().flatten().map(|(key, child)| (Some(key.as_str()), child)),
    )
}
