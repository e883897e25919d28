//! What has been seen at one location, and how that grows.

use std::collections::BTreeMap;

use serde_json::{Map, Number, Value};

use super::bounds::{Lengths, Range};
use super::fold::COMPLEXITY_LIMIT;
use crate::formats::Format;

/// Anything is allowed below this many levels.
pub(super) const MAX_DEPTH: usize = 12;

/// The default admits nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Shape {
    /// If set, nothing else is.
    pub is_anything: bool,
    pub null: bool,
    pub boolean: bool,
    pub number: Option<Numbers>,
    pub string: Option<Strings>,
    pub array: Option<Box<Arrays>>,
    pub object: Option<Box<Objects>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Numbers {
    pub has_fractions: bool,
    pub range: Range,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Strings {
    pub format: Option<Format>,
    pub lengths: Lengths,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Arrays {
    pub items: Shape,
    pub lengths: Lengths,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Objects {
    pub properties: BTreeMap<String, Property>,
    /// While this admits nothing, the object is closed and gains properties.
    pub additional: Shape,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Property {
    pub shape: Shape,
    pub is_required: bool,
}

impl Shape {
    pub fn anything() -> Self {
        Self { is_anything: true, ..Self::default() }
    }

    pub fn is_nothing(&self) -> bool {
        *self == Self::default()
    }

    /// Returns whether there may now be more locations.
    pub fn widen(&mut self, value: &Value, depth: usize) -> bool {
        let is_new = self.is_nothing();
        if depth > MAX_DEPTH {
            *self = Self::anything();
        }
        match value {
            _ if self.is_anything => {}
            Value::Null => self.null = true,
            Value::Bool(_) => self.boolean = true,
            Value::Number(number) => self.widen_number(number),
            Value::String(text) => self.widen_string(text),
            Value::Array(items) => return self.widen_array(items, depth) | is_new,
            Value::Object(properties) => return self.widen_object(properties, depth) | is_new,
        }
        is_new
    }

    fn widen_number(&mut self, number: &Number) {
        let numbers = self
            .number
            .get_or_insert_with(|| Numbers { has_fractions: false, range: Range::around(number) });
        numbers.has_fractions |= number.as_f64().is_some_and(|number| number.fract() != 0.0);
        numbers.range.widen(number);
    }

    fn widen_string(&mut self, text: &str) {
        let length = text.chars().count();
        let Some(strings) = &mut self.string else {
            self.string =
                Some(Strings { format: Format::detect(text), lengths: Lengths::around(length) });
            return;
        };
        strings.lengths.widen(length);
        if let Some(format) = strings.format.filter(|format| !format.admits(text)) {
            strings.format = Format::detect(text).and_then(|other| format.union(other));
        }
    }

    fn widen_array(&mut self, items: &[Value], depth: usize) -> bool {
        let new =
            || Box::new(Arrays { items: Self::default(), lengths: Lengths::around(items.len()) });
        let arrays = self.array.get_or_insert_with(new);
        arrays.lengths.widen(items.len());
        items.iter().fold(false, |grew, item| arrays.items.widen(item, depth + 1) | grew)
    }

    fn widen_object(&mut self, values: &Map<String, Value>, depth: usize) -> bool {
        let is_first = self.object.is_none();
        let Objects { properties, additional } = &mut **self.object.get_or_insert_default();
        for (name, property) in properties.iter_mut().filter(|(_, property)| property.is_required) {
            property.is_required = values.contains_key(name);
        }
        let takes_properties = additional.is_nothing() && depth < MAX_DEPTH;
        let mut grew = false;
        for (name, value) in values {
            if takes_properties && !properties.contains_key(name) {
                properties.insert(
                    name.clone(),
                    Property { shape: Self::default(), is_required: is_first },
                );
            }
            let shape =
                properties.get_mut(name).map_or(&mut *additional, |property| &mut property.shape);
            grew |= shape.widen(value, depth + 1);
            // No object can keep more than this, so one huge document need not make a huge shape.
            if properties.len() > COMPLEXITY_LIMIT
                && let Some((_, last)) = properties.pop_last()
            {
                additional.merge(last.shape);
                additional.fold_to_limit();
            }
        }
        grew
    }

    /// Becomes a shape that admits the values of both.
    pub fn merge(&mut self, other: Self) {
        if self.is_anything || other.is_anything {
            *self = Self::anything();
            return;
        }
        self.null |= other.null;
        self.boolean |= other.boolean;
        unite(&mut self.number, other.number, |ours, theirs| {
            ours.has_fractions |= theirs.has_fractions;
            ours.range.merge(theirs.range);
        });
        unite(&mut self.string, other.string, |ours, theirs| {
            ours.format = ours.format.zip(theirs.format).and_then(|(a, b)| a.union(b));
            ours.lengths.merge(theirs.lengths);
        });
        unite(&mut self.array, other.array, |ours, theirs| {
            ours.lengths.merge(theirs.lengths);
            ours.items.merge(theirs.items);
        });
        unite(&mut self.object, other.object, |ours, theirs| ours.merge(*theirs));
    }
}

impl Objects {
    /// A property that only one side names may be among the other's additional ones.
    fn merge(&mut self, mut other: Self) {
        let unnamed =
            |additional: &Shape| Property { shape: additional.clone(), is_required: false };
        for name in other.properties.keys() {
            self.properties.entry(name.clone()).or_insert_with(|| unnamed(&self.additional));
        }
        for (name, ours) in &mut self.properties {
            let theirs =
                other.properties.remove(name).unwrap_or_else(|| unnamed(&other.additional));
            ours.is_required &= theirs.is_required;
            ours.shape.merge(theirs.shape);
        }
        self.additional.merge(other.additional);
    }
}

fn unite<T>(ours: &mut Option<T>, theirs: Option<T>, merge: impl FnOnce(&mut T, T)) {
    match (ours, theirs) {
        (Some(ours), Some(theirs)) => merge(ours, theirs),
        (ours @ None, theirs) => *ours = theirs,
        (Some(_), None) => {}
    }
}
