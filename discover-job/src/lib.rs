//! Keeps what users have stored in step with their databases: differences between discoveries,
//! verification, inference, and the job that edits Flow catalogs. Decisions are pure functions.
//!
//! This crate is internal: only the binary's commands, settings and formats are stable.

mod catalog;
mod compatibility;
mod diff;
mod document;
mod endpoint;
mod event;
mod formats;
mod inference;
mod job;
mod plan;
mod saved;
mod saved_bindings;
mod saved_columns;
mod snapshot;
mod store;
mod verification;
mod yaml;

pub use compatibility::is_breaking;
pub use diff::{Change, diff};
pub use document::parse_document;
pub use event::{Action, Event};
pub use inference::Inference;
pub use job::{Config, Job, Options};
pub use saved::{FORMAT_VERSION, ReadError};
pub use saved_bindings::SavedBindings;
pub use snapshot::{ColumnShape, Snapshot};
pub use store::TextFile;
pub use verification::{Verifier, Violation};
