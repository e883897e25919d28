//! Tables and settings as Estuary Flow wants them. No engine and no other outlet uses this crate.
//!
//! ```text
//! Connector ─ makes ─▶ Envelope ─┐
//!                         Table ─┴─▶ Binding ─ with a recommended name ─▶ NamedBinding
//! ```
//!
//! A [`Connector`] adds Flow's settings to an engine's, and reads them as [`CaptureSettings`].
//! A [`Binding`] gives a table's key, its closed JSON Schema and the layout of its documents. The
//! [`Envelope`] is the `_meta` property that those documents carry. A [`Discovery`] yields a
//! [`NamedBinding`] for each table of a source, which is what `discover` prints.

mod alias;
mod backfill_filter;
mod capture_rules;
mod collection_schema;
mod connector;
mod discovery;
mod document_schema;
mod documents;
mod envelope;
mod login_form;
mod naming;
mod origin;
mod pointer;
mod projection;
mod reserved;
mod rules;
mod settings;
mod shared;
mod sourced_schema;
mod table_binding;

pub use backfill_filter::backfill_filter;
pub use capture_rules::CaptureRules;
pub use collection_schema::redacts_within;
pub use connector::Connector;
pub use discovery::{Discovery, NamedBinding};
pub use document_schema::value_schema;
pub use envelope::{Envelope, RowStamp};
pub use origin::{Origin, is_keyless, is_row_number_key};
pub use pointer::Pointer;
pub use projection::{Collection, Projections};
pub use rules::{MAX_BINDINGS, MERGE_KEY, META, NO_KEY};
pub use settings::{CaptureSettings, with_publication};
pub use table_binding::{Binding, Resource};
