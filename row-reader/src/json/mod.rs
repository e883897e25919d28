//! Values as JSON.

mod mending;
mod style;
mod writer;

pub use mending::mend;
pub use style::{Offsets, Style};
pub use writer::JsonWriter;
