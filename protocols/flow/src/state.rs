//! Picks bookmarks out of a capture's state, which may also hold those of any number of old bindings.

use std::collections::HashMap;
use std::fmt;

use anyhow::anyhow;
use discovery_core::rows::Bookmark;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::{embedded_json, limits};

/// The property of the state that holds a bookmark under each binding's state key.
pub(crate) const BOOKMARKS: &str = "bindings";

pub(crate) struct State<'r>(Members<'r>);

impl<'r> State<'r> {
    pub fn parse(json: &'r [u8], state_keys: impl Iterator<Item = String>) -> anyhow::Result<Self> {
        let mut bookmarks = Members::named(state_keys);
        if !json.is_empty() {
            let mut top = Members::named([BOOKMARKS.into()]);
            // No JSON is of the wrong type here, so the message quotes none of it.
            serde_json::from_slice(json)
                .and_then(|state| top.fill_from(state))
                .and_then(|()| top.get(BOOKMARKS).map_or(Ok(()), |all| bookmarks.fill_from(all)))
                .map_err(|error| anyhow!("it is not valid JSON: {error}"))?;
        }
        Ok(Self(bookmarks))
    }

    pub fn bookmark(&self, state_key: &str) -> anyhow::Result<Option<Bookmark>> {
        let Some(json) = self.0.get(state_key).map(|it| it.get().as_bytes()) else {
            return Ok(None);
        };
        limits::BOOKMARK.check(json)?;
        Bookmark::parse(&embedded_json::parse(json)?).map(Some)
    }
}

/// The members of an object that are wanted, unparsed.
struct Members<'r>(HashMap<String, Option<&'r RawValue>>);

impl<'r> Members<'r> {
    fn named(names: impl IntoIterator<Item = String>) -> Self {
        Self(names.into_iter().map(|name| (name, None)).collect())
    }

    fn get(&self, name: &str) -> Option<&'r RawValue> {
        *self.0.get(name)?
    }

    /// Anything but an object has none.
    fn fill_from(&mut self, json: &'r RawValue) -> serde_json::Result<()> {
        if json.get().starts_with('{') { json.deserialize_map(self) } else { Ok(()) }
    }
}

impl<'r> Visitor<'r> for &mut Members<'r> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'r>>(self, mut members: A) -> Result<(), A::Error> {
        while let Some((name, value)) = members.next_entry::<String, _>()? {
            if let Some(wanted) = self.0.get_mut(&name) {
                *wanted = value;
            }
        }
        Ok(())
    }
}
