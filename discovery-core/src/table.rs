//! What a listing knows of a table: its name, and the few facts that filters need.

use std::fmt;
use std::sync::Arc;

/// A table's exact name. Names order by the bytes of the schema, then of the table.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TableName {
    /// Shared between the tables of a schema, since every name is held in memory.
    pub schema: Arc<str>,
    pub table: Box<str>,
}

impl TableName {
    pub fn new(schema: impl Into<Arc<str>>, table: impl Into<Box<str>>) -> Self {
        Self { schema: schema.into(), table: table.into() }
    }
}

/// Shows `schema.table`, quoting and escaping any part that could mislead a reader or a terminal.
impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn part(f: &mut fmt::Formatter<'_>, name: &str) -> fmt::Result {
            let is_plain = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '$');
            if !name.is_empty() && name.chars().all(is_plain) {
                f.write_str(name)
            } else {
                write!(f, "{name:?}")
            }
        }
        part(f, &self.schema)?;
        f.write_str(".")?;
        part(f, &self.table)
    }
}

/// One entry of a listing. Backends state these facts; the filter decides what follows from them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListedTable {
    pub name: TableName,
    /// The engine's own identifier, or zero on engines that have only names.
    pub id: u32,
    pub kind: Kind,
    pub owner: Owner,
    pub replication: Replication,
}

impl ListedTable {
    /// An ordinary table, which nothing but the user's filters would leave out.
    pub fn new(name: TableName, id: u32) -> Self {
        Self { name, id, kind: Kind::Table, owner: Owner::User, replication: Replication::Ready }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Table,
    /// A view or a materialized view.
    View,
    /// A partition whose root stands for it.
    Partition,
    /// A partitioned table whose partitions stand for it.
    PartitionedParent,
    Temporary,
    Unlogged,
    Foreign,
}

/// Whose data a table holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    User,
    /// The table is in a schema that the server or an extension keeps for itself.
    SystemSchema,
    /// The table is part of an extension, in a schema of the user's.
    Extension,
    /// The server or its tools keep the table, in a schema of the user's.
    System,
    /// Flow keeps the table, under a name that is particular to the engine.
    Flow,
}

/// Whether a table meets the endpoint's conditions for change capture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Replication {
    /// It does, or the endpoint sets none.
    Ready,
    Unpublished,
    CdcNotEnabled,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn odd_names_are_quoted_and_escaped() {
        assert_eq!(TableName::new("public", "заказ_1").to_string(), "public.заказ_1");
        assert_eq!(TableName::new("a.b", "\x1b[2J\n").to_string(), r#""a.b"."\u{1b}[2J\n""#);
    }
}
