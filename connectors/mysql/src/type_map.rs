//! Reads a type as MySQL and MariaDB spell it.

use discovery_core::sql::split_type;
use discovery_core::{ColumnType, Decimal, Length, SqlType};

use crate::enum_labels;

pub(crate) const SPATIAL: [&str; 9] = [
    "geometry",
    "point",
    "linestring",
    "polygon",
    "multipoint",
    "multilinestring",
    "multipolygon",
    "geometrycollection",
    "geomcollection",
];

/// `spelling` is `information_schema.columns.column_type`, such as `varchar(20)` or `int unsigned`.
pub(crate) fn column_type(spelling: &str) -> ColumnType {
    ColumnType::new(spelling, name_of(spelling), sql_type(spelling))
}

fn name_of(spelling: &str) -> &str {
    spelling.split(['(', ' ']).next().unwrap_or(spelling)
}

pub(crate) fn sql_type(spelling: &str) -> SqlType {
    let (name, (words, numbers)) = (name_of(spelling), split_type(spelling));
    let (is_signed, length) = (!words.contains(" unsigned"), Length::of(&numbers));
    let digits = length.declared().unwrap_or(0);
    let integer = |bits| if is_signed { SqlType::signed(bits) } else { SqlType::unsigned(bits) };
    let size = Length::Bytes(match name.strip_suffix("text").or(name.strip_suffix("blob")) {
        Some("tiny") => (1 << 8) - 1,
        Some("medium") => (1 << 24) - 1,
        Some("long") => u32::MAX,
        _ => (1 << 16) - 1,
    });
    match (name, &*numbers) {
        // tinyint(1) is no boolean: it holds anything from -128 to 127.
        ("tinyint", _) => integer(8),
        ("smallint", _) => integer(16),
        ("mediumint", _) => integer(24),
        ("int", _) => integer(32),
        ("bigint", _) => integer(64),
        ("bit", _) => SqlType::unsigned(digits),
        ("year", _) => SqlType::Integer { min: 0, max: 2155 },
        ("decimal", &[precision, scale]) => {
            SqlType::Decimal(Decimal { is_signed, ..Decimal::new(precision, scale) })
        }
        ("float" | "double", _) => SqlType::Float {
            is_double: name == "double",
            non_finite: false,
            is_restricted: !is_signed || !numbers.is_empty(),
        },
        ("char" | "varchar", _) => SqlType::text(length, name == "char"),
        ("binary" | "varbinary", _) => SqlType::Binary { length, is_padded: name == "binary" },
        ("tinytext" | "text" | "mediumtext" | "longtext", _) => SqlType::text(size, false),
        ("tinyblob" | "blob" | "mediumblob" | "longblob", _) => {
            SqlType::Binary { length: size, is_padded: false }
        }
        ("date", _) => SqlType::Date,
        ("time", _) => SqlType::Duration { digits },
        ("datetime", _) => SqlType::Timestamp { digits, is_zoned: false, first_year: 1000 },
        ("timestamp", _) => SqlType::Timestamp { digits, is_zoned: true, first_year: 1970 },
        ("uuid", _) => SqlType::Uuid,
        ("json", _) => SqlType::Json(None),
        ("enum", _) => {
            enum_labels::parse(&spelling[name.len()..]).map_or(SqlType::Other, SqlType::Enum)
        }
        ("set" | "inet4" | "inet6", _) => SqlType::Other,
        _ if SPATIAL.contains(&name) => SqlType::Other,
        _ => SqlType::Unknown { is_string: true },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_display_widths_do_not_matter() {
        assert_eq!(sql_type("int(5) unsigned zerofill"), SqlType::unsigned(32));
        assert_eq!(sql_type("datetime /* mariadb-5.3 */"), sql_type("datetime"));
        assert_eq!(sql_type("varchar(9) /*M!100301 COMPRESSED*/"), sql_type("varchar(9)"));
        assert_eq!(sql_type("vector(3)"), SqlType::Unknown { is_string: true });
    }
}
