//! The chores that are due at one time: asking the databases, and editing the catalog in memory.

use std::collections::{BTreeMap, HashSet};
use std::time::Instant;

use anyhow::ensure;
use discovery_core::MAX_BINDINGS;
use itertools::Itertools;

use super::Options;
use super::inference::{Databases, Inferring};
use super::positions::Positions;
use super::schedule::{Chore, Outcome, Schedule};
use super::sources::{self, Configure, Configured};
use crate::catalog::{Capture, Catalog, Model};
use crate::plan::{self, Discoveries, Mode};
use crate::{Action, Event};

/// By capture.
type Sources = BTreeMap<String, Configured>;

pub(super) struct Round<'j> {
    pub options: &'j Options,
    pub schedule: &'j Schedule,
    pub configure: Configure,
    pub notes: &'j mut Notes,
}

#[derive(Default)]
pub(super) struct Notes {
    pub events: Vec<Event>,
    pub outcomes: Vec<(Chore, Outcome)>,
    /// All chores that the catalog has, due or not.
    pub chores: HashSet<Chore>,
}

impl Round<'_> {
    /// Returns the captures that we handle and that have not failed, whether they were due or not.
    pub async fn discover(&mut self, catalog: &mut Catalog) -> anyhow::Result<Sources> {
        let model = Model::of(catalog);
        let (mut sources, mut due) = (Sources::new(), Vec::new());
        for (capture, is_due) in self.choose(&model)? {
            match self.source_of(catalog, capture) {
                Ok(source) => drop(sources.insert(capture.name.into(), source)),
                Err(why_not) => self.notes.events.extend(is_due.then_some(why_not)),
            }
            due.extend(is_due.then(|| capture.name.to_owned()));
        }
        if due.is_empty() {
            return Ok(sources);
        }

        let discoveries = self.ask_databases(&model, &due, &sources).await;
        let mode = Mode { is_manual: self.options.capture.is_some(), prunes: self.options.prune };
        self.notes.events.extend(plan::synchronize(catalog, discoveries, mode));

        let failures = self.notes.events.iter().filter(|event| event.action == Action::Failed);
        let failed: HashSet<&String> = failures.map(|event| &event.subject).collect();
        for name in due {
            let outcome = if failed.contains(&name) { Outcome::Failed } else { Outcome::Unchanged };
            self.notes.outcomes.push((Chore::Discovery(name), outcome));
        }
        sources.retain(|name, _| !failed.contains(name));
        Ok(sources)
    }

    /// The captures that the options cover, and whether each is due.
    fn choose<'m>(&mut self, model: &'m Model<'m>) -> anyhow::Result<Vec<(&'m Capture<'m>, bool)>> {
        let named = self.options.capture.as_deref();
        let chosen = model.captures.values().filter(|it| named.is_none_or(|name| name == it.name));
        let mut chosen =
            chosen.map(|it| (it, self.take_up(Chore::Discovery(it.name.into())))).collect_vec();
        if let Some(name) = named {
            let known = model.captures.keys().format(", ");
            ensure!(!chosen.is_empty(), "the catalog has no capture {name:?}; it has: {known}");
        } else if chosen.is_empty() {
            let catalog = self.options.catalog.to_string_lossy();
            self.notes.events.push(
                Action::Notice.on(&catalog, "it has no captures; check that it is the root file"),
            );
        }

        // Captures that share a collection are discovered together, or its key could never change.
        let due = chosen.iter().filter(|(_, is_due)| *is_due);
        let due_targets: HashSet<_> = due.flat_map(|(capture, _)| capture.targets()).collect();
        for (capture, is_due) in &mut chosen {
            *is_due |= capture.targets().any(|target| due_targets.contains(target));
        }
        Ok(chosen)
    }

    fn source_of(&self, catalog: &Catalog, capture: &Capture<'_>) -> Result<Configured, Event> {
        let skipped = |why| match self.options.capture {
            Some(_) => Action::Failed.on(capture.name, why),
            None => Action::Skipped.on(capture.name, format!("skipped: {why}")),
        };
        let connector = sources::recognise(capture, self.options.adopt).map_err(skipped)?;
        if !self.discovers(capture) && !self.options.infer {
            return Err(skipped("it has no autoDiscover; --capture discovers it by hand"));
        }
        Configured::new(catalog, capture, connector, self.configure)
            .map_err(|error| Event::failure(capture.name, &error))
    }

    fn discovers(&self, capture: &Capture<'_>) -> bool {
        self.options.capture.is_some() || capture.discovers_itself()
    }

    async fn ask_databases<'s>(
        &mut self,
        model: &Model<'_>,
        due: &[String],
        sources: &'s Sources,
    ) -> Discoveries<'s> {
        let mut discoveries = Discoveries::new();
        for name in due {
            let capture = &model.captures[name.as_str()];
            let Some(source) = sources.get(name).filter(|_| self.discovers(capture)) else {
                continue;
            };
            match source.discover(capture).await {
                Ok(found) => drop(discoveries.insert(name.clone(), found)),
                Err(error) => self.notes.events.push(Event::failure(name, &error)),
            }
        }
        for (name, found) in
            discoveries.iter().filter(|(_, found)| found.tables.len() > MAX_BINDINGS)
        {
            let detail = format!(
                "it has {} tables, but Flow allows {MAX_BINDINGS} bindings in a task; split them \
                 between captures with discoveryFilters",
                found.tables.len()
            );
            self.notes.events.push(Action::Notice.on(name, detail));
        }
        discoveries
    }

    pub async fn infer(
        &mut self,
        catalog: &mut Catalog,
        sources: &Sources,
        positions: &mut Positions,
    ) {
        let model = Model::of(catalog);
        let is_fed = |collection: &Inferring<'_>| {
            let mut writers = model.writers(collection.name);
            writers.any(|(capture, spec)| spec.is_enabled && sources.contains_key(capture.name))
        };
        let mut due = Inferring::all(&model).filter(is_fed).collect_vec();
        due.retain(|collection| self.take_up(Chore::Inference(collection.name.into())));

        let (mut databases, mut all_edits) = (Databases::new(&model, &due, sources), Vec::new());
        for collection in &due {
            let bookmarks = positions.collections.entry(collection.name.into()).or_default();
            let (outcome, event) = match collection.widen(&model, &mut databases, bookmarks).await {
                Ok(None) => (Outcome::Unchanged, None),
                Ok(Some((edits, event))) => {
                    all_edits.extend(edits);
                    (Outcome::Changed, Some(event))
                }
                Err(error) => {
                    let error = error.context("cannot infer its schema");
                    (Outcome::Failed, Some(Event::failure(collection.name, &error)))
                }
            };
            self.notes.events.extend(event);
            self.notes.outcomes.push((Chore::Inference(collection.name.into()), outcome));
        }
        databases.close().await;
        catalog.apply(all_edits);
    }

    /// Notes that the chore exists, and returns whether it is due.
    fn take_up(&mut self, chore: Chore) -> bool {
        let is_due = self.schedule.is_due(&chore, Instant::now());
        self.notes.chores.insert(chore);
        is_due
    }
}
