//! A table, with the columns, key and cursor that are wanted of it.

use std::collections::HashSet;

use anyhow::Context;
use discovery_core::backend::Style;
use discovery_core::rows::{Content, Cursor, Layout, Property};
use discovery_core::{
    Column, ColumnType, Exposure, FailureKind, Key, LogicalTable, Source, Table, TableName,
    ValueType, warn_of_hidden_values,
};
use itertools::Itertools;
use tracing::warn;

const REFRESH: &str = "refresh the host's catalog of this source";

/// What a host's catalog asks of one table.
pub struct Selection {
    pub table: TableName,
    /// `None` for all that the table has.
    pub columns: Option<Vec<String>>,
    /// The columns that the user has turned off.
    pub unwanted: Vec<String>,
    /// The columns by which the destination merges rows. `None` for the table's own key.
    pub key: Option<Vec<String>>,
    pub cursor: CursorChoice,
}

pub enum CursorChoice {
    None,
    /// The first of the configuration's cursors that the table has, if it has any. A table without a key
    /// passes over `xmin`: a host that sees neither key nor cursor replaces the table with each run's rows.
    Configured,
    /// The first of them, which it must have.
    Required,
    Named(String),
}

pub struct Stream {
    pub table: Table,
    /// Indexes into the table's columns, as `key` has.
    columns: Vec<usize>,
    /// Empty if nothing keeps rows apart.
    pub key: Vec<usize>,
    has_own_key: bool,
}

impl Selection {
    pub fn all_of(table: TableName, cursor: CursorChoice) -> Self {
        Self { table, columns: None, unwanted: Vec::new(), key: None, cursor }
    }
}

impl Stream {
    /// Destinations cannot merge by an array or by JSON.
    pub(crate) fn whole(table: Table) -> Self {
        let columns = table.readable_columns().map(|(index, _)| index).collect();
        let key = table.key_among(ValueType::is_scalar).map(|key| key.columns);
        Self { table, columns, has_own_key: key.is_some(), key: key.unwrap_or_default() }
    }

    /// Refuses a table that no longer has what the host expects, since the destination would get nulls.
    pub(crate) fn selected(selection: &Selection, table: Option<Table>) -> anyhow::Result<Self> {
        let name = &selection.table;
        let table = table.ok_or_else(|| {
            let cause = format!("{name} does not exist, or this login cannot see it");
            FailureKind::Configuration.with_fix(cause, format!("check its grants, or {REFRESH}"))
        })?;
        if let Some(denial) = &table.details.denial {
            return Err(FailureKind::Permission.with_fix(format!("{name} cannot be read"), denial));
        }
        warn_of_hidden_values(&table);
        let mut stream = Self::whole(table);
        if let Some(names) = &selection.columns {
            let wanted = stream.indexes_of(names)?;
            stream.columns.retain(|index| wanted.binary_search(index).is_ok());
        }
        let all = &stream.table.details.columns;
        stream.columns.retain(|&index| !selection.unwanted.contains(&all[index].name));
        if let Some(names) = &selection.key {
            stream.impose_key(names)?;
        }
        if !stream.key.iter().all(|index| stream.columns.contains(index)) {
            stream.key.clear();
        }
        Ok(stream)
    }

    /// The part of a merged stream that one member has.
    pub(crate) fn member(&self, name: &TableName, table: Option<Table>) -> anyhow::Result<Self> {
        let mut member =
            Self::selected(&Selection::all_of(name.clone(), CursorChoice::None), table)?;
        let wanted: HashSet<_> = self.columns().map(|(_, column)| &column.name).collect();
        member.columns.retain(|&index| wanted.contains(&member.table.details.columns[index].name));
        let key = self.key_names().filter(|&name| name != LogicalTable::SOURCE_COLUMN);
        member.key = key.map(|name| member.index_of(name)).try_collect()?;
        Ok(member)
    }

