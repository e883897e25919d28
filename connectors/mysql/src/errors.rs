//! Turns the driver's errors into messages that name a cause and a fix.

use std::io::ErrorKind;

use anyhow::anyhow;
use connector_common::{Server, advice};
use discovery_core::FailureKind::{self, Configuration, Login, Permission, Transient};
use mysql_async::{DriverError, Error, IoError};

const OUT_OF_SORT_MEMORY: u16 = 1038;
const TOO_MANY_CONNECTIONS: u16 = 1040;
const DATABASE_ACCESS_DENIED: u16 = 1044;
pub(crate) const LOGIN_DENIED: u16 = 1045;
pub(crate) const UNKNOWN_DATABASE: u16 = 1049;
const LOCK_TIMED_OUT: u16 = 1205;
const DEADLOCK: u16 = 1213;
const NO_SUCH_SAVEPOINT: u16 = 1305;
/// A table is newer than the snapshot, or a partition that the snapshot has is gone.
const OUTDATED: [u16; 2] = [1412, 1735];
const INSECURE_TRANSPORT: u16 = 3159;
/// MariaDB's and MySQL's codes for a statement that took too long.
const TIMED_OUT: [u16; 2] = [1969, 3024];

/// The server is shutting down, or has ended this connection.
const DISCONNECTED: [u16; 4] = [1053, 1152, 1927, 4031];

/// Text that does not fit a type or a character set, and errors that functions signal.
pub(crate) const BAD_VALUE: [u16; 6] = [1292, 1300, 1366, 1644, 3141, 3854];

pub(crate) enum QueryError {
    /// The connection is still usable.
    Refused(Refusal),
    /// It is not.
    Fatal(anyhow::Error),
}

#[derive(Debug, thiserror::Error)]
#[error("a catalog query failed: {message}")]
pub(crate) struct Refusal {
    pub code: u16,
    pub message: String,
}

impl From<anyhow::Error> for QueryError {
    fn from(error: anyhow::Error) -> Self {
        Self::Fatal(error)
    }
}

impl From<QueryError> for anyhow::Error {
    fn from(error: QueryError) -> Self {
        match error {
            QueryError::Refused(refusal) => refusal.into(),
            QueryError::Fatal(error) => error,
        }
    }
}

pub(crate) fn of_login(error: Error, server: &Server) -> anyhow::Error {
    match error {
        Error::Server(error) => match (error.code, error.message) {
            (LOGIN_DENIED, _) if server.secret_kind().is_none() => advice::no_password(),
            (LOGIN_DENIED, cause) => Login.with_fix(
                cause,
                "check the user and password, and whether the account requires TLS",
            ),
            (UNKNOWN_DATABASE, cause) => Configuration.with_fix(cause, advice::CHECK_THE_DATABASE),
            (DATABASE_ACCESS_DENIED, cause) => {
                Permission.with_fix(cause, "check the database's name, and grant SELECT on it")
            }
            (INSECURE_TRANSPORT, cause) => {
                Configuration.with_fix(cause, "set advanced.sslmode to require")
            }
            (code, cause) if code == TOO_MANY_CONNECTIONS || DISCONNECTED.contains(&code) => {
                Transient.because(cause)
            }
            (_, cause) => anyhow!(cause),
        },
        Error::Driver(DriverError::NoClientSslFlagFromServer) => server.lacks_tls(),
        Error::Driver(DriverError::CleartextPluginDisabled) => Configuration.with_fix(
            "the server asks for the password as plain text",
            "a password or token is never sent that way without TLS, so connect with TLS",
        ),
        Error::Driver(DriverError::UnknownAuthPlugin { name }) => unsupported_plugin(&name),
        Error::Driver(DriverError::MysqlOldPasswordDisabled) => {
            unsupported_plugin("mysql_old_password")
        }
        Error::Io(IoError::Io(error)) if !is_after_connecting(error.kind()) => {
            advice::unreachable(&error)
        }
        other => advice::failed_handshake(&cause(&other)),
    }
}

/// To hide which accounts exist, MySQL challenges an unknown user with a plugin picked at random.
fn unsupported_plugin(name: &str) -> anyhow::Error {
    let fix = match name {
        "sha256_password" => {
            "MySQL also asks that of a user who does not exist, so check the user's name first; if it \
             is right, run ALTER USER … IDENTIFIED WITH caching_sha2_password BY …"
        }
        _ => {
            "use an account that has caching_sha2_password, mysql_native_password, ed25519 or parsec"
        }
    };
    Login.with_fix(format!("the server asks for a login by {name:?}, which is not supported"), fix)
}

pub(crate) fn of_query(error: Error) -> QueryError {
    match error {
        Error::Server(error) if TIMED_OUT.contains(&error.code) => {
            advice::timed_out(&error.message).into()
        }
        Error::Server(error) if DISCONNECTED.contains(&error.code) => {
            advice::lost_connection(&error.message).into()
        }
        Error::Server(error) => {
            QueryError::Refused(Refusal { code: error.code, message: error.message })
        }
        other => advice::lost_connection(&cause(&other)).into(),
    }
}

pub(crate) fn of_rows(error: Error) -> anyhow::Error {
    match error {
        Error::Server(error) if error.code == LOCK_TIMED_OUT => advice::timed_out(&error.message),
        Error::Server(error) if OUTDATED.contains(&error.code) => FailureKind::outdated(),
        // The same number stands for a function that a view calls, and that is gone.
        Error::Server(error)
            if error.code == DEADLOCK
                || error.code == NO_SUCH_SAVEPOINT && error.message.contains("SAVEPOINT") =>
        {
            Transient.with_fix("the server has ended the transaction", "try again")
        }
        Error::Server(error) if BAD_VALUE.contains(&error.code) => {
            advice::refused_value(&error.code.to_string())
        }
        Error::Server(error) if !DISCONNECTED.contains(&error.code) => {
            advice::refused_rows(&error.message)
        }
        other => of_query(other).into(),
    }
}

pub(crate) fn is_out_of_sort_memory(error: &Error) -> bool {
    matches!(error, Error::Server(error) if error.code == OUT_OF_SORT_MEMORY)
}

fn is_after_connecting(kind: ErrorKind) -> bool {
    use ErrorKind::{
        BrokenPipe, ConnectionAborted, ConnectionReset, InvalidData, Other, UnexpectedEof,
    };
    matches!(
        kind,
        BrokenPipe | ConnectionAborted | ConnectionReset | InvalidData | Other | UnexpectedEof
    )
}

/// Each layer of the driver's errors repeats the one inside it.
fn cause(error: &Error) -> String {
    let innermost = anyhow::Chain::new(error).next_back();
    innermost.unwrap_or(error).to_string()
}
