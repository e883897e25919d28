//! Finds the fewest entries to change for a document to hold a given value.

use std::borrow::Cow;
use std::collections::HashMap;

use itertools::Itertools;
use serde_json::{Map, Value};

use super::render::children;
use super::splices::Splices;
use super::tree::{Entry, Kind, Node, Tree};
use super::value::{Values, scalar};

/// No name in a database or a catalog has a NUL in it.
const REMOVED: &str = "\0removed\0";

/// Stands in the place of an entry that is to go, so that those after it keep their positions.
pub(crate) fn removed() -> Value {
    REMOVED.into()
}

pub(crate) fn is_removed(value: &Value) -> bool {
    value == REMOVED
}

/// `None` for a layout so unusual that the result would not read back as `wanted`.
pub(crate) fn rewrite(text: &str, mut wanted: Value) -> Option<String> {
    let rewritten = attempt(text, &wanted)?;
    sweep(&mut wanted);
    (attempt(&rewritten, &wanted)? == rewritten).then_some(rewritten)
}

fn attempt(text: &str, wanted: &Value) -> Option<String> {
    let tree = Tree::parse(text).ok()?;
    let mut editor =
        Editor { values: Values::new(text), splices: Splices::new(text, &tree.comments) };
    editor.update(&tree.root, wanted).then(|| editor.splices.apply())?
}

fn sweep(value: &mut Value) {
    match value {
        Value::Array(items) => {
            items.retain(|item| !is_removed(item));
            items.iter_mut().for_each(sweep);
        }
        Value::Object(entries) => {
            entries.retain(|_, entry| !is_removed(entry));
            entries.values_mut().for_each(sweep);
        }
        _ => {}
    }
}

fn swept(value: &Value) -> Cow<'_, Value> {
    fn has_removals(value: &Value) -> bool {
        is_removed(value) || children(value).any(|(_, child)| has_removals(child))
    }
    let mut value = Cow::Borrowed(value);
    if has_removals(&value) {
        sweep(value.to_mut());
    }
    value
}

struct Editor<'a> {
    /// Anchors have their new values, so an alias that should not follow its anchor is written out.
    values: Values<'a>,
    splices: Splices<'a>,
}

/// A new entry, and the index of the one that it follows.
type Addition<'a> = (Option<usize>, Option<&'a str>, &'a Value);

impl<'a> Editor<'a> {
    /// Returns false, having changed nothing, if the node has to be replaced whole.
    fn update(&mut self, node: &Node<'_>, wanted: &'a Value) -> bool {
        let before = self.splices.list.len();
        let is_updated = match (&node.kind, wanted) {
            (Kind::Scalar { text, is_plain }, _) => scalar(text, *is_plain) == *wanted,
            (Kind::Alias(anchor), _) => {
                self.values.anchored.get(anchor).is_some_and(|value| **value == *wanted)
            }
            (Kind::Mapping { entries, is_flow }, Value::Object(wanted)) => {
                self.mapping(entries, wanted, *is_flow)
            }
            (Kind::Sequence { entries, is_flow }, Value::Array(items)) => {
                let stays = entries
                    .iter()
                    .enumerate()
                    .map(|(index, entry)| self.entry(entry, items.get(index), *is_flow));
                let stays = stays.collect_vec();
                let additions =
                    children(wanted).skip(entries.len()).map(|(key, item)| (None, key, item));
                self.restructure(entries, &stays, additions.collect(), *is_flow)
            }
            _ => false,
        };
        if !is_updated {
            self.splices.list.truncate(before);
        } else if node.anchor != 0 {
            self.values.anchored.insert(node.anchor, Cow::Borrowed(wanted));
        }
        is_updated
    }

    /// Returns whether it stays.
    fn entry(&mut self, entry: &Entry<'_>, wanted: Option<&'a Value>, is_flow: bool) -> bool {
        let Some(wanted) = wanted.filter(|wanted| !is_removed(wanted)) else { return false };
        if !self.update(&entry.node, wanted) {
            self.splices.replace(entry, &swept(wanted), is_flow);
        }
        true
    }

    fn mapping(
        &mut self,
        entries: &[Entry<'_>],
        wanted: &'a Map<String, Value>,
        is_flow: bool,
    ) -> bool {
        let mut indexes: HashMap<&str, usize> =
            entries.iter().filter_map(|entry| entry.key.as_deref()).zip(0..).collect();
        let (mut stays, mut inherited) = (Vec::new(), Map::new());
        let mut keys_in_order = wanted.keys();
        for (index, entry) in entries.iter().enumerate() {
            let mut key = entry.key.as_deref().unwrap_or_default();
            if self.values.is_merge(entry.head.start, key) {
                let Ok(merged) = self.values.inherited(&entry.node) else { return false };
                inherited = merged;
                stays.push(true);
                continue;
            }
            // A new key in the very place of an old one is its new name, and keeps its comments.
            if let Some(new) = keys_in_order
                .next()
                .filter(|new| !wanted.contains_key(key) && !indexes.contains_key(new.as_str()))
                && !is_removed(&wanted[new])
            {
                self.splices.rename(entry, new);
                indexes.insert(new, index);
                key = new;
            }
            stays.push(self.entry(entry, wanted.get(key), is_flow));
        }
        if inherited.keys().any(|key| wanted.get(key).is_none_or(is_removed)) {
            return false;
        }

        let (mut additions, mut previous) = (Vec::new(), None);
        for (key, value) in wanted {
            match indexes.get(key.as_str()) {
                Some(&index) if stays[index] => previous = Some(index),
                None if inherited.get(key) != Some(value) => {
                    additions.push((previous, Some(key.as_str()), value))
                }
                _ => {}
            }
        }
        self.restructure(entries, &stays, additions, is_flow)
    }

    fn restructure(
        &mut self,
        entries: &[Entry<'_>],
        stays: &[bool],
        mut additions: Vec<Addition<'_>>,
        is_flow: bool,
    ) -> bool {
        additions.retain(|(.., value)| !is_removed(value));
        let Some((first, last)) = stays.iter().positions(|&stays| stays).minmax().into_option()
        else {
            return entries.is_empty() && additions.is_empty();
        };
        for (previous, key, value) in additions {
            let (sibling, value) = (previous.unwrap_or(last), swept(value));
            if is_flow {
                let next_stays = stays.get(sibling + 1) != Some(&false);
                self.splices.add_between_brackets(&entries[sibling], key, &value, next_stays);
            } else {
                self.splices.add_line_after(&entries[sibling], key, &value);
            }
        }
        for index in stays.iter().positions(|stays| !stays) {
            self.splices.remove(entries, index, index > first, is_flow);
        }
        true
    }
}

#[cfg(test)]
mod tests;
