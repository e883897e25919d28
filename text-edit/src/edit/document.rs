//! A text, and the value that edits have made of it.

use serde_json::{Map, Value};

use super::carry::carry;
use super::removals::Removals;
use super::rewrite::rewrite;
use crate::read::packed::unpack;
use crate::read::{Limits, Parsed, SyntaxError};

/// A *path* is the keys and indexes that lead to a value. No edit moves a list's other items, so a
/// path that was taken before some edits is still right after them.
pub struct Document {
    text: String,
    value: Value,
    removals: Removals,
    is_edited: bool,
    packed_key: Option<&'static str>,
}

impl Document {
    pub fn parse(text: String) -> Result<Self, SyntaxError> {
        Self::parse_with(text, None, |_, _| ()).map(|(document, ())| document)
    }

    /// Also lets the caller ask its own questions of the text, which is then parsed only once.
    /// Each mapping under `packed_key` is [packed](crate::packed).
    pub fn parse_with<T>(
        text: String,
        packed_key: Option<&'static str>,
        ask: impl FnOnce(&Parsed<'_>, &Value) -> T,
    ) -> Result<(Self, T), SyntaxError> {
        let parsed = Parsed::packing(&text, Limits::DEFAULT, packed_key)?;
        let value = parsed.value()?;
        let answer = ask(&parsed, &value);
        drop(parsed);
        Ok((
            Self { text, value, removals: Removals::default(), is_edited: false, packed_key },
            answer,
        ))
    }

    /// The text that the edits will be applied to.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn value(&self) -> &Value {
        &self.value
    }

    /// Null where there is nothing, or where an entry was removed.
    pub fn get(&self, path: &[impl AsRef<str>]) -> &Value {
        path.iter().map(AsRef::as_ref).fold(&self.value, |value, step| match value {
            Value::Array(_) => &value[step.parse().unwrap_or(usize::MAX)],
            _ => &value[step],
        })
    }

    pub fn is_removed(&self, path: &[impl AsRef<str>]) -> bool {
        self.removals.at(path).is_removed
    }

    pub fn is_edited(&self) -> bool {
        self.is_edited
    }

    /// It parses the text again, so it is for messages and not for loops.
    pub fn line_of(&self, path: &[impl AsRef<str>]) -> usize {
        Parsed::new(&self.text, Limits::DEFAULT).map_or(1, |parsed| parsed.line_of(path))
    }

    /// Makes the mappings on the way, where there are none.
    pub fn set(&mut self, path: &[impl AsRef<str>], value: Value) {
        *self.make(path) = value;
        if let Some(removals) = self.removals.restore(path) {
            removals.within.clear();
        }
    }

    pub fn append(&mut self, path: &[impl AsRef<str>], item: Value) {
        match self.make(path) {
            Value::Array(items) => items.push(item),
            _ => self.set(path, vec![item].into()),
        }
    }

    /// The entry's comments stay in the text.
    pub fn remove(&mut self, path: &[impl AsRef<str>]) {
        *self.make(path) = Value::Null;
        self.removals.add(path);
    }

    /// Gives an entry of the mapping at `parent` another key, in the same place.
    pub fn rename(&mut self, parent: &[impl AsRef<str>], old: &str, new: &str) {
        if let Value::Object(entries) = self.make(parent) {
            let rename = |(key, value)| (if key == old { new.into() } else { key }, value);
            *entries = std::mem::take(entries).into_iter().map(rename).collect();
        }
        if let Some(Removals { within, .. }) = self.removals.restore(parent)
            && let Some(removals) = within.remove(old)
        {
            within.insert(new.into(), removals);
        }
    }

    /// Moves a setting to another top-level section, with its comments and its spelling. Each is given
    /// as `[section, key]`. If the other section has that key already, its value stays.
    ///
    /// `None` if the setting is not written out in its section, as when a merge key brings it in.
    pub fn move_setting(self, from: [&str; 2], to: [&str; 2]) -> Option<Self> {
        let mut document = Self::parse(carry(&self.into_text()?, from, to)?).ok()?;
        // Between brackets there are no whole lines to carry, so the value is moved instead.
        if let Some(value) = document.value[from[0]].get(from[1]).cloned() {
            if document.value[to[0]].get(to[1]).is_none() {
                document.set(&to, value);
            }
            document.remove(&from);
        }
        Self::parse(document.into_text()?).ok()
    }

    /// Undoes every edit.
    pub fn revert(&mut self) {
        if self.is_edited {
            self.value = Value::Null;
            let parsed =
                Self::parse_with(std::mem::take(&mut self.text), self.packed_key, |_, _| ());
            *self = parsed.expect("it was parsed before").0;
        }
    }

    /// The edited text. `None` for a layout so unusual that it would not read back as the edited value.
    pub fn into_text(self) -> Option<String> {
        self.into_versions().map(|(original, edited)| edited.unwrap_or(original))
    }

    /// The text as it was read, and the [edited text](Self::into_text) if there were edits.
    pub fn into_versions(self) -> Option<(String, Option<String>)> {
        if !self.is_edited {
            return Some((self.text, None));
        }
        let edited = rewrite(&self.text, self.value, &self.removals, self.packed_key)?;
        Some((self.text, Some(edited)))
    }

    fn make(&mut self, path: &[impl AsRef<str>]) -> &mut Value {
        self.is_edited = true;
        self.removals.restore(path);
        path.iter().map(AsRef::as_ref).fold(&mut self.value, |value, step| {
            if let Some(mapping) = unpack(value) {
                *value = mapping;
            }
            let length = value.as_array().map_or(0, Vec::len);
            if let Some(index) = step.parse::<usize>().ok().filter(|&index| index < length) {
                return &mut value[index];
            }
            if !value.is_object() {
                *value = Map::new().into();
            }
            &mut value[step]
        })
    }
}
