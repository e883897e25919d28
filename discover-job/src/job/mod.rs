//! One run of the job: read the catalog, ask the databases, plan, and write.

mod inference;
mod positions;
mod schedule;
mod sources;

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use discovery_core::MAX_BINDINGS;
use itertools::Itertools;

use self::inference::{Databases, Inferring};
use self::positions::Positions;
use self::schedule::{Chore, Outcome, Schedule};
use self::sources::Configured;
pub use self::sources::{Config, Configure};
use crate::catalog::{Catalog, Model};
use crate::plan::{self, Discoveries, Mode};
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

#[derive(Default)]
struct Notes {
    events: Vec<Event>,
    outcomes: Vec<(Chore, Outcome)>,
    /// All chores that the catalog has, due or not.
    chores: HashSet<Chore>,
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
            events.push(Action::Failed.on(&catalog, format!("{error:#}")));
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
        let mut sources = self.discover(&mut catalog, notes).await?;
        let mut files = Vec::new();
        if self.options.infer {
            let mut positions = Positions::load(&root)?;
            sources.retain(|name, _| !notes.has_failed(name));
            self.infer(&mut catalog, &sources, &mut positions, notes).await;
            files.push(positions.into_replacement());
        }
        files.extend(catalog.into_replacements()?);
        Ok((journal, files))
    }

    /// Returns the captures that we handle, whether they were due or not.
    async fn discover(
        &self,
        catalog: &mut Catalog,
        notes: &mut Notes,
    ) -> anyhow::Result<BTreeMap<String, Configured>> {
        let (Options { capture: named, adopt, infer, prune, .. }, model) =
            (&self.options, Model::of(catalog));
        if let Some(name) = named {
            let known = model.captures.keys().join(", ");
            ensure!(
                model.captures.contains_key(name.as_str()),
                "the catalog has no capture {name:?}; it has: {known}"
            );
        }

        let (mut sources, mut due) = (BTreeMap::new(), Vec::new());
        let chosen = model
            .captures
            .values()
            .filter(|capture| named.as_ref().is_none_or(|name| name == capture.name));
        let chosen = chosen
            .map(|it| (it, notes.takes_up(Chore::Discovery(it.name.into()), &self.schedule)))
            .collect_vec();
        // Captures that share a collection are discovered together, or its key could never change.
        let due_captures = chosen.iter().filter(|(_, is_due)| *is_due);
        let due_targets: HashSet<_> =
            due_captures.flat_map(|(capture, _)| capture.targets()).collect();
        for (capture, is_due) in chosen {
            let is_due = is_due || capture.targets().any(|target| due_targets.contains(target));
            let is_discovered = named.is_some() || capture.discovers_itself();
            let mut remarks = Vec::new();
            match sources::recognise(capture, *adopt) {
                Err(why) if named.is_some() => remarks.push(Action::Failed.on(capture.name, why)),
                Err(why) => {
                    remarks.push(Action::Skipped.on(capture.name, format!("skipped: {why}")))
                }
                Ok(connector) if is_discovered || *infer => {
                    match Configured::new(catalog, capture, connector, self.configure) {
                        Ok(source) => drop(sources.insert(capture.name.to_owned(), source)),
                        Err(error) => {
                            remarks.push(Action::Failed.on(capture.name, format!("{error:#}")))
                        }
                    }
                }
                Ok(_) => remarks.push(Action::Skipped.on(
                    capture.name,
                    "skipped: it has no autoDiscover; --capture discovers it by hand",
                )),
            }
            if is_due {
                notes.events.extend(remarks);
                due.push((capture, is_discovered));
            }
        }

        let mut discoveries = Discoveries::new();
        for (capture, _) in due.iter().filter(|(_, is_discovered)| *is_discovered) {
            let Some(source) = sources.get(capture.name) else { continue };
            match source.discover(capture).await {
                Ok(found) if found.tables.len() > MAX_BINDINGS => {
                    let detail = format!(
                        "it has {} tables, but Flow allows {MAX_BINDINGS} bindings in a task; split them with discoveryFilters",
                        found.tables.len()
                    );
                    notes.events.push(Action::Notice.on(capture.name, detail));
                    discoveries.insert(capture.name.into(), found);
                }
                Ok(found) => drop(discoveries.insert(capture.name.into(), found)),
                Err(error) => {
                    notes.events.push(Action::Failed.on(capture.name, format!("{error:#}")))
                }
            }
        }
        let due = due.iter().map(|(capture, _)| capture.name.to_owned()).collect_vec();
        if !due.is_empty() || model.captures.is_empty() {
            notes.events.extend(plan::synchronize(
                catalog,
                discoveries,
                Mode { is_manual: named.is_some(), prunes: *prune },
            ));
        }
        for name in due {
            let outcome =
                if notes.has_failed(&name) { Outcome::Failed } else { Outcome::Unchanged };
            notes.outcomes.push((Chore::Discovery(name), outcome));
        }
        Ok(sources)
    }

    async fn infer(
        &self,
        catalog: &mut Catalog,
        sources: &BTreeMap<String, Configured>,
        positions: &mut Positions,
        notes: &mut Notes,
    ) {
        let model = Model::of(catalog);
        let is_fed = |collection: &Inferring<'_>| {
            model
                .writers(collection.name)
                .any(|(capture, spec)| spec.is_enabled && sources.contains_key(capture.name))
        };
        let due = Inferring::all(&model)
            .filter(is_fed)
            .filter(|it| notes.takes_up(Chore::Inference(it.name.into()), &self.schedule));
        let due = due.collect_vec();

        let (mut databases, mut all_edits) = (Databases::new(&model, &due, sources), Vec::new());
        for collection in &due {
            let bookmarks = positions.collections.entry(collection.name.into()).or_default();
            let outcome = match collection.widen(&model, &mut databases, bookmarks).await {
                Ok(None) => Outcome::Unchanged,
                Ok(Some((edits, event))) => {
                    all_edits.extend(edits);
                    notes.events.push(event);
                    Outcome::Changed
                }
                Err(error) => {
                    notes.events.push(
                        Action::Failed
                            .on(collection.name, format!("cannot infer its schema: {error:#}")),
                    );
                    Outcome::Failed
                }
            };
            notes.outcomes.push((Chore::Inference(collection.name.into()), outcome));
        }
        databases.close().await;
        for edit in all_edits {
            catalog.apply(edit);
        }
    }
}

impl Notes {
    /// Notes that the chore exists, and returns whether it is due.
    fn takes_up(&mut self, chore: Chore, schedule: &Schedule) -> bool {
        let is_due = schedule.is_due(&chore, Instant::now());
        self.chores.insert(chore);
        is_due
    }

    fn has_failed(&self, subject: &str) -> bool {
        self.events.iter().any(|event| event.action == Action::Failed && event.subject == subject)
    }
}
