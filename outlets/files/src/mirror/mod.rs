//! Keeps a folder of Parquet files equal to the tables.
//!
//! ```text
//! Folder ─▶ Inventory ─ ranges ─▶ the row reader ─ rows of stale ranges ─▶ Update ─ staged files ─▶ Folder
//! ```
//!
//! An [`Attempt`] reads all tables under one snapshot. It is done again if that is lost, or if a value has
//! shown that its column must be text. What it has staged is not read twice.

mod absences;
mod attempt;
mod folder;
mod inventory;
mod locks;
mod manifest;
mod naming;
mod parquet;
mod update;

use std::collections::{HashMap, HashSet};
use std::mem::take;
use std::path::Path;

use anyhow::ensure;
use discovery_core::backend::Snapshot;
use discovery_core::filter::Shard;
use discovery_core::{Retries, Session, TableName};
use itertools::Itertools;
use row_reader::{ReadableTables, Request, Run, SnapshotLost, Subject, TableFailures};
use tracing::{error, info, warn};

use self::absences::Absences;
use self::attempt::{Attempt, Results};
use self::folder::Folder;
use self::manifest::Kind;
use self::naming::FolderNames;

/// No one reads more of a list in a message.
const MOST_EXAMPLES: usize = 10;

pub struct Mirror {
    folder: Folder,
    /// If so, it only finds out what would change.
    is_check: bool,
}

#[derive(Default)]
pub struct Totals {
    pub unchanged: usize,
    /// Each with the cause.
    pub updated: Vec<(TableName, &'static str)>,
    pub removed: Vec<TableName>,
    pub rows: u64,
    /// Of their values.
    pub bytes: u64,
    /// That of the tables which failed, if any did.
    pub failure: Option<anyhow::Error>,
}

impl Mirror {
    pub fn open(path: &Path, is_check: bool, shard: Option<Shard>) -> anyhow::Result<Self> {
        Ok(Self { folder: Folder::open(path, !is_check, shard)?, is_check })
    }

    /// Refuses another database than that of earlier runs, unless it is to be adopted.
    pub async fn bind(&mut self, session: &Session, adopts: bool) -> anyhow::Result<()> {
        let database = session.database_id().await?;
        let _turn = self.folder.take_turn()?;
        let manifest = &self.folder.manifest;
        if !adopts {
            manifest.check_database(&database)?;
        }
        ensure!(
            !self.is_check || manifest.obsolete.is_empty(),
            "a run was cut short while it moved its files into place; run it again without --check"
        );
        if self.is_check { Ok(()) } else { self.folder.begin(database) }
    }

    /// If a table fails, the others are still published, and the totals have its failure.
    pub async fn update(
        mut self,
        session: &Session,
        mut tables: ReadableTables,
        on_progress: &(dyn Fn(&Totals) + Sync),
    ) -> anyhow::Result<Totals> {
        let absences = absences::find(&self.folder, &tables, session).await?;
        let stale: HashSet<_> = absences.stale.iter().map(|(name, _)| name).collect();
        let subjects = &mut tables.subjects;
        subjects.retain(|subject| !stale.contains(subject.name()));

        let mut totals = Totals::default();
        let mut results = self.read(session, subjects, &absences, &mut totals, on_progress).await?;
        hold_back_obscured(session, subjects, &mut results, &mut totals).await?;
        let has_folder = |name: &&TableName| {
            self.folder.manifest.copy_of(name).is_some_and(|it| self.folder.has(&it.folder))
        };
        totals.removed = absences.dropped.iter().filter(has_folder).cloned().sorted().collect();
        if !self.is_check {
            let Results { mut changes, failed, text_columns, .. } = results;
            changes.extend(absences.dropped.into_iter().map(|name| (name, None)));
            self.folder.commit(changes, &failed)?;
            if !text_columns.is_empty() {
                warn!(
                    "written as text, because no Parquet type would hold every value exactly: {}",
                    examples(&text_columns)
                );
            }
        }
        if !absences.unselected.is_empty() {
            info!(
                "these are not kept up to date, since they are filtered out or now read as part of another table: {}; \
                 delete their folders if you no longer want them",
                examples(&absences.unselected)
            );
        }
        Ok(totals)
    }

    /// Returns what has come of the last attempt. It fails only if some table had no turn, since copies
    /// that are published must all be of one instant.
    async fn read(
        &self,
        session: &Session,
        subjects: &mut [Subject],
        Absences { dropped, stale, .. }: &Absences,
        totals: &mut Totals,
        on_progress: &(dyn Fn(&Totals) + Sync),
    ) -> anyhow::Result<Results> {
        let (mirror, is_check) = (&self.folder, self.is_check);
        let copies = mirror.manifest.tables.iter().filter(|it| !dropped.contains(&it.name));
        let names = &FolderNames::new(subjects.iter().map(Subject::name), copies);
        let (mut unfit, mut retries) = (HashMap::new(), Retries::new(session));
        loop {
            (totals.unchanged, totals.updated) = Default::default();
            let mut failures = TableFailures::default();
            for (_, failure) in stale {
                failures.record(failure.clone().into());
            }
            let staged = if is_check { HashMap::new() } else { mirror.staged_entries()? };
            let mut attempt = Attempt {
                mirror,
                names,
                page_size: session.source().page_size,
                is_check,
                on_progress,
                totals,
                unfit: &mut unfit,
                staged,
                current: None,
                paused: HashMap::new(),
                results: Results::default(),
            };
            let requests = subjects.iter_mut().map(Subject::take).map(|subject| {
                let kind = matches!(subject, Subject::Logical { .. })
                    .then(|| Kind::merged(session.source().merges.tenancy));
                Request::new((subject.name().clone(), kind), subject)
            });
            let run = Run { failures, ..Run::new(session) };
            match run.read(requests, &mut attempt).await {
                // Under `table`, each has had its own time for retries.
                Err(error)
                    if error.is::<SnapshotLost>()
                        && session.source().snapshot != Some(Snapshot::Table) =>
                {
                    retries.wait_after(error).await?
                }
                Err(error) if attempt.results.ended < subjects.len() => return Err(error),
                _ if attempt.results.is_provisional => session.close().await,
                outcome => {
                    attempt.totals.failure = outcome.err();
                    return Ok(attempt.results);
                }
            }
        }
    }
}

/// On some servers, a column that the login may not read looks like one that was dropped.
async fn hold_back_obscured(
    session: &Session,
    subjects: &[Subject],
    results: &mut Results,
    totals: &mut Totals,
) -> anyhow::Result<()> {
    let narrowed = take(&mut results.narrowed);
    let narrowed =
        subjects.iter().filter_map(|it| Some((it, narrowed.get(it.name())?))).collect_vec();
    if narrowed.is_empty() {
        return Ok(());
    }
    let obscured =
        session.obscured(narrowed.iter().flat_map(|it| it.0.tables()).cloned().collect()).await?;
    for (subject, column) in
        narrowed.into_iter().filter(|it| it.0.tables().iter().any(|it| obscured.contains(it)))
    {
        results.hold_back(subject.name(), totals);
        if let Some(earlier) =
            totals.failure.replace(inventory::lost_column(subject.name(), column))
        {
            error!("{earlier:#}");
        }
    }
    Ok(())
}

fn examples(all: &[impl ToString]) -> String {
    let more =
        all.len().checked_sub(MOST_EXAMPLES + 1).map(|rest| format!("and {} more", rest + 1));
    all.iter().take(MOST_EXAMPLES).map(ToString::to_string).chain(more).join(", ")
}
