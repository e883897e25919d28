//! Whether a SQL destination of Flow's can follow a change without being loaded afresh.

use schema_tools::diff::strict::storage::Storage;

use super::{Change, ColumnShape};

/// A destination adds columns, keeps removed ones as nullable, and keeps a removed table. Only
/// key columns are ever required there, so nullability does not matter either.
pub fn is_breaking(change: &Change<'_>) -> bool {
    match *change {
        Change::KeyChanged { .. } => true,
        Change::ColumnRetyped { old, new, .. } => !storage_of(old).can_become(storage_of(new)),
        Change::TableAdded
        | Change::TableRemoved
        | Change::ColumnAdded { .. }
        | Change::ColumnRemoved { .. }
        | Change::NullabilityChanged { .. } => false,
    }
}

fn storage_of(shape: &ColumnShape) -> Storage {
    let types: Vec<&str> = shape.types.iter().map(String::as_str).collect();
    match (&types[..], shape.format.as_deref()) {
        (["integer"], _) => Storage::Bigint,
        (["boolean"], _) => Storage::Boolean,
        (["number"], _) | (["number", "string"], Some("number")) => Storage::Double,
        (["string"], Some("number")) => Storage::Numeric,
        (["string"], Some("date")) => Storage::Date,
        (["string"], Some("date-time")) => Storage::Timestamp,
        (["string"], Some("time")) => Storage::Time,
        (["string"], Some("uuid")) => Storage::Uuid,
        (["string"], _) if shape.content_encoding.is_some() => Storage::Binary,
        (["string"], _) => Storage::Text,
        _ => Storage::Json,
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
