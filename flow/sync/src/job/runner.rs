//! One run after another: decide, write, and record when each task is next due.

use std::time::Instant;

use anyhow::{Context, ensure};
use text_edit::{Journal, Lock, Replacement};

use super::positions::Positions;
use super::round::{Notes, Round};
use super::schedule::{Outcome, Schedule, Task};
use super::{Host, Options};
use crate::catalog::Catalog;
use crate::{Action, Report};

pub struct Job {
    options: Options,
    host: Host,
    lock: Lock,
    schedule: Schedule,
}

/// A run that has been decided, but not written.
pub struct Run {
    notes: Notes,
    files: anyhow::Result<(Journal, Vec<Replacement>)>,
}

impl Job {
    /// Fails if another job has the catalog. A dry run takes no lock.
    pub fn start(options: Options, host: Host) -> anyhow::Result<Self> {
        let mut lock = Lock::default();
        if !options.dry_run {
            lock.take(&options.catalog)?;
        }
        Ok(Self { schedule: Schedule::new(options.every.unwrap_or_default()), options, host, lock })
    }

    pub fn next_run(&self) -> Instant {
        self.schedule.next().unwrap_or_else(Instant::now)
    }

    /// Locks the root file again, in case git or an editor has replaced it. If that fails, the next
    /// run says so.
    pub fn keep_lock(&mut self) {
        if !self.options.dry_run {
            let _ = self.lock.take(&self.options.catalog);
        }
    }

    /// Makes everything due.
    pub fn hurry(&mut self) {
        self.schedule.hurry(Instant::now());
    }

    /// Does what is due, short of writing it.
    pub async fn prepare(&mut self) -> Run {
        let mut notes = Notes::default();
        Run { files: self.decide(&mut notes).await, notes }
    }

    /// Writes a run. If that fails, the report lists none of its changes.
    pub fn commit(&mut self, Run { notes, files }: Run) -> Report {
        let Notes { mut report, outcomes, tasks } = notes;
        let write = |(journal, files): (Journal, Vec<_>)| {
            if self.options.dry_run { Ok(()) } else { journal.commit(&files, &mut self.lock) }
        };
        let (catalog, now) = (self.options.catalog.display().to_string(), Instant::now());
        if let Err(error) = files.and_then(write) {
            report.withdraw_changes();
            report.fail(&catalog, &error);
            self.schedule.record(Task::Files, Outcome::Failed, now);
            return report;
        }
        self.schedule.keep(&tasks);
        for (task, outcome) in outcomes.into_iter().chain([(Task::Files, Outcome::Unchanged)]) {
            self.schedule.record(task, outcome, now);
        }
        if !report.has_changes() {
            let detail = if report.failures() > 0 {
                "no file was touched"
            } else {
                "no changes, and no file was touched"
            };
            report.add([Action::Unchanged.on(&catalog, detail)]);
        }
        report
    }

    async fn decide(&mut self, notes: &mut Notes) -> anyhow::Result<(Journal, Vec<Replacement>)> {
        let path = &self.options.catalog;
        let root = path.canonicalize().context("cannot read it")?;
        let journal = Journal::of(&root);
        if self.options.dry_run {
            ensure!(
                !journal.is_pending(),
                "an earlier run is only partly written; run without --dry-run to complete it"
            );
        } else {
            self.lock.take(path)?;
            if journal.recover(&mut self.lock)? {
                notes.report.add([Action::RunCompleted.on(
                    &path.display().to_string(),
                    "completed a run that was interrupted while writing",
                )]);
            }
        }

        let mut catalog = Catalog::load(path)?;
        catalog.splits = self.options.split;
        let Self { options, schedule, host, .. } = &*self;
        let mut round = Round { options, schedule, host, notes };
        let sources = round.discover(&mut catalog).await?;
        ensure!(
            !options.check || !sources.is_empty() || round.notes.report.failures() > 0,
            "no capture was checked; see why each is skipped, and that this is the root file"
        );
        let mut files = Vec::new();
        if options.infer {
            let mut positions = Positions::load(&root)?;
            round.infer(&mut catalog, &sources, &mut positions).await;
            files.push(positions.into_replacement());
        }
        files.extend(catalog.into_replacements()?);
        Ok((journal, files))
    }
}
