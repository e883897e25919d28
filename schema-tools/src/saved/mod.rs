//! The files that `discover` saves, in both of their JSON forms.

mod bindings;
mod read;
mod texts;
mod write;

pub use bindings::SavedBindings;
pub use read::ReadError;
pub(crate) use read::{Gather, MAX_COLUMNS, read};
pub(crate) use texts::Texts;
pub use write::{Form, Writer};
