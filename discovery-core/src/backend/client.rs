//! The ways in which people name a database to an engine's own clients.

use crate::settings::RawSettings;

/// For the command line only. A connector takes nothing from the machine that it runs on.
pub struct Client {
    /// What frameworks start a URL with in place of the engine's name.
    pub framework_schemes: &'static [&'static str],
    /// Whether text that is no URL is one of this engine's connection strings.
    pub recognises: fn(&str) -> bool,
    /// Any of these environment variables names a server, and so makes this the engine to use.
    pub server_variables: &'static [&'static str],
    /// Whether the client's variables or files name a database.
    pub names_a_database: fn() -> bool,
    /// The environment variable from which the client takes a password.
    pub password_variable: &'static str,
    /// Lays a locator over the settings of a file, which may be empty, and adds what the client's
    /// variables and files have to say. No error may quote a value.
    pub complete: fn(Locator<'_>, RawSettings) -> anyhow::Result<RawSettings>,
}

/// What says where the database is.
#[derive(Clone, Copy)]
pub enum Locator<'a> {
    Url(&'a str),
    /// Text that [`Client::recognises`].
    ConnectionString(&'a str),
    /// Nothing but the client's variables and files.
    ClientSettings,
    /// Nothing but the configuration file.
    File,
}
