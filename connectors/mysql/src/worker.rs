//! Runs queued requests on one connection.
//!
//! The protocol has no pipelining, so round trips are saved by sending the requests that are
//! waiting as one multi-statement query.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::anyhow;
use connector_common::Watchdog;
use discovery_core::Failure;
use itertools::Itertools;
use mysql_async::Conn;
use mysql_async::prelude::Queryable;
use tokio::sync::{Mutex, mpsc, oneshot, watch};
use tracing::debug;

use crate::errors::{self, QueryError};
use crate::row::Row;

pub(crate) const REQUESTS_PER_ROUND_TRIP: usize = 8;
/// Keeps a batch within the smallest `max_allowed_packet` that servers default to.
const BATCH_BYTES: usize = 1 << 20;

/// Decodes the rows of a request as they arrive, so that they are never all held undecoded.
pub(crate) trait Sink: Send + 'static {
    /// `statement` is the index, in the request, of the statement that gave the row.
    fn accept(&mut self, statement: usize, row: &Row) -> anyhow::Result<()>;
}

/// For a statement whose rows do not matter.
impl Sink for () {
    fn accept(&mut self, _: usize, _: &Row) -> anyhow::Result<()> {
        Ok(())
    }
}

/// For answers that are short.
impl Sink for Vec<Row> {
    fn accept(&mut self, _: usize, row: &Row) -> anyhow::Result<()> {
        self.push(row.clone());
        Ok(())
    }
}

pub(crate) struct Request {
    statements: Vec<String>,
    reply: Box<dyn Reply>,
}

impl Request {
    pub fn new<S: Sink>(
        statements: Vec<String>,
        sink: S,
        sender: oneshot::Sender<Result<S, QueryError>>,
    ) -> Self {
        Self { statements, reply: Box::new((sink, sender)) }
    }
}

/// A sink together with the way back to whoever waits for it.
trait Reply: Send {
    fn sink(&mut self) -> &mut dyn Sink;
    fn finish(self: Box<Self>, outcome: Result<(), QueryError>);
}

impl<S: Sink> Reply for (S, oneshot::Sender<Result<S, QueryError>>) {
    fn sink(&mut self) -> &mut dyn Sink {
        &mut self.0
    }

    fn finish(self: Box<Self>, outcome: Result<(), QueryError>) {
        let (sink, sender) = *self;
        // The discovery may have failed elsewhere, and stopped waiting.
        let _ = sender.send(outcome.map(|()| sink));
    }
}

pub(crate) struct Queue {
    requests: Mutex<mpsc::UnboundedReceiver<Request>>,
    /// Each worker holds a receiver until its connection is closed.
    is_closed: watch::Sender<bool>,
    connection_ids: Mutex<Vec<u32>>,
}

impl Queue {
    pub fn new() -> (mpsc::UnboundedSender<Request>, Arc<Self>) {
        let (sender, receiver) = mpsc::unbounded_channel();
        let queue = Self {
            requests: receiver.into(),
            is_closed: watch::Sender::new(false),
            connection_ids: Mutex::default(),
        };
        (sender, Arc::new(queue))
    }

    /// Workers finish what they have sent, and start nothing more.
    pub fn close(&self) {
        self.is_closed.send_replace(true);
    }

    /// Returns when every worker has closed its connection.
    pub async fn all_closed(&self) {
        self.is_closed.closed().await;
    }

    pub async fn connection_ids(&self) -> Vec<u32> {
        self.connection_ids.lock().await.clone()
    }

    /// Waits for a request if the batch is empty, and adds those that are waiting.
    async fn refill(&self, batch: &mut VecDeque<Request>) -> Option<()> {
        if !batch.is_empty() {
            return Some(());
        }
        let mut requests = self.requests.lock().await;
        batch.push_back(requests.recv().await?);
        while batch.len() < REQUESTS_PER_ROUND_TRIP
            && statements(batch).map(String::len).sum::<usize>() < BATCH_BYTES
            && let Ok(request) = requests.try_recv()
        {
            batch.push_back(request);
        }
        Some(())
    }
}

pub(crate) async fn work(mut connection: Conn, watchdog: Watchdog, queue: Arc<Queue>) {
    let mut is_closed = queue.is_closed.subscribe();
    queue.connection_ids.lock().await.push(connection.id());
    let mut batch = VecDeque::new();
    let mut breakage: Option<Failure> = None;
    loop {
        tokio::select! {
            biased;
            _ = is_closed.wait_for(|is_closed| *is_closed) => break,
            Some(()) = queue.refill(&mut batch) => {}
        }
        let outcome = match &breakage {
            None => watchdog
                .guard(run_batch(&mut connection, &mut batch))
                .await
                .unwrap_or_else(|silence| Err(silence.into())),
            Some(failure) => Err(QueryError::Fatal(failure.clone().into())),
        };
        // The server abandons a batch at its first error, so the requests after it are sent again.
        if let Err(error) = outcome
            && let Some(failed) = batch.pop_front()
        {
            if let QueryError::Fatal(error) = &error {
                breakage = Some(Failure::copy_of(error));
            }
            failed.reply.finish(Err(error));
        }
    }
    if breakage.is_none()
        && let Err(error) = connection.disconnect().await
    {
        debug!("the connection did not end cleanly: {error}");
    }
}

/// Answers requests and removes them. After an error, the one that failed is at the front.
async fn run_batch(connection: &mut Conn, batch: &mut VecDeque<Request>) -> Result<(), QueryError> {
    let sql = statements(batch).join(";\n");
    let mut results = connection.query_iter(sql).await.map_err(errors::of_query)?;
    while let Some(request) = batch.front_mut() {
        for statement in 0..request.statements.len() {
            // An error that waits to be read also makes the results look empty.
            let is_missing = results.is_empty();
            while let Some(row) = results.next().await.map_err(errors::of_query)? {
                request.reply.sink().accept(statement, &Row(row))?;
            }
            if is_missing {
                return Err(
                    anyhow!("the server answered only some of a batch of statements").into()
                );
            }
        }
        if let Some(answered) = batch.pop_front() {
            answered.reply.finish(Ok(()));
        }
    }
    Ok(())
}

fn statements(batch: &VecDeque<Request>) -> impl Iterator<Item = &String> {
    batch.iter().flat_map(|request| &request.statements)
}
