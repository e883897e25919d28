//! Users' files on disk: their encodings, and replacing them safely.

mod decoding;
mod draft;
mod journal;
mod lock;
mod text_file;

pub use decoding::{decoded, open_text, read_lossy};
pub use draft::Draft;
pub use journal::{Journal, Replacement, read_if_present};
pub use lock::Lock;
pub use text_file::{TextEncoding, TextFile};
