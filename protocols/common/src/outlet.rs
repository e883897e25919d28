//! What each host provides, to turn rows and positions into its own messages.

use std::collections::HashSet;

use discovery_core::rows::{Alteration, Bookmark, Cursor, Scan, Step};
use discovery_core::{Depth, Session};
use tracing::warn;

use crate::position::Position;
use crate::schema::Dialect;
use crate::stream::{Selection, Stream};

pub trait Outlet: Send {
    /// A stream as the host's catalog has it.
    type Entry: AsRef<Selection> + Sync;
    const DIALECT: Dialect;
    const DEPTH: Depth;

    /// Refuses a stream that the host would load wrongly as its catalog has it.
    fn check(&self, _: &Self::Entry, _: &Stream, _: Option<Cursor<'_>>) -> anyhow::Result<()> {
        Ok(())
    }

    /// Where to go on from. It is asked for several streams before the first of them begins.
    fn position(&self, entry: &Self::Entry, has_cursor: bool) -> anyhow::Result<Option<Position>>;

    fn begin(
        &mut self,
        entry: &Self::Entry,
        stream: &Stream,
        start: Start<'_>,
    ) -> anyhow::Result<()>;

    /// `source` is the table that the row is from, which for a merged stream is one of many.
    fn record(
        &mut self,
        entry: &Self::Entry,
        source: &Stream,
        row: &[u8],
        alterations: &[Alteration],
    ) -> anyhow::Result<()>;

    fn advance(&mut self, entry: &Self::Entry, position: &Position) -> anyhow::Result<()>;

    /// Drops the position of a table that is gone, so that one made under its name is read from its beginning.
    fn forget(&mut self, entry: &Self::Entry) -> anyhow::Result<()>;

    /// A stream that fails may not have begun.
    fn end(&mut self, entry: &Self::Entry, failure: Option<&anyhow::Error>) -> anyhow::Result<()>;
}

#[derive(Clone, Copy)]
pub struct Start<'s> {
    pub cursor: Option<Cursor<'s>>,
    /// Whether it goes on after rows that an earlier run gave.
    pub is_resumed: bool,
}

/// Sends one table's rows. `progress` gets each bookmark, with the count of rows since the last.
pub(crate) async fn send_rows<O: Outlet>(
    session: &Session,
    (outlet, entry): (&mut O, &O::Entry),
    source: &Stream,
    scan: &mut Scan<'_>,
    mut progress: impl FnMut(&mut O, &Bookmark, usize) -> anyhow::Result<()> + Send,
) -> anyhow::Result<()> {
    let (mut altered, mut rows) = (HashSet::new(), 0);
    let take = |step: Step<'_>| match step {
        Step::Row(row, alterations) => {
            let is_new = |it: &&Alteration| altered.insert(it.column);
            alterations.iter().filter(is_new).for_each(|it| warn_of(source, *it));
            rows += 1;
            outlet.record(entry, source, row, alterations)
        }
        Step::Progress(Some(bookmark)) => progress(outlet, bookmark, std::mem::take(&mut rows)),
        Step::Progress(None) => Ok(()),
    };
    scan.follow(session, take).await
}

fn warn_of(Stream { table, .. }: &Stream, Alteration { column, is_null }: Alteration) {
    warn!(
        "the column {:?} of {} holds values that the host cannot carry, such as NaN or a date out of \
         range; {} is sent in their place",
        table.details.columns[column].name,
        table.name,
        if is_null { "null" } else { "the nearest value" }
    );
}
