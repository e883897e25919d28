//! Grows a shape until it admits one more value.

use serde_json::{Map, Number, Value};

use super::bounds::{Lengths, Range};
use super::shape::{
    Arrays, COMPLEXITY_LIMIT, MAX_DEPTH, Numbers, Objects, Property, Shape, Strings,
};
use crate::formats::Format;

impl Shape {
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
}
