//! Removes the collections that no table feeds any more, with their materializations' bindings.

use std::collections::HashSet;

use itertools::Itertools;

use super::names::origin;
use super::{Plan, Situation};
use crate::Action;
use crate::catalog::{Edit, Place};

/// `plan` already has the capture bindings that are to go.
pub(super) fn collections(Situation { model, discoveries, .. }: Situation<'_>, plan: &mut Plan) {
    let removed =
        |edit: &Edit| if let Edit::Remove(place) = edit { Some(place.clone()) } else { None };
    let removed: HashSet<Place> = plan.edits.iter().filter_map(removed).collect();
    let bindings = model.captures.values().flat_map(|capture| &capture.bindings);
    let bound = bindings
        .filter(|binding| !removed.contains(&binding.place))
        .filter_map(|binding| binding.table.as_ref());
    let live_tables: HashSet<_> =
        bound.chain(discoveries.values().flat_map(|found| found.tables.keys())).collect();
    let prefixes = discoveries
        .keys()
        .map(|name| model.captures[name.as_str()].prefix())
        .unique()
        .collect_vec();

    for (name, collection) in &model.collections {
        let writers = model.writers(name).collect_vec();
        let is_ours = !writers.is_empty() || prefixes.iter().any(|prefix| name.starts_with(prefix));
        // A collection that was re-created is history, and stays for as long as its table does.
        let is_orphan = writers.iter().all(|(_, binding)| removed.contains(&binding.place))
            && origin(name, collection).is_some_and(|table| !live_tables.contains(&table));
        if !(is_ours && is_orphan) {
            continue;
        }
        if let readers @ [_, ..] = model.other_readers(name) {
            let detail = format!(
                "it is not pruned, because {} reads it",
                readers.iter().unique().format(" and ")
            );
            plan.events.push(Action::Notice.on(name, detail));
            continue;
        }
        plan.edits.push(Edit::Remove(collection.place.clone()));
        plan.events
            .push(Action::CollectionRemoved.on(name, "collection removed: no table feeds it"));
        for (materialization, binding) in model.readers(name) {
            plan.edits.push(Edit::Remove(binding.place.clone()));
            let detail = format!("binding removed for {name}: the collection is pruned");
            plan.events.push(Action::BindingRemoved.on(materialization.name, detail));
        }
    }
}
