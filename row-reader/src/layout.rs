//! Where each value goes in a document. Columns are given by their index in the table.

use std::collections::HashMap;
use std::io;
use std::path::Path;

use discovery_core::backend::{Cell, ScratchFile, Slices};
use discovery_core::{ColumnType, Table, TableName, Tenancy};
use serde_json::Value;

use crate::json::Style;

pub struct Layout<'a> {
    /// Only the columns named here are read, besides any that paging needs.
    pub properties: Vec<Property<'a>>,
    /// The columns that the caller uses as its key. Their values are written exactly, or refused.
    pub key: &'a [usize],
    pub metadata: Option<Metadata<'a>>,
    pub style: fn(&ColumnType) -> Style,
    /// If there is one, a document is not JSON but the packed values of its properties, one after another.
    pub packer: Option<&'a dyn Packer>,
}

/// Writes values in a form of the sink's own, which saves spelling them and parsing them again.
pub trait Packer: Send + Sync {
    /// Appends the value of the property at an index, and returns whether that is exact.
    fn pack(
        &self,
        property: usize,
        value: &Cell<'_>,
        document: &mut Vec<u8>,
    ) -> anyhow::Result<bool>;

    /// Appends the same bytes, for a row that is too large for memory.
    fn pack_slices(
        &self,
        property: usize,
        value: &Slices<'_>,
        document: &mut ScratchFile,
    ) -> anyhow::Result<bool>;

    /// Where such a row waits.
    fn scratch_folder(&self) -> &Path;
}

impl<'a> Layout<'a> {
    /// Each readable column under its own name, and nothing else.
    pub fn plain(table: &'a Table) -> Self {
        let properties = table.readable_columns().map(|(index, column)| Property {
            name: &column.name,
            content: Content::Column(index),
        });
        let key = table.key.as_ref().map_or(&[][..], |key| &key.columns);
        let style = |_: &ColumnType| Style::default();
        Self { properties: properties.collect(), key, metadata: None, style, packer: None }
    }

    /// The index in the table of each column that it holds.
    pub(crate) fn columns(&self) -> Vec<usize> {
        let mut columns = Vec::new();
        self.properties.iter().for_each(|property| property.add_columns_to(&mut columns));
        columns
    }

    /// Makes it the layout of a member's rows within a logical table, of which these columns are wanted.
    /// It has the member's tenant, and null for each column that the member lacks.
    #[must_use]
    pub fn within_logical(
        self,
        member: &TableName,
        tenancy: Tenancy,
        columns: impl Iterator<Item = &'a str>,
    ) -> Self {
        let mut own: HashMap<_, _> =
            self.properties.into_iter().map(|it| (it.name, it.content)).collect();
        own.insert(
            tenancy.source_column(),
            Content::Constant(Value::from(&**tenancy.tenant(member))),
        );
        let property = |name| Property {
            name,
            content: own.remove(name).unwrap_or(Content::Constant(Value::Null)),
        };
        Self { properties: columns.map(property).collect(), ..self }
    }
}

/// A last property, whose value the caller writes.
pub struct Metadata<'a> {
    pub name: &'a str,
    pub write: Box<WriteMetadata<'a>>,
}

/// Takes the row's number, counted from zero, and appends one JSON value.
type WriteMetadata<'a> = dyn Fn(u64, &mut Vec<u8>) -> io::Result<()> + Send + Sync + 'a;

pub struct Property<'a> {
    pub name: &'a str,
    pub content: Content<'a>,
}

pub enum Content<'a> {
    Column(usize),
    Object(Vec<Property<'a>>),
    /// The same in every row.
    Constant(Value),
}

impl Property<'_> {
    /// Whether the column is this property, or inside it.
    pub fn holds(&self, column: usize) -> bool {
        match &self.content {
            Content::Column(index) => *index == column,
            Content::Object(properties) => properties.iter().any(|inner| inner.holds(column)),
            Content::Constant(_) => false,
        }
    }

    fn add_columns_to(&self, columns: &mut Vec<usize>) {
        match &self.content {
            Content::Column(index) => columns.push(*index),
            Content::Object(inner) => inner.iter().for_each(|it| it.add_columns_to(columns)),
            Content::Constant(_) => {}
        }
    }
}
