//! Compares two databases, saved or live.
//!
//! [`flow`] compares bindings, and asks whether Flow's destinations can follow. [`strict`] compares
//! descriptions, and asks whether an application could fail. Both give [`Difference`]s.

mod difference;

mod json;
mod schema_map;
pub mod strict;

pub use difference::{ChangeKind, Difference};
pub use json::write_json;
pub use schema_map::SchemaMap;
