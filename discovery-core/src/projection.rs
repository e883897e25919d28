//! Where each column goes in a document.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::Value;

use crate::binding::FLOW_PUBLISHED_AT;
use crate::collection_schema::{Place, place};
use crate::envelope::META;
use crate::{Binding, Column, Exposure, Pointer};

/// Names, and the JSON pointers that they stand for.
pub type Projections = BTreeMap<String, String>;

/// What a capture knows of the collection that a binding feeds.
#[derive(Default)]
pub struct Collection {
    /// The schema that written documents must fit.
    pub schema: Value,
    pub key: Vec<String>,
    /// Only those that a user wrote.
    pub projections: Projections,
}

#[derive(Debug, thiserror::Error)]
#[error("{}", .0.join("; "))]
pub struct ProjectionError(Vec<String>);

impl Binding<'_> {
    /// Moves columns to where the resource's `fields` say, or else the collection's projections.
    pub fn project(
        &mut self,
        fields: &Projections,
        collection: &Collection,
    ) -> Result<(), ProjectionError> {
        let mut moved = BTreeMap::new();
        let mut problems = Vec::new();
        for (name, pointer) in fields {
            match self.check_field(name, pointer) {
                Ok((position, pointer)) => drop(moved.insert(position, pointer)),
                Err(problem) => problems.push(format!("fields: {name:?}: {problem}")),
            }
        }
        for (position, column) in self.columns() {
            if let Some(pointer) = self.inherited(column, collection) {
                moved.entry(position).or_insert(pointer);
            }
        }
        self.moved = moved;
        problems.extend(self.overlaps());
        if problems.is_empty() { Ok(()) } else { Err(ProjectionError(problems)) }
    }

    /// The readable columns that a document could not carry into a collection with this schema.
    pub fn columns_forbidden_by(&self, schema: &Value) -> Vec<&str> {
        self.readable_columns()
            .filter(|&(position, _)| place(schema, &self.location(position)) == Place::Forbidden)
            .map(|(_, column)| column.name.as_str())
            .collect()
    }

    fn check_field(&self, name: &str, pointer: &str) -> Result<(usize, Pointer), String> {
        let (position, column) = (self.details.columns.iter())
            .find_position(|column| column.name == name)
            .ok_or("the table has no such column; check its spelling and case, or remove it")?;
        if column.exposure == Exposure::Excluded {
            return Err(
                "exclude_column_patterns leaves this column out; remove one or the other".into()
            );
        }
        let pointer =
            pointer.parse().map_err(|error| format!("{pointer:?} is invalid: {error}"))?;
        if is_reserved(&pointer) {
            return Err(format!("{pointer} is reserved; choose another place"));
        }
        Ok((position, pointer))
    }

    fn inherited(&self, column: &Column, collection: &Collection) -> Option<Pointer> {
        let pointer = collection.projections.get(&column.name)?.parse().ok()?;
        let own_place = Pointer::to_property(self.property_name(column));
        let has_own_place = place(&collection.schema, &own_place) == Place::Declared;
        (!has_own_place && !is_reserved(&pointer)).then_some(pointer)
    }

    fn overlaps(&self) -> Vec<String> {
        if self.moved.is_empty() {
            return Vec::new();
        }
        // Once sorted, a place comes right before the first that is inside it.
        let located =
            self.columns().map(|(position, column)| (self.location(position), &column.name));
        located
            .sorted()
            .tuple_windows()
            .filter(|((outer, _), (inner, _))| outer.contains(inner))
            .map(|((outer, first), (inner, second))| {
                format!(
                    "the locations of {first:?} ({outer}) and {second:?} ({inner}) overlap; \
                     give each a place of its own in fields"
                )
            })
            .collect()
    }

    /// The properties of a document, in the order of their first columns.
    pub(crate) fn layout<'a>(
        &'a self,
        columns: impl Iterator<Item = (usize, &'a Column)>,
    ) -> Vec<Property<'a>> {
        let mut properties = Vec::new();
        for (position, column) in columns {
            match self.moved.get(&position) {
                Some(pointer) => insert(&mut properties, pointer.names(), position),
                None => properties.push(Property {
                    name: self.property_name(column),
                    content: Content::Column(position),
                }),
            }
        }
        properties
    }
}

pub(crate) struct Property<'a> {
    pub name: &'a str,
    pub content: Content<'a>,
}

pub(crate) enum Content<'a> {
    /// A position in the table's columns.
    Column(usize),
    Object(Vec<Property<'a>>),
}

impl Property<'_> {
    pub fn holds(&self, column: usize) -> bool {
        match &self.content {
            Content::Column(position) => *position == column,
            Content::Object(properties) => properties.iter().any(|inner| inner.holds(column)),
        }
    }
}

fn insert<'a>(properties: &mut Vec<Property<'a>>, names: &'a [String], position: usize) {
    let Some((name, rest)) = names.split_first() else { return };
    if rest.is_empty() {
        return properties.push(Property { name, content: Content::Column(position) });
    }
    let existing = properties.iter_mut().find(|property| property.name == name);
    if let Some(Property { content: Content::Object(inner), .. }) = existing {
        return insert(inner, rest, position);
    }
    let mut inner = Vec::new();
    insert(&mut inner, rest, position);
    properties.push(Property { name, content: Content::Object(inner) });
}

fn is_reserved(pointer: &Pointer) -> bool {
    [META, FLOW_PUBLISHED_AT].contains(&pointer.names()[0].as_str())
}
