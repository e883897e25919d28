//! Estuary Flow's capture protocol: its messages, both codecs and the request loop.
//!
//! ```text
//! Codec ─ reads ─▶ Request ─┬─ discover ─▶ Discovered
//!                           ├─ validate ─▶ Bound ─▶ Binding
//!                           └─ open ─────▶ Bound ─▶ Binding ─▶ Scan ─▶ documents and checkpoints
//! ```
//!
//! [`serve`] answers requests for one connector, in the [`Codec`] that Flow speaks. `Discovered`
//! holds a whole reply until it is complete. A `Bound` is a table that a capture names, together
//! with the collection that it feeds. `capture` takes the snapshots.
//!
//! This crate is internal: only the binary's commands, settings and formats are stable.

mod bound;
mod capture;
mod census;
mod codec;
mod discovered;
mod embedded_json;
mod limits;
mod messages;
mod resource;
mod serve;
mod state;

pub use codec::Codec;
pub use serve::serve;
