//! The entities of a catalog, and who writes and reads each collection.

use std::collections::{BTreeMap, HashMap};

use discovery_core::settings::as_flag;
use discovery_core::{Projections, TableName};
use serde_json::Value;

use super::{Catalog, Place};
use crate::yaml::is_removed;

pub(super) const SECTIONS: [&str; 4] = ["captures", "collections", "materializations", "tests"];

pub(crate) struct Model<'c> {
    pub catalog: &'c Catalog,
    pub captures: BTreeMap<&'c str, Capture<'c>>,
    pub collections: BTreeMap<&'c str, CollectionDef<'c>>,
    pub materializations: BTreeMap<&'c str, Materialization<'c>>,
    /// Of every kind of entity.
    pub names: Vec<&'c str>,
    /// By collection: a task, and a position among its bindings.
    writers: HashMap<&'c str, Vec<(&'c str, usize)>>,
    readers: HashMap<&'c str, Vec<(&'c str, usize)>>,
    /// By collection: derivations and tests.
    other_readers: HashMap<&'c str, Vec<&'c str>>,
}

pub(crate) struct Capture<'c> {
    pub name: &'c str,
    pub place: Place,
    pub spec: &'c Value,
    pub bindings: Vec<CaptureBinding<'c>>,
}

pub(crate) struct CaptureBinding<'c> {
    pub place: Place,
    pub spec: &'c Value,
    pub resource: &'c Value,
    pub table: Option<TableName>,
    pub target: Option<&'c str>,
    pub is_enabled: bool,
}

pub(crate) struct CollectionDef<'c> {
    pub place: Place,
    pub spec: &'c Value,
    /// Of `writeSchema`, or else `schema`.
    pub write_place: Place,
    pub write_schema: &'c Value,
    pub read_place: Option<Place>,
}

pub(crate) struct Materialization<'c> {
    pub name: &'c str,
    pub place: Place,
    pub spec: &'c Value,
    pub bindings: Vec<MaterializationBinding<'c>>,
}

pub(crate) struct MaterializationBinding<'c> {
    pub place: Place,
    pub spec: &'c Value,
    pub resource: &'c Value,
    pub source: Option<&'c str>,
    pub is_enabled: bool,
}

impl<'c> Model<'c> {
    pub fn of(catalog: &'c Catalog) -> Self {
        let section = |section: &'static str| {
            catalog.specs.iter().flat_map(move |&file| {
                let place = Place::root(file).join(section);
                entries(catalog.get(&place)).map(move |(name, spec)| (name, place.join(name), spec))
            })
        };
        let captures = section("captures").map(|(name, place, spec)| {
            (
                name,
                Capture {
                    name,
                    bindings: bindings(catalog, &place, CaptureBinding::new),
                    place,
                    spec,
                },
            )
        });
        let materializations = section("materializations").map(|(name, place, spec)| {
            (
                name,
                Materialization {
                    name,
                    bindings: bindings(catalog, &place, MaterializationBinding::new),
                    place,
                    spec,
                },
            )
        });
        let mut model = Self {
            catalog,
            captures: captures.collect(),
            collections: section("collections")
                .map(|(name, place, spec)| (name, CollectionDef::new(catalog, place, spec)))
                .collect(),
            materializations: materializations.collect(),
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

impl<'c> Capture<'c> {
    pub fn targets(&self) -> impl Iterator<Item = &'c str> {
        self.bindings.iter().filter_map(|binding| binding.target)
    }

    pub fn discovers_itself(&self) -> bool {
        self.spec["autoDiscover"].is_object()
    }

    pub fn adds_enabled_bindings(&self) -> bool {
        is_set(&self.spec["autoDiscover"]["addNewBindings"])
    }

    pub fn evolves_collections(&self) -> bool {
        let spellings = ["evolveIncompatibleCollections", "reCreateIncompatibleCollections"];
        spellings.iter().any(|setting| is_set(&self.spec["autoDiscover"][setting]))
    }

    /// What the names of its collections start with.
    pub fn prefix(&self) -> &str {
        self.name.rfind('/').map_or("", |slash| &self.name[..=slash])
    }
}

impl<'c> CaptureBinding<'c> {
    fn new(place: Place, spec: &'c Value, resource: &'c Value) -> Self {
        let text = |value: &Value| match value {
            Value::String(text) => Some(text.clone()),
            Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
            _ => None,
        };
        let (schema, table) = match &resource["_meta"]["path"] {
            Value::Array(path) if path.len() == 2 => (&path[0], &path[1]),
            _ => (&resource["namespace"], &resource["stream"]),
        };
        let table =
            text(schema).zip(text(table)).map(|(schema, table)| TableName::new(schema, table));
        let target = spec["target"].as_str();
        Self {
            place,
            spec,
            resource,
            table,
            target,
            is_enabled: target.is_some() && !is_set(&spec["disable"]),
        }
    }

