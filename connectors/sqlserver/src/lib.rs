//! The backend for SQL Server 2016 and later, and Azure SQL.
//!
//! This crate is internal: only the binary's commands, settings and formats are stable.

mod batch;
mod catalog;
mod config;
mod connect;
mod describe;
mod errors;
mod inspect;
mod list;
mod rows;
mod session;
mod type_map;
mod types;

pub use config::SqlServer;
