//! The two ways in which a connection ends.

use async_trait::async_trait;

#[async_trait]
pub trait Connection: Send + Sync {
    /// Asks the server to stop the running queries, because the process is about to exit.
    async fn cancel(&self) -> anyhow::Result<()> {
        Ok(())
    }

    /// Tells the server that we are leaving. Nothing was written, so a failure does not matter.
    async fn close(&self) {}
}
