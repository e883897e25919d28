//! Matches a capture's bindings with its tables.

use std::collections::HashSet;

use anyhow::{Context, ensure};
use discovery_core::TableName;
use flow_binding::{Binding, META};
use serde_json::json;

use super::merging::Merging;
use super::names::CollectionNames;
use super::{Found, Plan, Situation, grants, paths, prune};
use crate::Action;
use crate::catalog::{Capture, CaptureBinding, Edit};

pub(super) fn plan(situation: Situation<'_>) -> Plan {
    let mut plan = Plan::default();
    let mut names = CollectionNames::of(situation.model);
    for (name, found) in situation.discoveries {
        let capture = &situation.model.captures[name.as_str()];
        match review(situation, capture, found, &mut plan) {
            Ok(bound) => {
                let mut merging = Merging::of(situation.model, capture, found);
                plan.events.extend(merging.notices());
                for (_, named) in found.tables.iter().filter(|(table, _)| !bound.contains(table)) {
                    let target = merging.target_for(named, &mut names);
                    add(situation, capture, &named.binding, &target, &mut plan);
                }
            }
            Err(reason) => plan.refuse(name, &reason),
        }
    }
    if situation.mode.prunes {
        prune::collections(situation, &mut plan);
    }
    plan
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum TableState {
    Discovered,
    FilteredOut,
    /// Or else gone: the server will not say.
    Hidden,
    Gone,
}

/// Returns the tables that have a binding.
fn review<'a>(
    Situation { model, mode, .. }: Situation<'_>,
    capture: &'a Capture<'_>,
    found: &Found,
    plan: &mut Plan,
) -> anyhow::Result<HashSet<&'a TableName>> {
    let mut bound = HashSet::new();
    let mut enabled = Vec::new();
    for spec @ CaptureBinding { place, table, is_enabled, .. } in &capture.bindings {
        let locate = || model.catalog.locate(place);
        let table = table.as_ref().with_context(|| {
            format!("{}: the resource must have a namespace and a stream", locate())
        })?;
        ensure!(bound.insert(table), "{}: {table} has a second binding; keep one", locate());

        let discovered = found.tables.get(table);
        let state = match discovered {
            Some(_) => TableState::Discovered,
            None if found.filtered.contains(table) => TableState::FilteredOut,
            None if found.obscured.contains(table) => TableState::Hidden,
            None => TableState::Gone,
        };
        enabled.extend(is_enabled.then_some(state));

        let mut remove = |why| {
            plan.edits.push(Edit::Remove(place.clone()));
            Action::BindingRemoved.on(capture.name, format!("binding removed for {table}: {why}"))
        };
        let notice = |what: &str| {
            Action::Notice.on(capture.name, format!("{table} keeps its binding, but {what}"))
        };
        let event = match state {
            TableState::Gone if *is_enabled || mode.prunes => remove("the table is gone"),
            TableState::FilteredOut if mode.prunes => remove("the table is filtered out"),
            TableState::FilteredOut => notice("is now filtered out; --prune removes it"),
            TableState::Hidden if *is_enabled || mode.prunes => notice(
                "is hidden from this login, or gone; grant SELECT on it, or remove the binding yourself",
            ),
            _ => match discovered.and_then(|it| grants::remark(model, found, spec, &it.binding)) {
                Some(remark) if *is_enabled => notice(&remark),
                _ => continue,
            },
        };
        plan.events.push(event);
    }
    if mode.prunes {
        check_filters_are_meant(found)?;
    } else {
        check_some_are_left(&enabled)?;
    }
    Ok(bound)
}

/// Keeps a typo in a filter from pruning every binding, with all that the user wrote in it.
fn check_filters_are_meant(found: &Found) -> anyhow::Result<()> {
    ensure!(
        !found.is_empty_by_mistake || found.filtered.is_empty(),
        "a filter matches nothing and no table is left, so nothing is pruned; correct the filter, or \
         remove the bindings yourself"
    );
    Ok(())
}

/// To lose every table at once is more likely a mistake than a migration.
fn check_some_are_left(enabled: &[TableState]) -> anyhow::Result<()> {
    let is_left = |state| matches!(state, &(TableState::Discovered | TableState::FilteredOut));
    let or_prune = if enabled.contains(&TableState::Gone) {
        ", or give --prune if the tables really are gone"
    } else {
        ""
    };
    ensure!(
        enabled.is_empty() || enabled.iter().any(is_left),
        "the discovery lacks the table of every enabled binding ({}); check the database's name and \
         the login's privileges{or_prune}",
        enabled.len()
    );
    Ok(())
}

fn add(
    situation: Situation<'_>,
    capture: &Capture<'_>,
    binding: &Binding,
    target: &str,
    plan: &mut Plan,
) {
    let why_disabled = if let Some(reason) = binding.why_disabled() {
        Some(format!("{reason}; then enable the binding"))
    } else if situation.discoveries[capture.name].is_adopted
        && binding.renamed_columns().any(|it| it != META)
    {
        Some("Flow reserves a column's name, and Estuary's connector would not rename it".into())
    } else {
        (!situation.mode.is_manual && !capture.adds_enabled_bindings())
            .then(|| "addNewBindings is off".into())
    };
    let mut spec = json!({"resource": binding.resource(), "target": target});
    spec["resource"]["_meta"] = json!({"path": paths::of(binding.name())});
    let mut detail = format!("binding added for {}, to {target}: the table is new", binding.name());
    if let Some(why) = why_disabled {
        spec["disable"] = true.into();
        detail = format!("{detail}; it is disabled, because {why}");
    }
    plan.edits.push(Edit::Append(capture.place.join("bindings"), spec));
    plan.events.push(Action::BindingAdded.on(capture.name, detail));
}
