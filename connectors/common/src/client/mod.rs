//! The parts from which an engine builds its [`Client`](discovery_core::backend::Client).
//!
//! A URL, a connection string, a client's variables and its files all hold names with values. An
//! engine's [`Vocabulary`] says what each name means, and [`Parameters`] collects the meanings.
//! No error here quotes a value.

mod files;
pub mod key;
mod merging;
mod parameters;
mod url;
mod vocabulary;

pub use files::{read_text, sections, variable};
pub use merging::{fill_password, is_socket, sslmode_of};
pub use parameters::Parameters;
pub use vocabulary::{Effect, NO, Term, Vocabulary, YES, is_one_of};

pub use self::url::read_url;
