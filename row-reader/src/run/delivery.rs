//! Hands the rows of one request after another to a sink, and deals with their failures.

use std::collections::{HashMap, HashSet};
use std::iter;
use std::mem::take;

use discovery_core::{Failure, FailureKind, Retries, Table, TableName, Tenancy};
use tracing::warn;

use super::late_binding::{self, Unconfirmed};
use super::prepared::Prepared;
use crate::scan::Restarted;
use crate::snapshots::Snapshots;
use crate::{
    Alteration, Outcome, Recovery, Scan, Selection, Sink, SnapshotLost, Start, Step, Subject,
    TableFailures,
};

/// A table that is replaced more often than it takes to read would never be done.
const MOST_RESTARTS: usize = 5;

pub(super) struct Delivery<'d> {
    pub snapshots: &'d Snapshots<'d>,
    /// Whether other requests can come between the members of a logical table.
    takes_turns: bool,
    current: Record,
    paused: HashMap<TableName, Record>,
    pub unconfirmed: Vec<Unconfirmed>,
}

/// How one request has fared so far.
#[derive(Default)]
struct Record {
    has_begun: bool,
    rows: u64,
    failure: Option<anyhow::Error>,
}

impl<'d> Delivery<'d> {
    pub fn new(snapshots: &'d Snapshots<'d>, goes_by_database: bool) -> Self {
        let takes_turns =
            goes_by_database && snapshots.session.source().merges.tenancy == Tenancy::Databases;
        let (current, paused, unconfirmed) = Default::default();
        Self { snapshots, takes_turns, current, paused, unconfirmed }
    }

    /// Fails only if the run cannot go on. `has_more` says whether another table follows.
    pub async fn deliver<S: Sink>(
        &mut self,
        failures: &mut TableFailures,
        part: &Prepared<S>,
        scan: anyhow::Result<Scan<'_>>,
        has_more: bool,
        sink: &mut S,
    ) -> anyhow::Result<()> {
        let (entry, name) = (&part.request.entry, part.request.subject.name());
        if part.is_first {
            self.current = Record::default();
        } else if let Some(paused) = self.paused.remove(name) {
            self.current = paused;
            sink.unpause(entry)?;
        }
        // The members of a logical table that could not begin have failed with the first.
        let mut result = Ok(());
        if part.is_first || self.current.has_begun {
            let is_refused = scan.is_err();
            if let Err(error) = self.read(failures, part, scan, sink).await {
                result = self.fail(failures, part, error, (is_refused, has_more), sink).await;
            }
        }
        if part.is_last || result.is_err() {
            let failure = self.current.failure.as_ref().or(result.as_ref().err());
            let ended = sink.end(entry, Outcome { rows: self.current.rows, failure });
            return result.and(ended);
        }
        if self.takes_turns {
            sink.pause(entry)?;
            self.paused.insert(name.clone(), take(&mut self.current));
        }
        Ok(())
    }

    async fn read<S: Sink>(
        &mut self,
        failures: &mut TableFailures,
        part: &Prepared<S>,
        scan: anyhow::Result<Scan<'_>>,
        sink: &mut S,
    ) -> anyhow::Result<()> {
        if part.is_first {
            self.begin(failures, part, scan.as_ref().ok(), sink)?;
        }
        let mut scan = scan?;
        sink.begin_table();
        let outcome = self.read_whole(part, &mut scan, sink).await;
        self.current.rows += scan.delivered();
        if let Some(binding) = scan.late_binding.take().filter(|_| outcome.is_ok()) {
            self.unconfirmed.push(Unconfirmed {
                table: part.name.clone(),
                kind: part.selection()?.table().kind,
                requested: part.request.subject.name().clone(),
                condition: scan.condition().map(String::from),
                binding,
            });
        }
        outcome
    }

    /// Starts the table again if its snapshot can no longer give the rest of it.
    async fn read_whole<S: Sink>(
        &self,
        part: &Prepared<S>,
        scan: &mut Scan<'_>,
        sink: &mut S,
    ) -> anyhow::Result<()> {
        let (mut retries, mut restarts) = (Retries::new(self.snapshots.session), 0);
        loop {
            let mut outcome = self.follow(part, scan, sink).await;
            let is_read = outcome.is_ok();
            if is_read {
                outcome =
                    late_binding::confirm(self.snapshots.session, iter::once(&mut *scan)).await;
            }
            let Err(error) = outcome else { return Ok(()) };
            let is_outdated = FailureKind::of(&error) == FailureKind::Outdated;
            if !is_outdated && !error.is::<SnapshotLost>() {
                return Err(error);
            }
            if is_read || scan.has_begun() {
                scan.rewind();
                if !sink.retract(&part.request.entry, &part.name, &scan.bookmark()?)? {
                    if part.replaces() {
                        sink.forget(&part.request.entry, &part.name)?;
                    }
                    return Err(error);
                }
            }
            if restarts == MOST_RESTARTS || !self.snapshots.renew() {
                return Err(error);
            }
            if is_outdated {
                warn!("{} is read again, because it was emptied, altered or replaced", part.name);
                self.snapshots.abandon_page().await;
                restarts += 1;
            } else {
                retries.wait_after(error).await?;
            }
        }
    }