    pub fn fields(&self) -> anyhow::Result<Projections> {
        let fields = serde_json::from_value::<Option<_>>(self.resource["fields"].clone());
        fields
            .map(Option::unwrap_or_default)
            .map_err(|_| anyhow::anyhow!("fields must map column names to JSON pointers"))
    }
}

impl<'c> CollectionDef<'c> {
    fn new(catalog: &'c Catalog, place: Place, spec: &'c Value) -> Self {
        let schema_at = |key| spec.get(key).map(|_| catalog.follow(place.join(key)));
        let write_place =
            schema_at("writeSchema").unwrap_or_else(|| catalog.follow(place.join("schema")));
        Self {
            write_schema: catalog.get(&write_place),
            write_place,
            read_place: schema_at("readSchema"),
            place,
            spec,
        }
    }

    pub fn key(&self) -> Vec<String> {
        items(&self.spec["key"])
            .filter_map(|(_, pointer)| pointer.as_str().map(String::from))
            .collect()
    }

    /// Each field, its location, and whether it is a partition.
    pub fn projections(&self) -> impl Iterator<Item = (&'c str, &'c str, bool)> + use<'c> {
        entries(&self.spec["projections"]).filter_map(|(field, projection)| {
            let location = projection.as_str().or(projection["location"].as_str())?;
            Some((field, location, is_set(&projection["partition"])))
        })
    }

    /// As a capture would be told of it.
    pub fn as_target(&self) -> discovery_core::Collection {
        let projections: Projections = self
            .projections()
            .map(|(field, location, _)| (field.into(), location.into()))
            .collect();
        // Only projections need the schema, and copying each would be slow.
        let schema = if projections.is_empty() { Value::Null } else { self.write_schema.clone() };
        discovery_core::Collection { schema, key: self.key(), projections }
    }
}

impl<'c> Materialization<'c> {
    /// The name of a capture, or a mapping with more settings.
    pub fn link(&self) -> &'c Value {
        self.spec.get("source").unwrap_or(&self.spec["sourceCapture"])
    }

    pub fn followed_capture(&self) -> Option<&'c str> {
        self.link().as_str().or(self.link()["capture"].as_str())
    }
}

impl<'c> MaterializationBinding<'c> {
    fn new(place: Place, spec: &'c Value, resource: &'c Value) -> Self {
        let is_enabled = !resource.is_null() && !is_set(&spec["disable"]);
        Self { place, spec, resource, source: source_name(&spec["source"]), is_enabled }
    }
}

fn bindings<'c, B>(
    catalog: &'c Catalog,
    task: &Place,
    new: fn(Place, &'c Value, &'c Value) -> B,
) -> Vec<B> {
    let list = task.join("bindings");
    let binding = |(index, spec): (usize, &'c Value)| {
        let place = list.join(index);
        let resource = match &spec["resource"] {
            Value::String(_) => catalog.get(&catalog.follow(place.join("resource"))),
            inline => inline,
        };
        new(place, spec, resource)
    };
    items(catalog.get(&list)).map(binding).collect()
}

fn note<'c, T>(by_collection: &mut HashMap<&'c str, Vec<T>>, collection: Option<&'c str>, user: T) {
    if let Some(collection) = collection {
        by_collection.entry(collection).or_default().push(user);
    }
}

fn source_name(source: &Value) -> Option<&str> {
    source.as_str().or(source["name"].as_str())
}

/// Takes `yes` too, so that a binding that was meant to be disabled is never treated as enabled.
pub(crate) fn is_set(flag: &Value) -> bool {
    flag.as_bool().or_else(|| as_flag(flag.as_str()?)).unwrap_or_default()
}

pub(super) fn entries(mapping: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let entries = mapping.as_object().into_iter().flatten();
    entries.filter(|(_, value)| !is_removed(value)).map(|(key, value)| (key.as_str(), value))
}

pub(super) fn items(list: &Value) -> impl Iterator<Item = (usize, &Value)> {
    list.as_array().into_iter().flatten().enumerate().filter(|(_, item)| !is_removed(item))
}
