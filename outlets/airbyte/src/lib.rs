//! Airbyte's source protocol.
//!
//! ```text
//! spec, check ────────────────────────────────▶ Messages
//! discover ─▶ Stream ─▶ catalog ──────────────▶ Messages
//! read ─▶ ConfiguredCatalog + State ─▶ Records ─▶ Messages
//! ```
//!
//! Each command is a function that writes [`Messages`]. A [`ConfiguredCatalog`] says which streams and
//! columns the user wants, and the [`State`] how far each has come. `Records` turns the rows and positions
//! that `outlet_streams` reads into records, states and statuses.
//!
//! This crate is internal: only the binary's commands, settings and formats are stable.

mod catalog;
mod configured;
mod declared;
mod dialect;
mod messages;
mod records;
mod settings;
mod state;

pub use catalog::discover;
pub use configured::ConfiguredCatalog;
pub use messages::{Messages, log_line};
pub use records::read;
pub use settings::{check, spec};
pub use state::State;
