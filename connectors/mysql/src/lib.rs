//! The backend for MySQL 5.7 and later, and MariaDB.
//!
//! This crate is internal: only the binary's commands, settings and formats are stable.

mod assemble;
mod catalog;
mod config;
mod connect;
mod describe;
mod dialect;
mod enum_labels;
mod errors;
mod inspect;
mod list;
mod lookup;
mod row;
mod rows;
mod session;
mod type_map;
mod worker;

pub use config::Mysql;
