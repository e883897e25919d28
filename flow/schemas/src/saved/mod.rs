//! The files that users save: bindings, in both of their JSON forms, and baselines.

mod bindings;
mod read;
mod texts;
mod write;

pub use bindings::SavedBindings;
pub(crate) use read::{Gather, MAX_COLUMNS, read};
pub use read::{ReadError, Saved};
pub(crate) use texts::Texts;
pub use write::{Form, Writer};
