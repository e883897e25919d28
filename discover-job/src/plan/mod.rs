//! Decides what a catalog must become, given what was discovered. Nothing here does any I/O.
//!
//! ```text
//! bindings ─▶ collections, and the materializations that read them ─▶ linked materializations
//! ```
//!
//! Each stage is a function from the catalog as the last one left it to a list of edits.

mod bindings;
mod collections;
mod destination;
mod evolution;
mod feeds;
mod fields;
mod linking;
mod names;
mod origin;
mod prune;
pub(crate) mod schemas;
#[cfg(test)]
mod tests;
mod union;

use std::collections::{BTreeMap, BTreeSet};

use discovery_core::{Binding, TableName};

pub(crate) use self::feeds::project;
use crate::catalog::{Catalog, Edit, Model};
use crate::{Action, Event};

/// What one capture's database holds.
#[derive(Default)]
pub(crate) struct Found<'s> {
    pub tables: BTreeMap<TableName, Binding<'s>>,
    /// Bound tables that exist, but that the filters leave out.
    pub filtered: BTreeSet<TableName>,
    /// Whether Estuary's connector runs the capture.
    pub is_adopted: bool,
}

/// By capture.
pub(crate) type Discoveries<'s> = BTreeMap<String, Found<'s>>;

#[derive(Clone, Copy, Default)]
pub(crate) struct Mode {
    pub is_manual: bool,
    pub prunes: bool,
}

#[derive(Clone, Copy)]
struct Situation<'a> {
    model: &'a Model<'a>,
    discoveries: &'a Discoveries<'a>,
    mode: Mode,
}

#[derive(Default)]
struct Plan {
    edits: Vec<Edit>,
    events: Vec<Event>,
    /// By capture, the reasons why nothing may change for it.
    refusals: BTreeMap<String, Vec<String>>,
}

impl Plan {
    fn refuse(&mut self, capture: &str, reason: &anyhow::Error) {
        self.refusals.entry(capture.into()).or_default().push(format!("{reason:#}"));
    }
}

/// A capture that any stage refuses changes nothing: all is undone, and planned again without it.
pub(crate) fn synchronize(
    catalog: &mut Catalog,
    mut discoveries: Discoveries<'_>,
    mode: Mode,
) -> Vec<Event> {
    let mut failures = Vec::new();
    loop {
        match attempt(catalog, &discoveries, mode) {
            Ok(events) => return [events, failures].concat(),
            Err(refusals) => {
                catalog.revert();
                for (capture, reasons) in refusals {
                    discoveries.remove(&capture);
                    let failure = |reason| {
                        Action::Failed
                            .on(&capture, format!("nothing changes for this capture: {reason}"))
                    };
                    failures.extend(reasons.into_iter().map(failure));
                }
            }
        }
    }
}

fn attempt(
    catalog: &mut Catalog,
    discoveries: &Discoveries<'_>,
    mode: Mode,
) -> Result<Vec<Event>, BTreeMap<String, Vec<String>>> {
    let mut events = Vec::new();
    for stage in [bindings::plan, collections::plan, linking::plan] {
        let plan = stage(Situation { model: &Model::of(catalog), discoveries, mode });
        if !plan.refusals.is_empty() {
            return Err(plan.refusals);
        }
        events.extend(plan.events);
        catalog.apply(plan.edits);
    }
    Ok(events)
}
