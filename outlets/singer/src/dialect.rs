//! The types that Singer's targets make the right columns of.

use discovery_core::{ColumnType, SqlType};
use outlet_streams::{Dialect, ValueSchema};
use row_reader::json::{Fidelity, Offsets, Style};

pub(crate) const SINGER: Dialect = Dialect { style, refine };

/// Singer has no mark for a timestamp without a zone, and its validators want an offset.
fn style(ty: &ColumnType) -> Style {
    let offsets = match ty.sql.element() {
        SqlType::Timestamp { .. } => Offsets::Zero,
        SqlType::Time { is_zoned: false, .. } => Offsets::Omitted,
        _ => Offsets::Kept,
    };
    let fidelity = match ty.sql.element() {
        SqlType::Other | SqlType::Time { is_zoned: true, .. } => Fidelity::ServerText,
        _ => Fidelity::Nearest,
    };
    Style { prefers_numbers: true, mends_json: true, fidelity, offsets, ..Style::default() }
}

fn refine(ty: &ColumnType, schema: &mut ValueSchema<'_>) {
    if schema.types.is_empty() {
        // Targets take a schema without a type for text.
        schema.types = vec!["object", "array", "string", "number", "boolean", "null"];
    }
    // Their column for a time would drop its offset.
    schema.format.take_if(|&mut format| format == "time" && !ty.sql.is_zoneless());
}
