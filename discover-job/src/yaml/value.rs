//! What a document means, by the rules of YAML 1.2, with merge keys.

use std::borrow::Cow;
use std::collections::HashMap;

use serde_json::{Map, Value};

use super::tree::{Entry, Kind, Node, SyntaxError, Tree};

pub(super) const MERGE_KEY: &str = "<<";
/// Aliases of aliases can make a small file stand for a huge or very deep value.
const MAX_ALIASED_VALUES: usize = 2_000_000;
const MAX_ALIASED_DEPTH: usize = 100;

pub(crate) fn parse(text: &str) -> Result<Value, SyntaxError> {
    Values::new(text).of(&Tree::parse(text)?.root)
}

pub(super) struct Values<'a> {
    text: &'a str,
    pub anchored: HashMap<usize, Cow<'a, Value>>,
    allowance: usize,
}

impl<'a> Values<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, anchored: HashMap::new(), allowance: MAX_ALIASED_VALUES }
    }

    pub fn of(&mut self, node: &Node<'_>) -> Result<Value, SyntaxError> {
        let value = match &node.kind {
            Kind::Scalar { text, is_plain } => scalar(text, *is_plain),
            Kind::Alias(anchor) => {
                let error = |problem| SyntaxError::at(self.text, node.span.start, problem);
                let value = self.anchored.get(anchor).ok_or_else(|| {
                    error("an alias is inside its own anchor; write the value out")
                })?;
                spend(value, 0, &mut self.allowance)
                    .ok_or_else(|| error("its aliases stand for too much; use fewer"))?;
                Value::clone(value)
            }
            Kind::Sequence { entries, .. } => {
                entries.iter().map(|entry| self.of(&entry.node)).collect::<Result<_, _>>()?
            }
            Kind::Mapping { entries, .. } => self.mapping(entries)?.into(),
        };
        if node.anchor != 0 {
            self.anchored.insert(node.anchor, Cow::Owned(value.clone()));
        }
        Ok(value)
    }

    fn mapping(&mut self, entries: &[Entry<'_>]) -> Result<Map<String, Value>, SyntaxError> {
        let (mut mapping, mut inherited) = (Map::with_capacity(entries.len()), Map::new());
        for Entry { head, key, node } in entries {
            let key = key.as_deref().unwrap_or_default();
            if self.is_merge(head.start, key) {
                inherited = self.inherited(node)?;
            } else if mapping.insert(key.into(), self.of(node)?).is_some() {
                return Err(SyntaxError::at(
                    self.text,
                    head.start,
                    "a key is given twice; keep one",
                ));
            }
        }
        for (key, value) in inherited {
            mapping.entry(key).or_insert(value);
        }
        Ok(mapping)
    }

    /// In quotes, it is a name like any other.
    pub fn is_merge(&self, offset: usize, key: &str) -> bool {
        key == MERGE_KEY && self.text[offset..].starts_with(MERGE_KEY)
    }

    /// The entries that a merge key brings in. Of several mappings, the first wins.
    pub fn inherited(&mut self, node: &Node<'_>) -> Result<Map<String, Value>, SyntaxError> {
        let sources = match self.of(node)? {
            Value::Array(sources) => sources,
            source => vec![source],
        };
        let mut inherited = Map::new();
        for source in sources.into_iter().rev() {
            let Value::Object(source) = source else {
                return Err(SyntaxError::at(
                    self.text,
                    node.span.start,
                    "only a mapping can be merged with <<",
                ));
            };
            inherited.extend(source);
        }
        Ok(inherited)
    }
}

/// Only JSON's spellings are numbers, so the password `007` stays text.
pub(super) fn scalar(text: &str, is_plain: bool) -> Value {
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

fn spend(value: &Value, depth: usize, allowance: &mut usize) -> Option<()> {
    let cost = 1 + value.as_str().map_or(0, |text| text.len() / 64);
    *allowance = allowance.checked_sub(cost).filter(|_| depth <= MAX_ALIASED_DEPTH)?;
    let items = value.as_array().into_iter().flatten();
    let mut children = items.chain(value.as_object().into_iter().flat_map(Map::values));
    children.try_for_each(|child| spend(child, depth + 1, allowance))
}
