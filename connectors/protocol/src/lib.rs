//! Estuary Flow's capture protocol: its messages, both codecs and the request loop.
//!
//! This crate is internal: only the binary's commands, settings and formats are stable.

mod bound;
mod capture;
mod codec;
mod discovered;
mod embedded_json;
mod messages;
mod resource;
mod serve;

pub use codec::Codec;
pub use serve::serve;
