//! The engine-independent half of `sql-discover`.
//!
//! ```text
//! list names ─▶ filter ─▶ describe, 100 tables a chunk ─▶ choose key ─▶ render ─▶ stream out
//! ```
//!
//! A backend implements [`Catalog`] and [`rows::Reader`]; everything else happens here, once for all engines.
//! This crate is internal: only the binary's commands, settings and formats are stable.

mod backend;
mod binding;
mod chunks;
mod collection_schema;
mod details;
mod discovery;
mod document_schema;
mod envelope;
pub mod filter;
mod key;
mod listing;
mod lookup;
mod naming;
mod pointer;
mod projection;
pub mod reread;
pub mod rows;
pub mod settings;
pub mod structure;
mod table;
mod tally;

pub use backend::{Catalog, Connection, Endpoint, Engine, PasswordRequired, Scope, Source};
pub use binding::{Binding, MAX_BINDINGS, NO_KEY, Resource};
pub use chunks::CHUNK_SIZE;
pub use details::{
    Column, ColumnType, Exposure, KeyFlaw, KeyOrigin, KeyPart, TableDetails, UniqueKey, ValueType,
};
pub use discovery::Discovery;
pub use envelope::{Envelope, META, Position, is_position_key};
pub use key::{KeyKind, Objection, review_keys};
pub use listing::Listing;
pub use lookup::look_up;
pub use naming::fold_name;
pub use pointer::Pointer;
pub use projection::{Collection, Projections};
pub use table::{Kind, ListedTable, Owner, Replication, TableName};
pub use tally::Tally;
