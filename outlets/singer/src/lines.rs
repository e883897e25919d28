//! The lines of standard output, and how often the state is among them.

use std::io::Write;

use outlet_streams::Schema;
use serde::Serialize;

use crate::state::State;

/// A state waits until this many times its size has been sent since the last, so that thousands of
/// streams do not cost quadratic time.
const BYTES_FOR_EACH_OF_STATE: usize = 10;

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "SCREAMING_SNAKE_CASE")]
pub(crate) enum Message<'m> {
    Schema {
        stream: &'m str,
        schema: Schema<'m>,
        key_properties: Vec<&'m str>,
        bookmark_properties: Vec<&'m str>,
    },
    State {
        value: &'m State,
    },
    ActivateVersion {
        stream: &'m str,
        version: i64,
    },
}

pub(crate) struct Lines<W> {
    output: W,
    bytes_until_state: usize,
}

impl<W: Write> Lines<W> {
    /// Some targets take the first state that they see as stored, whatever records came before it.
    /// So that must be the one that the run was given.
    pub fn start(output: W, given: &State) -> anyhow::Result<Self> {
        let mut lines = Self { output, bytes_until_state: 0 };
        lines.send_state(given)?;
        Ok(Self { bytes_until_state: 0, ..lines })
    }

    pub fn is_state_due(&self) -> bool {
        self.bytes_until_state == 0
    }

    pub fn send_state(&mut self, state: &State) -> anyhow::Result<()> {
        let line = serde_json::to_vec(&Message::State { value: state })?;
        self.write(&[&line, b"\n"])?;
        self.bytes_until_state = line.len() * BYTES_FOR_EACH_OF_STATE;
        Ok(self.output.flush()?)
    }

    pub fn send(&mut self, message: &Message<'_>) -> anyhow::Result<()> {
        self.write(&[&serde_json::to_vec(message)?, b"\n"])
    }

    pub fn write(&mut self, parts: &[&[u8]]) -> anyhow::Result<()> {
        for part in parts {
            self.output.write_all(part)?;
            self.bytes_until_state = self.bytes_until_state.saturating_sub(part.len());
        }
        Ok(())
    }
}
