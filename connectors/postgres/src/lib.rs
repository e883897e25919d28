//! The PostgreSQL backend, for versions 13 to 18.
//!
//! ```text
//! POSTGRES ─▶ PostgresEndpoint ─▶ Target ─┬─▶ PostgresCatalog ─▶ Transaction ─▶ Link
//!                                         └─▶ PostgresReader ──────────────────▶ Link
//! ```
//!
//! [`POSTGRES`] declares the engine, and `client` knows libpq's ways of naming a database. A
//! `Target` finds a server that suits, and a `Link` is one connection to it. The catalog is read
//! inside one repeatable-read `Transaction`, by the queries in `list`, `details` and `structure`.
//! The reader, in `rows`, takes a short transaction for each page.
//!
//! This crate is internal: only the binary's commands, settings and formats are stable.

mod catalog;
mod charset;
mod client;
mod config;
mod connect;
mod details;
mod engine;
mod errors;
mod identity;
mod link;
mod list;
mod objects;
mod partner;
mod plain_text;
mod prepared;
mod publication;
mod row;
mod rows;
mod special_relations;
mod sql_dialect;
mod structure;
mod transaction;
mod trial;
mod type_cache;
mod type_map;
mod wire;

pub use engine::POSTGRES;
