//! Runs the stages of planning in order.

use std::collections::BTreeSet;

use anyhow::anyhow;

use super::situation::Refusals;
use super::{Discoveries, Mode, Situation, adoption, bindings, collections, linking, paths};
use crate::catalog::{Catalog, Model};
use crate::{Event, Report};

/// Edits the catalog, and returns the names of the captures that were refused.
///
/// If any stage refuses a capture, nothing may change for it. So all edits are undone, and planning
/// starts again without that capture.
pub(crate) fn synchronize(
    catalog: &mut Catalog,
    mut discoveries: Discoveries,
    mode: Mode,
    report: &mut Report,
) -> BTreeSet<String> {
    let mut refused = Vec::new();
    let events = loop {
        match attempt(catalog, &discoveries, mode) {
            Ok(events) => break events,
            Err(refusals) => {
                catalog.revert();
                discoveries.retain(|capture, _| !refusals.contains_key(capture));
                refused.extend(refusals);
            }
        }
    };
    report.add(events);
    for (capture, reasons) in &refused {
        for reason in reasons {
            report.fail(capture, &anyhow!("nothing changes for this capture: {reason}"));
        }
    }
    refused.into_iter().map(|(capture, _)| capture).collect()
}

fn attempt(
    catalog: &mut Catalog,
    discoveries: &Discoveries,
    mode: Mode,
) -> Result<Vec<Event>, Refusals> {
    let mut events = Vec::new();
    for stage in [adoption::plan, paths::plan, bindings::plan, collections::plan, linking::plan] {
        let plan = stage(Situation { model: &Model::of(catalog), discoveries, mode });
        if !plan.refusals.is_empty() {
            return Err(plan.refusals);
        }
        events.extend(plan.events);
        catalog.apply(plan.edits);
    }
    Ok(events)
}
