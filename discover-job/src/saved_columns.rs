//! Reads the columns of a saved schema into a [`Snapshot`].

use std::fmt;
use std::io::Read;

use discovery_core::{Binding, META};
use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};

use crate::saved::{self, Gather};
use crate::{ColumnShape, ReadError, Snapshot};

impl Snapshot {
    pub fn read(input: impl Read) -> Result<Self, ReadError> {
        saved::read(input)
    }

    /// Goes by way of the saved form, so that a live side and a saved one cannot differ in reading.
    pub fn add(&mut self, binding: &Binding<'_>) -> Result<(), ReadError> {
        let schema = serde_json::from_slice(&serde_json::to_vec(&binding.document_schema())?)?;
        self.gather(binding.resource_path().map(String::from), &binding.key(), schema);
        Ok(())
    }
}

impl Gather for Snapshot {
    type Schema = DocumentSchema;

    fn gather(&mut self, path: [String; 2], key: &[String], schema: DocumentSchema) -> bool {
        let columns = schema.properties.0.into_iter().filter(|(name, _)| name != META).map(
            |(name, schema)| {
                let (shape, nullable) = schema.into_shape();
                (name, shape, nullable)
            },
        );
        self.insert(path, key, columns)
    }
}

#[derive(Deserialize)]
pub(crate) struct DocumentSchema {
    properties: Properties,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ColumnSchema {
    #[serde(rename = "x-source-type", default)]
    source_type: String,
    r#type: Option<Types>,
    format: Option<String>,
    content_encoding: Option<String>,
    max_length: Option<u64>,
    items: Option<Box<ColumnSchema>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Types {
    One(String),
    Many(Vec<String>),
}

impl ColumnSchema {
    /// Also returns whether null is allowed, as it always is where there is no type.
    pub fn into_shape(self) -> (ColumnShape, bool) {
        let Self { source_type, r#type, format, content_encoding, max_length, items } = self;
        let mut types = match r#type {
            None => Vec::new(),
            Some(Types::One(name)) => vec![name],
            Some(Types::Many(names)) => names,
        };
        let nullable = types.is_empty() || types.iter().any(|name| name == "null");
        types.retain(|name| name != "null");
        types.sort_unstable();
        let items = items.map(|items| Box::new(items.into_shape().0));
        (ColumnShape { source_type, types, format, content_encoding, max_length, items }, nullable)
    }
}

/// Keeps columns in their order.
struct Properties(Vec<(String, ColumnSchema)>);

impl<'de> Deserialize<'de> for Properties {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Properties {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the properties of a schema")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut properties: A) -> Result<Self, A::Error> {
        while let Some(property) = properties.next_entry()? {
            self.0.push(property);
        }
        Ok(self)
    }
}
