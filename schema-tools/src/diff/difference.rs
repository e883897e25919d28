//! One difference, with its verdict. Its fields are those of the JSON that programs read.

use discovery_core::TableName;
use serde::Serialize;
use serde_json::Value;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[must_use]
pub struct Difference {
    #[serde(flatten)]
    pub table: TableName,
    pub change: ChangeKind,
    pub column: Option<String>,
    /// Of an index or a constraint.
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

impl Difference {
    pub fn new(table: &TableName, change: ChangeKind, sentence: impl Into<String>) -> Self {
        Self {
            table: table.clone(),
            change,
            column: None,
            name: None,
            old: Value::Null,
            new: Value::Null,
            breaking: false,
            sentence: sentence.into(),
        }
    }

    /// `ability` is what the login could or can do, as in "read it".
    pub fn of_access(table: &TableName, is_lost: bool, ability: &str) -> Self {
        let (change, when) = if is_lost {
            (ChangeKind::AccessLost, "no longer")
        } else {
            (ChangeKind::AccessGained, "now")
        };
        Self::new(table, change, format!("this login can {when} {ability}")).breaking_if(is_lost)
    }

    /// Also puts the column's name at the start of the sentence.
    pub fn in_column(self, column: &str) -> Self {
        let sentence = format!("column {column} {}", self.sentence);
        Self { column: Some(column.into()), sentence, ..self }
    }

    pub fn between(self, old: impl Serialize, new: impl Serialize) -> Self {
        Self { old: serde_json::json!(old), new: serde_json::json!(new), ..self }
    }

    pub fn breaking_if(self, breaking: bool) -> Self {
        Self { breaking, ..self }
    }
}
