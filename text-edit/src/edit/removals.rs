//! The entries that are to be removed. Until the text is written they stay in the value, as nulls,
//! so that the items after them keep their indexes.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde_json::Value;

/// A tree of the same form as the value, with only the branches that lead to a removal.
#[derive(Default)]
pub(super) struct Removals {
    pub is_removed: bool,
    pub within: BTreeMap<String, Removals>,
}

static NONE: Removals = Removals { is_removed: false, within: BTreeMap::new() };

impl Removals {
    pub fn at(&self, path: &[impl AsRef<str>]) -> &Self {
        path.iter().fold(self, |removals, step| removals.within.get(step.as_ref()).unwrap_or(&NONE))
    }

    pub fn add(&mut self, path: &[impl AsRef<str>]) {
        let at =
            path.iter().fold(self, |it, step| it.within.entry(step.as_ref().into()).or_default());
        *at = Self { is_removed: true, within: BTreeMap::new() };
    }

    /// Takes back the removal of all that leads to a path, and returns the removals there.
    pub fn restore(&mut self, path: &[impl AsRef<str>]) -> Option<&mut Self> {
        self.is_removed = false;
        let Some((step, rest)) = path.split_first() else { return Some(self) };
        self.within.get_mut(step.as_ref())?.restore(rest)
    }

    pub fn apply_to(&self, value: &mut Value) {
        if self.within.is_empty() {
            return;
        }
        let stays = |step: &str, child: &mut Value| {
            let removals = self.at(&[step]);
            removals.apply_to(child);
            !removals.is_removed
        };
        match value {
            Value::Array(items) => {
                let mut indexes = (0..items.len()).map(|index| index.to_string());
                items.retain_mut(|item| indexes.next().is_some_and(|index| stays(&index, item)));
            }
            Value::Object(entries) => entries.retain(|key, child| stays(key, child)),
            _ => {}
        }
    }
}

/// A part of the edited value, with the removals inside it.
#[derive(Clone, Copy)]
pub(super) struct Wanted<'a> {
    pub value: &'a Value,
    pub removals: &'a Removals,
}

impl<'a> Wanted<'a> {
    pub fn whole(value: &'a Value) -> Self {
        Self { value, removals: &NONE }
    }

    /// `None` if there is no such entry, or it is to be removed.
    pub fn entry(self, key: &str) -> Option<Self> {
        Self { value: self.value.get(key)?, removals: self.removals.at(&[key]) }.unless_removed()
    }

    pub fn item(self, index: usize) -> Option<Self> {
        let has_removals = !self.removals.within.is_empty();
        let removals = if has_removals { self.removals.at(&[index.to_string()]) } else { &NONE };
        Self { value: self.value.get(index)?, removals }.unless_removed()
    }

    /// The value as it will be once the removals are made.
    pub fn result(self) -> Cow<'a, Value> {
        let mut value = Cow::Borrowed(self.value);
        if !self.removals.within.is_empty() {
            self.removals.apply_to(value.to_mut());
        }
        value
    }

    fn unless_removed(self) -> Option<Self> {
        (!self.removals.is_removed).then_some(self)
    }
}
