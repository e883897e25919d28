//! Values as JSON.

mod intervals;
mod mending;
mod style;
mod writer;

pub use intervals::Intervals;
pub use mending::mend;
pub use style::{Fidelity, Offsets, Style};
pub use writer::JsonWriter;
