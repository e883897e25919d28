//! The files that `discover` saves, in both of their JSON forms.

mod bindings;
mod read;
mod write;

pub use bindings::SavedBindings;
pub use read::ReadError;
pub(crate) use read::{Gather, read};
pub use write::{Form, Writer};
