//! How to reach a database server and log in: the settings, TLS and SSH tunnel that all backends
//! share.
//!
//! This crate is internal: only the binary's commands, settings and formats are stable.

mod address;
pub mod advice;
mod closing;
mod route;
mod server;
mod settings;
mod tls;
mod tunnel;
mod verifier;
mod watchdog;

pub use address::Address;
pub use closing::close_politely;
pub use route::{Route, Stream};
pub use server::Server;
pub use settings::{LoginSettings, TransportSettings, TunnelSettings};
pub use tls::{SslMode, Tls};
pub use watchdog::Watchdog;
