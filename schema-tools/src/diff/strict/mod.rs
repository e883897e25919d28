//! Compares all that is known of tables. A difference is breaking if an application that reads or
//! writes the table could fail because of it.

mod census;
mod columns;
mod constraints;
mod evaluation;
mod failing;
mod likeness;
mod old_writers;
mod pairing;
mod sides;
pub mod storage;
mod table;

pub use census::{Census, Group};
pub use likeness::Likeness;
pub use sides::{Side, differences};
pub use table::{Policy, compare};
