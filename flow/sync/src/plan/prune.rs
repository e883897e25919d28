//! Removes the collections that no table feeds any more, with their materializations' bindings.

use std::collections::HashSet;

use itertools::Itertools;

use super::origin::Origin;
use super::schemas::connector_schema;
use super::{Plan, Situation};
use crate::Action;
use crate::catalog::{CollectionDef, Edit, Place};

/// `plan` already has the capture bindings that are to go.
pub(super) fn collections(Situation { model, discoveries, .. }: Situation<'_>, plan: &mut Plan) {
    let removed =
        |edit: &Edit| if let Edit::Remove(place) = edit { Some(place.clone()) } else { None };
    let removed: HashSet<Place> = plan.edits.iter().filter_map(removed).collect();
    let bindings = model.captures.values().flat_map(|capture| &capture.bindings);
    let bound = bindings
        .filter(|binding| !removed.contains(&binding.place))
        .filter_map(|binding| binding.table.as_ref());
    let discovered = discoveries.values().flat_map(|found| found.tables.values());
    let discovered =
        discovered.flat_map(|it| it.binding.merged_into().into_iter().chain([it.binding.name()]));
    let live_tables: HashSet<_> = bound.chain(discovered).collect();
    let prefixes = discoveries
        .keys()
        .map(|name| model.captures[name.as_str()].prefix())
        .unique()
        .collect_vec();

    for (name, collection) in &model.collections {
        let writers = model.writers(name).collect_vec();
        let Some(Origin { capture, table }) = Origin::of(name, collection) else { continue };
        let is_ours = match capture {
            _ if !writers.is_empty() => true,
            Some(capture) => discoveries.contains_key(capture),
            None => {
                prefixes.iter().any(|prefix| name.starts_with(prefix)) && has_our_schema(collection)
            }
        };
        // A collection that was replaced by a _v2 still holds old data, and stays while its table exists.
        let is_needed = writers.iter().any(|(_, binding)| !removed.contains(&binding.place))
            || writers.is_empty() && live_tables.contains(&table);
        if !is_ours || is_needed {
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

/// Flow's own discoveries, of any connector, also leave a connector schema.
fn has_our_schema(collection: &CollectionDef<'_>) -> bool {
    let schema = connector_schema(collection.write_schema).unwrap_or_default();
    let properties = schema["properties"].as_object();
    properties.into_iter().flatten().any(|(_, column)| column["x-source-type"].is_string())
}
