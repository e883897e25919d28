//! Compares two databases, with one table of each in memory at a time.

use std::collections::BTreeSet;
use std::io;

use discovery_core::TableName;
use discovery_core::filter::Filter;
use itertools::Itertools;

use super::{Change, Difference, Equivalence, Policy, SchemaMap, Tables, differ};
use crate::description::Description;
use crate::spool::Spool;

#[derive(Default)]
pub struct Side {
    /// Each is a [`Description`].
    pub tables: Spool<TableName>,
    /// The tables that the server may be hiding from the login, in whole or in part.
    pub hidden: BTreeSet<TableName>,
}

impl Side {
    pub fn add(&mut self, table: &Description) -> io::Result<()> {
        self.tables.insert(table.name.clone(), table).map(drop)
    }

    /// Files its tables under the names that they have on the other side.
    pub fn rename(&mut self, schemas: &SchemaMap) {
        self.tables.rekey(|name| schemas.table(name));
        self.hidden = self.hidden.iter().filter_map(|name| schemas.table(name.clone())).collect();
    }

    /// Drops the tables to which the map gives no name on the other side.
    pub fn keep_counterparts(&mut self, outward: &SchemaMap) {
        self.tables.rekey(|name| outward.table(name.clone()).and(Some(name)));
    }

    /// Drops what a filter rules out by name.
    pub fn narrow(&mut self, filter: &Filter) -> io::Result<()> {
        self.tables.rekey(|name| filter.includes_name(&name).then_some(name));
        if filter.excludes_any_column() {
            for name in self.tables.keys().cloned().collect_vec() {
                let Some(mut table) = self.tables.get::<Description>(&name)? else { continue };
                table.exclude_columns(filter);
                self.tables.insert(name, &table)?;
            }
        }
        Ok(())
    }

    pub fn has_columns(&mut self) -> io::Result<bool> {
        for name in self.tables.keys().cloned().collect_vec() {
            if self.tables.get::<Description>(&name)?.is_some_and(|it| !it.columns.is_empty()) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The tables that `other` has and this side lacks, by the names that they would have here.
    pub fn absent(&self, other: &Self, from_other: &SchemaMap) -> Vec<TableName> {
        let names = other.tables.keys().filter_map(|name| from_other.table(name.clone()));
        names.filter(|name| !self.tables.contains(name)).collect()
    }

    /// The tables that are missing, and those that lack a column. The server may be hiding either.
    pub fn doubtful(
        &mut self,
        other: &mut Self,
        from_other: &SchemaMap,
    ) -> io::Result<Vec<TableName>> {
        let mut found = self.absent(other, from_other);
        for theirs in other.tables.keys().cloned().collect_vec() {
            let Some(ours) = from_other.table(theirs.clone()) else { continue };
            if let (Some(here), Some(there)) =
                (self.tables.bytes(&ours)?, other.tables.bytes(&theirs)?)
                && here != there
            {
                let (here, there) = (parse(&here)?, parse(&there)?);
                found.extend(
                    there.columns.iter().any(|it| here.column(&it.name).is_none()).then_some(ours),
                );
            }
        }
        Ok(found)
    }
}

/// In order of table. `old` must have been [renamed](Side::rename).
pub fn differences(
    mut old: Side,
    mut new: Side,
    equivalence: Equivalence<'_>,
    policy: &Policy,
) -> impl Iterator<Item = io::Result<Difference>> {
    let names = old.tables.keys().merge(new.tables.keys()).dedup().cloned().collect_vec();
    let of_table = move |name: TableName| {
        let judge =
            |change: Change<'_>| Some(Difference::new(&name, change, (policy.judge)(change)?));
        let is_lost = new.hidden.contains(&name);
        let change = match (old.tables.bytes(&name)?, new.tables.bytes(&name)?) {
            (before, after) if is_lost || old.hidden.contains(&name) => {
                Change::Visibility { is_lost, is_whole: before.is_none() || after.is_none() }
            }
            (Some(old), Some(new)) if old == new && equivalence.schemas.pairs().is_empty() => {
                return Ok(Vec::new());
            }
            (Some(old), Some(new)) => {
                let tables = Tables { old: &parse(&old)?, new: &parse(&new)?, equivalence };
                return Ok(differ::compare(tables, |tables, changes| {
                    changes.into_iter().filter_map(|it| judge(Change::Within(tables, it))).collect()
                }));
            }
            (Some(_), None) => Change::TableRemoved,
            (None, _) => Change::TableAdded,
        };
        Ok(Vec::from_iter(judge(change)))
    };
    names.into_iter().map(of_table).flatten_ok()
}

fn parse(json: &[u8]) -> io::Result<Description> {
    Ok(serde_json::from_slice(json)?)
}
