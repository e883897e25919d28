//! Gives a materialization that follows a capture a binding for each of its enabled collections.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::{Value, json};

use super::destination::Destination;
use super::{Plan, Situation};
use crate::Action;
use crate::catalog::{Capture, Edit, Materialization, is_set};

pub(super) fn plan(Situation { model, discoveries, .. }: Situation<'_>) -> Plan {
    let mut plan = Plan::default();
    for task in model.materializations.values().filter(|task| !is_set(&task.spec["delete"])) {
        let Some(followed) = task.followed_capture() else { continue };
        match model.captures.get(followed) {
            None => plan.events.push(Action::Notice.on(
                task.name,
                format!("it follows {followed}, which is not a capture in this catalog"),
            )),
            Some(capture) if discoveries.contains_key(followed) => link(task, capture, &mut plan),
            Some(_) => {}
        }
    }
    plan
}

fn link(task: &Materialization<'_>, capture: &Capture<'_>, plan: &mut Plan) {
    // Disabled bindings count, so that they are never added again.
    let present: HashSet<&str> =
        task.bindings.iter().filter_map(|binding| binding.source).collect();
    let enabled = capture
        .bindings
        .iter()
        .filter(|binding| binding.is_enabled)
        .filter_map(|binding| binding.target);
    let missing: BTreeSet<&str> =
        enabled.filter(|collection| !present.contains(collection)).collect();
    if missing.is_empty() {
        return;
    }
    let destination = match Destination::of(task) {
        Ok(destination) => destination,
        Err(why) => {
            let detail =
                format!("no binding is added for {}: {why}", Vec::from_iter(missing).join(", "));
            return plan.events.push(Action::Notice.on(task.name, detail));
        }
    };

    let occupants = task
        .bindings
        .iter()
        .filter_map(|binding| Some((destination.identity(binding.resource), binding.source?)));
    let mut occupants: HashMap<_, _> = occupants.collect();
    let recommended = task.link().get("fieldsRecommended").cloned().unwrap_or(Value::Bool(true));
    for collection in missing {
        let resource = destination.resource_for(collection);
        let occupant = *occupants.entry(destination.identity(&resource)).or_insert(collection);
        if occupant != collection {
            let detail = format!(
                "no binding is added for {collection}: {occupant} has its table's name; write one with another name"
            );
            plan.events.push(Action::Notice.on(task.name, detail));
            continue;
        }
        let binding = json!({"source": collection, "resource": resource, "fields": {"recommended": recommended}});
        plan.edits.push(Edit::Append(task.place.join("bindings"), binding));
        plan.events.push(
            Action::BindingAdded.on(
                task.name,
                format!("binding added for {collection}: it follows {}", capture.name),
            ),
        );
    }
}
