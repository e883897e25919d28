//! Hands the rows of one request after another to a sink, and deals with their failures.

use std::collections::HashSet;

use discovery_core::{Failure, Table};
use tracing::warn;

use super::Run;
use super::prepared::Prepared;
use crate::scan::Restarted;
use crate::{Alteration, Outcome, Recovery, Scan, Selection, Sink, Start, Step, Subject};

/// How the request that is being read has fared so far.
#[derive(Default)]
pub(super) struct Delivery {
    has_begun: bool,
    rows: u64,
    failure: Option<anyhow::Error>,
}

impl Delivery {
    /// Fails only if the run cannot go on. `has_more` says whether another table follows.
    pub async fn deliver<S: Sink>(
        &mut self,
        run: &mut Run<'_>,
        part: &Prepared<S>,
        scan: anyhow::Result<Scan<'_>>,
        has_more: bool,
        sink: &mut S,
    ) -> anyhow::Result<()> {
        if part.is_first {
            *self = Self::default();
        }
        // The members of a logical table that could not begin have failed with the first.
        let mut result = Ok(());
        if part.is_first || self.has_begun {
            let is_refused = scan.is_err();
            if let Err(error) = self.read(run, part, scan, sink).await {
                result = self.fail(run, part, error, (is_refused, has_more), sink).await;
            }
        }
        if part.is_last || result.is_err() {
            let failure = self.failure.as_ref().or(result.as_ref().err());
            let ended = sink.end(&part.request.entry, Outcome { rows: self.rows, failure });
            return result.and(ended);
        }
        Ok(())
    }

    async fn read<S: Sink>(
        &mut self,
        run: &mut Run<'_>,
        part: &Prepared<S>,
        scan: anyhow::Result<Scan<'_>>,
        sink: &mut S,
    ) -> anyhow::Result<()> {
        if part.is_first {
            self.begin(run, part, scan.as_ref().ok(), sink)?;
        }
        let (entry, mut scan, source) = (&part.request.entry, scan?, part.selection()?);
        let is_doomed = part.replaces() && self.failure.is_some();
        let mut altered = HashSet::new();
        let take = |step: Step<'_>| match step {
            Step::Row(document, alterations) => {
                let is_new = |it: &&Alteration| altered.insert(it.column);
                alterations.iter().filter(is_new).for_each(|it| warn_of(source.table(), *it));
                sink.row(entry, source, document, alterations)
            }
            Step::Progress(at) => sink.checkpoint(entry, &part.name, at.filter(|_| !is_doomed)),
        };
        let outcome = scan.follow(run.session, take).await;
        self.rows += scan.delivered();
        outcome
    }

    fn begin<S: Sink>(
        &mut self,
        run: &mut Run<'_>,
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
        self.has_begun = true;
        for shortfall in shortfalls.into_iter().flatten() {
            self.failure.get_or_insert_with(|| shortfall.clone().into());
            run.failures.record(shortfall.into());
        }
        Ok(())
    }

    /// `is_refused` means that the table failed before any of its rows were asked for.
    async fn fail<S: Sink>(
        &mut self,
        run: &mut Run<'_>,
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
                run.session.close().await;
                return Ok(());
            }
            Recovery::Stop => return Err(error),
            // By itself, the error says all that a count of failures would.
            Recovery::Continue if !has_more && run.failures.is_empty() => return Err(error),
            Recovery::Continue => {}
        }
        self.failure.get_or_insert_with(|| Failure::copy_of(&error).into());
        if is_refused {
            run.failures.record(error);
            return Ok(());
        }
        run.failures.record_and_continue(error, run.session).await
    }
}

fn warn_of(table: &Table, Alteration { column, is_null }: Alteration) {
    warn!(
        "the column {:?} of {} holds values that this output cannot carry, such as NaN or a date out \
         of range; {} is sent in their place",
        table.details.columns[column].name,
        table.name,
        if is_null { "null" } else { "the nearest value" }
    );
}
