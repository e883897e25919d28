//! A binding: one table's name, key and schema.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;
use serde::ser::SerializeMap;

use crate::document_schema::DocumentSchema;
use crate::envelope::{META, is_origin};
use crate::key::Key;
use crate::{
    Column, Envelope, Exposure, KeyKind, Kind, ListedTable, Pointer, TableDetails, TableName,
};

/// Flow projects a field of this name itself, and refuses a collection that also declares one.
pub(crate) const FLOW_PUBLISHED_AT: &str = "flow_published_at";

/// The most that Flow allows in a task, disabled ones included.
pub const MAX_BINDINGS: usize = 10_000;
/// The `mode` of a resource whose table has no usable key.
pub const NO_KEY: &str = "Without Primary Key";

#[derive(Clone)]
pub struct Binding<'e> {
    recommended_name: String,
    table: TableName,
    pub(crate) details: TableDetails,
    pub(crate) key: Key,
    pub(crate) envelope: &'e Envelope,
    /// The property that stands for a column named `_meta`, if there is one.
    meta_alias: Option<String>,
    /// The columns that projections put elsewhere, by position.
    pub(crate) moved: BTreeMap<usize, Pointer>,
}

/// The table that a binding reads, in the form that Flow stores.
#[derive(Serialize)]
pub struct Resource<'a> {
    namespace: &'a str,
    stream: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    mode: Option<&'static str>,
}

impl<'e> Binding<'e> {
    pub fn new(
        recommended_name: String,
        table: ListedTable,
        mut details: TableDetails,
        envelope: &'e Envelope,
    ) -> Self {
        if table.kind == Kind::View {
            // A server's word on this is a guess, which outer joins and later DDL can make wrong.
            details.columns.iter_mut().for_each(|column| column.nullable = true);
        }
        let key = Key::choose(&details);
        let meta_alias = meta_alias(&details.columns);
        Self {
            recommended_name,
            table: table.name,
            details,
            key,
            envelope,
            meta_alias,
            moved: BTreeMap::new(),
        }
    }

    pub fn recommended_name(&self) -> &str {
        &self.recommended_name
    }

    pub fn table(&self) -> &TableName {
        &self.table
    }

    pub fn details(&self) -> &TableDetails {
        &self.details
    }

