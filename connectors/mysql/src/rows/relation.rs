//! A table or view as it is while one page is read.

use discovery_core::TableName;
use discovery_core::backend::{ColumnDefinition, Definition, Extent, IndexOrder};
use itertools::Itertools;

use crate::row::Row;
use crate::targeting::Template;

pub(super) const COLUMNS: Template = Template::new(include_str!("../../sql/definition.sql"));
pub(super) const INDEX_PARTS: Template = Template::new(include_str!("../../sql/index_parts.sql"));

pub(super) struct Relation {
    pub definition: Definition,
    pub index_parts: Vec<Row>,
    /// Whether it is read with the session in the zone of `datetime` values, and that is not UTC.
    pub is_local: bool,
}

impl Relation {
    /// Picks its own from the answers to [`COLUMNS`], [`INDEX_PARTS`] and, unless the zone is UTC,
    /// the query for kinds.
    pub fn among(answers: &[Vec<Row>; 3], table: &TableName, is_in_utc: bool) -> Self {
        // The server also returns tables whose names differ only in case or accents.
        let is_own = |row: &&Row| row.text(1) == *table.table && row.text(0) == *table.schema;
        let [columns, index_parts, kinds] =
            answers.each_ref().map(|rows| rows.iter().filter(is_own).cloned().collect_vec());
        let is_computed = columns.iter().any(|column| column.flag(6))
            || kinds.iter().any(|row| row.text(2) == "VIEW");
        let is_local = is_computed && !is_in_utc;
        // A table that needs a zone of its own cannot share a session with others.
        let extent = if is_local { Extent::Derived } else { Extent::Stored };
        Self { definition: definition(&columns, &index_parts, extent), index_parts, is_local }
    }
}

fn definition(columns: &[Row], index_parts: &[Row], extent: Extent) -> Definition {
    // MariaDB adds the row's end, which may be a hidden column, to each key of a versioned table.
    let is_row_end = |name: &str| match columns.iter().find(|column| column.text(2) == name) {
        Some(column) => column.flag(7),
        None => name == "row_end",
    };
    let parts = index_parts.iter().filter(|part| !is_row_end(&part.text(4)));
    let indexes = parts.sorted_by_key(|it| it.number(3).ok()).into_group_map_by(|it| it.text(2));
    let is_unique = |parts: &&Vec<&Row>| parts.iter().all(|part| part.flag(7));
    let names = |parts: &Vec<&Row>| parts.iter().map(|part| part.text(4).into()).collect();
    let order = |parts: &Vec<&Row>| {
        let part = |it: &&Row| it.flag(6).then(|| (it.text(4).into(), it.text(5) == "D"));
        IndexOrder::new(parts.iter().map(part), is_unique(&parts))
    };
    Definition {
        columns: columns.iter().map(column).collect(),
        unique_keys: indexes.values().filter(is_unique).map(names).collect(),
        indexes: indexes.values().map(order).collect(),
        extent,
        ..Definition::default()
    }
}

fn column(row: &Row) -> (String, ColumnDefinition) {
    let definition = ColumnDefinition {
        spelling: row.text(3).into(),
        nullable: row.flag(4),
        collation: row.text(5).into(),
        ..ColumnDefinition::default()
    };
    (row.text(2).into(), definition)
}
