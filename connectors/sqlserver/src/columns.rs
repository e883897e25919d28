//! One table's columns as this login gets them, from the catalog's rows about them.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use discovery_core::{Column, ColumnType, Exposure, Protection};

use crate::link::Row;
use crate::type_map::{self, TypeUse, Vector, family};
use crate::types::Types;

pub(crate) const COLUMNS: &str = include_str!("../sql/columns.sql");
/// Must run after [`COLUMNS`].
pub(crate) const MASKS: &str = include_str!("../sql/masked_columns.sql");
pub(crate) const UNREADABLE: &str = include_str!("../sql/unreadable_columns.sql");

#[derive(Default)]
pub(crate) struct Columns {
    by_id: BTreeMap<i32, Entry>,
    unreadable: HashSet<i32>,
    /// The server's reason, if this is a view that no longer compiles.
    pub breakage: Option<String>,
}

pub(crate) struct Entry {
    pub id: i32,
    pub column: Column,
    /// Empty for a type that has none.
    pub collation: String,
}

/// A column's type and collation, which every query for columns gives in the same places.
pub(crate) struct Typing {
    pub ty: ColumnType,
    pub collation: String,
}

impl Typing {
    pub fn decode(row: &Row, vector: Option<Vector>, types: &Types) -> anyhow::Result<Self> {
        let type_use = TypeUse {
            user_type_id: row.get(3)?,
            system_type_id: row.get(4)?,
            max_length: row.get(5)?,
            precision: row.get(6)?,
            scale: row.get(7)?,
            vector,
        };
        let collation = row.optional::<&str>(8)?.unwrap_or_default().into();
        Ok(Self { ty: types.resolve(&type_use), collation })
    }
}

impl Columns {
    pub fn add(&mut self, row: &Row, types: &Types) -> anyhow::Result<()> {
        let is_half_precision = row.optional::<i32>(13)? == Some(1);
        let vector = row.optional(12)?.map(|dimensions| Vector { dimensions, is_half_precision });
        let Typing { ty, collation } = Typing::decode(row, vector, types)?;
        let (ty, exposure) = match row.optional::<i32>(11)? {
            Some(_) => (type_map::ciphertext(&ty), Exposure::Protected(Protection::Encrypted)),
            None => (ty, Exposure::Readable),
        };
        let column = Column {
            name: row.get::<&str>(2)?.into(),
            ty: Arc::new(ty),
            nullable: row.flag(9)?,
            is_generated: row.flag(10)?,
            exposure,
            comment: None,
        };
        let id = row.get(1)?;
        self.by_id.insert(id, Entry { id, column, collation });
        Ok(())
    }

    pub fn add_mask(&mut self, row: &Row) -> anyhow::Result<()> {
        let Some(Entry { column, .. }) = self.by_id.get_mut(&row.get(1)?) else { return Ok(()) };
        if row.flag(2)? {
            column.exposure = Exposure::Protected(Protection::Unmasked);
            return Ok(());
        }
        column.exposure = Exposure::Protected(Protection::Masked);
        // Only the default mask is documented to fit the column.
        column.ty = Arc::new(type_map::without_limit(&column.ty));
        for entry in self.by_id.values_mut() {
            if entry.column.is_generated && entry.column.exposure == Exposure::Readable {
                entry.column.exposure = Exposure::Protected(Protection::MaybeMasked);
            }
        }
        Ok(())
    }

    pub fn add_unreadable(&mut self, row: &Row) -> anyhow::Result<()> {
        self.unreadable.insert(row.get(1)?);
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.by_id.is_empty()
    }

    pub fn readable_names(&self) -> impl Iterator<Item = &str> {
        let readable = self.by_id.iter().filter(|(id, _)| !self.unreadable.contains(id));
        readable.map(|(_, entry)| entry.column.name.as_str())
    }

    /// Why the table cannot be read at all, and how to fix that.
    pub fn denial(&self) -> Option<String> {
        if let Some(reason) = &self.breakage {
            return Some(format!("{}; repair the view", reason.trim_end_matches('.')));
        }
        self.readable_names().next().is_none().then(|| "the login needs SELECT on it".into())
    }

    /// Replaces what the catalog says of a view's column with what a query on it returns.
    pub fn retype(&mut self, name: &str, Typing { ty, collation }: Typing) {
        let Some(entry) = self.by_id.values_mut().find(|entry| entry.column.name == name) else {
            return;
        };
        // The server may describe these as it sends them to a client that does not know them.
        let is_disguised = entry.column.exposure == Exposure::Protected(Protection::Encrypted)
            || matches!(
                (family(&entry.column.ty), ty.base.as_str()),
                ("json" | "vector", "varchar(max)" | "nvarchar(max)" | "vector")
            );
        if !is_disguised {
            (entry.column.ty, entry.collation) = (Arc::new(ty), collation);
        }
    }

    pub fn forget_lengths(&mut self) {
        for Entry { column, .. } in self.by_id.values_mut() {
            column.ty = Arc::new(type_map::without_limit(&column.ty));
        }
    }

    /// Each column with its id, in the table's order.
    pub fn finish(mut self) -> BTreeMap<i32, Entry> {
        // A table that cannot be read at all is described as it would be after a grant.
        if self.readable_names().next().is_some() {
            for (_, entry) in self.by_id.iter_mut().filter(|(id, _)| self.unreadable.contains(id)) {
                entry.column.exposure = Exposure::Unreadable;
            }
        }
        self.by_id
    }
}
