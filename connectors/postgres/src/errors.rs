//! Turns the driver's errors into messages that name a cause and a fix.

use std::error::Error as _;

use anyhow::anyhow;
use connector_common::{Server, advice};
use discovery_core::FailureKind::{Configuration, Login, Permission, Refused, TimedOut, Transient};
use discovery_core::TableName;
use itertools::Itertools;
use tokio_postgres::Error;
use tokio_postgres::error::SqlState;

use crate::plain_text;

pub(crate) fn of_login(error: &Error, server: &Server, is_sibling: bool) -> anyhow::Error {
    let cause = cause(error);
    match error.code() {
        Some(&SqlState::INVALID_PASSWORD) => Login.because(cause),
        Some(&SqlState::INVALID_CATALOG_NAME) => {
            Configuration.with_fix(cause, advice::CHECK_THE_DATABASE)
        }
        Some(&SqlState::INVALID_AUTHORIZATION_SPECIFICATION) if is_sibling => {
            Permission.with_fix(cause, "check the server's pg_hba.conf")
        }
        Some(&SqlState::INVALID_AUTHORIZATION_SPECIFICATION) => {
            Login.with_fix(cause, "check the user, advanced.sslmode and the server's pg_hba.conf")
        }
        Some(&SqlState::INSUFFICIENT_PRIVILEGE) => {
            Permission.with_fix(cause, "grant CONNECT on the database")
        }
        Some(&SqlState::CANNOT_CONNECT_NOW | &SqlState::TOO_MANY_CONNECTIONS) => Transient.because(cause),
        Some(_) => anyhow!(cause),
        // The driver gives these errors no kinds of their own.
        None if cause.ends_with("password missing") => advice::no_password(),
        None if cause.ends_with("does not support TLS") => server.lacks_tls(),
        None if cause.ends_with(plain_text::REFUSAL) => Configuration.with_fix(
            plain_text::REFUSAL,
            "what --password-command prints is never sent that way without TLS, so connect with TLS",
        ),
        None if cause.ends_with("did not use channel binding") => Configuration.with_fix(
            "channel_binding is require, and the server did not offer it",
            "that needs TLS up to the server itself, and scram-sha-256 in its pg_hba.conf",
        ),
        None if cause.ends_with("unsupported authentication method") => Configuration.with_fix(
            "the server asks for a Kerberos or Windows login, which is not supported",
            "use a login that has a password or a certificate",
        ),
        None => advice::failed_handshake(&cause),
    }
}

pub(crate) fn of_query(error: &Error) -> anyhow::Error {
    let cause = cause(error);
    match error.code() {
        Some(&SqlState::INSUFFICIENT_PRIVILEGE) => {
            Permission.with_fix(cause, "the login needs SELECT on the tables of pg_catalog")
        }
        Some(&SqlState::QUERY_CANCELED) => advice::timed_out(&cause),
        _ if is_transient(error) => advice::lost_connection(&cause),
        _ => anyhow!("a catalog query failed: {cause}"),
    }
}

pub(crate) fn of_opening(error: &Error) -> anyhow::Error {
    // The server gives this no code of its own, and does not translate it.
    if cause(error).starts_with("could not open relation with OID") {
        return dropped_meanwhile();
    }
    of_query(error)
}

pub(crate) fn locked_out(locked: &[TableName]) -> anyhow::Error {
    let table = if locked.is_empty() { "a table".into() } else { locked.iter().join(" or ") };
    TimedOut.with_fix(
        format!("{table} is locked by another session, and a definition that uses it cannot be read until that ends"),
        "try again later, or exclude the table and its views",
    )
}

/// The server prints a definition by today's catalog, so only a later snapshot can do without it.
pub(crate) fn dropped_meanwhile() -> anyhow::Error {
    Transient.with_fix(
        "something was dropped or renamed while the definitions that use it were read",
        "try again when the DDL has ended",
    )
}

pub(crate) fn of_rows(error: &Error) -> anyhow::Error {
    let cause = cause(error);
    match error.code() {
        Some(&SqlState::INSUFFICIENT_PRIVILEGE) => Permission.because(cause),
        Some(&SqlState::LOCK_NOT_AVAILABLE) => advice::timed_out(&cause),
        Some(&SqlState::QUERY_CANCELED) | None => of_query(error),
        // It is the server that could not connect, to that of a foreign table.
        Some(&SqlState::SQLCLIENT_UNABLE_TO_ESTABLISH_SQLCONNECTION) => {
            Refused.with_fix(cause, "check the foreign server, or exclude the table")
        }
        _ if is_transient(error) => of_query(error),
        // Data exceptions and those that functions raise.
        Some(state) if state.code().starts_with("22") || state.code().starts_with("P0") => {
            advice::refused_value(state.code())
        }
        Some(_) => advice::refused_rows(&cause),
    }
}

/// A lost connection, a shutdown, or a standby that has to apply changes that conflict with the query.
fn is_transient(error: &Error) -> bool {
    let classes = ["08", "57P", SqlState::T_R_SERIALIZATION_FAILURE.code()];
    error.code().is_none_or(|state| classes.iter().any(|class| state.code().starts_with(class)))
}

/// Whether a query failed only because an earlier one in the transaction did.
pub(crate) fn is_knock_on(error: &Error) -> bool {
    error.code() == Some(&SqlState::IN_FAILED_SQL_TRANSACTION)
}

/// The driver's own message is only a category, such as "db error".
pub(crate) fn cause(error: &Error) -> String {
    match (error.as_db_error(), error.source()) {
        (Some(from_server), _) => from_server.message().to_owned(),
        (None, Some(source)) => format!("{error}: {source}"),
        (None, None) => error.to_string(),
    }
}
