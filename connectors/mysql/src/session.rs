//! Runs statements on up to two connections.
//!
//! The protocol has no pipelining, so round trips are saved by sending the requests that are
//! waiting as one multi-statement query.

use std::collections::VecDeque;
use std::sync::{Arc, Once};

use anyhow::Context;
use itertools::Itertools;
use mysql_async::prelude::Queryable;
use mysql_async::{Conn, QueryResult, TextProtocol};
use tokio::sync::{Mutex, mpsc, oneshot, watch};
use tracing::debug;

use crate::connect::Connector;
use crate::dialect::Dialect;
use crate::errors;
use crate::row::Row;

pub(crate) const REQUESTS_PER_ROUND_TRIP: usize = 8;
/// Keeps a batch within the smallest `max_allowed_packet` that servers default to.
const BATCH_BYTES: usize = 1 << 20;

/// Decodes the rows of a request as they arrive, so that they are never all held undecoded.
pub(crate) trait Sink: Send + 'static {
    /// `statement` is the position, in the request, of the statement that gave the row.
    fn accept(&mut self, statement: usize, row: &Row) -> anyhow::Result<()>;
}

/// For a statement whose rows do not matter.
impl Sink for () {
    fn accept(&mut self, _: usize, _: &Row) -> anyhow::Result<()> {
        Ok(())
    }
}

pub(crate) struct Session {
    pub dialect: Dialect,
    connector: Arc<Connector>,
    requests: mpsc::UnboundedSender<Request>,
    queue: Arc<Queue>,
    second_connection: Once,
}

struct Queue {
    requests: Mutex<mpsc::UnboundedReceiver<Request>>,
    /// Each worker holds a receiver until its connection is closed.
    closing: watch::Sender<bool>,
}

struct Request {
    statements: Vec<String>,
    reply: Box<dyn Reply>,
}

impl Session {
    pub async fn open(connector: Connector) -> anyhow::Result<Self> {
        let (connection, dialect) = connector.connect().await?;
        let (requests, receiver) = mpsc::unbounded_channel();
        let queue =
            Arc::new(Queue { requests: Mutex::new(receiver), closing: watch::Sender::new(false) });
        tokio::spawn(work(connection, queue.clone()));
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
                    Ok((connection, _)) => work(connection, queue).await,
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
        let _ = self.requests.send(Request { statements, reply: Box::new((sink, sender)) });
        receiver.await.ok().context("the session is closed")?
    }

    /// The server counts a connection that just ends as aborted, and logs it.
    pub async fn close(&self) {
        self.queue.closing.send_replace(true);
        self.queue.closing.closed().await;
    }
}

async fn work(mut connection: Conn, queue: Arc<Queue>) {
    let mut closing = queue.closing.subscribe();
    let mut batch = VecDeque::new();
    loop {
        if batch.is_empty() {
            tokio::select! {
                Some(requests) = queue.next_batch() => batch = requests,
                _ = closing.wait_for(|closing| *closing) => break,
            }
        }
        // The server abandons a batch at its first error, so the requests after it are sent again.
        if let Err(error) = run_batch(&mut connection, &mut batch).await
            && let Some(failed) = batch.pop_front()
        {
            failed.reply.finish(Err(errors::of_query(error)));
        }
    }
    if let Err(error) = connection.disconnect().await {
        debug!("the connection did not end cleanly: {error}");
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.queue.closing.send_replace(true);
    }
}

impl Queue {
    async fn next_batch(&self) -> Option<VecDeque<Request>> {
        let mut requests = self.requests.lock().await;
        let mut batch = VecDeque::from([requests.recv().await?]);
        let bytes = |batch: &VecDeque<Request>| {
            batch.iter().flat_map(|request| &request.statements).map(String::len).sum::<usize>()
        };
        while batch.len() < REQUESTS_PER_ROUND_TRIP
            && bytes(&batch) < BATCH_BYTES
            && let Ok(request) = requests.try_recv()
        {
            batch.push_back(request);
        }
        Some(batch)
    }
}

/// Answers requests and removes them. After an error, the one that failed is at the front.
async fn run_batch(
    connection: &mut Conn,
    batch: &mut VecDeque<Request>,
) -> mysql_async::Result<()> {
    let sql = batch.iter().flat_map(|request| &request.statements).join(";\n");
    let mut results = connection.query_iter(sql).await?;
    while let Some(request) = batch.front_mut() {
        let outcome = read_results(&mut results, request).await?;
        if let Some(answered) = batch.pop_front() {
            answered.reply.finish(outcome);
        }
    }
    Ok(())
}

/// The inner error is the first row that could not be decoded.
async fn read_results(
    results: &mut QueryResult<'_, '_, TextProtocol>,
    request: &mut Request,
) -> mysql_async::Result<anyhow::Result<()>> {
    let mut outcome = Ok(());
    for statement in 0..request.statements.len() {
        if results.is_empty() {
            // A missing result must not pass for an empty one.
            return Ok(Err(anyhow::anyhow!(
                "the server answered only some of a batch of statements"
            )));
        }
        while let Some(row) = results.next().await? {
            outcome = outcome.and_then(|()| request.reply.accept(statement, &Row(row)));
        }
    }
    Ok(outcome)
}

/// A sink together with the way back to whoever waits for it.
trait Reply: Send {
    fn accept(&mut self, statement: usize, row: &Row) -> anyhow::Result<()>;
    fn finish(self: Box<Self>, outcome: anyhow::Result<()>);
}

impl<S: Sink> Reply for (S, oneshot::Sender<anyhow::Result<S>>) {
    fn accept(&mut self, statement: usize, row: &Row) -> anyhow::Result<()> {
        self.0.accept(statement, row)
    }

    fn finish(self: Box<Self>, outcome: anyhow::Result<()>) {
        let (sink, sender) = *self;
        // The discovery may have failed elsewhere, and stopped waiting.
        let _ = sender.send(outcome.map(|()| sink));
    }
}
