//! Each stream's position, as Airbyte keeps it.

use std::collections::HashMap;

use discovery_core::FailureKind;
use protocol_common::Position;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::configured::ConfiguredStream;
use crate::messages::Descriptor;

const SYNC_ID: &str = "syncId";

#[derive(Default, Deserialize)]
#[serde(from = "Vec<Entry>")]
pub struct State(HashMap<Descriptor, Box<RawValue>>);

#[derive(Deserialize)]
struct Entry {
    stream: StreamState,
}

#[derive(Deserialize)]
struct StreamState {
    stream_descriptor: Descriptor,
    stream_state: Option<Box<RawValue>>,
}

impl From<Vec<Entry>> for State {
    fn from(entries: Vec<Entry>) -> Self {
        let saved = |Entry { stream }| Some((stream.stream_descriptor, stream.stream_state?));
        Self(entries.into_iter().filter_map(saved).collect())
    }
}

impl State {
    pub(crate) fn position(
        &self,
        stream: &ConfiguredStream,
        has_cursor: bool,
    ) -> anyhow::Result<Option<Position>> {
        let Some(saved) = self.0.get(&stream.descriptor) else { return Ok(None) };
        let saved: Value = serde_json::from_str(saved.get())?;
        if saved == json!({}) {
            return Ok(None);
        }
        let position = Position::parse(&saved).map_err(|error| {
            let cause = format!("the state of {} cannot be used: {error}", stream.as_ref().table);
            FailureKind::Configuration.with_fix(cause, "to read it afresh, clear the stream")
        })?;
        let is_current = match (has_cursor, stream.is_incremental) {
            (true, _) => true,
            // Without a cursor, the only way to find what is new is to read everything again.
            (false, true) => !position.is_done(),
            // A new job's destination drops the rows of an earlier one.
            (false, false) => saved[SYNC_ID].as_i64() == stream.sync_id,
        };
        Ok(is_current.then_some(position))
    }
}

/// `records` counts those since the stream's last state.
pub(crate) fn message(stream: &ConfiguredStream, position: &Position, records: f64) -> Value {
    let mut saved = json!(position);
    if let Some(id) = stream.sync_id.filter(|_| !stream.is_incremental) {
        saved[SYNC_ID] = id.into();
    }
    json!({"type": "STATE", "state": {
        "type": "STREAM",
        "stream": {"stream_descriptor": stream.descriptor, "stream_state": saved},
        "sourceStats": {"recordCount": records},
    }})
}
