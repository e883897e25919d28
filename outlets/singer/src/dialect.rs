//! The types that Singer's targets make the right columns of.

use discovery_core::backend::{Offsets, Style};
use discovery_core::{ColumnType, ValueType};
use outlet_streams::{Dialect, ValueSchema};

pub(crate) const SINGER: Dialect = Dialect { style, refine };

/// Singer has no mark for a timestamp without a zone, and its validators want an offset.
fn style(ty: &ColumnType) -> Style {
    let offsets = match ty.value.element() {
        ValueType::Timestamp => Offsets::Zero,
        ValueType::Time if ty.is_zoneless => Offsets::Omitted,
        _ => Offsets::Kept,
    };
    Style { prefers_numbers: true, limits_numbers: false, mends_json: true, offsets }
}

fn refine(ty: &ColumnType, schema: &mut ValueSchema<'_>) {
    if schema.types.is_empty() {
        // Targets take a schema without a type for text.
        schema.types = vec!["object", "array", "string", "number", "boolean", "null"];
    }
    // Their column for a time would drop its offset.
    schema.format.take_if(|&mut format| format == "time" && !ty.is_zoneless);
}
