//! Airbyte's types.

use discovery_core::backend::{Grammar, Offsets, Style};
use discovery_core::{Capacity, ColumnType, ValueType};
use outlet_streams::{Dialect, ValueSchema};
use row_reader::Cursor;

pub(crate) const AIRBYTE: Dialect = Dialect { style, refine };

fn style(ty: &ColumnType) -> Style {
    let offsets = match ty.value.element() {
        _ if ty.is_zoneless => Offsets::Omitted,
        ValueType::Timestamp => Offsets::Zero,
        _ => Offsets::Kept,
    };
    Style { prefers_numbers: true, limits_numbers: true, mends_json: true, offsets }
}

/// Of two versions of a row, a destination keeps the one whose cursor field is higher. But base64
/// does not sort like its bytes, nor an enum's labels like their numbers.
pub(crate) fn can_be_cursor_field(cursor: Cursor<'_>, grammar: &Grammar) -> bool {
    let Cursor::Column(column) = cursor else { return false };
    let is_plain = |spelling: &String| {
        matches!((grammar.capacity)(spelling), Capacity::Text { .. } | Capacity::Time { .. })
    };
    match column.ty.value {
        ValueType::Binary { .. } | ValueType::Enum(_) => false,
        ValueType::Text { .. } => is_plain(&column.ty.spelling) || is_plain(&column.ty.base),
        _ => true,
    }
}

/// Destinations assume a zone unless they are told otherwise.
fn refine(ty: &ColumnType, schema: &mut ValueSchema<'_>) {
    schema.airbyte_type = match (schema.format, ty.is_zoneless) {
        (Some("date-time"), false) => Some("timestamp_with_timezone"),
        (Some("date-time"), true) => Some("timestamp_without_timezone"),
        (Some("time"), false) => Some("time_with_timezone"),
        (Some("time"), true) => Some("time_without_timezone"),
        _ => None,
    };
}
