//! The job: lock and read the catalog, do a round of chores, write the result, and plan the next.

mod inference;
mod positions;
mod round;
mod schedule;
mod sources;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};

use self::positions::Positions;
use self::round::{Notes, Round};
use self::schedule::{Chore, Outcome, Schedule};
pub use self::sources::{Config, Configure};
use crate::catalog::Catalog;
use crate::store::{Journal, Lock, Replacement};
use crate::{Action, Event};

#[expect(clippy::struct_excessive_bools, reason = "they are independent flags")]
pub struct Options {
    pub catalog: PathBuf,
    /// For a manual discovery of this one.
    pub capture: Option<String>,
    pub dry_run: bool,
    pub prune: bool,
    pub adopt: bool,
    pub infer: bool,
    /// Zero for a job that runs once.
    pub every: Duration,
}

pub struct Job {
    options: Options,
    configure: Configure,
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
    pub fn start(options: Options, configure: Configure) -> anyhow::Result<Self> {
        let mut lock = Lock::default();
        if !options.dry_run {
            lock.take(&options.catalog)?;
        }
        Ok(Self { schedule: Schedule::new(options.every), options, configure, lock })
    }

    pub fn next_run(&self) -> Instant {
        self.schedule.next().unwrap_or_else(Instant::now)
    }

    /// The lock is on the root file, which git or an editor may have replaced. The next run reports any failure.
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

    /// Writes a run, and returns what is then true to say of it.
    pub fn commit(&mut self, Run { notes, files }: Run) -> Vec<Event> {
        let Notes { mut events, outcomes, chores } = notes;
        let write = |(journal, files): (Journal, Vec<_>)| {
            if self.options.dry_run { Ok(()) } else { journal.commit(&files, &mut self.lock) }
        };
        let (catalog, now) = (self.options.catalog.display().to_string(), Instant::now());
        if let Err(error) = files.and_then(write) {
            events
                .retain(|event| !event.action.is_change() || event.action == Action::RunCompleted);
            events.push(Event::failure(&catalog, &error));
            self.schedule.record(Chore::Catalog, Outcome::Failed, now);
            return events;
        }
        self.schedule.keep(&chores);
        for (chore, outcome) in outcomes.into_iter().chain([(Chore::Catalog, Outcome::Unchanged)]) {
            self.schedule.record(chore, outcome, now);
        }
        if !events.iter().any(|event| event.action.is_change()) {
            let has_failures = events.iter().any(|event| event.action == Action::Failed);
            let detail = if has_failures {
                "no file was touched"
            } else {
                "no changes, and no file was touched"
            };
            events.push(Action::Unchanged.on(&catalog, detail));
        }
        events
    }

    async fn decide(&mut self, notes: &mut Notes) -> anyhow::Result<(Journal, Vec<Replacement>)> {
        let path = &self.options.catalog;
        let root =
            path.canonicalize().with_context(|| format!("cannot read {}", path.display()))?;
        let journal = Journal::of(&root);
        if self.options.dry_run {
            ensure!(
                !journal.is_pending(),
                "an earlier run is only partly written; run without --dry-run to complete it"
            );
        } else {
            self.lock.take(path)?;
            if journal.recover(&mut self.lock)? {
                notes.events.push(Action::RunCompleted.on(
                    &path.display().to_string(),
                    "completed a run that was interrupted while writing",
                ));
            }
        }

        let mut catalog = Catalog::load(path)?;
        let Self { options, schedule, configure, .. } = &*self;
        let mut round = Round { options, schedule, configure: *configure, notes };
        let sources = round.discover(&mut catalog).await?;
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
