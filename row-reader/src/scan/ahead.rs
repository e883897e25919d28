//! Reads the first page of several tables at once, so that a small table costs no round trip of its own.
//!
//! This only saves time. Whatever goes wrong here is left for each scan to meet by itself, where
//! it can be retried, and reported under the right table's name.

use std::sync::atomic::AtomicU64;

use discovery_core::backend::{Extent, FIRST_PAGE_ROWS, PageRequest, PageTransaction};
use discovery_core::{FailureKind, TableKind};
use itertools::{Itertools, izip};
use tracing::debug;

use super::Scan;
use super::backlog::Backlog;
use crate::plan::{Plan, QueryPurpose};
use crate::snapshots::Snapshots;

/// Each scan keeps what was read for it, and hands that on first when it is followed.
pub async fn read_ahead(snapshots: &Snapshots<'_>, mut scans: Vec<&mut Scan<'_>>) {
    scans.retain(|scan| scan.table.kind != TableKind::View && scan.wants_rows());
    let bytes = AtomicU64::new(0);
    snapshots.begin_table();
    // With a cursor or with ranges, a small table takes a few queries.
    while scans.len() > 1 {
        match run_one_query_each(snapshots, scans, &bytes).await {
            Ok(unfinished) => scans = unfinished,
            Err(error) => {
                // The server's message could quote what a rule withholds.
                let kind = FailureKind::of(&error);
                debug!("some tables could not be read together ({kind:?}), so each is read alone");
                return snapshots.abandon_page().await;
            }
        }
    }
}

/// Returns the scans that have turned out to be small, and have another query to run.
async fn run_one_query_each<'s, 't>(
    snapshots: &Snapshots<'_>,
    scans: Vec<&'s mut Scan<'t>>,
    bytes: &AtomicU64,
) -> anyhow::Result<Vec<&'s mut Scan<'t>>> {
    let reader = snapshots.reader().await?;
    let mut transaction =
        reader.begin_page(&scans.iter().map(|scan| scan.table()).collect_vec()).await?;
    let mut members = Vec::new();
    for (slot, scan) in scans.into_iter().enumerate() {
        members.extend(Member::admit(scan, snapshots, &mut *transaction, slot).await);
    }

    let mut backlogs = members.iter().map(|_| Backlog::default()).collect_vec();
    let mut sinks = (members.iter().zip(&mut backlogs))
        .map(|(it, backlog)| it.scan.sink(&it.plan, |step| backlog.keep(step, bytes)))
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
            continue;
        }
        snapshots.mark_used(scan.is_covered);
        let outcome = scan.absorb(&plan, result, Ok(()), |step| backlog.keep(step, bytes));
        scan.backlog.append(backlog, outcome);
        let is_small = !is_filled || matches!(plan.purpose, QueryPurpose::Fingerprint);
        if is_small && scan.wants_rows() {
            unfinished.push(scan);
        }
    }
    Ok(unfinished)
}

struct Member<'s, 't> {
    scan: &'s mut Scan<'t>,
    slot: usize,
    plan: Plan<'t>,
    /// Whether the scan wanted more rows from this one query, so that a full page is of no use to it.
    is_cut: bool,
}

impl<'s, 't> Member<'s, 't> {
    /// `None` if the scan's query could take long, and so keep the other tables locked.
    async fn admit(
        scan: &'s mut Scan<'t>,
        snapshots: &Snapshots<'_>,
        transaction: &mut dyn PageTransaction,
        slot: usize,
    ) -> Option<Self> {
        let mut plan = scan.plan(snapshots, transaction, slot).await.ok()?;
        let is_cut = plan.page.limit.is_none_or(|limit| limit > FIRST_PAGE_ROWS);
        if is_cut {
            plan.page.limit = Some(FIRST_PAGE_ROWS);
        }
        let is_brief = match transaction.definition(slot).extent {
            Extent::Small => true,
            Extent::Stored => plan.is_direct,
            Extent::Derived => false,
        };
        is_brief.then_some(Self { scan, slot, plan, is_cut })
    }
}
