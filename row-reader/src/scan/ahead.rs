//! Reads tables before their turn. The first pages of several share their round trips, and with
//! more than one job, each connection also goes on with its own share of the tables.
//!
//! This only saves time. Whatever goes wrong here is left for each scan to meet by itself, where
//! it can be retried, and reported under the right table's name.

use std::mem::replace;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{bail, ensure};
use discovery_core::backend::{
    Extent, FIRST_PAGE_ROWS, PAGE_BYTES, PAGE_ROWS, PageRequest, PageTransaction, Reader, Snapshot,
    TABLES_READ_TOGETHER, WAITING_PAGE_BYTES,
};
use discovery_core::{FailureKind, TableKind};
use itertools::{Itertools, izip};

use super::Scan;
use super::backlog::Backlog;
use crate::Step;
use crate::jobs::{self, Failures};
use crate::plan::{Plan, QueryPurpose};
use crate::snapshots::Snapshots;

/// A job goes on with a table only while less than this waits, for each job.
const ROOM_BYTES: u64 = WAITING_PAGE_BYTES / 2;

/// A whole page, and the one row more that a fingerprint asks for.
const MOST_ROWS_ALONE: u64 = PAGE_ROWS + 1;

const TOO_LARGE: &str = "their rows are too large to keep in memory";

/// What is still to be tried for a scan before its turn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ahead {
    FirstPage,
    MorePages,
    Nothing,
}

struct Round<'r> {
    snapshots: &'r Snapshots<'r>,
    jobs: u64,
    /// Of all the steps that wait.
    bytes: AtomicU64,
}

/// Each scan keeps what was read for it, and hands that on first when it is followed. Call this
/// before each scan's turn, with those that are left. Returns how many tables to take on next, if it has read any.
pub async fn read_ahead<'s, 't: 's>(
    snapshots: &Snapshots<'_>,
    scans: impl Iterator<Item = &'s mut Scan<'t>>,
) -> Option<usize> {
    let mut scans = scans.peekable();
    scans.peek().filter(|next| next.may_read_ahead())?;
    let mut scans = scans.collect_vec();
    let waiting = scans.iter().map(|scan| scan.backlog.bytes()).sum();
    scans.retain(|scan| scan.may_read_ahead());
    let has_room = waiting < ROOM_BYTES * snapshots.session.source().jobs.count() as u64;
    if scans.len() < 2 || !has_room {
        return None;
    }
    snapshots.begin_table();
    let Ok(readers) = snapshots.readers_for_tables(scans.len()).await else {
        for scan in scans {
            scan.ahead = Ahead::Nothing;
        }
        snapshots.abandon_page().await;
        return None;
    };

    let round = Round { snapshots, jobs: readers.len() as u64, bytes: AtomicU64::new(waiting) };
    scans.truncate(readers.len() * TABLES_READ_TOGETHER);
    let mut shares = readers.iter().map(|_| Vec::new()).collect_vec();
    for (index, scan) in scans.iter_mut().enumerate() {
        shares[index % readers.len()].push(&mut **scan);
    }
    let failures = if let [only] = &readers[..] {
        Failures::of_first(round.work(&**only, shares.remove(0)).await)
    } else {
        let work = async |reader: &dyn Reader, share| round.work(reader, share).await;
        jobs::run(readers.iter().cloned().zip(shares), work, || ()).1
    };
    failures.clear(snapshots.session).await;

    // The rest of such a table will be of another snapshot.
    if snapshots.scope == Snapshot::Table {
        scans.iter_mut().filter(|it| it.wants_rows() && it.has_begun()).for_each(|it| it.rewind());
    }
    let each = (round.bytes.into_inner() - waiting) / scans.len() as u64;
    let fitting = usize::try_from(ROOM_BYTES / each.max(1)).unwrap_or(usize::MAX);
    Some((readers.len() * fitting.min(TABLES_READ_TOGETHER)).max(TABLES_READ_TOGETHER))
}

impl Scan<'_> {
    fn may_read_ahead(&self) -> bool {
        self.ahead != Ahead::Nothing && self.table.kind != TableKind::View && self.wants_rows()
    }
}

