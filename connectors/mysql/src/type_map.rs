//! What each MySQL and MariaDB type becomes in a document.

use discovery_core::{ColumnType, ValueType};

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
    let (name, rest) = spelling.split_at(spelling.find(['(', ' ']).unwrap_or(spelling.len()));
    let ty = ColumnType::new(spelling, name, value_type(name, rest));
    let exceeds_i64 = name == "bigint" && rest.contains("unsigned") || spelling == "bit(64)";
    let is_opaque_text = ty.value.is_untyped() && name != "json";
    ColumnType { is_zoneless: name == "datetime", exceeds_i64, is_opaque_text, ..ty }
}

fn value_type(name: &str, rest: &str) -> ValueType {
    let length = || rest.strip_prefix('(')?.split_once(')')?.0.parse().ok();
    match name {
        // tinyint(1) is no boolean: it holds anything from -128 to 127.
        "tinyint" | "smallint" | "mediumint" | "int" | "bigint" | "bit" | "year" => {
            ValueType::Integer
        }
        "decimal" => ValueType::Decimal,
        "float" | "double" => ValueType::Float { non_finite: false },
        "char" | "varchar" => ValueType::Text { max_chars: length() },
        "binary" | "varbinary" => ValueType::Binary { max_bytes: length() },
        "tinyblob" | "blob" | "mediumblob" | "longblob" => ValueType::Binary { max_bytes: None },
        "date" => ValueType::Date,
        "datetime" | "timestamp" => ValueType::Timestamp,
        "uuid" => ValueType::Uuid,
        "enum" => enum_labels::parse(rest).map_or(ValueType::TEXT, ValueType::Enum),
        // A time can be negative, or longer than a day.
        "tinytext" | "text" | "mediumtext" | "longtext" | "set" | "time" | "inet4" | "inet6" => {
            ValueType::TEXT
        }
        _ if SPATIAL.contains(&name) => ValueType::TEXT,
        _ => ValueType::UNTYPED,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn attributes_after_a_type_do_not_matter() {
        let value_type = |spelling| column_type(spelling).value;
        assert_eq!(value_type("int(5) unsigned zerofill"), ValueType::Integer);
        assert_eq!(value_type("datetime /* mariadb-5.3 */"), ValueType::Timestamp);
        assert_eq!(
            value_type("varchar(9) /*M!100301 COMPRESSED*/"),
            ValueType::Text { max_chars: Some(9) }
        );
        assert_eq!(value_type("vector(3)"), ValueType::UNTYPED);
    }
}
