//! A capture's state: a bookmark for each binding, and any that old bindings left behind.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::mem::take;

use anyhow::anyhow;
use discovery_core::DatabaseId;
use row_reader::Bookmark;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use crate::row_numbers::{self, Sent};
use crate::{embedded_json, limits};

/// The property of the state that holds a bookmark under each binding's state key.
const BOOKMARKS: &str = "bindings";
/// The property that holds a [`Sent`] for some of them.
const ROW_NUMBERS: &str = "rowNumbers";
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

    /// Adds to a patch how many numbered rows the collection may have, or that the bookmark tells.
    pub fn with_sent(&self, mut patch: Value, rows: Option<u64>) -> Value {
        let sent = rows.map(|rows| Sent { rows, generation: self.generation.map(String::from) });
        patch[ROW_NUMBERS] = json!({row_numbers::key_of(&self.state_key): sent});
        patch
    }
}

pub(crate) struct State<'r> {
    bookmarks: Members<'r>,
    /// By state key, the patches that bring entries up to date.
    bookmark_patch: Map<String, Value>,
    row_numbers: Members<'r>,
    /// The new entries for those, from the bookmarks that are cleared.
    inherited: HashMap<String, Sent>,
}

impl<'r> State<'r> {
    /// `numbered` has the state keys of the bindings whose collections are keyed by row number.
    pub fn parse(
        json: &'r [u8],
        state_keys: &[String],
        numbered: &[&String],
    ) -> anyhow::Result<Self> {
        #[derive(Deserialize)]
        struct Leftover {
            key: Vec<IgnoredAny>,
            #[serde(flatten)]
            sent: Sent,
        }
        let mut bookmarks = Members::named(state_keys.iter().cloned());
        let mut row_numbers =
            Members::named(state_keys.iter().map(|it| row_numbers::key_of(it).into()));
        if !json.is_empty() {
            let mut top = Members::named([BOOKMARKS.into(), ROW_NUMBERS.into()]);
            // No JSON is of the wrong type here, so the message quotes none of it.
            serde_json::from_slice(json)
                .and_then(|state| top.fill_from(state))
                .and_then(|()| top.get(BOOKMARKS).map_or(Ok(()), |all| bookmarks.fill_from(all)))
                .and_then(|()| {
                    top.get(ROW_NUMBERS).map_or(Ok(()), |all| row_numbers.fill_from(all))
                })
                .map_err(|error| anyhow!("it is not valid JSON: {error}"))?;
        }
        let (others, (bookmark_patch, inherited)) =
            (take(&mut bookmarks.others), Default::default());
        let mut state = Self { bookmarks, bookmark_patch, row_numbers, inherited };
        let numbered: HashSet<_> = numbered.iter().map(|it| row_numbers::key_of(it)).collect();
        for (state_key, json) in others {
            let path = row_numbers::key_of(&state_key);
            let leftover = limits::BOOKMARK
                .check(json.get().as_bytes())
                .ok()
                .and_then(|()| serde_json::from_str(json.get()).ok());
            if let Some(Leftover { key, sent }) = leftover
                && (key.is_empty() || numbered.contains(path))
                && sent.rows > state.sent(path, sent.generation.as_deref()).unwrap_or(0)
            {
                state.inherited.insert(path.into(), sent);
            }
            // Or else a table that is bound again would count as finished.
            state.bookmark_patch.insert(state_key, Value::Null);
        }
        Ok(state)
    }

    /// How many numbered rows this generation of a binding's collection may have, if its bookmark does not tell.
    pub fn sent(&self, state_key: &str, generation: Option<&str>) -> Option<u64> {
        let path = row_numbers::key_of(state_key);
        let saved = self.row_numbers.get(path).and_then(|it| serde_json::from_str(it.get()).ok());
        let sent: &Sent = self.inherited.get(path).or(saved.as_ref())?;
        let is_current =
            sent.generation.as_deref().zip(generation).is_none_or(|(then, now)| then == now);
        is_current.then_some(sent.rows)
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
                self.bookmark_patch.insert(slot.state_key.clone(), Value::Null);
                return Ok(None);
            }
            // Bookmarks did not always name one, and an upgrade must not read every table again.
            (None, Some(now)) => {
                self.bookmark_patch.insert(slot.state_key.clone(), json!({"generation": now}));
            }
            _ => {}
        }
        Ok(Some((Bookmark::parse(&saved)?, DatabaseId::of_position(&saved))))
    }

    /// The merge patch that clears and stamps old entries, if there are any.
    pub fn into_patch(self) -> Option<Value> {
        let mut patch =
            (!self.bookmark_patch.is_empty()).then(|| json!({BOOKMARKS: self.bookmark_patch}))?;
        if !self.inherited.is_empty() {
            patch[ROW_NUMBERS] = json!(self.inherited);
        }
        Some(patch)
    }
}

/// The members of an object.
struct Members<'r> {
    /// Unparsed.
    wanted: HashMap<String, Option<&'r RawValue>>,
    others: Vec<(String, &'r RawValue)>,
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
            } else if self.others.len() < MOST_CLEARED {
                self.others.extend(value.map(|value| (name, value)));
            }
        }
        Ok(())
    }
}