    pub fn resource(&self) -> Resource<'_> {
        Resource {
            namespace: &self.table.schema,
            stream: &self.table.table,
            mode: (self.key.kind == KeyKind::Position).then_some(NO_KEY),
        }
    }

    pub fn resource_path(&self) -> [&str; 2] {
        [&self.table.schema, &self.table.table]
    }

    pub fn key_kind(&self) -> KeyKind {
        self.key.kind
    }

    /// Flow keeps a collection's existing key rather than replace it with a fallback.
    pub fn has_fallback_key(&self) -> bool {
        self.key.kind != KeyKind::Primary
    }

    /// The key, as JSON pointers.
    pub fn key(&self) -> Vec<String> {
        if self.key.kind == KeyKind::Position {
            return self.envelope.position_key.iter().map(|&pointer| pointer.to_owned()).collect();
        }
        self.key.columns.iter().map(|&position| self.location(position).to_string()).collect()
    }

    /// Takes an existing key in place of the chosen one, if no two rows can share it. Returns whether it did.
    pub fn keep_key(&mut self, pointers: &[String]) -> bool {
        // Where tables share a collection, a key may also tell them apart.
        let pointers = pointers.iter().filter(|pointer| !is_origin(pointer)).collect_vec();
        let column_at = |pointer: &&String| {
            let pointer: Pointer = pointer.parse().ok()?;
            self.columns()
                .map(|(position, _)| position)
                .find(|&position| self.location(position) == pointer)
        };
        let key = if pointers.iter().map(|pointer| pointer.as_str()).eq(self
            .envelope
            .position_key
            .iter()
            .copied())
        {
            Some(Key { kind: KeyKind::Position, columns: Vec::new() })
        } else {
            let columns: Option<_> = pointers.iter().map(column_at).collect();
            columns.and_then(|columns| Key::guaranteed(&self.details, columns))
        };
        key.map(|key| self.key = key).is_some()
    }

    /// Takes a collection's key, guaranteed or not, since that decides how its values are written.
    /// Returns a part of it that no document would have, if there is one.
    pub fn impose_key<'k>(&mut self, pointers: &'k [String]) -> Option<&'k String> {
        let holder = |pointer: &String| {
            let pointer: Pointer = pointer.parse().ok()?;
            let mut positions = self.readable_columns().map(|(position, _)| position);
            positions.find(|&position| self.location(position).contains(&pointer))
        };
        let unfilled = pointers
            .iter()
            .find(|pointer| !pointer.starts_with("/_meta/") && holder(pointer).is_none());
        self.key.columns = pointers.iter().filter_map(holder).collect();
        unfilled
    }

    /// The names of the key's columns in a document.
    pub fn key_properties(&self) -> impl Iterator<Item = &str> {
        self.key.columns.iter().map(|&position| self.property_name(&self.details.columns[position]))
    }

    /// The columns that the schema declares, with their positions in the table.
    pub fn columns(&self) -> impl Iterator<Item = (usize, &Column)> {
        let columns = self.details.columns.iter().enumerate();
        columns.filter(|(_, column)| column.exposure != Exposure::Excluded)
    }

    pub(crate) fn readable_columns(&self) -> impl Iterator<Item = (usize, &Column)> {
        self.columns().filter(|(_, column)| column.exposure == Exposure::Readable)
    }

    pub(crate) fn location(&self, position: usize) -> Pointer {
        let own_place =
            || Pointer::to_property(self.property_name(&self.details.columns[position]));
        self.moved.get(&position).cloned().unwrap_or_else(own_place)
    }

    pub fn document_schema(&self) -> impl Serialize {
        DocumentSchema(self)
    }

    /// Whether capturing the table would fail as things stand.
    pub fn is_disabled(&self) -> bool {
        self.details.denial.is_some() || self.has_reserved_column()
    }

    /// What the user should be told about this binding, as a predicate of the table's name.
    pub fn caveat(&self) -> Option<String> {
        if let Some(denial) = &self.details.denial {
            return Some(format!("is disabled, because it cannot be read: {denial}"));
        }
        if self.has_reserved_column() {
            return Some(format!(
                "is disabled, because Flow reserves the name of its column {FLOW_PUBLISHED_AT}; \
                 rename the column, or add it to exclude_column_patterns"
            ));
        }
        let unreadable = self
            .columns()
            .filter(|(_, column)| column.exposure == Exposure::Unreadable)
            .map(|(_, column)| format!("{:?}", column.name))
            .join(", ");
        (!unreadable.is_empty()).then(|| {
            format!(
                "has columns that this login cannot read ({unreadable}); \
                 grant SELECT on them, or add them to exclude_column_patterns"
            )
        })
    }

    pub(crate) fn property_name<'a>(&'a self, column: &'a Column) -> &'a str {
        self.meta_alias.as_deref().filter(|_| column.name == META).unwrap_or(&column.name)
    }

    fn has_reserved_column(&self) -> bool {
        self.columns().any(|(position, column)| {
            column.name == FLOW_PUBLISHED_AT && !self.moved.contains_key(&position)
        })
    }
}

/// The form that both saved files and Flow's JSON codec use. False flags are left out.
impl Serialize for Binding<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("recommendedName", &self.recommended_name)?;
        map.serialize_entry("resourceConfig", &self.resource())?;
        map.serialize_entry("resourcePath", &self.resource_path())?;
        map.serialize_entry("key", &self.key())?;
        if self.has_fallback_key() {
            map.serialize_entry("isFallbackKey", &true)?;
        }
        if self.is_disabled() {
            map.serialize_entry("disable", &true)?;
        }
        map.serialize_entry("documentSchema", &self.document_schema())?;
        map.end()
    }
}

/// `_meta_`, with further underscores for as long as a real column has that name.
fn meta_alias(columns: &[Column]) -> Option<String> {
    let is_taken = |name: &str| columns.iter().any(|column| column.name == name);
    is_taken(META).then(|| {
        let mut alias = META.to_owned();
        while is_taken(&alias) {
            alias.push('_');
        }
        alias
    })
}
