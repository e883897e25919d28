//! The columns of a connector schema by their locations, and how they differ from another's.

use std::collections::BTreeMap;
use std::fmt;

use discovery_core::binding::{META, Pointer};
use itertools::{EitherOrBoth, Itertools};
use schema_tools::diff::{Change, ColumnShape, is_breaking};
use serde_json::Value;

pub(super) struct Fields(BTreeMap<String, ColumnShape>);

pub(super) struct FieldChange<'f> {
    pub location: &'f str,
    pub old: Option<&'f ColumnShape>,
    pub new: Option<&'f ColumnShape>,
}

impl Fields {
    /// Estuary's connectors keep a table's columns in a definition.
    pub fn of(schema: &Value) -> Self {
        let mut fields = Self(BTreeMap::new());
        let definitions =
            schema["$defs"].as_object().into_iter().flat_map(|definitions| definitions.values());
        for schema in definitions.chain([schema]) {
            fields.add("", schema);
        }
        fields
    }

    fn add(&mut self, parent: &str, schema: &Value) {
        let properties = schema["properties"].as_object().into_iter().flatten();
        for (name, schema) in properties.filter(|(name, _)| !parent.is_empty() || *name != META) {
            let location = format!("{parent}{}", Pointer::to_property(name));
            if schema["type"] == "object" && schema["properties"].is_object() {
                self.add(&location, schema);
            } else {
                self.0.insert(location, ColumnShape::of(schema));
            }
        }
    }

    /// The column that is at a location, or that holds it.
    pub fn at(&self, location: &str) -> Option<&ColumnShape> {
        let ends = location.match_indices('/').map(|(slash, _)| slash).chain([location.len()]);
        ends.into_iter().find_map(|end| self.0.get(&location[..end]))
    }

    pub fn changes_to<'f>(&'f self, new: &'f Self) -> impl Iterator<Item = FieldChange<'f>> {
        let sides = self.0.iter().merge_join_by(&new.0, |old, new| old.0.cmp(new.0));
        let change = |sides: EitherOrBoth<(&'f String, &'f ColumnShape)>| {
            let (old, new) = sides.clone().map_any(|old| old.1, |new| new.1).left_and_right();
            FieldChange { location: sides.into_left().0, old, new }
        };
        sides.map(change).filter(|change| change.old != change.new)
    }
}

impl FieldChange<'_> {
    /// Whether a destination's column would have to be loaded afresh.
    pub fn is_breaking_retype(&self) -> bool {
        self.old.zip(self.new).is_some_and(|(old, new)| {
            is_breaking(&Change::ColumnRetyped { column: self.location, old, new })
        })
    }
}

impl fmt::Display for FieldChange<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = &self.location[1..];
        let spelling = |shape: &ColumnShape| match shape.source_type.as_str() {
            "" => shape.types.join(" or "),
            spelling => spelling.into(),
        };
        match (self.old.map(spelling), self.new.map(spelling)) {
            (None, _) => write!(f, "{name} is new"),
            (_, None) => write!(f, "{name} is gone"),
            (Some(old), Some(new)) if old == new => write!(f, "{name} has another schema"),
            (Some(old), Some(new)) => write!(f, "{name} went from {old} to {new}"),
        }
    }
}
