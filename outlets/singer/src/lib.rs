//! The Singer tap protocol, as Meltano runs it.
//!
//! ```text
//! about ──────────────────────────────▶ the settings
//! discover ─▶ Stream ─────────────────▶ a catalog
//! sync ─▶ Catalog + State ─▶ Messages ─▶ SCHEMA, RECORD, STATE, ACTIVATE_VERSION
//! ```
//!
//! A [`Catalog`] is what [`discover`] wrote, after the host has added the user's choices to it. The
//! [`State`] has a position for each stream that needs one. `Messages` turns the rows and positions that
//! `outlet_streams` reads into lines.
//!
//! This crate is internal: only the binary's commands, settings and formats are stable.

mod about;
mod catalog;
mod dialect;
mod discovery;
mod lines;
mod messages;
mod state;

pub use about::about;
pub use catalog::Catalog;
pub use discovery::discover;
pub use messages::sync;
pub use state::State;
