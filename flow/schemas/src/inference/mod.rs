//! The narrowest schema, within coarse steps, that admits every document seen.

mod bounds;
mod fold;
mod schema;
mod shape;
mod widen;

use anyhow::ensure;
use serde_json::Value;
use sha2::{Digest, Sha256};

use self::shape::{Property, Shape};
use crate::Json;

const HASH_KEYWORD: &str = "x-schema-hash";
const VERSION_KEYWORD: &str = "x-inference-version";
const VERSION: u64 = 1;

/// The default has seen nothing, and admits nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Inference(Shape);

impl Inference {
    /// Whether a schema is one that [`Self::to_schema`] wrote.
    pub fn wrote(schema: &Value) -> bool {
        schema[VERSION_KEYWORD].is_u64()
    }

    /// Goes on from an earlier result, ours or Flow's.
    pub fn from_schema(schema: &Value) -> anyhow::Result<Self> {
        let version = schema[VERSION_KEYWORD].as_u64();
        ensure!(
            version.is_none_or(|version| version <= VERSION),
            "it was inferred by a newer version of this program; upgrade sql-discover"
        );
        ensure!(
            !schema["type"].is_null() || schema["not"].is_object() || schema == false,
            "it is not a schema with a type; give what `sql-discover infer` printed"
        );
        let mut shape = Shape::from_schema(schema, 0)?;
        shape.fold_to_limit();
        Ok(Self(shape))
    }

    /// Removes all limits from a top-level property, if it has been seen.
    pub fn admit_anything_at(&mut self, name: &str) {
        if let Some(property) =
            self.0.object.as_mut().and_then(|object| object.properties.get_mut(name))
        {
            property.shape = Shape::anything();
        }
    }

    /// Forgets all that was seen of the top-level properties with these names, even their presence.
    pub fn withhold(&mut self, is_withheld: impl Fn(&str) -> bool) {
        let properties = self.0.object.iter_mut().flat_map(|object| &mut object.properties);
        for (_, property) in properties.filter(|(name, _)| is_withheld(name)) {
            *property = Property { shape: Shape::anything(), is_required: false };
        }
    }

    /// Still admits the properties of this name, but as additional ones.
    pub fn forget_name(&mut self, name: &str) {
        self.0.fold_named(name);
    }

    pub fn widen(&mut self, document: &Json<'_>) {
        if self.0.widen(document, 0) > 0 {
            self.0.fold_to_limit();
        }
    }

    /// Admits what any of them does.
    pub fn merged(all: impl IntoIterator<Item = Self>) -> Self {
        let mut merged = Shape::default();
        all.into_iter().for_each(|other| merged.merge(other.0));
        merged.fold_to_limit();
        Self(merged)
    }

    /// The hash covers the keywords that constrain documents, and nothing else.
    pub fn to_schema(&self) -> Value {
        let mut schema = Value::from(self.0.to_schema());
        schema[HASH_KEYWORD] = hex::encode(Sha256::digest(schema.to_string())).into();
        schema[VERSION_KEYWORD] = VERSION.into();
        schema
    }
}
