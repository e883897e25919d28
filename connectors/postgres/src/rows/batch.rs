//! Gathers rows into batches, in a task of its own.
//!
//! The driver hands over 8 KiB at a time and then waits. If each of those woke the thread that
//! writes documents, both threads would spend much of their time waiting for each other.

use std::pin::{Pin, pin};
use std::sync::Arc;

use futures::future::{self, BoxFuture};
use futures::{FutureExt, TryStreamExt};
use itertools::Itertools;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio_postgres::types::{FromSql, Type};
use tokio_postgres::{Error, Row, RowStream};

use crate::brake::{Brake, Hold};
use crate::link::{Link, Parameter};

/// Small enough to stay in the processor's cache, and for the allocator to reuse.
const BATCH_BYTES: usize = 96 << 10;
/// Such a row is not copied, and no more is read until it has been dealt with.
const LARGE_BYTES: usize = 1 << 20;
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
    /// It comes after the other rows.
    large: Option<(Row, Hold)>,
}

/// Null is a range that no bytes have.
type Span = (u32, u32);
const NULL: Span = (1, 0);

/// Its values are in their binary forms.
#[derive(Clone, Copy)]
pub(super) enum RawRow<'b> {
    Copied { bytes: &'b [u8], values: &'b [Span] },
    Large(&'b Row),
}

impl<'b> RawRow<'b> {
    #[inline]
    pub fn get(self, index: usize) -> Option<&'b [u8]> {
        match self {
            Self::Copied { bytes, values } => {
                let &(start, end) = values.get(index)?;
                bytes.get(start as usize..end as usize)
            }
            Self::Large(row) => row.try_get(index).ok().map(|Raw(bytes)| bytes),
        }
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
        Self {
            statement,
            rows: 0,
            bytes: Vec::with_capacity(BATCH_BYTES * 5 / 4),
            values,
            large: None,
        }
    }

    pub fn rows(&self) -> impl DoubleEndedIterator<Item = RawRow<'_>> {
        let width = self.values.len().checked_div(self.rows).unwrap_or_default();
        let values = move |row| &self.values[row * width..][..width];
        let copied = move |row| RawRow::Copied { bytes: &self.bytes, values: values(row) };
        (0..self.rows).map(copied).chain(self.large.iter().map(|(row, _)| RawRow::Large(row)))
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

    async fn fill(
        &mut self,
        mut rows: Pin<&mut RowStream>,
        brake: &Arc<Brake>,
    ) -> Result<(), Error> {
        while !self.is_full()
            && let Some(row) = rows.try_next().await?
        {
            if row.raw_size_bytes() > LARGE_BYTES {
                self.large = Some((row, brake.hold()));
            } else {
                self.push(&row)?;
            }
        }
        Ok(())
    }

    fn is_full(&self) -> bool {
        // A row can have no columns.
        self.large.is_some()
            || self.bytes.len() >= BATCH_BYTES
            || self.values.len().max(self.rows) >= BATCH_VALUES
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
    let ((sender, receiver), brake) = (mpsc::channel(WAITING_BATCHES), link.brake.clone());
    let task = async move {
        pin!(opening.await?).try_next().await?;
        for (statement, answer) in answers.into_iter().enumerate() {
            if sender.is_closed() {
                break;
            }
            forward(statement, answer.await?, &sender, &brake).await?;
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
    brake: &Arc<Brake>,
) -> Result<(), Error> {
    let mut rows = pin!(rows);
    while let Ok(room) = sender.reserve().await {
        let mut batch = Batch::new(statement);
        let outcome = batch.fill(rows.as_mut(), brake).await;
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
