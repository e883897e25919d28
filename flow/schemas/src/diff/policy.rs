//! Whether a SQL destination of Flow's can follow a change without being loaded afresh.

use discovery_core::backend::SqlDialect;
use flow_binding::value_schema;
use schema_tools::description::Column;
use schema_tools::diff::{Change, ColumnChange, Policy, TableChange, Verdict};
use serde_json::json;

use super::ColumnShape;
use super::column_schema::UNTYPED;

pub const FLOW: Policy = Policy {
    judge: |change| is_breaking(change).map(Verdict::breaking_if),
    legend: Some(
        "These are Flow's rules: a change is breaking if a destination must be loaded afresh. For \
         what can break an application, use --policy strict.",
    ),
};

/// It reports only what bindings show. A destination adds columns, keeps removed ones as nullable, and
/// keeps a removed table. Only key columns are ever required there.
fn is_breaking(change: Change<'_>) -> Option<bool> {
    let (tables, change) = match change {
        Change::Within(tables, change) => (tables, change),
        Change::Object(_) => return None,
        _ => return Some(false),
    };
    let (old, new, change) = match change {
        TableChange::Key => return Some(true),
        TableChange::ColumnAdded(_) | TableChange::ColumnRemoved(_) => return Some(false),
        TableChange::Column { old, new, change } => (old, new, change),
        _ => return None,
    };
    let [before, after] =
        [document_type(old, tables.equivalence.old), document_type(new, tables.equivalence.new)];
    match change {
        ColumnChange::Type => Some(!Storage::of(&before).can_become(Storage::of(&after))),
        // An untyped schema does not say whether its column can be null.
        ColumnChange::Nullability => (before != UNTYPED && after != UNTYPED).then_some(false),
        // Bindings show labels only where they are part of the type's spelling.
        ColumnChange::LabelAdded(_) | ColumnChange::LabelRemoved(_) | ColumnChange::LabelOrder => {
            (old.source_type != new.source_type && new.source_type.ends_with("')")).then_some(false)
        }
        _ => None,
    }
}

/// A column of a baseline has the type that a discovery would give it.
fn document_type(column: &Column, dialect: &SqlDialect) -> String {
    let discover = || ColumnShape::of(&json!(value_schema(&column.sql_type(dialect)))).to_string();
    column.document_type.clone().unwrap_or_else(discover)
}

impl ColumnShape {
    /// Whether a destination can turn its column into one for the new shape.
    pub fn can_become(&self, new: &Self) -> bool {
        Storage::of(&self.to_string()).can_become(Storage::of(&new.to_string()))
    }
}

/// The kind of column that a destination keeps a field in.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Storage {
    Bigint,
    Numeric,
    Double,
    Boolean,
    Date,
    Timestamp,
    Time,
    Uuid,
    Binary,
    Text,
    Json,
}

impl Storage {
    /// Takes the words of a [`ColumnShape`].
    fn of(document_type: &str) -> Self {
        let mut words = document_type.split(", ");
        match (words.next().unwrap_or_default(), words.next()) {
            ("integer", _) => Self::Bigint,
            ("boolean", _) => Self::Boolean,
            ("number", _) | ("number or string", Some("number")) => Self::Double,
            ("string", Some("number")) => Self::Numeric,
            ("string", Some("date")) => Self::Date,
            ("string", Some("date-time")) => Self::Timestamp,
            ("string", Some("time")) => Self::Time,
            ("string", Some("uuid")) => Self::Uuid,
            ("string", Some("base64")) => Self::Binary,
            ("string", _) => Self::Text,
            _ => Self::Json,
        }
    }

    /// The migrations that Flow's PostgreSQL destination makes in place.
    fn can_become(self, new: Self) -> bool {
        use Storage::{Bigint, Date, Double, Numeric, Text, Time, Timestamp};
        self == new
            || matches!(
                (self, new),
                (Bigint, Numeric)
                    | (Bigint | Numeric, Double)
                    | (Bigint | Numeric | Double | Date | Timestamp | Time, Text)
            )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_may_only_widen() {
        let breaks = |old, new| !Storage::of(old).can_become(Storage::of(new));
        for (old, new) in [
            ("integer", "string, number"),
            ("integer", "number"),
            ("string, number", "number or string, number"),
            ("integer", "string, up to 5"),
            ("number", "string"),
            ("string, date-time", "string"),
        ] {
            assert_eq!([breaks(old, new), breaks(new, old)], [false, true], "{old} and {new}");
        }
        for (old, new) in [
            ("boolean", "string"),
            ("string, uuid", "string"),
            ("string, date", "string, date-time"),
            ("string", UNTYPED),
        ] {
            assert!(breaks(old, new) && breaks(new, old), "{old} and {new}");
        }
        assert!(
            !breaks("array of integer", UNTYPED) && !breaks("number", "number or string, number")
        );
    }
}
