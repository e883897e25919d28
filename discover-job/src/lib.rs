//! What changed between two discoveries, and what that means downstream. Decisions here are pure
//! functions.
//!
//! This crate is internal: only the binary's commands, settings and formats are stable.

mod compatibility;
mod diff;
mod document;
mod formats;
mod inference;
mod saved;
mod saved_bindings;
mod saved_columns;
mod snapshot;
mod verification;

pub use compatibility::is_breaking;
pub use diff::{Change, diff};
pub use document::parse_document;
pub use inference::Inference;
pub use saved::{FORMAT_VERSION, ReadError};
pub use saved_bindings::SavedBindings;
pub use snapshot::{ColumnShape, Snapshot};
pub use verification::{Verifier, Violation};
