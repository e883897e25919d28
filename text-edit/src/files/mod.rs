//! Users' files on disk: their encodings, and replacing them safely.

mod draft;
mod journal;
mod lock;
mod text_file;

pub use draft::Draft;
pub use journal::{Journal, Replacement, read_if_present};
pub use lock::Lock;
pub use text_file::{TextEncoding, TextFile};
