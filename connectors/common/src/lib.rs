//! What all database engines share: their settings, their URLs, and the way to reach a server.
//!
//! ```text
//! a URL, a connection string ─▶ Parameters ─▶ Config ─┬─▶ Server ─ opens ─▶ Route ─ opens ─▶ Stream
//!     or a client's settings                          └─▶ Source
//! ```
//!
//! Every way of naming a database becomes [`Parameters`](client::Parameters), and those become the
//! same settings that a file would hold. An engine parses them as a [`Config`], adding fields of
//! its own. The [`Server`] in it has the addresses, the login, [`Tls`] and the time limits, and
//! gives each connection its [`Secret`]. Its [`Route`] is direct or goes through an SSH tunnel, and
//! a [`Watchdog`] notices when the other end falls silent. [`advice`] words the failures that all
//! engines have.
//!
//! This crate is internal: only the binary's commands, settings and formats are stable.

mod address;
pub mod advice;
pub mod client;
mod config;
mod host_keys;
pub mod iso_text;
mod login;
mod race;
mod route;
mod server;
mod settings;
pub mod slices;
mod socket;
pub mod stray_bytes;
mod tls;
mod tunnel;
mod verifier;
mod watchdog;

pub use self::address::Address;
pub use self::config::{Config, NoSettings};
pub use self::login::{Cloud, Secret, SecretKind};
pub use self::race::race_addresses;
pub use self::route::Route;
pub use self::server::Server;
pub use self::settings::SslMode;
pub use self::socket::Stream;
pub use self::tls::Tls;
pub use self::watchdog::Watchdog;
