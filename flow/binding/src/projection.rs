//! Moves columns to other locations in a document, as a resource or a collection asks.

use std::collections::BTreeMap;

use discovery_core::{Column, Exposure};
use itertools::Itertools;
use serde_json::{Map, Value};

use crate::collection_schema::{Allowance, allowance};
use crate::rules::{FLOW_PUBLISHED_AT, META};
use crate::{Binding, Pointer};

/// Names, and the JSON pointers that they stand for.
pub type Projections = BTreeMap<String, String>;

/// What a capture knows of the collection that a binding feeds.
#[derive(Default)]
pub struct Collection {
    /// The schema that written documents must fit.
    pub schema: Value,
    pub key: Vec<String>,
    /// Only the projections that a user wrote.
    pub projections: Projections,
    /// Whether Flow has accepted it as it is.
    pub is_published: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("{}", .0.join("; "))]
pub struct ProjectionError(Vec<String>);

impl Binding {
    /// Moves columns to where the resource's `fields` say, or else the collection's projections.
    pub fn project(
        &mut self,
        fields: &Projections,
        collection: &Collection,
    ) -> Result<(), ProjectionError> {
        self.avoid_reserved_names(collection);
        let mut moved = BTreeMap::new();
        let mut problems = Vec::new();
        for (name, pointer) in fields {
            match self.check_field(name, pointer) {
                Ok((index, pointer)) => drop(moved.insert(index, pointer)),
                Err(problem) => problems.push(format!("fields: {name:?}: {problem}")),
            }
        }
        for (index, column) in self.table.columns() {
            if let Some(pointer) = self.inherited(column, collection) {
                moved.entry(index).or_insert(pointer);
            }
        }
        self.moved = moved;
        problems.extend(self.overlaps());
        if problems.is_empty() { Ok(()) } else { Err(ProjectionError(problems)) }
    }

    /// The readable columns that a document could not carry into a collection with this schema.
    pub fn columns_forbidden_by(&self, schema: &Value) -> Vec<&str> {
        self.table
            .readable_columns()
            .filter(|&(index, _)| allowance(schema, &self.location(index)) == Allowance::Forbidden)
            .map(|(_, column)| column.name.as_str())
            .collect()
    }

    /// Whether a collection's schema may have been made for a column that the table no longer shows.
    pub fn may_lack_a_column_of(&self, schema: &Value) -> bool {
        let definitions = schema["$defs"].as_object().into_iter().flat_map(Map::values);
        let lists = definitions.chain([schema]).filter_map(|it| it["properties"].as_object());
        let names = lists.flat_map(Map::keys).filter(|name| *name != META).collect_vec();
        let has = |name: &&String| self.table.details.columns.iter().any(|it| it.name == **name);
        names.is_empty() || !names.iter().all(has)
    }

    fn check_field(&self, name: &str, pointer: &str) -> Result<(usize, Pointer), String> {
        let (index, column) = (self.table.details.columns.iter())
            .find_position(|column| column.name == name)
            .ok_or("the table has no such column; check its spelling and case, or remove it")?;
        if column.exposure == Exposure::Excluded {
            return Err(
                "exclude_column_patterns or a table rule leaves this column out; remove one or the other".into()
            );
        }
        let pointer =
            pointer.parse().map_err(|error| format!("{pointer:?} is invalid: {error}"))?;
        if is_reserved(&pointer) {
            return Err(format!("{pointer} is reserved; choose another pointer"));
        }
        Ok((index, pointer))
    }

    fn inherited(&self, column: &Column, collection: &Collection) -> Option<Pointer> {
        let pointer = collection.projections.get(&column.name)?.parse().ok()?;
        let own_location = Pointer::to_property(self.property_name(column));
        let has_own_location = allowance(&collection.schema, &own_location).is_declared();
        (!has_own_location && !is_reserved(&pointer)).then_some(pointer)
    }

    fn overlaps(&self) -> Vec<String> {
        if self.moved.is_empty() {
            return Vec::new();
        }
        // Once sorted, a location comes right before the first that is inside it.
        let located =
            self.table.columns().map(|(index, column)| (self.location(index), &column.name));
        located
            .sorted()
            .tuple_windows()
            .filter(|((outer, _), (inner, _))| outer.contains(inner))
            .map(|((outer, first), (inner, second))| {
                format!(
                    "the locations of {first:?} ({outer}) and {second:?} ({inner}) overlap; \
                     give each a pointer of its own in fields"
                )
            })
            .collect()
    }
}

fn is_reserved(pointer: &Pointer) -> bool {
    [META, FLOW_PUBLISHED_AT].contains(&pointer.names()[0].as_str())
}
