//! What a run did or noticed, and why.

use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Event {
    pub action: Action,
    /// The capture, collection or materialization that it is about, or else the catalog.
    pub subject: String,
    /// For people. Its wording may change.
    pub detail: String,
}

/// The events of one run, in order.
#[derive(Default)]
pub struct Report {
    events: Vec<Event>,
    failures: usize,
}

impl Report {
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    pub fn failures(&self) -> usize {
        self.failures
    }

    pub fn has_changes(&self) -> bool {
        self.events.iter().any(|event| event.action.is_change())
    }

    pub fn fail(&mut self, subject: &str, error: &anyhow::Error) {
        self.failures += 1;
        self.events.push(Action::Failed.on(subject, format!("{error:#}")));
    }

    /// For any event but a failure, which goes through [`Self::fail`].
    pub(crate) fn add(&mut self, events: impl IntoIterator<Item = Event>) {
        self.events.extend(events);
    }

    /// For a run that could not be written. A change that an earlier run left half done was made.
    pub(crate) fn withdraw_changes(&mut self) {
        self.events
            .retain(|event| !event.action.is_change() || event.action == Action::RunCompleted);
    }
}

/// The names are part of the log's format, and never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    BindingAdded,
    BindingUpdated,
    BindingRemoved,
    BindingBackfilled,
    BindingDisabled,
    TaskDisabled,
    CollectionAdded,
    CollectionUpdated,
    CollectionRecreated,
    CollectionRemoved,
    SchemaInferred,
    PositionSaved,
    RunCompleted,
    /// Something that a person should know, and that changes nothing.
    Notice,
    Skipped,
    Failed,
    Unchanged,
}

impl Action {
    pub fn on(self, subject: &str, detail: impl Into<String>) -> Event {
        Event { action: self, subject: subject.into(), detail: detail.into() }
    }

    fn is_change(self) -> bool {
        !matches!(self, Self::Notice | Self::Skipped | Self::Failed | Self::Unchanged)
    }
}
