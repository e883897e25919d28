//! Compares two databases, with one table of each in memory at a time.

use std::collections::BTreeSet;
use std::io;

use discovery_core::TableName;
use discovery_core::filter::Filter;
use itertools::Itertools;

use super::likeness::Likeness;
use super::table::{Policy, compare};
use crate::description::Description;
use crate::diff::{ChangeKind, Difference, SchemaMap};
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

    /// The tables that `other` has and this side lacks, by the names that they would have here.
    pub fn absent(&self, other: &Self, from_other: &SchemaMap) -> Vec<TableName> {
        let names = other.tables.keys().filter_map(|name| from_other.table(name.clone()));
        names.filter(|name| !self.tables.contains(name)).collect()
    }

    /// Those, and the tables that are here but lack a column. The server may be hiding what they lack.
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
    likeness: Likeness<'_>,
    policy: Policy,
) -> impl Iterator<Item = io::Result<Difference>> {
    let names = old.tables.keys().merge(new.tables.keys()).dedup().cloned().collect_vec();
    let of_table = move |name: TableName| {
        let is_lost = new.hidden.contains(&name);
        let whole = match (old.tables.bytes(&name)?, new.tables.bytes(&name)?) {
            (old_json, new_json) if is_lost || old.hidden.contains(&name) => {
                let is_whole = old_json.is_none() || new_json.is_none();
                Difference::of_access(
                    &name,
                    is_lost,
                    if is_whole { "see it" } else { "see all of its columns" },
                )
            }
            (Some(old), Some(new)) if old == new && likeness.schemas.pairs().is_empty() => {
                return Ok(Vec::new());
            }
            (Some(old), Some(new)) => {
                return Ok(compare(&parse(&old)?, &parse(&new)?, likeness, policy));
            }
            (Some(_), None) => {
                Difference::new(&name, ChangeKind::TableRemoved, "table removed").breaking_if(true)
            }
            (None, _) => Difference::new(&name, ChangeKind::TableAdded, "table added"),
        };
        let is_breaking = whole.breaking && policy == Policy::Strict;
        Ok(vec![whole.breaking_if(is_breaking)])
    };
    names.into_iter().map(of_table).flatten_ok()
}

fn parse(json: &[u8]) -> io::Result<Description> {
    Ok(serde_json::from_slice(json)?)
}
