//! What all database engines share: their settings, their URLs, and the way to reach a server.
//!
//! ```text
//! DatabaseUrl ─▶ Config ─┬─▶ Server ─ opens ─▶ Route ─ opens ─▶ Stream
//!                        └─▶ Source
//! ```
//!
//! A [`DatabaseUrl`] becomes the same settings that a file would hold. An engine parses those as a
//! [`Config`], adding fields of its own. The [`Server`] in it has the address, the login, [`Tls`]
//! and the time limits. Its [`Route`] is direct or goes through an SSH tunnel, and a [`Watchdog`]
//! notices when the other end falls silent. [`advice`] words the failures that all engines have.
//!
//! This crate is internal: only the binary's commands, settings and formats are stable.

mod address;
pub mod advice;
mod config;
mod estuary;
mod route;
mod server;
mod settings;
mod socket;
mod tls;
mod tunnel;
mod url;
mod verifier;
mod watchdog;

pub use self::address::Address;
pub use self::config::{Config, NoSettings};
pub use self::route::Route;
pub use self::server::Server;
pub use self::settings::SslMode;
pub use self::socket::Stream;
pub use self::tls::Tls;
pub use self::url::{DatabaseUrl, Effect, Parameter};
pub use self::watchdog::Watchdog;
