//! The columns of a connector schema by their locations, and how they differ from another's.

use std::collections::BTreeMap;
use std::fmt;

use flow_binding::{META, Pointer};
use flow_schemas::diff::ColumnShape;
use itertools::{EitherOrBoth, Itertools};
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
        self.old.zip(self.new).is_some_and(|(old, new)| !old.can_become(new))
    }
}

impl fmt::Display for FieldChange<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = &self.location[1..];
        let (Some(old), Some(new)) = (self.old, self.new) else {
            return write!(f, "{name} is {}", if self.old.is_none() { "new" } else { "gone" });
        };
        let is_same_in_sql = old.source_type == new.source_type;
        let spelling = |shape: &ColumnShape| match (shape.source_type.as_str(), &shape.types[..]) {
            (spelling, _) if !is_same_in_sql && !spelling.is_empty() => spelling.into(),
            (_, []) => "untyped".into(),
            (_, types) => types.join(" or "),
        };
        match (spelling(old), spelling(new)) {
            (old, new) if old == new => write!(f, "{name} has another format or length"),
            (old, new) => write!(f, "{name} went from {old} to {new}"),
        }
    }
}

/// Says what changed between two connector schemas whose columns have the same shapes.
pub(super) fn lesser_change(old: &Value, new: &Value) -> String {
    let properties = new["properties"].as_object().into_iter().flatten();
    let changed = properties.filter(|&(name, it)| name != META && old["properties"][name] != *it);
    match changed.map(|(name, _)| name).join(", ").as_str() {
        "" => "the table's comment or the metadata changed".into(),
        names => format!("nullability, a comment or the allowed values changed for {names}"),
    }
}
