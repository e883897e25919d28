//! The positions of all streams. Each `STATE` message repeats them all.

use std::collections::BTreeMap;

use discovery_core::FailureKind;
use protocol_common::Position;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};
use tracing::warn;

use crate::catalog::Selected;

/// The positions of streams that are not selected in this run are kept as they are.
#[derive(Default, Serialize, Deserialize)]
#[serde(expecting = "an object with bookmarks")]
pub struct State {
    #[serde(default)]
    bookmarks: BTreeMap<String, OneLine>,
    pub(crate) currently_syncing: Option<String>,
}

/// Text takes far less memory than a value. The host may have indented it, and a message is one line.
#[derive(Serialize, Deserialize)]
#[serde(try_from = "Value")]
struct OneLine(Box<RawValue>);

impl TryFrom<Value> for OneLine {
    type Error = serde_json::Error;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        to_raw_value(&value).map(Self)
    }
}

#[derive(Serialize, Deserialize)]
struct Saved<P> {
    position: Option<P>,
    /// Of a full read that is under way. Its records carry it.
    version: Option<i64>,
}

impl State {
    pub(crate) fn position(&self, stream: &Selected) -> anyhow::Result<Option<Position>> {
        let table = &stream.as_ref().table;
        let unusable = |error: anyhow::Error| {
            let cause = format!("the state of {table} cannot be used: {error}");
            FailureKind::Configuration.with_fix(cause, "to read it afresh, remove its bookmark")
        };
        let Some(saved) = self.saved(stream).map_err(unusable)? else { return Ok(None) };
        if saved.position.is_none() {
            warn!(
                "{table} is read from its beginning, because its bookmark is not one of this tap's"
            );
        }
        saved.position.as_ref().map(Position::parse).transpose().map_err(unusable)
    }

    /// That of the full read which the stream's position is in the middle of.
    pub(crate) fn version(&self, stream: &Selected) -> Option<i64> {
        self.saved(stream).ok()??.version
    }

    fn saved(&self, stream: &Selected) -> anyhow::Result<Option<Saved<Value>>> {
        let parse = |OneLine(text): &OneLine| serde_json::from_str(text.get());
        Ok(self.bookmarks.get(&stream.id).map_or(Ok(None), parse)?)
    }

    pub(crate) fn note(
        &mut self,
        stream: &Selected,
        position: &Position,
        version: Option<i64>,
    ) -> anyhow::Result<()> {
        let saved = to_raw_value(&Saved { position: Some(position), version })?;
        self.bookmarks.insert(stream.id.clone(), OneLine(saved));
        Ok(())
    }

    pub(crate) fn forget(&mut self, stream: &Selected) {
        self.bookmarks.remove(&stream.id);
    }
}
