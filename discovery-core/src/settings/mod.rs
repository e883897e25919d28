//! Settings as users write them. One JSON Schema both draws a host's form and guides parsing.

mod conform;
mod form;
mod parse;
mod size;

pub use conform::as_flag;
pub use form::schema_for;
pub use parse::{InvalidSettings, parse, parse_with};
pub use size::{has_more_values, read_line};

/// An endpoint configuration, or a section of one, before it has been checked.
pub type RawSettings = serde_json::Map<String, serde_json::Value>;
