//! Names for collections, such that no two tables share one by accident.

use std::collections::{HashMap, HashSet};

use discovery_core::{TableName, fold_name};
use itertools::Itertools;

use super::origin::Origin;
use crate::catalog::{Capture, Model, is_set};

pub(super) struct CollectionNames<'a> {
    /// Folded, as Flow compares them.
    taken: HashSet<String>,
    /// Collections that no binding feeds.
    orphans: HashMap<Origin<'a>, Vec<&'a str>>,
}

impl<'a> CollectionNames<'a> {
    pub fn of(model: &Model<'a>) -> Self {
        let names =
            model.names.iter().copied().chain(model.captures.values().flat_map(Capture::targets));
        let orphans = model.collections.iter().filter(|(name, collection)| {
            model.writers(name).next().is_none() && !is_set(&collection.spec["delete"])
        });
        Self {
            taken: names.map(|name| fold_name(name).into()).collect(),
            orphans: orphans
                .filter_map(|(name, it)| Some((Origin::of(name, it)?, *name)))
                .into_group_map(),
        }
    }

    /// If the table had collections before, the latest of them. Otherwise the recommended name, or
    /// the first of `name_2`, `name_3`… that is free.
    pub fn for_table(
        &mut self,
        capture: &Capture<'a>,
        table: &TableName,
        recommended: &str,
    ) -> String {
        let origin = |capture| Origin { capture, table: table.clone() };
        let own = self.orphans.remove(&origin(Some(capture.name))).into_iter().flatten();
        if let Some(latest) = own.max_by_key(|name| split_version(name).1) {
            return latest.into();
        }
        let base = format!("{}{recommended}", capture.prefix());
        if let Some(unmarked) = self.orphans.get_mut(&origin(None))
            && let Some(index) = unmarked.iter().position(|name| *name == base)
        {
            return unmarked.swap_remove(index).into();
        }
        self.claim(1, |number| if number == 1 { base.clone() } else { format!("{base}_{number}") })
    }

    /// `name_v2`, then `name_v3`, skipping those that are taken.
    pub fn successor(&mut self, name: &str) -> String {
        let (base, version) = split_version(name);
        self.claim(u64::from(version) + 1, |version| format!("{base}_v{version}"))
    }

    fn claim(&mut self, mut number: u64, name: impl Fn(u64) -> String) -> String {
        while !self.taken.insert(fold_name(&name(number)).into()) {
            number += 1;
        }
        name(number)
    }
}

fn split_version(name: &str) -> (&str, u32) {
    name.rsplit_once("_v")
        .and_then(|(base, number)| Some((base, number.parse().ok()?)))
        .unwrap_or((name, 1))
}
