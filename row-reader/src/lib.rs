//! Reads rows as JSON documents: one loop for all outlets, with paging, snapshots, cursors and retries.
//!
//! ```text
//! Request ─▶ Run ─ look up 1,000 tables ─▶ Sink::select ─▶ Scan ─ page by page ─▶ Sink::row
//!                                                                              └─▶ Sink::checkpoint
//! ```
//!
//! An outlet makes a [`Request`] for each table or logical table, and gives them to a [`Run`] with its
//! [`Sink`]. The sink chooses each table's columns and their [`Layout`]. The run decides what becomes of
//! a table that is gone or fails, so all outlets agree on that.
//!
//! A [`Scan`] reads one table, and keeps its position in a [`Bookmark`], from which a later scan can
//! resume. With a [`Cursor`], a scan that resumes after a whole pass gives the rows that are new or
//! changed since that pass began. With [`KeyRange`]s, it gives only the ranges of keys in which anything has changed.
//!
//! This crate is internal: only the binary's commands, settings and formats are stable.

mod bookmark;
mod checks;
mod cursor;
mod failures;
mod hashing;
mod jobs;
pub mod json;
mod layout;
mod order;
mod page_sink;
mod pass;
mod plan;
mod ranges;
mod readable;
mod request;
mod run;
mod sample;
mod scan;
mod selected;
mod sink;
mod snapshots;
mod template;
mod watermark;
mod withholding;

pub use bookmark::Bookmark;
pub use cursor::{Cursor, CursorChoice};
pub use failures::TableFailures;
pub use layout::{Content, Layout, Metadata, Packer, Property};
pub use page_sink::{InexactKey, Step, Stretch};
pub use ranges::KeyRange;
pub use readable::ReadableTables;
pub use request::{Request, Resume, Subject};
pub use run::{Run, Summary};
pub use scan::Scan;
pub use sink::{Bookmarks, Outcome, Recovery, Selection, Sink, Start};
pub use snapshots::SnapshotLost;
pub use template::Alteration;
