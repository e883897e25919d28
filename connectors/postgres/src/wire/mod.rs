//! Stands between the driver and the server, so that the driver never holds a large row.
//!
//! It would gather each message whole, and read several ahead. So a query can select [`SLICE_COLUMN`]
//! last, as null. A large row of its result then arrives as many small rows, which are null in all
//! other columns. Together they have the row's whole message in that one.

mod slicer;
mod stream;

pub(crate) use self::stream::{Sliced, SlicedTls};

pub(crate) const SLICE_COLUMN: &str = "slice of a large row";
