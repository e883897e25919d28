//! Keeps a shape small, by folding properties into their object's `additionalProperties`.

use super::shape::{COMPLEXITY_LIMIT, Objects, Shape};

/// One huge document can bring millions of locations, so its end cannot be waited for.
const MAX_UNFOLDED_LOCATIONS: usize = 20 * COMPLEXITY_LIMIT;

impl Shape {
    /// Folds in mid-document, if need be. Takes and returns a bound on the locations gained.
    pub(super) fn fold_if_huge(&mut self, gained: usize) -> usize {
        if gained <= 2 * MAX_UNFOLDED_LOCATIONS {
            return gained;
        }
        if self.locations() > MAX_UNFOLDED_LOCATIONS {
            self.fold_to_limit();
        }
        self.locations()
    }

    /// The deepest properties go first, and of those the lexically last.
    pub(super) fn fold_to_limit(&mut self) {
        while let Some(mut excess) =
            self.locations().checked_sub(COMPLEXITY_LIMIT).filter(|&excess| excess > 0)
            && let Some(depth) = self.deepest_property()
        {
            self.fold(depth, &mut excess);
        }
    }

    /// Folds every property of this name, at any depth.
    pub(super) fn fold_named(&mut self, name: &str) {
        if let Some(Objects { properties, additional }) = self.object.as_deref_mut() {
            if let Some(property) = properties.remove(name) {
                additional.merge(property.shape);
            }
            for property in properties.values_mut() {
                property.shape.fold_named(name);
            }
            additional.fold_named(name);
        }
        if let Some(array) = &mut self.array {
            array.items.fold_named(name);
        }
    }

    fn locations(&self) -> usize {
        usize::from(!self.is_nothing()) + self.children().map(Self::locations).sum::<usize>()
    }

    /// How many levels down it is.
    fn deepest_property(&self) -> Option<usize> {
        let own =
            self.object.as_ref().is_some_and(|object| !object.properties.is_empty()).then_some(0);
        Some(self.children().map(Self::deepest_property).chain([own]).max()?? + 1)
    }

    fn children(&self) -> impl Iterator<Item = &Self> {
        let of_objects = self.object.iter().flat_map(|object| {
            object.properties.values().map(|property| &property.shape).chain([&object.additional])
        });
        self.array.iter().map(|array| &array.items).chain(of_objects)
    }

    /// Folds properties that are `depth` levels down, until `excess` locations are gone.
    fn fold(&mut self, depth: usize, excess: &mut usize) {
        if depth == 1 {
            return self.object.iter_mut().for_each(|object| object.fold(excess));
        }
        if let Some(object) = &mut self.object {
            object.additional.fold(depth - 1, excess);
            object
                .properties
                .values_mut()
                .rev()
                .for_each(|property| property.shape.fold(depth - 1, excess));
        }
        if let Some(array) = &mut self.array {
            array.items.fold(depth - 1, excess);
        }
    }
}

impl Objects {
    fn fold(&mut self, excess: &mut usize) {
        while *excess > 0
            && let Some((_, property)) = self.properties.pop_last()
        {
            let before = self.additional.locations() + property.shape.locations();
            self.additional.merge(property.shape);
            *excess = excess.saturating_sub(before.saturating_sub(self.additional.locations()));
        }
    }
}
