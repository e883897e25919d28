//! A capture's state: a bookmark for each binding, and any that old bindings left behind.

use std::collections::HashMap;
use std::fmt;

use anyhow::anyhow;
use discovery_core::DatabaseId;
use row_reader::Bookmark;
use serde::Serialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use crate::{embedded_json, limits};

/// The property of the state that holds a bookmark under each binding's state key.
const BOOKMARKS: &str = "bindings";
/// The rest are left for the next run, so that memory stays bounded.
const MOST_CLEARED: usize = 100_000;

/// Where a binding's bookmark is kept, and what it was taken for.
pub(crate) struct Slot<'r> {
    pub state_key: String,
    /// Changes when the collection is replaced or reset, which the state key need not do.
    pub generation: Option<&'r str>,
}

impl Slot<'_> {
    /// The merge patch that saves a bookmark here.
    pub fn patch(&self, bookmark: &Bookmark, database: &DatabaseId) -> Value {
        #[derive(Serialize)]
        struct Stamped<'a> {
            #[serde(flatten)]
            bookmark: &'a Bookmark,
            #[serde(skip_serializing_if = "Option::is_none")]
            generation: Option<&'a str>,
            database: &'a DatabaseId,
        }
        let stamped = Stamped { bookmark, generation: self.generation, database };
        json!({BOOKMARKS: {&self.state_key: stamped}})
    }

    /// The merge patch that removes the bookmark.
    pub fn clearing(&self) -> Value {
        json!({BOOKMARKS: {&self.state_key: null}})
    }
}

pub(crate) struct State<'r> {
    bookmarks: Members<'r>,
    /// By state key, the patches that bring entries up to date.
    state_patch: Map<String, Value>,
}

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
        // Or else a table that is bound again would count as finished.
        let state_patch = bookmarks.others.drain(..).map(|key| (key, Value::Null)).collect();
        Ok(Self { bookmarks, state_patch })
    }

    /// With the database that it was taken in, as far as it tells. `None` too if the bookmark
    /// counts rows that went to another generation of the collection.
    pub fn bookmark(&mut self, slot: &Slot<'_>) -> anyhow::Result<Option<(Bookmark, DatabaseId)>> {
        let Some(json) = self.bookmarks.get(&slot.state_key).map(|it| it.get().as_bytes()) else {
            return Ok(None);
        };
        limits::BOOKMARK.check(json)?;
        let saved = embedded_json::parse(json)?;
        match (saved["generation"].as_str(), slot.generation) {
            (Some(then), Some(now)) if then != now => {
                self.state_patch.insert(slot.state_key.clone(), Value::Null);
                return Ok(None);
            }
            // Bookmarks did not always name one, and an upgrade must not read every table again.
            (None, Some(now)) => {
                self.state_patch.insert(slot.state_key.clone(), json!({"generation": now}));
            }
            _ => {}
        }
        Ok(Some((Bookmark::parse(&saved)?, DatabaseId::of_position(&saved))))
    }

    /// The merge patch that clears and stamps old entries, if there are any.
    pub fn into_patch(self) -> Option<Value> {
        (!self.state_patch.is_empty()).then(|| json!({BOOKMARKS: self.state_patch}))
    }
}

/// The members of an object.
struct Members<'r> {
    /// Unparsed.
    wanted: HashMap<String, Option<&'r RawValue>>,
    /// Only their names.
    others: Vec<String>,
}

impl<'r> Members<'r> {
    fn named(names: impl IntoIterator<Item = String>) -> Self {
        Self { wanted: names.into_iter().map(|name| (name, None)).collect(), others: Vec::new() }
    }

    fn get(&self, name: &str) -> Option<&'r RawValue> {
        *self.wanted.get(name)?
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
        while let Some((name, value)) = members.next_entry::<String, Option<_>>()? {
            if let Some(wanted) = self.wanted.get_mut(&name) {
                *wanted = value;
            } else if value.is_some() && self.others.len() < MOST_CLEARED {
                self.others.push(name);
            }
        }
        Ok(())
    }
}
