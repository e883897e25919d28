//! Whether a SQL destination of Flow's can follow a change without being loaded afresh.

use discovery_core::Capacity;

use super::{Change, ColumnShape};

/// A destination adds columns, keeps removed ones as nullable, and keeps a removed table. Only
/// key columns are ever required there, so nullability does not matter either.
pub fn is_breaking(change: &Change<'_>) -> bool {
    match *change {
        Change::KeyChanged { .. } => true,
        Change::ColumnRetyped { old, new, .. } => !Storage::of(old).can_become(Storage::of(new)),
        Change::TableAdded
        | Change::TableRemoved
        | Change::ColumnAdded { .. }
        | Change::ColumnRemoved { .. }
        | Change::NullabilityChanged { .. } => false,
    }
}

/// The same rule, for a baseline, which has types but no JSON Schemas.
pub(in crate::diff) fn can_follow_retyping(old: &Capacity, new: &Capacity) -> bool {
    Storage::for_type(old).can_become(Storage::for_type(new))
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
    fn of(shape: &ColumnShape) -> Self {
        let types: Vec<&str> = shape.types.iter().map(String::as_str).collect();
        match (&types[..], shape.format.as_deref()) {
            (["integer"], _) => Self::Bigint,
            (["boolean"], _) => Self::Boolean,
            (["number"], _) | (["number", "string"], Some("number")) => Self::Double,
            (["string"], Some("number")) => Self::Numeric,
            (["string"], Some("date")) => Self::Date,
            (["string"], Some("date-time")) => Self::Timestamp,
            (["string"], Some("time")) => Self::Time,
            (["string"], Some("uuid")) => Self::Uuid,
            (["string"], _) if shape.content_encoding.is_some() => Self::Binary,
            (["string"], _) => Self::Text,
            _ => Self::Json,
        }
    }

    fn for_type(capacity: &Capacity) -> Self {
        match capacity {
            Capacity::Boolean => Self::Boolean,
            Capacity::Integer { .. } => Self::Bigint,
            Capacity::Decimal { .. } => Self::Numeric,
            Capacity::Float { .. } => Self::Double,
            Capacity::Date => Self::Date,
            Capacity::Time { .. } => Self::Time,
            Capacity::Timestamp { .. } => Self::Timestamp,
            Capacity::Uuid => Self::Uuid,
            Capacity::Binary { .. } => Self::Binary,
            Capacity::Text { .. } | Capacity::Bits { .. } | Capacity::Other => Self::Text,
            Capacity::Json | Capacity::Array(_) => Self::Json,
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

    /// Reads `types`, or `types:format`.
    fn shape(text: &str) -> ColumnShape {
        let (types, format) = text
            .split_once(':')
            .map_or((text, None), |(types, format)| (types, Some(format.into())));
        ColumnShape {
            types: types.split_terminator(',').map(Into::into).collect(),
            format,
            ..ColumnShape::default()
        }
    }

    #[test]
    fn a_type_may_only_widen() {
        let widenings = [
            ("integer", "string:number"),
            ("integer", "number"),
            ("string:number", "number,string:number"),
            ("integer", "string"),
            ("number", "string"),
            ("string:date-time", "string"),
        ];
        let breaks = |old, new| {
            is_breaking(&Change::ColumnRetyped { column: "c", old: &shape(old), new: &shape(new) })
        };
        for (old, new) in widenings {
            assert_eq!([breaks(old, new), breaks(new, old)], [false, true], "{old} and {new}");
        }
        for (old, new) in [
            ("boolean", "string"),
            ("string:uuid", "string"),
            ("string:date", "string:date-time"),
            ("string", ""),
        ] {
            assert!(breaks(old, new) && breaks(new, old), "{old} and {new}");
        }
        assert!(!breaks("array", "") && !breaks("number", "number,string:number"));
    }
}
