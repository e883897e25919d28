//! What each database engine must provide.
//!
//! ```text
//! Engine ─ configure ─▶ Source ─ holds ─▶ Endpoint ─┬─ opens ─▶ SystemCatalog   names and details
//!                                                   └─ opens ─▶ Reader          rows, a page at a time
//! ```
//!
//! A backend reports facts and runs queries. Filtering, chunking, key choice and paging are done
//! elsewhere in this crate, once for all engines.

mod caller;
mod catalog;
mod client;
mod condition;
mod connection;
mod definition;
mod engine;
mod jobs;
mod page;
mod page_size;
pub mod panics;
mod reader;
pub mod reread;
mod scratch_file;
mod snapshot;
mod source;
mod sql_dialect;
mod value;
mod zone;

pub use caller::{Caller, PasswordCommand};
pub use catalog::{CHUNK_SIZE, ObjectScope, Scope, SystemCatalog};
pub use client::{Client, Locator};
pub use condition::ConditionSyntax;
pub use connection::Connection;
pub use definition::{ColumnDefinition, Definition, Extent, IndexOrder, LateBinding, is_replaced};
pub use engine::Engine;
pub use jobs::Jobs;
pub use page::{Condition, Fingerprints, Page, Threshold, after_key};
pub use page_size::{
    FIRST_PAGE_ROWS, LARGE_ROW_BYTES, PAGE_BYTES, PAGE_ROWS, PageSize, WAITING_PAGE_BYTES,
};
pub use reader::{
    Clock, Filtered, LargeRow, PageRequest, PageTransaction, Partition, Position, Reader, Row,
    RowSink, SettledTime, TABLES_READ_TOGETHER,
};
pub use scratch_file::{Excerpt, ScratchFile};
pub use snapshot::Snapshot;
pub use source::{CursorSettings, Endpoint, Source};
pub use sql_dialect::SqlDialect;
pub use value::{Cell, Limit, Moment, RangePart, Slices, TakeSlice, Unfit, Value, ValueSink};
pub use zone::parse_zone;
