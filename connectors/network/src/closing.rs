//! Ends a session without waiting long.

use std::time::Duration;

use tracing::debug;

const TIME_TO_CLOSE: Duration = Duration::from_secs(1);

/// Nothing was written, so nothing depends on the goodbye's success.
pub async fn close_politely<E>(goodbye: impl Future<Output = Result<(), E>>) {
    if !matches!(tokio::time::timeout(TIME_TO_CLOSE, goodbye).await, Ok(Ok(()))) {
        debug!("a connection did not end cleanly");
    }
}
