//! Fills a [`DatabaseShape`] from saved or live bindings.

use std::fmt;
use std::io::Read;

use flow_binding::{Binding, META};
use serde::Deserialize;
use serde::de::{
    Deserializer, MapAccess, Visitor, {self},
};

use super::DatabaseShape;
use super::column_schema::ColumnSchema;
use crate::saved::{
    Gather, MAX_COLUMNS, ReadError, Saved, {self},
};

impl DatabaseShape {
    pub fn read(input: impl Read) -> Result<Saved<Self>, ReadError> {
        saved::read(input)
    }

    /// It serializes the binding and parses that, so a live side is read exactly as a saved one is.
    pub fn add(&mut self, binding: &Binding) -> Result<(), ReadError> {
        let schema = serde_json::from_slice(&serde_json::to_vec(&binding.document_schema())?)?;
        self.gather(binding.resource_path().map(String::from), &binding.key(), schema);
        Ok(())
    }
}

impl Gather for DatabaseShape {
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
            if self.0.len() == MAX_COLUMNS {
                return Err(de::Error::custom("too many columns"));
            }
            self.0.push(property);
        }
        Ok(self)
    }
}
