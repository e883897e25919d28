//! The PostgreSQL backend, for versions 13 to 18.
//!
//! ```text
//! POSTGRES ─▶ PostgresEndpoint ─┬─▶ PostgresCatalog ─▶ Transaction ─▶ Link
//!                               └─▶ PostgresReader ──────────────────▶ Link
//! ```
//!
//! [`POSTGRES`] declares the engine. A `Link` is one connection. The catalog is read inside one
//! repeatable-read `Transaction`, by the queries in `list`, `details` and `structure`. The reader,
//! in `rows`, takes a short transaction for each page.
//!
//! This crate is internal: only the binary's commands, settings and formats are stable.

mod catalog;
mod charset;
mod config;
mod details;
mod engine;
mod errors;
mod link;
mod list;
mod oddities;
mod pgpass;
mod publication;
mod row;
mod rows;
mod structure;
mod transaction;
mod type_cache;
mod type_map;

pub use engine::POSTGRES;
