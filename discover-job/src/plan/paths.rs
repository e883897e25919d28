//! Writes `_meta.path` in each resource. By that alone, Flow matches a binding with its published
//! self, and so knows to backfill it when its collection is reset.

use discovery_core::{TableName, counted};
use serde_json::{Value, json};

use super::{Plan, Situation};
use crate::Action;
use crate::catalog::Edit;

pub(super) fn plan(Situation { model, discoveries, .. }: Situation<'_>) -> Plan {
    let mut plan = Plan::default();
    for (name, found) in discoveries {
        let before = plan.edits.len();
        for binding in &model.captures[name.as_str()].bindings {
            // If the user has pointed the binding at another table, the path follows.
            if let Some(table) = binding.named_table().filter(|it| found.tables.contains_key(it))
                && binding.resource["_meta"]["path"] != of(&table)
            {
                let resource = model.catalog.follow(binding.place.join("resource"));
                plan.edits.push(Edit::Set(resource.join("_meta").join("path"), of(&table)));
            }
        }
        if let written @ 1.. = plan.edits.len() - before {
            let detail = format!("_meta.path written in {}", counted(written, "resource"));
            plan.events.push(Action::BindingUpdated.on(name, detail));
        }
    }
    plan
}

pub(super) fn of(table: &TableName) -> Value {
    json!([&*table.schema, table.table])
}
