//! How far a stream has been read. Hosts store it.

use std::collections::BTreeMap;

use discovery_core::DatabaseId;
use itertools::Itertools;
use row_reader::Bookmark;
use serde::Serialize;
use serde_json::{Value, json};

#[derive(Clone, Serialize)]
#[serde(untagged)]
#[expect(clippy::large_enum_variant, reason = "only one is held at a time")]
pub enum Position {
    Table(Bookmark),
    Merged {
        schemas: BTreeMap<String, Bookmark>,
        /// Whether a run has got through every schema.
        done: bool,
    },
}

impl Position {
    pub fn parse(saved: &Value) -> anyhow::Result<Self> {
        let Some(schemas) = saved["schemas"].as_object() else {
            return Bookmark::parse(saved).map(Self::Table);
        };
        let parse =
            |(schema, saved): (&String, _)| anyhow::Ok((schema.clone(), Bookmark::parse(saved)?));
        Ok(Self::Merged {
            schemas: schemas.iter().map(parse).try_collect()?,
            done: saved["done"] == true,
        })
    }

    /// What [`Self::parse`] and [`DatabaseId::of_position`] take.
    pub fn to_json(&self, database: &DatabaseId) -> Value {
        let mut saved = json!(self);
        saved["database"] = json!(database);
        saved
    }

    pub fn is_done(&self) -> bool {
        match self {
            Self::Table(bookmark) => bookmark.done,
            Self::Merged { done, .. } => *done,
        }
    }

    pub fn has_cursor(&self) -> bool {
        match self {
            Self::Table(bookmark) => bookmark.has_cursor(),
            Self::Merged { schemas, .. } => schemas.values().any(Bookmark::has_cursor),
        }
    }
}