impl Round<'_> {
    async fn work(
        &self,
        reader: &dyn Reader,
        mut scans: Vec<&mut Scan<'_>>,
    ) -> Result<(), FailureKind> {
        let next = if self.jobs > 1 { Ahead::MorePages } else { Ahead::Nothing };
        let mut together = scans.iter_mut().map(|scan| &mut **scan).collect_vec();
        together.retain_mut(|scan| replace(&mut scan.ahead, next) == Ahead::FirstPage);
        // With a cursor or with ranges, a small table takes a few queries.
        while together.len() > 1 {
            together = self
                .run_one_query_each(reader, together)
                .await
                .map_err(|it| FailureKind::of(&it))?;
        }
        for scan in scans.into_iter().filter(|scan| scan.may_read_ahead()) {
            self.go_on_alone(reader, scan).await?;
        }
        Ok(())
    }

    /// A table that turns out large is left for its turn, when all connections share its pages.
    async fn go_on_alone(
        &self,
        reader: &dyn Reader,
        scan: &mut Scan<'_>,
    ) -> Result<(), FailureKind> {
        while scan.may_read_ahead() && self.bytes.load(Ordering::Relaxed) < ROOM_BYTES * self.jobs {
            let outcome =
                self.run_one_query_each(reader, vec![scan]).await.map(|more| !more.is_empty());
            if !matches!(outcome, Ok(true)) || scan.backlog.bytes() >= ROOM_BYTES {
                scan.ahead = Ahead::Nothing;
            }
            if let Err(error) = outcome {
                let kind = FailureKind::of(&error);
                // To meet that again would take as long again.
                if kind == FailureKind::TimedOut {
                    scan.backlog.fail(error);
                }
                return Err(kind);
            }
        }
        Ok(())
    }

    /// Returns the scans that have another query to run. Of several, those are only the ones that have turned out small.
    async fn run_one_query_each<'s, 't>(
        &self,
        reader: &dyn Reader,
        scans: Vec<&'s mut Scan<'t>>,
    ) -> anyhow::Result<Vec<&'s mut Scan<'t>>> {
        let is_alone = scans.len() == 1;
        let mut transaction =
            reader.begin_page(&scans.iter().map(|scan| scan.table()).collect_vec()).await?;
        let mut members = Vec::new();
        for (slot, scan) in scans.into_iter().enumerate() {
            members.extend(
                Member::admit(scan, self.snapshots, &mut *transaction, slot, is_alone).await,
            );
        }

        let mut backlogs = members.iter().map(|_| Backlog::default()).collect_vec();
        let mut sinks = (members.iter().zip(&mut backlogs))
            .map(|(it, backlog)| it.scan.sink(&it.plan, |step| self.keep(step, backlog)))
            .collect_vec();
        let requests = (members.iter().zip(&mut sinks)).map(|(member, sink)| PageRequest {
            table: member.slot,
            page: &member.plan.page,
            sink,
        });
        transaction.read(requests.collect()).await?;
        let results = sinks.into_iter().map(|sink| sink.result).collect_vec();

        let mut unfinished = Vec::new();
        for (Member { scan, plan, is_cut, .. }, result, mut backlog) in
            izip!(members, results, backlogs)
        {
            let is_filled = plan.is_filled_by(result.rows);
            if is_cut && is_filled {
                self.bytes.fetch_sub(result.bytes, Ordering::Relaxed);
                continue;
            }
            self.snapshots.mark_used(scan.is_covered);
            let outcome = scan.absorb(&plan, result, Ok(()), |step| self.keep(step, &mut backlog));
            scan.backlog.append(backlog);
            let is_small = !is_filled || !matches!(plan.purpose, QueryPurpose::Rows(_));
            match outcome {
                Ok(()) if scan.wants_rows() && (is_small || is_alone) => unfinished.push(scan),
                Ok(()) => {}
                Err(error) => {
                    scan.backlog.fail(error);
                    scan.ahead = Ahead::Nothing;
                }
            }
        }
        Ok(unfinished)
    }

    fn keep(&self, step: Step<'_>, backlog: &mut Backlog) -> anyhow::Result<()> {
        let bytes = match step {
            Step::Row(document, _) => Some(document.len() as u64),
            Step::LargeRow(document) => Some(document.size()),
            Step::Overflow(_) => bail!(TOO_LARGE),
            _ => None,
        };
        if let Some(bytes) = bytes {
            let most = PAGE_BYTES.max((ROOM_BYTES + WAITING_PAGE_BYTES * 5 / 4) * self.jobs);
            ensure!(self.bytes.fetch_add(bytes, Ordering::Relaxed) + bytes <= most, TOO_LARGE);
        }
        backlog.keep(step);
        Ok(())
    }
}

struct Member<'s, 't> {
    scan: &'s mut Scan<'t>,
    slot: usize,
    plan: Plan<'t>,
    /// Whether the scan wanted more rows from this one query, so that a full page is of no use to it.
    is_cut: bool,
}

impl<'s, 't> Member<'s, 't> {
    /// `None` if the scan's query could take long, and either be of no use or keep other tables locked.
    async fn admit(
        scan: &'s mut Scan<'t>,
        snapshots: &Snapshots<'_>,
        transaction: &mut dyn PageTransaction,
        slot: usize,
        is_alone: bool,
    ) -> Option<Self> {
        let mut plan = scan.plan(snapshots, transaction, slot).await.ok()?;
        let most_rows = if is_alone { MOST_ROWS_ALONE } else { FIRST_PAGE_ROWS };
        let is_cut = plan.page.limit.is_none_or(|limit| limit > most_rows);
        if is_cut {
            plan.page.limit = Some(most_rows);
        }
        let is_brief = match transaction.definition(slot).extent {
            Extent::Small => true,
            Extent::Stored => plan.is_direct,
            Extent::Derived => false,
        };
        (is_brief || is_alone && !is_cut).then_some(Self { scan, slot, plan, is_cut })
    }
}
