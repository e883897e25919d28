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

impl Event {
    pub fn failure(subject: &str, error: &anyhow::Error) -> Self {
        Action::Failed.on(subject, format!("{error:#}"))
    }
}

/// The names are part of the log's format, and never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    BindingAdded,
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

    pub fn is_change(self) -> bool {
        !matches!(self, Self::Notice | Self::Skipped | Self::Failed | Self::Unchanged)
    }
}
