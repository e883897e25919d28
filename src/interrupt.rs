//! On SIGINT or SIGTERM: stops the server's work for us, removes unfinished files, and exits.
//!
//! This runs on the worker thread, because the main one may be blocked on its input or output.

use std::process;
use std::time::Duration;

use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Mutex;
use tracing::error;

/// Once a signal has come, this stays locked until the process ends.
static STOPPING: Mutex<()> = Mutex::const_new(());

/// A command that ends within `grace` of a signal keeps its own exit code.
pub fn listen(grace: Duration) -> anyhow::Result<()> {
    for (kind, name) in [(SignalKind::interrupt(), "SIGINT"), (SignalKind::terminate(), "SIGTERM")]
    {
        let mut signal = signal(kind)?;
        tokio::spawn(async move {
            signal.recv().await;
            if !grace.is_zero() {
                tokio::time::sleep(grace).await;
            }
            let _stopping = STOPPING.lock().await;
            crate::terminal::remove_progress();
            text_edit::Draft::remove_unfinished();
            discovery_core::cancel_all_queries().await;
            error!("stopped by {name}");
            // The main thread may have begun another meanwhile.
            text_edit::Draft::remove_unfinished();
            process::exit(128 + kind.as_raw_value());
        });
    }
    Ok(())
}

/// Never returns after a signal, so that the cancelled query is not reported as the failure.
pub async fn yield_to_signal() {
    drop(STOPPING.lock().await);
}

/// A signal that comes meanwhile waits.
pub async fn without_interruption<T>(work: impl FnOnce() -> T) -> T {
    let _signals_wait = STOPPING.lock().await;
    work()
}