    fn impose_key(&mut self, names: &[String]) -> anyhow::Result<()> {
        let key: anyhow::Result<_> = names.iter().map(|name| self.index_of(name)).collect();
        self.key = key.context("cannot use the key that the catalog gives")?;
        let Table { name, details, .. } = &self.table;
        if let Some(&index) = self.key.iter().find(|&index| !self.columns.contains(index)) {
            let column = &details.columns[index].name;
            let cause = format!("the column {column:?} of {name} is in the key, but is left out");
            let fix = format!("select it, check exclude_column_patterns, or {REFRESH}");
            return Err(FailureKind::Configuration.with_fix(cause, fix));
        }
        if !names.is_empty() && Key::guaranteed(details, self.key.clone(), |_| true).is_none() {
            warn!(
                "{name} does not guarantee that {names:?} is unique, so the destination may merge rows \
                 that share that key"
            );
        }
        Ok(())
    }

    /// In ascending order.
    fn indexes_of(&self, names: &[String]) -> anyhow::Result<Vec<usize>> {
        names.iter().map(|name| self.index_of(name)).process_results(|it| it.sorted().collect())
    }

    fn index_of(&self, name: &str) -> anyhow::Result<usize> {
        let is_it = |it: &Column| it.name == name && it.exposure != Exposure::Unreadable;
        self.table.details.columns.iter().position(is_it).ok_or_else(|| {
            let cause =
                format!("{} has no column {name:?} that this login can read", self.table.name);
            FailureKind::Configuration.with_fix(cause, format!("check its grants, or {REFRESH}"))
        })
    }

    /// Each with its index in the table.
    pub fn columns(&self) -> impl Iterator<Item = (usize, &Column)> {
        self.columns.iter().map(|&index| (index, &self.table.details.columns[index]))
    }

    pub fn key_names(&self) -> impl Iterator<Item = &str> {
        self.key.iter().map(|&index| &*self.table.details.columns[index].name)
    }

    /// The columns that a user could choose as the cursor.
    pub fn possible_cursors(&self) -> impl Iterator<Item = &str> {
        let can_be = |it: &&Column| {
            it.ty.value.is_scalar()
                && it.exposure == Exposure::Readable
                && it.name != LogicalTable::SOURCE_COLUMN
        };
        self.columns().map(|(_, column)| column).filter(can_be).map(|column| &*column.name)
    }

    pub fn cursor(
        &self,
        choice: &CursorChoice,
        source: &Source,
    ) -> anyhow::Result<Option<Cursor<'_>>> {
        let mut names = match choice {
            CursorChoice::None => return Ok(None),
            CursorChoice::Configured | CursorChoice::Required => source.cursors.columns.clone(),
            CursorChoice::Named(name) => vec![name.clone()],
        };
        if matches!(choice, CursorChoice::Configured) && !self.has_own_key {
            names.retain(|name| Some(&**name) != self.table.details.hidden_cursor);
        }
        let (name, invalid) = (&self.table.name, FailureKind::Configuration);
        match (Cursor::first_of(&self.table, &names).map_err(|it| invalid.because(it))?, choice) {
            (None, CursorChoice::Named(cursor)) => Err(invalid.with_fix(
                format!("{name} has no column {cursor:?} to use as its cursor"),
                "choose another, and check that no filter excludes it",
            )),
            (None, CursorChoice::Required) => Err(invalid.with_fix(
                format!("{name} is to be read incrementally, but has no cursor"),
                "choose one for the stream, or name one of its columns in advanced.cursors",
            )),
            (cursor, _) => Ok(cursor),
        }
    }

    pub(crate) fn layout(&self, style: fn(&ColumnType) -> Style) -> Layout<'_> {
        let properties = (self.columns()).map(|(index, column)| Property {
            name: &column.name,
            content: Content::Column(index),
        });
        Layout { properties: properties.collect(), key: &self.key, metadata: None, style }
    }
}
