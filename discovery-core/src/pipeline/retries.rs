//! Waits out a cut connection or a restart, for a bounded time.

use std::time::Duration;

use tokio::time::{Instant, sleep_until};
use tracing::{debug, warn};

use super::Session;
use crate::model::FailureKind;

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// The failures of one piece of work, since it last got anywhere.
pub struct Retries<'s> {
    session: &'s Session,
    deadline: Option<Instant>,
    pause: Duration,
}

impl<'s> Retries<'s> {
    pub fn new(session: &'s Session) -> Self {
        Self { session, deadline: None, pause: FIRST_PAUSE }
    }

    /// Returns when it is time to try again, on new connections. Otherwise it hands the error back.
    pub async fn wait_after(&mut self, error: anyhow::Error) -> anyhow::Result<()> {
        if FailureKind::of(&error) != FailureKind::Transient {
            return Err(error);
        }
        let retry_timeout = self.session.source().retry_timeout;
        match self.deadline {
            None => {
                warn!("trying again for up to {retry_timeout:?}, after this failure: {error:#}")
            }
            Some(deadline) if Instant::now() < deadline => debug!("trying again: {error:#}"),
            Some(_) => return Err(error.context(format!("gave up after {retry_timeout:?}"))),
        }
        let deadline = *self.deadline.get_or_insert(Instant::now() + retry_timeout);
        self.session.close().await;
        sleep_until(deadline.min(Instant::now() + self.pause)).await;
        self.pause = LONGEST_PAUSE.min(self.pause * 2);
        Ok(())
    }

    /// For work that writes nothing until it has succeeded. A server that cannot be reached in
    /// the first place is not waited for, since its address is more likely wrong.
    pub async fn retry<T>(
        session: &'s Session,
        mut attempt: impl AsyncFnMut() -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        session.connect_once().await?;
        let mut retries = Self::new(session);
        loop {
            match attempt().await {
                Err(error) => retries.wait_after(error).await?,
                outcome => return outcome,
            }
        }
    }
}
