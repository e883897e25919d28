//! Applies `onIncompatibleSchemaChange` to the materializations that select a broken field.

use anyhow::{Context, bail, ensure};
use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;

use crate::Action;
use crate::catalog::{CollectionDef, Edit};
use crate::plan::fields::FieldChange;
use crate::plan::{Plan, Situation};

const SETTING: &str = "onIncompatibleSchemaChange";

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Policy {
    #[default]
    Backfill,
    DisableBinding,
    DisableTask,
    Abort,
}

pub(in crate::plan) fn protect_readers(
    Situation { model, mode, .. }: Situation<'_>,
    name: &str,
    changes: &[FieldChange<'_>],
    is_live: bool,
    plan: &mut Plan,
) -> anyhow::Result<()> {
    let collection = &model.collections[name];
    for (task, binding) in model.readers(name).filter(|(_, binding)| binding.is_enabled) {
        let broken = changes
            .iter()
            .filter(|change| breaks(change, &binding.spec["fields"], collection))
            .collect_vec();
        let (lacks_a_field, broken) =
            (broken.iter().any(|change| change.new.is_none()), broken.iter().join(", "));
        if broken.is_empty() {
            continue;
        }
        ensure!(is_live, "a table that is not captured must not disturb {}", task.name);
        if lacks_a_field {
            let detail = format!(
                "its binding of {name} names a field that is gone; take that out of its fields"
            );
            plan.events.push(Action::Notice.on(task.name, detail));
        }
        if mode.is_manual {
            let detail = format!(
                "its binding of {name} is incompatible ({broken}); raise its backfill, or disable it"
            );
            plan.events.push(Action::Notice.on(task.name, detail));
            continue;
        }
        let setting = binding
            .spec
            .get(SETTING)
            .filter(|setting| !setting.is_null())
            .unwrap_or(&task.spec[SETTING]);
        let policy = Option::<Policy>::deserialize(setting).ok();
        let policy = policy.with_context(|| {
            format!(
                "{SETTING} of {} must be backfill, disableBinding, disableTask or abort",
                task.name
            )
        })?;
        let (edit, action, what) = match policy.unwrap_or_default() {
            Policy::Backfill => (
                Edit::backfill(&binding.place, binding.spec),
                Action::BindingBackfilled,
                "binding backfilled",
            ),
            Policy::DisableBinding => (
                Edit::Set(binding.place.join("disable"), true.into()),
                Action::BindingDisabled,
                "binding disabled",
            ),
            Policy::DisableTask => (
                Edit::Set(task.place.join("shards").join("disable"), true.into()),
                Action::TaskDisabled,
                "whole task disabled",
            ),
            Policy::Abort => bail!(
                "{broken}, which breaks {}, whose {SETTING} is abort; change that setting, exclude \
                 the field there, or undo the change",
                task.name
            ),
        };
        plan.edits.push(edit);
        plan.events.push(action.on(task.name, format!("{what} for {name}: {broken}")));
    }
    Ok(())
}

/// `selection` is a binding's `fields`. A destination keeps a column that is gone, unless it was asked for by name.
fn breaks(change: &FieldChange<'_>, selection: &Value, collection: &CollectionDef<'_>) -> bool {
    let location_of = |field: &str| {
        let projected = collection.projections().find(|(name, ..)| *name == field);
        projected.map_or_else(|| format!("/{field}"), |(_, location, _)| location.into())
    };
    let locations = |setting: &str| {
        let listed = selection[setting].as_array().into_iter().flatten().filter_map(Value::as_str);
        let keyed =
            selection[setting].as_object().into_iter().flatten().map(|(field, _)| field.as_str());
        listed.chain(keyed).map(location_of).collect_vec()
    };
    let is_within = |location: &String| {
        location
            .strip_prefix(change.location)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    let is_named = ["require", "include", "groupBy"]
        .into_iter()
        .flat_map(locations)
        .any(|location| is_within(&location));
    let is_recommended = match &selection["recommended"] {
        Value::Number(depth) => depth.as_u64() >= Some(change.location.matches('/').count() as u64),
        recommended => recommended != false,
    };
    let is_selected = is_named
        || collection.key().iter().any(is_within)
        || is_recommended
            && !locations("exclude").iter().any(|location| location == change.location);
    is_selected && change.is_breaking_retype() || is_named && change.new.is_none()
}
