//! What each stage of planning is given, and what it returns.

use std::collections::{BTreeMap, BTreeSet};

use discovery_core::TableName;
use flow_binding::NamedBinding;

use crate::Event;
use crate::catalog::{Edit, Model};

/// What one capture's database holds.
#[derive(Default)]
pub(crate) struct Found {
    pub tables: BTreeMap<TableName, NamedBinding>,
    /// Bound tables that exist, but that the filters leave out.
    pub filtered: BTreeSet<TableName>,
    /// Whether the filters leave no table, and a typo is the likely cause.
    pub is_empty_by_mistake: bool,
    /// Bound tables that the server may be hiding from the login, or some of whose columns it may.
    pub obscured: BTreeSet<TableName>,
    /// Whether Estuary's connector runs the capture.
    pub is_adopted: bool,
}

/// By capture, the reasons why nothing may change for it.
pub(crate) type Refusals = BTreeMap<String, Vec<String>>;

/// By capture.
pub(crate) type Discoveries = BTreeMap<String, Found>;

#[derive(Clone, Copy, Default)]
pub(crate) struct Mode {
    pub is_manual: bool,
    pub prunes: bool,
    pub adopts: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Situation<'a> {
    pub model: &'a Model<'a>,
    pub discoveries: &'a Discoveries,
    pub mode: Mode,
}

#[derive(Default)]
pub(super) struct Plan {
    pub edits: Vec<Edit>,
    pub events: Vec<Event>,
    pub refusals: Refusals,
}

impl Plan {
    pub fn refuse(&mut self, capture: &str, reason: &anyhow::Error) {
        self.refusals.entry(capture.into()).or_default().push(format!("{reason:#}"));
    }
}
