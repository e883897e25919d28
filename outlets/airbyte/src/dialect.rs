//! Airbyte's types.

use discovery_core::{ColumnType, SqlType};
use outlet_streams::{Dialect, ValueSchema};
use row_reader::Cursor;
use row_reader::json::{Fidelity, Offsets, Style};

pub(crate) const AIRBYTE: Dialect = Dialect { style, refine };

fn style(ty: &ColumnType) -> Style {
    let offsets = match ty.sql.element() {
        _ if ty.sql.is_zoneless() => Offsets::Omitted,
        SqlType::Timestamp { .. } => Offsets::Zero,
        _ => Offsets::Kept,
    };
    let fidelity =
        if *ty.sql.element() == SqlType::Other { Fidelity::ServerText } else { Fidelity::Nearest };
    Style {
        prefers_numbers: true,
        limits_numbers: true,
        mends_json: true,
        fidelity,
        offsets,
        ..Style::default()
    }
}

/// Of two versions of a row, a destination keeps the one whose cursor field is higher. But base64
/// does not sort like its bytes, nor an enum's labels like their numbers, nor a hash like its value.
pub(crate) fn can_be_cursor_field(cursor: Cursor<'_>) -> bool {
    use SqlType::{Binary, Bits, Enum, Hash, Interval, Other};
    let Cursor::Column(column) = cursor else { return false };
    !matches!(column.ty.sql, Binary { .. } | Enum(_) | Bits(_) | Hash | Interval | Other)
}

/// Destinations assume a zone unless they are told otherwise.
fn refine(ty: &ColumnType, schema: &mut ValueSchema<'_>) {
    schema.airbyte_type = match (schema.format, ty.sql.is_zoneless()) {
        (Some("date-time"), false) => Some("timestamp_with_timezone"),
        (Some("date-time"), true) => Some("timestamp_without_timezone"),
        (Some("time"), false) => Some("time_with_timezone"),
        (Some("time"), true) => Some("time_without_timezone"),
        _ => None,
    };
}
