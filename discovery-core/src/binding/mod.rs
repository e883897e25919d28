//! A [`Table`](crate::Table) as Estuary Flow wants it. No other folder of this crate uses this one.
//!
//! ```text
//! Connector ─ makes ─▶ Envelope ─┐
//!                         Table ─┴─▶ Binding ─ with a recommended name ─▶ NamedBinding
//! ```
//!
//! A [`Binding`] gives a table's key, its closed JSON Schema and the layout of its documents. The
//! [`Envelope`] is the `_meta` property that those documents carry. A [`Discovery`] yields a
//! [`NamedBinding`] for each table of a source, which is what `discover` prints.

mod alias;
mod collection_schema;
mod connector;
mod discovery;
mod document_schema;
mod documents;
mod envelope;
mod naming;
mod origin;
mod pointer;
mod projection;
mod reserved;
mod rules;
mod shared;
mod sourced_schema;
mod table_binding;

pub use collection_schema::redacts_within;
pub use connector::Connector;
pub use discovery::{Discovery, NamedBinding};
pub use envelope::{Envelope, RowStamp};
pub use naming::fold_name;
pub use origin::{Origin, is_keyless, is_row_number_key};
pub use pointer::Pointer;
pub use projection::{Collection, Projections};
pub use rules::{MAX_BINDINGS, MERGE_KEY, META, NO_KEY, can_be_key};
pub use table_binding::{Binding, Resource};
