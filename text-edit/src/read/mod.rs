//! From text to a tree of its parts, and from that tree to a value.

mod anchors;
mod builder;
mod error;
pub mod packed;
mod parsed;
pub(crate) mod tree;
pub(crate) mod value;

pub use error::SyntaxError;
pub use parsed::{InlineSettings, Parsed};
pub use tree::Limits;
