//! Turns the driver's errors into messages that name a cause and a fix.

use anyhow::anyhow;
use connector_common::{Server, advice};
use discovery_core::FailureKind::{ChangedMeanwhile, Configuration, Login};
use tiberius::error::Error;

const DEADLOCK_VICTIM: u32 = 1205;
const CANNOT_OPEN_DATABASE: u32 = 4060;
const LOGIN_FAILED: u32 = 18456;

pub(crate) fn of_login(error: Error, server: &Server) -> anyhow::Error {
    match error {
        Error::Server(error) => match (error.code(), error.message().trim_end_matches('.')) {
            _ if server.password().is_none() => advice::no_password(),
            (LOGIN_FAILED, cause) => Login.because(cause),
            (CANNOT_OPEN_DATABASE, cause) => Configuration
                .with_fix(cause, "check the database's name, and that the login has a user in it"),
            (_, cause) => anyhow!("{cause}"),
        },
        other if is_lack_of_tls(&other) => advice::no_tls(),
        other => advice::failed_handshake(&cause(&other)),
    }
}

pub(crate) fn of_query(error: &Error) -> anyhow::Error {
    match error {
        Error::Io { .. } => advice::lost_connection(&cause(error)),
        // Reading the catalog takes brief locks, which can deadlock with DDL.
        _ if error.code() == Some(DEADLOCK_VICTIM) => ChangedMeanwhile.because(cause(error)),
        _ => anyhow!("a catalog query failed: {}", cause(error)),
    }
}

pub(crate) fn of_rows(error: &Error) -> anyhow::Error {
    match error {
        Error::Io { .. } => of_query(error),
        _ => advice::refused_rows(&cause(error)),
    }
}

/// The driver gives this error no kind of its own.
pub(crate) fn is_lack_of_tls(error: &Error) -> bool {
    matches!(error, Error::Protocol(message) if message.contains("requested encryption level"))
}

fn cause(error: &Error) -> String {
    match error {
        Error::Server(error) => error.message().into(),
        Error::Io { message, .. } => message.clone(),
        other => other.to_string(),
    }
}
