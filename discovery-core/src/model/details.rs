//! What a backend reports about a table that passed the filters.

use std::sync::Arc;

use super::SqlType;
use super::structure::{Categories, Category, Reference, Size, Structure};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TableDetails {
    pub comment: Option<String>,
    /// In the table's own order.
    pub columns: Vec<Column>,
    /// The primary key and the unique indexes, fit to be a key or not, in any order.
    pub unique_keys: Vec<UniqueKey>,
    /// Why the login cannot read the table at all, and how to fix that.
    pub denial: Option<String>,
    /// The name of a hidden column that tells when each row was written, such as `xmin`.
    pub hidden_cursor: Option<&'static str>,
    /// Empty unless the discovery asked for it, as are the next two.
    pub structure: Structure,
    pub size: Size,
    pub referenced_by: Vec<Reference>,
}

impl TableDetails {
    /// Forgets all but these kinds of declaration.
    pub(crate) fn retain(&mut self, categories: Categories) {
        if !categories.has(Category::Comments) {
            self.comment = None;
            self.columns.iter_mut().for_each(|column| column.comment = None);
        }
        let Structure { kind, traits, constraints, properties, .. } = &mut self.structure;
        for traits in traits.values_mut() {
            traits.retain(categories);
        }
        constraints.retain(categories);
        properties.retain(kind.object_kind(), categories);
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    pub name: String,
    pub ty: Arc<ColumnType>,
    /// False only if the server guarantees that no row holds null.
    pub nullable: bool,
    /// Whether the server works out its values from other columns.
    pub is_generated: bool,
    pub exposure: Exposure,
    pub comment: Option<String>,
}

/// Whether a column can be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exposure {
    Readable,
    /// It can be read, but the server hides its true values from some or all logins. It is never
    /// part of a key.
    Protected(Protection),
    /// The login may read other columns but not this one. It stays in the schema, because change
    /// streams ignore column privileges, but cannot be part of a key.
    Unreadable,
    /// Its name has bytes with no form in Unicode, so its table is refused unless a filter removes it.
    Misnamed,
    /// A filter removed it.
    Excluded,
}

impl Exposure {
    /// Whether the login may get one stand-in for several different values.
    pub fn may_show_mask(self) -> bool {
        matches!(self, Self::Protected(Protection::Masked | Protection::MaybeMasked))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protection {
    /// The login gets masks in place of the values, though the server sorts and compares the true ones.
    Masked,
    /// It has a mask, which this login may see through for now.
    Unmasked,
    /// It is computed, in a table that has a masked column. It is masked too if it uses that column,
    /// which the catalog does not tell a plain reader.
    MaybeMasked,
    /// Only clients that have its encryption key can decrypt it. Its type is that of the ciphertext.
    Encrypted,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ColumnType {
    /// As the server spells it, with length, precision and scale.
    pub spelling: String,
    /// The engine's name for the type beneath any domains, aliases and arrays.
    pub base: String,
    pub sql: SqlType,
    /// The server's number for it, where another type could later take the same spelling.
    pub id: Option<u32>,
}

impl ColumnType {
    pub fn new(spelling: impl Into<String>, base: impl Into<String>, sql: SqlType) -> Self {
        Self { spelling: spelling.into(), base: base.into(), sql, id: None }
    }
}

/// A primary key or unique index, as declared.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UniqueKey {
    pub origin: KeyOrigin,
    /// In declared order, without columns that an index merely carries along.
    pub parts: Vec<KeyPart>,
    pub flaw: Option<KeyFlaw>,
}

/// Ordered by preference: the primary key, then indexes by name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum KeyOrigin {
    Primary,
    Index(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyPart {
    /// An index into [`TableDetails::columns`].
    Column(usize),
    /// An expression, or a column that the login cannot see.
    Opaque,
}

/// Why two rows may share a declared key after all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyFlaw {
    /// It is invalid, disabled or otherwise not checked for every write.
    NotEnforced,
    /// It covers only the rows that meet a condition.
    Partial,
}
