//! On SIGINT or SIGTERM: stops the server's work for us, removes unfinished files, and exits.
//!
//! This runs on the worker thread, because the main one may be blocked on its input or output.

use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::Duration;
use std::{fs, process};

use async_trait::async_trait;
use discovery_core::rows::Reader;
use discovery_core::{Catalog, Connection, Endpoint, Engine, Source};
use serde_json::Value;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Mutex;
use tracing::{debug, error};

/// The server may be the very thing that hangs.
const TIME_TO_CANCEL: Duration = Duration::from_secs(2);

/// Once a signal has come, this stays locked until the process ends.
static UNDER_WAY: Mutex<UnderWay> =
    Mutex::const_new(UnderWay { connections: Vec::new(), draft: None });

struct UnderWay {
    connections: Vec<Weak<dyn Connection>>,
    draft: Option<PathBuf>,
}

pub fn listen() -> anyhow::Result<()> {
    for (kind, name) in [(SignalKind::interrupt(), "SIGINT"), (SignalKind::terminate(), "SIGTERM")]
    {
        let mut signal = signal(kind)?;
        tokio::spawn(async move {
            signal.recv().await;
            let under_way = UNDER_WAY.lock().await;
            crate::terminal::remove_progress();
            under_way.abandon().await;
            error!("stopped by {name}");
            process::exit(128 + kind.as_raw_value());
        });
    }
    Ok(())
}

/// Never returns after a signal, so that the cancelled query is not reported as the failure.
pub async fn yield_to_signal() {
    drop(UNDER_WAY.lock().await);
}

/// A signal that comes meanwhile waits.
pub async fn without_interruption<T>(work: impl FnOnce() -> T) -> T {
    let _under_way = UNDER_WAY.lock().await;
    work()
}

pub async fn remove_on_signal(draft: PathBuf) {
    UNDER_WAY.lock().await.draft = Some(draft);
}

impl UnderWay {
    async fn abandon(&self) {
        // Neither can be helped if it fails.
        if let Some(draft) = &self.draft {
            let _ = fs::remove_file(draft);
        }
        for connection in self.connections.iter().rev().filter_map(Weak::upgrade) {
            if let Ok(Err(error)) = tokio::time::timeout(TIME_TO_CANCEL, connection.cancel()).await
            {
                debug!("a query could not be cancelled: {error:#}");
            }
        }
    }
}

/// An engine, or an endpoint of one, whose queries are cancelled on a signal.
pub struct Interruptible<T>(pub T);

impl Engine for Interruptible<&'static dyn Engine> {
    fn config_schema(&self) -> Value {
        self.0.config_schema()
    }

    fn configure(&self, config: Value) -> anyhow::Result<Source> {
        let source = self.0.configure(config)?;
        Ok(Source { endpoint: Box::new(Interruptible(source.endpoint)), ..source })
    }
}

#[async_trait]
impl Endpoint for Interruptible<Box<dyn Endpoint>> {
    async fn connect(&self) -> anyhow::Result<Arc<dyn Catalog>> {
        let catalog = self.0.connect().await?;
        cancel_on_signal(catalog.clone()).await;
        Ok(catalog)
    }

    async fn reader(&self) -> anyhow::Result<Arc<dyn Reader>> {
        let reader = self.0.reader().await?;
        cancel_on_signal(reader.clone()).await;
        Ok(reader)
    }
}

async fn cancel_on_signal(connection: Arc<dyn Connection>) {
    let connections = &mut UNDER_WAY.lock().await.connections;
    connections.retain(|connection| connection.strong_count() > 0);
    connections.push(Arc::downgrade(&connection));
}
