//! The backend for SQL Server 2016 and later, and Azure SQL.
//!
//! ```text
//! SQL_SERVER ─▶ SqlServerEndpoint ─▶ Target ─┬─▶ SqlServerCatalog ─▶ Link
//!                                            └─▶ SqlServerReader ──▶ Link
//! ```
//!
//! [`SQL_SERVER`] declares the engine, and `client` knows Microsoft's ways of naming a database.
//! A `Target` finds the server, by instance name or redirect,
//! and a `Link` is one connection to it. `details` and `structure` each send one `Batch` for a chunk
//! of tables, and resolve columns against the database's `Types`. The reader, in `rows`, looks
//! at a table's `Columns` again before each page. Both ask `views` what a view returns now.
//!
//! This crate is internal: only the binary's commands, settings and formats are stable.

mod batch;
mod catalog;
mod client;
mod columns;
mod config;
mod connect;
mod details;
mod engine;
mod errors;
mod identity;
mod link;
mod list;
mod objects;
mod quote;
mod rows;
mod sizes;
mod sql_dialect;
mod structure;
mod trial;
mod type_map;
mod types;
mod views;

pub use engine::SQL_SERVER;
