//! Gathers rows into batches, in a task of its own.
//!
//! The driver hands over 8 KiB at a time and then waits. If each of those woke the thread that
//! writes documents, both threads would spend much of their time waiting for each other.

use std::ops::Range;
use std::pin::{Pin, pin};
use std::sync::Arc;

use futures::future::{self, BoxFuture};
use futures::{FutureExt, TryStreamExt};
use itertools::Itertools;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio_postgres::types::{FromSql, Type};
use tokio_postgres::{Error, Row, RowStream};

use crate::link::{Link, Parameter};

/// Small enough to stay in the processor's cache, and for the allocator to reuse.
const BATCH_BYTES: usize = 96 << 10;
const BATCH_VALUES: usize = 7000;
const WAITING_BATCHES: usize = 4;

/// Consecutive rows of one statement.
pub(super) struct Batch {
    /// The statement's index among the selects that were sent together.
    pub statement: usize,
    rows: usize,
    bytes: Vec<u8>,
    /// Row after row, where each value is in the bytes.
    values: Vec<Span>,
}

/// Null is a range that no bytes have.
type Span = (u32, u32);
const NULL: Span = (1, 0);

/// Its values are in their binary forms.
#[derive(Clone, Copy)]
pub(super) struct RawRow<'b> {
    bytes: &'b [u8],
    values: &'b [Span],
}

/// One that is in no batch.
pub(super) struct OwnedRow {
    bytes: Vec<u8>,
    values: Vec<Span>,
}

impl<'b> RawRow<'b> {
    #[inline]
    pub fn get(self, index: usize) -> Option<&'b [u8]> {
        let &(start, end) = self.values.get(index)?;
        self.bytes.get(start as usize..end as usize)
    }
}

impl OwnedRow {
    /// Takes where each value is in the bytes.
    pub fn new(bytes: Vec<u8>, values: Vec<Option<Range<u64>>>) -> anyhow::Result<Self> {
        let span = |it: Range<u64>| anyhow::Ok((it.start.try_into()?, it.end.try_into()?));
        let values = values.into_iter().map(|it| it.map_or(Ok(NULL), span)).try_collect()?;
        Ok(Self { bytes, values })
    }

    pub fn as_raw(&self) -> RawRow<'_> {
        RawRow { bytes: &self.bytes, values: &self.values }
    }
}

/// A value of any type.
struct Raw<'r>(&'r [u8]);

impl<'r> FromSql<'r> for Raw<'r> {
    fn from_sql(
        _: &Type,
        bytes: &'r [u8],
    ) -> Result<Self, Box<dyn std::error::Error + Sync + Send>> {
        Ok(Self(bytes))
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}

impl Batch {
    fn new(statement: usize) -> Self {
        let values = Vec::with_capacity(BATCH_VALUES * 5 / 4);
        Self { statement, rows: 0, bytes: Vec::with_capacity(BATCH_BYTES * 5 / 4), values }
    }

    pub fn rows(&self) -> impl Iterator<Item = RawRow<'_>> {
        let width = self.values.len().checked_div(self.rows).unwrap_or_default();
        let values = move |row| &self.values[row * width..][..width];
        (0..self.rows).map(move |row| RawRow { bytes: &self.bytes, values: values(row) })
    }

    #[expect(clippy::cast_possible_truncation, reason = "a batch is small")]
    fn push(&mut self, row: &Row) -> Result<(), Error> {
        // A large row would otherwise double the buffer.
        self.bytes.reserve_exact(row.raw_size_bytes());
        for index in 0..row.len() {
            let (start, value) = (self.bytes.len(), row.try_get::<_, Option<Raw<'_>>>(index)?);
            let value = value.map(|Raw(bytes)| self.bytes.extend_from_slice(bytes));
            self.values.push(value.map_or(NULL, |()| (start as u32, self.bytes.len() as u32)));
        }
        self.rows += 1;
        Ok(())
    }

    async fn fill(&mut self, mut rows: Pin<&mut RowStream>) -> Result<(), Error> {
        while !self.is_full()
            && let Some(row) = rows.try_next().await?
        {
            self.push(&row)?;
        }
        Ok(())
    }

    fn is_full(&self) -> bool {
        // A row can have no columns.
        self.bytes.len() >= BATCH_BYTES || self.values.len().max(self.rows) >= BATCH_VALUES
    }
}

/// Sends the selects in one round trip, between two statements that give no rows. The task says how
/// they ended, once the last batch has been received.
pub(super) fn gather(
    link: &Arc<Link>,
    opening: &str,
    selects: Vec<String>,
    ending: &str,
) -> (mpsc::Receiver<Batch>, JoinHandle<Result<(), Error>>) {
    let opening = send(link, opening.into());
    let answers = selects.into_iter().chain([ending.into()]).map(|it| send(link, it)).collect_vec();
    let (sender, receiver) = mpsc::channel(WAITING_BATCHES);
    let task = async move {
        pin!(opening.await?).try_next().await?;
        for (statement, answer) in answers.into_iter().enumerate() {
            if sender.is_closed() {
                break;
            }
            forward(statement, answer.await?, &sender).await?;
        }
        Ok(())
    };
    (receiver, tokio::spawn(task))
}

/// The driver queues a query when it is first polled, so this polls it at once.
fn send(link: &Arc<Link>, sql: String) -> BoxFuture<'static, Result<RowStream, Error>> {
    let link = link.clone();
    let query = async move { link.client.query_typed_raw(&sql, [] as [Parameter; 0]).await };
    let mut answer = query.boxed();
    answer.as_mut().now_or_never().map_or(answer, |ready| future::ready(ready).boxed())
}

async fn forward(
    statement: usize,
    rows: RowStream,
    sender: &mpsc::Sender<Batch>,
) -> Result<(), Error> {
    let mut rows = pin!(rows);
    while let Ok(room) = sender.reserve().await {
        let mut batch = Batch::new(statement);
        let outcome = batch.fill(rows.as_mut()).await;
        let is_last = !batch.is_full();
        if batch.rows().next().is_some() {
            room.send(batch);
        }
        outcome?;
        if is_last {
            break;
        }
    }
    Ok(())
}