    async fn follow<S: Sink>(
        &self,
        part: &Prepared<S>,
        scan: &mut Scan<'_>,
        sink: &mut S,
    ) -> anyhow::Result<()> {
        let (entry, source) = (&part.request.entry, part.selection()?);
        let is_doomed = part.replaces() && self.current.failure.is_some();
        let mut altered = HashSet::new();
        let hand_on = |step: Step<'_>| match step {
            Step::Row(document, alterations) => {
                let is_new = |it: &&Alteration| altered.insert(it.column);
                alterations.iter().filter(is_new).for_each(|it| warn_of(source.table(), *it));
                sink.row(entry, source, document, alterations)
            }
            Step::LargeRow(document) => sink.large_row(source, document),
            Step::Progress(at) => sink.checkpoint(entry, &part.name, at.filter(|_| !is_doomed)),
            Step::Overflow(_) => Ok(()),
            Step::Range(range) => sink.end_range(source, range),
            Step::Unchanged(indexes) => {
                sink.keep_ranges(source, indexes);
                Ok(())
            }
        };
        scan.follow(self.snapshots, hand_on).await
    }

    fn begin<S: Sink>(
        &mut self,
        failures: &mut TableFailures,
        part: &Prepared<S>,
        scan: Option<&Scan<'_>>,
        sink: &mut S,
    ) -> anyhow::Result<()> {
        let (request, Ok(whole)) = (&part.request, &part.whole) else { return Ok(()) };
        let (is_resumed, shortfalls) = match &request.subject {
            Subject::Logical { table, shortfall } => {
                (!whole.bookmarks.is_empty(), [shortfall.clone(), table.shortfall()])
            }
            _ => (scan.is_some_and(Scan::is_resumed), [None, None]),
        };
        let resumed = is_resumed.then_some(&whole.bookmarks);
        sink.begin(&request.entry, &whole.selection, Start { cursor: whole.cursor(), resumed })?;
        self.current.has_begun = true;
        for shortfall in shortfalls.into_iter().flatten() {
            self.current.failure.get_or_insert_with(|| shortfall.clone().into());
            failures.record(shortfall.into());
        }
        Ok(())
    }

    /// `is_refused` means that the table failed before any of its rows were asked for.
    async fn fail<S: Sink>(
        &mut self,
        failures: &mut TableFailures,
        part: &Prepared<S>,
        error: anyhow::Error,
        (is_refused, has_more): (bool, bool),
        sink: &mut S,
    ) -> anyhow::Result<()> {
        let entry = &part.request.entry;
        if part.is_gone || error.is::<Restarted>() {
            sink.forget(entry, &part.name)?;
        }
        match sink.recover(entry, &error)? {
            Recovery::Handled => {
                self.snapshots.abandon_page().await;
                return Ok(());
            }
            Recovery::Stop => return Err(error),
            // By itself, the error says all that a count of failures would.
            Recovery::Continue
                if !has_more && failures.is_empty() && self.unconfirmed.is_empty() =>
            {
                return Err(error);
            }
            Recovery::Continue => {}
        }
        self.current.failure.get_or_insert_with(|| Failure::copy_of(&error).into());
        if is_refused {
            failures.record(error);
            return Ok(());
        }
        if part.name.database.is_some() && is_of_the_database(&error) {
            self.snapshots.session.fail_database_of(&part.name, error)?;
        } else {
            failures.record_and_continue(error)?;
        }
        self.snapshots.abandon_page().await;
        Ok(())
    }
}

/// After a lost snapshot, the caller starts the whole run again.
fn is_of_the_database(error: &anyhow::Error) -> bool {
    use FailureKind::{Configuration, Login, Transient};
    matches!(FailureKind::of(error), Configuration | Login | Transient)
        && !error.is::<SnapshotLost>()
}

fn warn_of(table: &Table, Alteration { column, is_null }: Alteration) {
    warn!(
        "the column {:?} of {} holds values that this output cannot carry, such as NaN, a date out \
         of range, invalid text or an array of several dimensions; {} is sent in their place",
        table.details.columns[column].name,
        table.name,
        if is_null { "null" } else { "the nearest value" }
    );
}
