//! The few kinds of failure that callers treat differently.

use std::fmt::Display;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    /// A setting is wrong, or names something that does not exist.
    Configuration,
    /// The server wants a password, and none was given. A terminal asks for one and tries again.
    NoPassword,
    /// The server refused the user or the password.
    Login,
    /// The login may not read something.
    Permission,
    /// The network or the server failed, and may recover.
    Transient,
    /// The server gave up on a query at a time limit, so trying again at once would only double the wait.
    TimedOut,
    /// Someone changed a table while it was being read. Reading it again may succeed.
    ChangedMeanwhile,
    /// A table was emptied, rewritten or swapped, and only a later snapshot can show its rows.
    Outdated,
    /// The server refused a query for another reason. Its message may quote a row.
    Refused,
    Other,
}

/// An error that has a kind. It travels inside an [`anyhow::Error`], so callers can add context.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    kind: FailureKind,
    message: String,
}

impl FailureKind {
    /// The kind of an error, however much context has been added to it.
    pub fn of(error: &anyhow::Error) -> Self {
        error.downcast_ref::<Failure>().map_or(Self::Other, |failure| failure.kind)
    }

    /// An error that ends with the usual advice for this kind.
    pub fn because(self, cause: impl Display) -> anyhow::Error {
        match self.advice() {
            Some(fix) => self.with_fix(cause, fix),
            None => Failure { kind: self, message: cause.to_string() }.into(),
        }
    }

    /// An error for which the caller knows a more exact fix.
    pub fn with_fix(self, cause: impl Display, fix: impl Display) -> anyhow::Error {
        Failure { kind: self, message: format!("{cause}; {fix}") }.into()
    }

    pub fn outdated() -> anyhow::Error {
        Self::Outdated.because("it was emptied, altered or replaced after the snapshot began")
    }

    fn advice(self) -> Option<&'static str> {
        match self {
            Self::Login => Some("check the user and password"),
            Self::Permission => Some("grant it to the login, or exclude the table"),
            Self::Transient => Some("check the server and the network, and try again"),
            Self::ChangedMeanwhile | Self::Outdated => {
                Some("try again when the table is no longer being altered")
            }
            // The fix depends on the setting, or on where the configuration came from.
            Self::Configuration
            | Self::NoPassword
            | Self::TimedOut
            | Self::Refused
            | Self::Other => None,
        }
    }
}

impl Failure {
    /// For a message that has its advice already.
    pub fn new(kind: FailureKind, message: String) -> Self {
        Self { kind, message }
    }

    /// A copy of an error, for one that must be reported to several callers.
    pub fn copy_of(error: &anyhow::Error) -> Self {
        Self { kind: FailureKind::of(error), message: format!("{error:#}") }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kind_survives_context_and_copying() {
        let error = FailureKind::Login.because("refused").context("cannot connect");
        let copy = Failure::copy_of(&error).into();
        for error in [error, copy] {
            assert_eq!(FailureKind::of(&error), FailureKind::Login);
            assert_eq!(
                format!("{error:#}"),
                "cannot connect: refused; check the user and password"
            );
        }
        assert_eq!(FailureKind::of(&anyhow::anyhow!("plain")), FailureKind::Other);
    }
}
