//! What has been seen at one location, and how two such shapes merge.

use std::collections::BTreeMap;

use super::bounds::{Lengths, Range};
use crate::formats::Format;

/// Anything is allowed below this many levels.
pub(super) const MAX_DEPTH: usize = 12;
/// The most locations in a shape, all levels together.
pub(super) const COMPLEXITY_LIMIT: usize = 1000;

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
