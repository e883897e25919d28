//! Settings as users write them. One JSON Schema both draws a host's form and guides parsing.

mod conform;
mod form;
mod parse;
mod raw;
mod saved;
mod size;
mod unknown;

pub use conform::as_flag;
pub use form::{add_to_form, schema_for};
pub use parse::{check, from_checked, parse};
pub use raw::{RawSettings, has_password, is_given, password_start, section};
pub use saved::{Bounded, excess, without_values};
pub use size::{has_more_values, read_line};
