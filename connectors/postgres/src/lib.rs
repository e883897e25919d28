//! The PostgreSQL backend, for versions 13 to 18.
//!
//! This crate is internal: only the binary's commands, settings and formats are stable.

mod catalog;
mod config;
mod describe;
mod errors;
mod inspect;
mod link;
mod list;
mod publication;
mod rows;
mod session;
mod type_cache;
mod type_map;

pub use config::Postgres;
