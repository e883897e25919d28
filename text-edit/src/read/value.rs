//! What a document means, by the rules of YAML 1.2, with merge keys.

use std::collections::{HashMap, HashSet};

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value};

use super::SyntaxError;
use super::error::MALFORMED;
use super::packed::pack;
use super::tree::{Entry, Kind, Node, Tag};

const MERGE_KEY: &str = "<<";
const MAX_ALIASED_DEPTH: usize = 100;

/// How to read a scalar that has no quotes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scalars {
    Typed,
    AsWritten,
}

pub(crate) struct Values<'a> {
    text: &'a str,
    scalars: Scalars,
    /// Mappings under this key are packed.
    pub packed_key: Option<&'static str>,
    pub anchored: HashMap<usize, Value>,
    used_anchors: &'a HashSet<usize>,
}

impl<'a> Values<'a> {
    pub fn new(text: &'a str, used_anchors: &'a HashSet<usize>, scalars: Scalars) -> Self {
        Self { text, scalars, packed_key: None, anchored: HashMap::new(), used_anchors }
    }

    /// Evaluates only the anchors under a node. One that cannot be read is reported only if an
    /// alias needs it.
    pub fn note_anchors(&mut self, node: &Node<'_>) {
        if !self.used_anchors.contains(&node.anchor) || self.of(node).is_err() {
            node.entries().iter().for_each(|entry| self.note_anchors(&entry.node));
        }
    }

    /// The value at a path under `node`, once the anchors have been noted.
    pub fn at(&mut self, node: &Node<'_>, path: &[impl AsRef<str>]) -> Result<Value, SyntaxError> {
        if let Some(next) = path.first().and_then(|step| node.entry(step.as_ref())) {
            return self.at(&next.node, &path[1..]);
        }
        // What is left of the path can only be behind an alias or a merge key.
        let whole = self.of(node)?;
        Ok(path.iter().fold(&whole, |value, step| &value[step.as_ref()]).clone())
    }

    pub fn of(&mut self, node: &Node<'_>) -> Result<Value, SyntaxError> {
        let error = |problem| SyntaxError::at(self.text, node.span.start, problem);
        let is_as_written = self.scalars == Scalars::AsWritten;
        let value = match &node.kind {
            _ if is_as_written && node.tag == Tag::Foreign => {
                return Err(error(
                    "a value starts with !, which YAML reads as a tag; put quotes around it",
                ));
            }
            Kind::Scalar { text, .. } if is_as_written && node.tag == Tag::Binary => {
                decoded(text).ok_or_else(|| error(MALFORMED))?.into()
            }
            Kind::Scalar { text, is_plain } => match scalar(text, *is_plain) {
                Value::Bool(_) | Value::Number(_) if is_as_written => (**text).into(),
                value => value,
            },
            Kind::Alias(anchor) => {
                let value = self.anchored.get(anchor).ok_or_else(|| {
                    error("an alias is inside its own anchor, or refers to a value that cannot be read; write the value out")
                })?;
                copy(value, MAX_ALIASED_DEPTH)
                    .ok_or_else(|| error("its aliases are nested too deeply; use fewer"))?
            }
            Kind::Sequence { entries, .. } => {
                entries.iter().map(|entry| self.of(&entry.node)).collect::<Result<_, _>>()?
            }
            Kind::Mapping { entries, .. } => self.mapping(entries)?.into(),
            Kind::Packed { value, .. } if self.packed_key.is_some() => (**value).into(),
            Kind::Packed { .. } => self.of(&node.reopen(self.text)?)?,
        };
        if self.used_anchors.contains(&node.anchor) {
            self.anchored.insert(node.anchor, value.clone());
        }
        Ok(value)
    }

    fn mapping(&mut self, entries: &[Entry<'_>]) -> Result<Map<String, Value>, SyntaxError> {
        let (mut mapping, mut inherited) = (Map::with_capacity(entries.len()), Map::new());
        for Entry { head, key, node } in entries {
            let key = key.as_deref().unwrap_or_default();
            if self.is_merge(head.start, key) {
                self.inherit(node, &mut inherited)?;
                continue;
            }
            let value = self.of(node)?;
            let value = if self.packed_key == Some(key) { pack(value) } else { value };
            if mapping.insert(key.into(), value).is_some() {
                return Err(SyntaxError::at(
                    self.text,
                    head.start,
                    "a setting is given twice; keep one",
                ));
            }
        }
        for (key, value) in inherited {
            mapping.entry(key).or_insert(value);
        }
        Ok(mapping)
    }

    /// A `<<` in quotes is an ordinary key.
    pub fn is_merge(&self, offset: usize, key: &str) -> bool {
        key == MERGE_KEY && self.text[offset..].starts_with(MERGE_KEY)
    }

    /// Adds the entries that a merge key brings in. Where several mappings have a key, the first wins.
    pub fn inherit(
        &mut self,
        node: &Node<'_>,
        inherited: &mut Map<String, Value>,
    ) -> Result<(), SyntaxError> {
        let sources = match self.of(node)? {
            Value::Null => Vec::new(),
            Value::Array(sources) => sources,
            source => vec![source],
        };
        for source in sources {
            let Value::Object(source) = source else {
                let problem = "only a mapping can be merged with <<";
                return Err(SyntaxError::at(self.text, node.span.start, problem));
            };
            for (key, value) in source {
                inherited.entry(key).or_insert(value);
            }
        }
        Ok(())
    }
}

fn decoded(base64: &str) -> Option<String> {
    let bytes = BASE64_STANDARD.decode(base64.split_whitespace().collect::<String>());
    String::from_utf8(bytes.ok()?).ok()
}

/// Only JSON's spellings are numbers, so the password `007` stays text.
pub(crate) fn scalar(text: &str, is_plain: bool) -> Value {
    match text {
        _ if !is_plain => text.into(),
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => true.into(),
        "false" | "False" | "FALSE" => false.into(),
        _ if text.ends_with(|last: char| last.is_ascii_digit()) => {
            text.parse().map_or_else(|_| text.into(), Value::Number)
        }
        _ => text.into(),
    }
}

/// `None` if it has more levels. A clone would give each small mapping room for several entries.
fn copy(value: &Value, levels: usize) -> Option<Value> {
    let child = |child| copy(child, levels.checked_sub(1)?);
    match value {
        Value::Array(items) => {
            let mut copied = Vec::with_capacity(items.len());
            for item in items {
                copied.push(child(item)?);
            }
            Some(copied.into())
        }
        Value::Object(entries) => {
            let mut copied = Map::with_capacity(entries.len());
            for (key, value) in entries {
                copied.insert(key.clone(), child(value)?);
            }
            Some(copied.into())
        }
        scalar => Some(scalar.clone()),
    }
}
