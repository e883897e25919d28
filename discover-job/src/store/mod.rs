//! Users' files on disk.

mod commit;
mod lock;
mod text_file;

pub(crate) use self::commit::{Journal, Replacement};
pub(crate) use self::lock::Lock;
pub use self::text_file::TextFile;
