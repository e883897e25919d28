//! Decides what a catalog must become, given what was discovered. Nothing here does any I/O.
//!
//! ```text
//! adoption ─▶ paths ─▶ bindings ─▶ collections, and their readers ─▶ linked materializations
//! ```
//!
//! Each stage looks at the catalog as the previous stage left it, and returns a list of edits.

mod adoption;
mod bindings;
mod collections;
mod destination;
mod evolution;
mod feeds;
mod fields;
mod grants;
mod linking;
mod merging;
mod names;
mod origin;
mod paths;
mod projection;
mod prune;
pub(crate) mod schemas;
mod situation;
mod stages;
#[cfg(test)]
mod tests;
mod union;

pub(crate) use grants::suspects;
pub(crate) use merging::is_merged_key;
pub(crate) use projection::project;
pub(crate) use situation::{Discoveries, Found, Mode};
use situation::{Plan, Situation};
pub(crate) use stages::synchronize;
