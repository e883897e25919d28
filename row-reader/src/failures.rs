//! Lets the other tables be read after one has failed.

use std::io;

use discovery_core::{FailureKind, counted};
use tracing::error;

/// A few are tables that someone has locked. More are a server in trouble, and each costs the whole time limit.
const MOST_TIMEOUTS: usize = 3;

/// The failures of single tables in one run.
#[derive(Default)]
pub struct TableFailures {
    first: Option<anyhow::Error>,
    count: usize,
    timeouts: usize,
}

impl TableFailures {
    /// Reports a table's failure and keeps it for the end, unless the next table would fail too.
    pub(crate) fn record_and_continue(&mut self, error: anyhow::Error) -> anyhow::Result<()> {
        let is_the_tables_own = match FailureKind::of(&error) {
            FailureKind::Permission
            | FailureKind::ChangedMeanwhile
            | FailureKind::Outdated
            | FailureKind::Refused => true,
            FailureKind::TimedOut if self.timeouts == MOST_TIMEOUTS => {
                return Err(error.context("too many tables timed out, so the rest were not read"));
            }
            FailureKind::TimedOut => {
                self.timeouts += 1;
                true
            }
            // Drivers' errors are never passed on as they are, so this one is the output's.
            FailureKind::Other => !error.chain().any(<dyn std::error::Error>::is::<io::Error>),
            _ => false,
        };
        if !is_the_tables_own {
            return Err(error);
        }
        self.record(error);
        Ok(())
    }

    /// For a failure that is known to be the table's own, before any of its rows were asked for.
    pub fn record(&mut self, error: anyhow::Error) {
        error!("{error:#}");
        self.first.get_or_insert(error);
        self.count += 1;
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// Fails if any table did.
    pub(crate) fn finish(self) -> anyhow::Result<()> {
        let Some(first) = self.first else { return Ok(()) };
        Err(first
            .context(format!("{} failed, and the others were read", counted(self.count, "table"))))
    }
}
