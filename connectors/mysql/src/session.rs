//! Up to two connections, which take their work from one queue.

use std::sync::{Arc, Once};

use anyhow::Context;
use connector_network::close_politely;
use futures::FutureExt;
use tokio::sync::{mpsc, oneshot};
use tracing::debug;

use crate::connect::Connector;
use crate::dialect::Dialect;
use crate::worker::{Queue, Request, Sink, work};

pub(crate) struct Session {
    pub dialect: Dialect,
    connector: Arc<Connector>,
    requests: mpsc::UnboundedSender<Request>,
    queue: Arc<Queue>,
    second_connection: Once,
}

impl Session {
    pub async fn open(connector: Connector) -> anyhow::Result<Self> {
        let (connection, dialect) = connector.connect().await?;
        let (requests, queue) = Queue::new();
        tokio::spawn(work(connection, connector.server.watchdog(), queue.clone()));
        Ok(Self {
            dialect,
            connector: Arc::new(connector),
            requests,
            queue,
            second_connection: Once::new(),
        })
    }

    /// The server is the bottleneck on a large catalog, and gives each connection one thread.
    pub fn add_second_connection(&self) {
        let (connector, queue) = (self.connector.clone(), self.queue.clone());
        self.second_connection.call_once(|| {
            tokio::spawn(async move {
                match connector.connect().await {
                    Ok((connection, _)) => {
                        work(connection, connector.server.watchdog(), queue).await
                    }
                    Err(error) => debug!("going on with one connection: {error:#}"),
                }
            });
        });
    }

    /// Runs statements that each give rows, one after another on one connection.
    pub async fn run<S: Sink>(&self, statements: Vec<String>, sink: S) -> anyhow::Result<S> {
        if statements.is_empty() {
            return Ok(sink);
        }
        let (sender, receiver) = oneshot::channel();
        // Failing to send drops the sender, which is reported below.
        let _ = self.requests.send(Request::new(statements, sink, sender));
        receiver.await.ok().context("the session is closed")?
    }

    /// The server does not notice a lost client until it has rows to send.
    pub async fn cancel(&self) -> anyhow::Result<()> {
        self.queue.close();
        self.connector.interrupt(&self.queue.connection_ids().await).await
    }

    /// The server counts a connection that just ends as aborted, and logs it.
    pub async fn close(&self) {
        self.queue.close();
        close_politely(self.queue.deserted().never_error()).await;
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.queue.close();
    }
}
