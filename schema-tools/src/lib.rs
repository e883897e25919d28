//! Works with schemas once they are discovered: saves, compares, verifies and infers them.
//!
//! ```text
//! NamedBinding ─▶ saved::Writer ─▶ a file ─┬─▶ DatabaseShape ─▶ diff::flow ─▶ Difference
//!                                          └─▶ SavedBindings ─▶ Verifier ─▶ Violation
//! Table ─▶ Description ─▶ BaselineWriter ─▶ a file ─▶ Side ─▶ diff::strict ─▶ Difference
//! documents ─▶ Inference ─▶ a schema
//! ```
//!
//! [`saved`] is the one place that writes and reads bindings and baselines. [`diff`] lists the
//! differences between two of either. A [`Verifier`] checks real rows against a schema, and an
//! [`Inference`] builds a schema from documents. Nothing here connects to a database.
//!
//! This crate is internal: only the binary's commands, settings and formats are stable.

pub mod description;
pub mod diff;
mod document;
mod formats;
mod inference;
mod outline;
pub mod saved;
mod spool;
mod verification;

pub use document::{Json, parse_document};
pub use inference::Inference;
pub use spool::Spool;
pub use verification::{Verifier, Violation};
