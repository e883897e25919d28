//! Values as JSON.

mod intervals;
mod mending;
mod style;
mod unquoted;
mod writer;

pub use intervals::Intervals;
pub use mending::mend;
pub use style::{Fidelity, Offsets, Style};
pub use unquoted::spell_unquoted;
pub use writer::JsonWriter;
