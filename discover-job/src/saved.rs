//! Reads what `discover` writes, in either JSON format, one binding at a time.

use std::fmt;
use std::io::Read;

use discovery_core::Binding;
use serde::Deserialize;
use serde::de::{self, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::{ColumnShape, Snapshot};

/// Of the document that holds saved bindings.
pub const FORMAT_VERSION: u32 = 1;

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("it ends early, as the output of a failed discovery does; discover again")]
    Truncated,
    #[error("it is empty; discover again, with --format json")]
    Empty,
    #[error("it has format version {0}, which is newer than this program; upgrade sql-discover")]
    TooNew(u32),
    /// Serde's own message would quote the file, which might be a configuration with a password.
    #[error(
        "line {0} is not what `sql-discover discover` writes; for a configuration, use --config"
    )]
    Foreign(usize),
    #[error(transparent)]
    Io(std::io::Error),
}

impl From<serde_json::Error> for ReadError {
    fn from(error: serde_json::Error) -> Self {
        match error.classify() {
            serde_json::error::Category::Eof => Self::Truncated,
            serde_json::error::Category::Io => Self::Io(error.into()),
            _ => Self::Foreign(error.line()),
        }
    }
}

impl Snapshot {
    pub fn read(input: impl Read) -> Result<Self, ReadError> {
        let mut snapshot = None;
        for (index, entry) in
            serde_json::Deserializer::from_reader(input).into_iter::<Entry>().enumerate()
        {
            match entry? {
                Entry { format_version: Some(version), .. } if version > FORMAT_VERSION => {
                    return Err(ReadError::TooNew(version));
                }
                Entry { bindings: Some(Bindings(whole)), .. } if index == 0 => {
                    snapshot = Some(whole)
                }
                binding => binding
                    .add_to(snapshot.get_or_insert_default())
                    .ok_or(ReadError::Foreign(index + 1))?,
            }
        }
        snapshot.ok_or(ReadError::Empty)
    }

    /// Goes by way of the saved form, so that a live side and a saved one cannot differ in reading.
    pub fn add(&mut self, binding: &Binding<'_>) -> Result<(), ReadError> {
        let entry: Entry = serde_json::from_slice(&serde_json::to_vec(binding)?)?;
        entry.add_to(self).ok_or(ReadError::Foreign(1))
    }
}

/// A top-level object: a whole document, or one binding.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    format_version: Option<u32>,
    bindings: Option<Bindings>,
    resource_path: Option<[String; 2]>,
    key: Option<Vec<String>>,
    document_schema: Option<DocumentSchema>,
}

impl Entry {
    /// `None` unless it is a binding, and its table's first.
    fn add_to(self, snapshot: &mut Snapshot) -> Option<()> {
        let Properties(properties) = self.document_schema?.properties;
        let columns =
            properties.into_iter().filter(|(name, _)| name != "_meta").map(|(name, schema)| {
                let (shape, nullable) = schema.into_shape();
                (name, shape, nullable)
            });
        snapshot.insert(self.resource_path?, &self.key?, columns).then_some(())
    }
}

#[derive(Deserialize)]
struct DocumentSchema {
    properties: Properties,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ColumnSchema {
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
    fn into_shape(self) -> (ColumnShape, bool) {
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

/// Folds each binding in as it is parsed.
struct Bindings(Snapshot);

impl<'de> Deserialize<'de> for Bindings {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self(Snapshot::default()))
    }
}

impl<'de> Visitor<'de> for Bindings {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of bindings")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut bindings: A) -> Result<Self, A::Error> {
        while let Some(binding) = bindings.next_element::<Entry>()? {
            binding.add_to(&mut self.0).ok_or_else(|| de::Error::custom("not a binding"))?;
        }
        Ok(self)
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
