//! Up to two connections, which take their work from one queue.

use std::sync::{Arc, Once};
use std::time::Duration;

use anyhow::Context;
use mysql_async::prelude::Queryable;
use tokio::sync::{mpsc, oneshot};
use tracing::debug;

use crate::connect::Connector;
use crate::dialect::Dialect;
use crate::worker::{Queue, Request, Sink, work};

const TIME_TO_CLOSE: Duration = Duration::from_secs(1);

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
        let (mut connection, _) = self.connector.connect().await?;
        for id in self.queue.connection_ids().await {
            // One that was idle has already left.
            if let Err(error) = connection.query_drop(format!("KILL QUERY {id}")).await {
                debug!("connection {id} was not interrupted: {error}");
            }
        }
        Ok(connection.disconnect().await?)
    }

    /// The server counts a connection that just ends as aborted, and logs it.
    pub async fn close(&self) {
        self.queue.close();
        if tokio::time::timeout(TIME_TO_CLOSE, self.queue.deserted()).await.is_err() {
            debug!("a connection did not end cleanly");
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.queue.close();
    }
}
