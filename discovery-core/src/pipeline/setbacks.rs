//! Lets the other tables be read after one has failed.

use std::io;

use tracing::error;

use super::Session;
use crate::model::{FailureKind, counted};

/// The failures of single tables in one run.
#[derive(Default)]
pub struct Setbacks {
    first: Option<anyhow::Error>,
    count: usize,
}

impl Setbacks {
    /// Reports a table's failure and keeps it for the end, unless the next table would fail too.
    pub async fn get_past(
        &mut self,
        error: anyhow::Error,
        session: &Session,
    ) -> anyhow::Result<()> {
        let is_the_tables_own = match FailureKind::of(&error) {
            FailureKind::Permission | FailureKind::ChangedMeanwhile => true,
            // Drivers' errors are never passed on as they are, so this one is the output's.
            FailureKind::Other => !error.chain().any(<dyn std::error::Error>::is::<io::Error>),
            _ => false,
        };
        if !is_the_tables_own {
            return Err(error);
        }
        error!("{error:#}");
        self.first.get_or_insert(error);
        self.count += 1;
        // The server may still be sending the rest of the table.
        session.close().await;
        Ok(())
    }

    /// Fails if any table did.
    pub fn finish(self) -> anyhow::Result<()> {
        let Some(first) = self.first else { return Ok(()) };
        Err(first
            .context(format!("{} failed, and the others were read", counted(self.count, "table"))))
    }
}
