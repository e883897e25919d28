//! Users' files on disk.

mod commit;
mod lock;
mod text_file;

pub(crate) use self::commit::{Journal, Replacement, read_if_present};
pub(crate) use self::lock::Lock;
pub use self::text_file::TextFile;
