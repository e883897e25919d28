//! The likely fixes for failures that are the same on every engine.

use std::io;

use discovery_core::FailureKind::{
    self, ChangedMeanwhile, Configuration, Other, Refused, TimedOut, Transient,
};

/// Drivers hand on rustls's errors only as text.
const TLS_FAULTS: [(&str, &str); 9] = [
    ("UnknownIssuer", UNKNOWN_AUTHORITY),
    ("BadSignature", UNKNOWN_AUTHORITY),
    ("not valid for name", WRONG_NAME),
    ("NotValidForName", WRONG_NAME),
    ("certificate expired", "renew the server's certificate, or check this machine's clock"),
    ("UnsupportedCertVersion", "give the server an X.509 version 3 certificate"),
    (
        "CaUsedAsEndEntity",
        "give the server a certificate that its authority signed, not the authority's own",
    ),
    (
        "peer is incompatible",
        "let the server speak TLS 1.2 or later, or set advanced.sslmode to disable",
    ),
    (
        "fatal alert",
        "check advanced.ssl_cert if the server wants one, and that it speaks TLS 1.2 or later",
    ),
];
const UNKNOWN_AUTHORITY: &str = "no trusted authority signed it, so set advanced.ssl_root_cert (sslrootcert in a URL) to the one that did";
const WRONG_NAME: &str =
    "connect by a name that the certificate bears, or set advanced.ssl_server_name to one";

pub const CHECK_THE_DATABASE: &str = "check the database's name";

/// Explains a failure to open a socket.
pub fn unreachable(error: &io::Error) -> anyhow::Error {
    match error.kind() {
        io::ErrorKind::ConnectionRefused => Transient.with_fix(
            "the connection was refused",
            "check that the server is running, and on that port",
        ),
        io::ErrorKind::NotFound => Transient.with_fix(
            "no such socket exists",
            "check that the server is running, and its socket's path",
        ),
        _ => Transient.with_fix(error, "check the address, and that it can be reached from here"),
    }
}

pub fn no_password() -> anyhow::Error {
    FailureKind::NoPassword.because("the server asks for a password, and none was given")
}

/// For a server that speaks an engine's protocol, but has a catalog of its own.
pub fn look_alike(product: &str, engine: &str) -> anyhow::Error {
    Configuration.with_fix(
        format!("the server is {product}, which is not supported"),
        format!("it speaks the protocol of {engine}, but its catalog and its SQL differ"),
    )
}

/// Explains a failure to log in that the server gave no reason for.
pub fn failed_handshake(cause: &str) -> anyhow::Error {
    match TLS_FAULTS.iter().find(|(sign, _)| cause.contains(sign)) {
        Some((_, fix)) => Configuration.with_fix(cause, fix),
        None => Transient
            .with_fix(cause, "check that this kind of server listens there, and the server's log"),
    }
}

/// Explains a failure of the connection itself, after logging in.
pub fn lost_connection(cause: &str) -> anyhow::Error {
    // The TLS library adds a link for programmers.
    let cause = cause.split(": https://").next().unwrap_or(cause);
    Transient.because(format!("the connection to the server was lost ({cause})"))
}

/// For a query that the server cancelled because it ran or waited too long.
pub fn timed_out(cause: &str) -> anyhow::Error {
    TimedOut
        .with_fix(cause, "look for long-running DDL or locks, or raise advanced.statement_timeout")
}

/// Explains why a server would not give the rows of a table that is in its catalog.
pub fn refused_rows(cause: &str) -> anyhow::Error {
    Refused.with_fix(
        cause,
        "if the table has just changed, try again; otherwise repair the table, or exclude it",
    )
}

/// For an error whose message would quote a row.
pub fn refused_value(code: &str) -> anyhow::Error {
    Refused.with_fix(
        format!("the server failed on a value, with error {code}"),
        "select from the table yourself to find the value, then correct it or exclude the table",
    )
}

/// For a value in the key that rows are sorted by.
pub fn inexact_position(column: &str) -> anyhow::Error {
    Other.with_fix(
        format!(
            "a value in the column {column:?} has no exact form in Unicode, so no page can start after it"
        ),
        "correct the value, or give the table another key",
    )
}

pub fn retyped_meanwhile() -> anyhow::Error {
    ChangedMeanwhile.because("the server sent a value of another type than the column had")
}
