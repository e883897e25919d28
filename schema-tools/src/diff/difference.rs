//! One difference, with its verdict. Its fields are those of the JSON that programs read.

use discovery_core::TableName;
use serde::Serialize;
use serde_json::Value;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]

pub struct Difference {
    #[serde(flatten)]
    pub table: TableName,
    pub change: ChangeKind,
    pub column: Option<String>,
    /// The name of the index or the constraint, if one changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub old: Value,
    pub new: Value,
    pub breaking: bool,
    /// For people. It has text from the database, which is not escaped.
    #[serde(skip)]
    pub sentence: String,
}

/// The names are part of the format, and never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    TableAdded,
    TableRemoved,
    AccessLost,
    AccessGained,
    KindChanged,
    RowSecurityChanged,
    KeyChanged,
    CommentChanged,
    ColumnAdded,
    ColumnRemoved,
    ColumnRetyped,
    ColumnsReordered,
    NullabilityChanged,
    DefaultChanged,
    OnUpdateChanged,
    IdentityChanged,
    GeneratedChanged,
    CollationChanged,
    ProtectionChanged,
    LabelAdded,
    LabelRemoved,
    LabelsReordered,
    IndexAdded,
    IndexRemoved,
    IndexChanged,
    IndexRenamed,
    ForeignKeyAdded,
    ForeignKeyRemoved,
    ForeignKeyChanged,
    ForeignKeyRenamed,
    CheckAdded,
    CheckRemoved,
    CheckChanged,
    CheckRenamed,
}
