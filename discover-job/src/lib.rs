//! What changed between two discoveries, and what that means downstream. Decisions here are pure
//! functions.
//!
//! This crate is internal: only the binary's commands, settings and formats are stable.

mod compatibility;
mod diff;
mod saved;
mod snapshot;

pub use compatibility::is_breaking;
pub use diff::{Change, diff};
pub use saved::{FORMAT_VERSION, ReadError};
pub use snapshot::{ColumnShape, Snapshot};
