//! Reads a table's rows as JSON documents.
//!
//! The caller chooses a [`Layout`]. A [`Scan`] then asks the backend's
//! [`Reader`](crate::backend::Reader) for one page after another, and keeps its position in a
//! [`Bookmark`], from which a later scan can resume.

mod bookmark;
mod layout;
mod order;
mod scan;
mod sink;
mod template;

pub use bookmark::Bookmark;
pub use layout::{Content, Layout, Metadata, Property};
pub use scan::Scan;
pub use sink::Step;
