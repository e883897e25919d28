//! Works with the JSON Schemas of Flow's bindings: saves, compares, verifies and infers them.
//!
//! ```text
//! NamedBinding ─▶ saved::Writer ─▶ a file ─┬─▶ diff::Bindings ─▶ a side of a comparison
//!                                          └─▶ SavedBindings ─▶ Verification ─▶ Violation
//! documents ─▶ Inference ─▶ a schema
//! ```
//!
//! [`saved`] writes and reads files of bindings. [`diff`] makes them fit the differ, and has Flow's
//! verdicts. A [`Verification`] checks real rows against their schemas, and an [`Inference`] builds a schema
//! from documents.
//!
//! This crate is internal: only the binary's commands, settings and formats are stable.

pub mod diff;
mod document;
mod formats;
mod inference;
mod outline;
pub mod saved;
mod verification;
mod verify;

pub use document::{Json, parse_document};
pub use inference::Inference;
pub use verification::Violation;
pub use verify::{READABLE_TABLE, Verification};
