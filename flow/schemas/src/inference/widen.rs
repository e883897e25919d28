//! Grows a shape until it admits one more value.

use std::collections::HashSet;

use serde_json::Number;

use super::bounds::{Lengths, Range};
use super::shape::{
    Arrays, COMPLEXITY_LIMIT, MAX_DEPTH, Numbers, Objects, Property, Shape, Strings,
};
use crate::document::{Content, Items, Json, Members};
use crate::formats::Format;

impl Shape {
    /// Returns a bound on how many locations it gained.
    pub fn widen(&mut self, value: &Json<'_>, depth: usize) -> usize {
        let gained = usize::from(self.is_nothing());
        if depth > MAX_DEPTH {
            *self = Self::anything();
        }
        if self.is_anything {
            return gained;
        }
        match value.content() {
            Content::Null => self.null = true,
            Content::Bool(_) => self.boolean = true,
            Content::Number(number) => self.widen_number(&number),
            Content::String(text) => self.widen_string(&text),
            Content::Array(items) => return gained + self.widen_array(items, depth),
            Content::Object(members) => return gained + self.widen_object(members, depth),
        }
        gained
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

    fn widen_array(&mut self, items: Items<'_>, depth: usize) -> usize {
        let is_first = self.array.is_none();
        let new = || Box::new(Arrays { items: Self::default(), lengths: Lengths::around(0) });
        let arrays = self.array.get_or_insert_with(new);
        let (mut length, mut gained) = (0, 0);
        for item in items {
            length += 1;
            gained += arrays.items.widen(&item, depth + 1);
            gained = arrays.items.fold_if_huge(gained);
        }
        if is_first {
            arrays.lengths = Lengths::around(length);
        }
        arrays.lengths.widen(length);
        gained
    }

    fn widen_object(&mut self, members: Members<'_>, depth: usize) -> usize {
        let is_first = self.object.is_none();
        let mut takes_properties = self.objects().additional.is_nothing() && depth < MAX_DEPTH;
        let (mut still_required, mut gained) = (HashSet::new(), 0);
        for (name, value) in members {
            let Objects { properties, additional } = self.objects();
            gained += match properties.get_mut(&*name) {
                Some(property) => {
                    still_required.extend((property.is_required && !is_first).then_some(name));
                    property.shape.widen(&value, depth + 1)
                }
                None if takes_properties => {
                    let property = Property { shape: Self::default(), is_required: is_first };
                    properties.entry(name.into()).or_insert(property).shape.widen(&value, depth + 1)
                }
                None => additional.widen(&value, depth + 1),
            };
            // No object can keep more than this, so one huge document need not make a huge shape.
            if properties.len() > COMPLEXITY_LIMIT
                && let Some((_, last)) = properties.pop_last()
            {
                additional.merge(last.shape);
                additional.fold_to_limit();
            }
            let named = properties.len();
            gained = self.fold_if_huge(gained);
            // A name that was folded must not start again from nothing.
            takes_properties &= self.objects().properties.len() == named;
        }
        if !is_first {
            for (name, property) in &mut self.objects().properties {
                property.is_required = property.is_required && still_required.contains(&**name);
            }
        }
        gained
    }

    fn objects(&mut self) -> &mut Objects {
        self.object.get_or_insert_default()
    }
}
