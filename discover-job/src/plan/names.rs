//! Names for collections, such that no two tables share one by accident.

use std::collections::HashSet;

use discovery_core::{Binding, TableName, fold_name};
use serde_json::{Value, json};

use super::schemas::connector_schema;
use crate::catalog::{CollectionDef, Model};

/// In a collection's schema: the table that it was made for, where its name does not say exactly.
pub(super) const ORIGIN: &str = "x-source-table";

pub(super) struct Names<'a> {
    model: &'a Model<'a>,
    /// Folded, as Flow compares them.
    taken: HashSet<String>,
    readopted: HashSet<String>,
}

impl<'a> Names<'a> {
    pub fn of(model: &'a Model<'a>) -> Self {
        let targets = model
            .captures
            .values()
            .flat_map(|capture| &capture.bindings)
            .filter_map(|binding| binding.target);
        let taken =
            model.names.iter().copied().chain(targets).map(|name| fold_name(name).into()).collect();
        Self { model, taken, readopted: HashSet::new() }
    }

    /// The recommended name, or the first of `name_2`, `name_3`… that is free or was this table's.
    pub fn for_table(&mut self, prefix: &str, binding: &Binding<'_>) -> String {
        let base = format!("{prefix}{}", binding.recommended_name());
        let (mut name, mut number) = (base.clone(), 1);
        while !(self.claim(&name)
            || self.was_left_by(&name, binding.table()) && self.readopted.insert(name.clone()))
        {
            number += 1;
            name = format!("{base}_{number}");
        }
        name
    }

    /// `name_v2`, then `name_v3`, passing over those that are taken.
    pub fn successor(&mut self, name: &str) -> String {
        let versioned = name
            .rsplit_once("_v")
            .and_then(|(base, number)| Some((base, number.parse::<u32>().ok()?)));
        let (base, number) = versioned.unwrap_or((name, 1));
        let mut number = u64::from(number) + 1;
        while !self.claim(&format!("{base}_v{number}")) {
            number += 1;
        }
        format!("{base}_v{number}")
    }

    fn claim(&mut self, name: &str) -> bool {
        self.taken.insert(fold_name(name).into())
    }

    fn was_left_by(&self, name: &str, table: &TableName) -> bool {
        let origin =
            self.model.collections.get(name).and_then(|collection| origin(name, collection));
        origin.as_ref() == Some(table) && self.model.writers(name).next().is_none()
    }
}

/// `None` unless a discovery made the collection.
pub(super) fn origin(name: &str, collection: &CollectionDef<'_>) -> Option<TableName> {
    connector_schema(collection.write_schema).filter(|_| collection.spec["derive"].is_null())?;
    let noted = &collection.write_schema[ORIGIN];
    noted[0]
        .as_str()
        .zip(noted[1].as_str())
        .or(last_two(name))
        .map(|(schema, table)| TableName::new(schema, table))
}

/// The value of [`ORIGIN`], if a collection of this name needs one.
pub(super) fn origin_note(name: &str, table: &TableName) -> Option<Value> {
    (last_two(name) != Some((&table.schema, &table.table)))
        .then(|| json!([&*table.schema, table.table]))
}

pub(super) fn last_two(name: &str) -> Option<(&str, &str)> {
    let (rest, last) = name.rsplit_once('/')?;
    Some((rest.rsplit('/').next()?, last))
}
