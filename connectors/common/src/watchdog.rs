//! Notices a server that has gone silent.
//!
//! The server enforces the statement timeout itself where it can, but a dead network or a frozen
//! server never reports one.

use std::pin::pin;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use discovery_core::FailureKind;

/// Silence is measured in this many steps, so it is noticed up to one step late. That also lets
/// the server's own timeout come first.
const STEPS: u32 = 4;

/// Watches one connection. Its queries wait in line, so progress on any of them counts for all.
pub struct Watchdog {
    limit: Duration,
    signs_of_life: AtomicU64,
}

impl Watchdog {
    pub fn new(limit: Duration) -> Self {
        Self { limit, signs_of_life: AtomicU64::new(0) }
    }

    /// Notes that something arrived from the server.
    pub fn feed(&self) {
        self.signs_of_life.fetch_add(1, Ordering::Relaxed);
    }

    pub async fn guard<T>(&self, exchange: impl Future<Output = T>) -> anyhow::Result<T> {
        let mut exchange = pin!(exchange);
        let mut silent_steps = 0;
        while silent_steps <= STEPS {
            let before = self.signs_of_life.load(Ordering::Relaxed);
            if let Ok(outcome) = tokio::time::timeout(self.limit / STEPS, &mut exchange).await {
                self.feed();
                return Ok(outcome);
            }
            let was_silent = self.signs_of_life.load(Ordering::Relaxed) == before;
            silent_steps = if was_silent { silent_steps + 1 } else { 0 };
        }
        Err(FailureKind::Transient.with_fix(
            format!("the server sent nothing for {}", humantime::format_duration(self.limit)),
            "check the server and the network, or raise advanced.statement_timeout",
        ))
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::sleep;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn only_silence_counts() {
        let watchdog = Watchdog::new(Duration::from_secs(10));
        let rows_every = async |seconds| {
            for _ in 0..100 {
                sleep(Duration::from_secs(seconds)).await;
                watchdog.feed();
            }
        };
        assert!(watchdog.guard(rows_every(9)).await.is_ok());
        assert!(watchdog.guard(rows_every(16)).await.is_err());
    }
}
