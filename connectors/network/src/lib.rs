//! How to reach a database server and log in: the settings, TLS and SSH tunnel that all backends
//! share.
//!
//! This crate is internal: only the binary's commands, settings and formats are stable.

mod address;
mod route;
mod server;
mod settings;
mod tls;
mod tunnel;
mod verifier;

pub use address::Address;
pub use route::{Route, Stream, unreachable};
pub use server::Server;
pub use settings::{LoginSettings, TransportSettings, TunnelSettings};
pub use tls::{SslMode, Tls};
