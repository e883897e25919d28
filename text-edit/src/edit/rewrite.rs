//! Finds the fewest entries to change for a document to hold a given value.

use std::borrow::Cow;
use std::collections::HashMap;

use itertools::Itertools;
use serde_json::{Map, Value};

use super::removals::{Removals, Wanted};
use super::splices::Splices;
use crate::read::Limits;
use crate::read::packed::{unpack, unpack_all};
use crate::read::tree::{Entry, Kind, Node, Tree};
use crate::read::value::{Scalars, Values, scalar};

/// `None` if the result would not read back as the value, less its removals.
pub(super) fn rewrite(
    text: &str,
    mut value: Value,
    removals: &Removals,
    packed_key: Option<&'static str>,
) -> Option<String> {
    let rewritten = attempt(text, Wanted { value: &value, removals }, packed_key)?;
    removals.apply_to(&mut value);
    // A text that holds the right value needs no further change.
    let is_right = attempt(&rewritten, Wanted::whole(&value), packed_key)? == rewritten;
    is_right.then(|| rewritten.into())
}

fn attempt<'t>(
    text: &'t str,
    wanted: Wanted<'_>,
    packed_key: Option<&'static str>,
) -> Option<Cow<'t, str>> {
    let tree = Tree::parse(text, Limits::DEFAULT, packed_key).ok()?;
    let values = Values::new(text, &tree.used_anchors, Scalars::Typed);
    let mut editor = Editor { text, values, splices: Splices::new(text, &tree.comments) };
    if !editor.update(&tree.root, wanted) {
        return None;
    }
    let splices = editor.splices;
    if splices.list.is_empty() { Some(text.into()) } else { splices.apply().map(Cow::Owned) }
}

struct Editor<'a> {
    text: &'a str,
    /// Anchors have their new values, so an alias that should not follow its anchor is written out.
    values: Values<'a>,
    splices: Splices<'a>,
}

/// A new entry: the index of the one that it follows, its key and its value.
type Addition<'a> = (Option<usize>, Option<&'a str>, Wanted<'a>);

impl Editor<'_> {
    /// Returns false, having changed nothing, if the node has to be replaced whole.
    fn update(&mut self, node: &Node<'_>, wanted: Wanted<'_>) -> bool {
        if let Kind::Packed { value, .. } = &node.kind {
            return *wanted.value == **value
                || node.reopen(self.text).is_ok_and(|mapping| self.update(&mapping, wanted));
        }
        if let Some(mapping) = unpack(wanted.value) {
            return self.update(node, Wanted::whole(&mapping));
        }
        let before = self.splices.list.len();
        let is_updated = match (&node.kind, wanted.value) {
            (Kind::Scalar { text, is_plain }, value) => scalar(text, *is_plain) == *value,
            (Kind::Alias(anchor), _) => {
                self.values.anchored.get(anchor) == Some(&*unpack_all(&wanted.result()))
            }
            (Kind::Mapping { entries, is_flow }, Value::Object(keys)) => {
                self.mapping(entries, keys, wanted, *is_flow)
            }
            (Kind::Sequence { entries, is_flow }, Value::Array(items)) => {
                let old = entries.iter().enumerate();
                let stays =
                    old.map(|(index, entry)| self.entry(entry, wanted.item(index), *is_flow));
                let stays = stays.collect_vec();
                let new = (entries.len()..items.len()).filter_map(|index| wanted.item(index));
                self.restructure(
                    entries,
                    &stays,
                    new.map(|it| (None, None, it)).collect(),
                    *is_flow,
                )
            }
            _ => false,
        };
        if !is_updated {
            self.splices.list.truncate(before);
        } else if node.anchor != 0 {
            self.values.anchored.insert(node.anchor, unpack_all(&wanted.result()).into_owned());
        }
        is_updated
    }

    /// Returns whether it stays.
    fn entry(&mut self, entry: &Entry<'_>, wanted: Option<Wanted<'_>>, is_flow: bool) -> bool {
        let Some(wanted) = wanted else { return false };
        if !self.update(&entry.node, wanted) {
            self.splices.replace(entry, &wanted.result(), is_flow);
        }
        true
    }

    /// `keys` is the mapping of `wanted`, in which removed entries still have their places.
    fn mapping<'a>(
        &mut self,
        entries: &[Entry<'_>],
        keys: &'a Map<String, Value>,
        wanted: Wanted<'a>,
        is_flow: bool,
    ) -> bool {
        let mut indexes: HashMap<&str, usize> =
            entries.iter().filter_map(|entry| entry.key.as_deref()).zip(0..).collect();
        let (mut stays, mut inherited) = (Vec::new(), Map::new());
        let mut keys_in_order = keys.keys();
        for (index, entry) in entries.iter().enumerate() {
            let mut key = entry.key.as_deref().unwrap_or_default();
            if self.values.is_merge(entry.head.start, key) {
                if self.values.inherit(&entry.node, &mut inherited).is_err() {
                    return false;
                }
                stays.push(true);
                continue;
            }
            // A new key in the very place of an old one is its new name, and keeps its comments.
            if let Some(new) = keys_in_order
                .next()
                .filter(|new| !keys.contains_key(key) && !indexes.contains_key(new.as_str()))
                && wanted.entry(new).is_some()
            {
                self.splices.rename(entry, new);
                indexes.insert(new, index);
                key = new;
            }
            stays.push(self.entry(entry, wanted.entry(key), is_flow));
        }
        if inherited.keys().any(|key| wanted.entry(key).is_none()) {
            return false;
        }

        let (mut additions, mut previous) = (Vec::new(), None);
        for key in keys.keys() {
            if let Some(&index) = indexes.get(key.as_str()) {
                previous = if stays[index] { Some(index) } else { previous };
            } else if let Some(new) = wanted.entry(key)
                && inherited.get(key).is_none_or(|old| *old != *unpack_all(&new.result()))
            {
                additions.push((previous, Some(key.as_str()), new));
            }
        }
        self.restructure(entries, &stays, additions, is_flow)
    }

    fn restructure(
        &mut self,
        entries: &[Entry<'_>],
        stays: &[bool],
        additions: Vec<Addition<'_>>,
        is_flow: bool,
    ) -> bool {
        let Some((first, last)) = stays.iter().positions(|&stays| stays).minmax().into_option()
        else {
            return entries.is_empty() && additions.is_empty();
        };
        for (previous, key, value) in additions {
            let (sibling, value) = (previous.unwrap_or(last), value.result());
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
