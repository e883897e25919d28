//! Reads YAML and JSON files, and edits them without disturbing a byte that need not change.
//!
//! ```text
//! TextFile ─▶ Parsed ─▶ Document ─ edits ─▶ new text ─▶ Draft, or Journal
//! ```
//!
//! A [`TextFile`] is decoded text that remembers its encoding. [`Parsed`] reads it as YAML, which
//! includes JSON. A [`Document`] holds its value and takes edits by path:
//!
//! ```
//! let mut document = text_edit::Document::parse("port: 5432  # the default\nold: true\n".into())?;
//! document.set(&["port"], 6432.into());
//! document.remove(&["old"]);
//! assert_eq!(document.into_text().unwrap(), "port: 6432  # the default\n");
//! # anyhow::Ok(())
//! ```
//!
//! A [`Draft`] replaces one file atomically. A [`Journal`] replaces several as one, under a [`Lock`].
//!
//! This crate is internal: only the binary's commands, settings and formats are stable.

mod edit;
mod files;
mod read;

pub use edit::{Document, count_lines};
pub use files::{
    Draft, Journal, Lock, Replacement, TextEncoding, TextFile, decoded, open_text, read_if_present,
    read_lossy,
};
pub use read::{InlineSettings, Limits, Parsed, SyntaxError, packed};

/// Writes a value as one line of JSON.
pub fn write_json_line(
    output: &mut impl std::io::Write,
    value: &impl serde::Serialize,
) -> std::io::Result<()> {
    serde_json::to_writer(&mut *output, value)?;
    output.write_all(b"\n")
}
