//! Reads YAML and JSON, and changes them without disturbing a byte that need not change.
//!
//! A catalog can need tens of thousands of edits, so they are not made one by one. A file is
//! compared with the value that it should hold, in one pass over the positions that the parser gives.

mod render;
mod rewrite;
mod splices;
mod tree;
mod value;

pub(crate) use self::rewrite::{is_removed, removed, rewrite};
pub(crate) use self::tree::line_of;
pub(crate) use self::value::parse;
