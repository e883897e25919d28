//! Estuary Flow's capture protocol: its messages, both codecs and the request loop.
//!
//! ```text
//! Codec ─ reads ─▶ Request ─┬─ discover ─▶ Discovered
//!                           ├─ validate ─▶ Bound ─▶ Binding
//!                           └─ open ─────▶ CapturePlan ─▶ row_reader ─▶ Replies
//! ```
//!
//! [`serve`] answers requests for one connector, in the [`Codec`] that Flow speaks. `Discovered`
//! holds a whole reply until it is complete. A `Bound` is a table that a capture names, together
//! with the collection that it feeds. The `CapturePlan` says which of those have rows left, by the
//! `State` that Flow saved, and `snapshots` is the sink that takes those rows.
//!
//! This crate is internal: only the binary's commands, settings and formats are stable.

mod bound;
mod capture;
mod codec;
mod discovered;
mod document_check;
mod embedded_json;
mod limits;
mod messages;
mod plan;
mod replies;
mod request_limits;
mod resource;
mod row_numbers;
mod serve;
mod snapshots;
mod state;

pub use codec::Codec;
pub use serve::serve;
