//! Places in a catalog, and edits at them.

use std::sync::Arc;

use serde_json::Value;

/// A value in one of the files, by the keys and indexes that lead to it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    pub(super) file: usize,
    pub(super) path: Vec<String>,
}

impl Place {
    pub(super) fn root(file: usize) -> Self {
        Self { file, path: Vec::new() }
    }

    pub fn join(&self, step: impl std::fmt::Display) -> Self {
        Self {
            file: self.file,
            path: self.path.iter().cloned().chain([step.to_string()]).collect(),
        }
    }

    /// Where a collection of this name belongs, in the same file.
    pub fn collection_nearby(&self, name: &str) -> Self {
        Self::root(self.file).join("collections").join(name)
    }
}

/// No edit moves an entry, so places stay valid.
#[derive(Debug)]
pub(crate) enum Edit {
    /// Makes the mappings on the way, where there are none.
    Set(Place, Value),
    Append(Place, Value),
    /// Puts a new collection in the file of `near`, or in one of the files that this has been split into.
    AddCollection {
        near: Place,
        name: String,
        /// The schema of its table in the database.
        schema: Arc<str>,
        spec: Value,
    },
    Remove(Place),
    /// Gives an entry of a mapping another key.
    Rename {
        parent: Place,
        old: &'static str,
        new: &'static str,
    },
}

impl Edit {
    /// Raises the `backfill` counter of a binding, which makes Flow load it again.
    pub fn backfill(place: &Place, binding: &Value) -> Self {
        let count = binding["backfill"].as_u64().unwrap_or_default();
        Self::Set(place.join("backfill"), count.saturating_add(1).into())
    }
}
