//! Works with schemas once they are discovered: saves, compares, verifies and infers them.
//!
//! ```text
//! NamedBinding ─▶ saved::Writer ─▶ a file ─┬─▶ DatabaseShape ─▶ diff::changes ─▶ Change
//!                                          └─▶ SavedBindings ─▶ Verifier ─▶ Violation
//! documents ─▶ Inference ─▶ a schema
//! ```
//!
//! [`saved`] is the one place that writes and reads what `discover` saves. [`diff`] cuts two
//! discoveries down to a [`DatabaseShape`](diff::DatabaseShape) each, and lists the changes between
//! them. A [`Verifier`] checks real rows against a schema, and an [`Inference`] builds a schema from
//! documents. Nothing here connects to a database.
//!
//! This crate is internal: only the binary's commands, settings and formats are stable.

pub mod diff;
mod document;
mod formats;
mod inference;
mod outline;
pub mod saved;
mod verification;

pub use document::{Json, parse_document};
pub use inference::Inference;
pub use verification::{Verifier, Violation};
