//! Reads YAML and JSON, and changes them without disturbing a byte that need not change.
//!
//! The editors on crates.io rebuild their trees for each edit, which is too slow for the tens of
//! thousands that a catalog can need. This one compares a file with the value that it should hold,
//! in one pass over the positions that the parser gives.

mod render;
mod rewrite;
mod splices;
mod tree;
mod value;

pub(crate) use self::rewrite::{is_removed, removed, rewrite};
pub(crate) use self::tree::line_of;
pub(crate) use self::value::parse;
