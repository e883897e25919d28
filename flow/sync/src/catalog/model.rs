//! An index of a catalog's entities, and of who writes and reads each collection.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use super::entities::{Task, source_name};
use super::walk::{entries, items};
use super::{
    Capture, CaptureBinding, Catalog, CollectionDef, Materialization, MaterializationBinding, Place,
};

pub(super) const SECTIONS: [&str; 4] = ["captures", "collections", "materializations", "tests"];

pub(crate) struct Model<'c> {
    pub catalog: &'c Catalog,
    pub captures: BTreeMap<&'c str, Capture<'c>>,
    pub collections: BTreeMap<&'c str, CollectionDef<'c>>,
    pub materializations: BTreeMap<&'c str, Materialization<'c>>,
    /// The names of all entities, of every kind.
    pub names: Vec<&'c str>,
    /// By collection: a task, and an index into its bindings.
    writers: HashMap<&'c str, Vec<(&'c str, usize)>>,
    readers: HashMap<&'c str, Vec<(&'c str, usize)>>,
    /// By collection: derivations and tests.
    other_readers: HashMap<&'c str, Vec<&'c str>>,
}

impl<'c> Model<'c> {
    pub fn of(catalog: &'c Catalog) -> Self {
        let section = |section: &'static str| {
            let written = catalog.specs.iter().flat_map(move |&file| {
                let place = Place::root(file).join(section);
                entries(catalog.get(&place)).map(move |(name, spec)| (name, place.join(name), spec))
            });
            written.filter(|(_, place, _)| !catalog.is_removed(place))
        };
        let mut model = Self {
            catalog,
            captures: tasks(catalog, section("captures"), CaptureBinding::new),
            collections: section("collections")
                .map(|(name, place, spec)| (name, CollectionDef::new(catalog, place, spec)))
                .collect(),
            materializations: tasks(
                catalog,
                section("materializations"),
                MaterializationBinding::new,
            ),
            names: SECTIONS.into_iter().flat_map(section).map(|(name, ..)| name).collect(),
            writers: HashMap::new(),
            readers: HashMap::new(),
            other_readers: HashMap::new(),
        };

        for (name, capture) in &model.captures {
            for (index, binding) in capture.bindings.iter().enumerate() {
                note(&mut model.writers, binding.target, (name, index));
            }
        }
        for (name, materialization) in &model.materializations {
            for (index, binding) in materialization.bindings.iter().enumerate() {
                note(&mut model.readers, binding.source, (name, index));
            }
        }
        for (name, collection) in &model.collections {
            for (_, transform) in items(&collection.spec["derive"]["transforms"]) {
                note(&mut model.other_readers, source_name(&transform["source"]), name);
            }
        }
        for (name, _, test) in section("tests") {
            for (_, step) in items(test.get("steps").unwrap_or(test)) {
                let step = step.get("ingest").unwrap_or(&step["verify"]);
                note(&mut model.other_readers, source_name(&step["collection"]), name);
            }
        }
        model
    }

    pub fn writers(
        &self,
        collection: &str,
    ) -> impl Iterator<Item = (&Capture<'c>, &CaptureBinding<'c>)> + use<'_, 'c> {
        let writers = self.writers.get(collection).into_iter().flatten();
        writers.map(|&(name, index)| (&self.captures[name], &self.captures[name].bindings[index]))
    }

    pub fn readers(
        &self,
        collection: &str,
    ) -> impl Iterator<Item = (&Materialization<'c>, &MaterializationBinding<'c>)> + use<'_, 'c>
    {
        let readers = self.readers.get(collection).into_iter().flatten();
        readers.map(|&(name, index)| {
            (&self.materializations[name], &self.materializations[name].bindings[index])
        })
    }

    pub fn other_readers(&self, collection: &str) -> &[&'c str] {
        self.other_readers.get(collection).map_or(&[], Vec::as_slice)
    }
}

fn tasks<'c, B>(
    catalog: &'c Catalog,
    section: impl Iterator<Item = (&'c str, Place, &'c Value)>,
    new: fn(Place, &'c Value, &'c Value) -> B,
) -> BTreeMap<&'c str, Task<'c, B>> {
    let task = |(name, place, spec)| {
        (name, Task { name, bindings: bindings(catalog, &place, new), place, spec })
    };
    section.map(task).collect()
}

fn bindings<'c, B>(
    catalog: &'c Catalog,
    task: &Place,
    new: fn(Place, &'c Value, &'c Value) -> B,
) -> Vec<B> {
    let list = task.join("bindings");
    let binding = |(place, spec): (Place, &'c Value)| {
        let resource = match &spec["resource"] {
            Value::String(_) => catalog.get(&catalog.follow(place.join("resource"))),
            inline => inline,
        };
        new(place, spec, resource)
    };
    let written = items(catalog.get(&list)).map(|(index, spec)| (list.join(index), spec));
    written.filter(|(place, _)| !catalog.is_removed(place)).map(binding).collect()
}

fn note<'c, T>(by_collection: &mut HashMap<&'c str, Vec<T>>, collection: Option<&'c str>, user: T) {
    if let Some(collection) = collection {
        by_collection.entry(collection).or_default().push(user);
    }
}
