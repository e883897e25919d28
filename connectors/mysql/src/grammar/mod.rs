//! How MySQL and MariaDB spell types, expressions and the names that they make up.

mod expressions;
mod parentheses;

use discovery_core::Capacity;
use discovery_core::backend::Grammar;
use discovery_core::sql::{Quoting, split_type};
use itertools::Itertools;

pub(crate) const QUOTING: Quoting = Quoting { name: ['`', '`'], has_backslash_escapes: true };

pub(crate) const GRAMMAR: Grammar = Grammar {
    quoting: QUOTING,
    shared_schema: None,
    has_distinct_nulls: true,
    capacity,
    plain_type,
    plain_expression: expressions::plain,
    is_made_up,
    widens_collation,
};

const INTEGER_BITS: [(&str, i32); 5] =
    [("tinyint", 8), ("smallint", 16), ("mediumint", 24), ("int", 32), ("bigint", 64)];

fn capacity(spelling: &str) -> Capacity {
    let (words, numbers) = split_type(spelling);
    let name = words.split(' ').next().unwrap_or_default();
    let is_signed = !words.contains(" unsigned");
    if let Some(&(_, bits)) = INTEGER_BITS.iter().find(|(integer, _)| *integer == name) {
        return if is_signed { Capacity::signed(bits) } else { Capacity::unsigned(bits) };
    }
    let digits = numbers.first().map_or(0, |number| number.unsigned_abs());
    let long_length = match name.strip_suffix("text").or(name.strip_suffix("blob")) {
        Some("tiny") => (1 << 8) - 1,
        Some("medium") => (1 << 24) - 1,
        Some("long") => (1 << 32) - 1,
        _ => (1 << 16) - 1,
    };
    match (name, &*numbers) {
        ("bit", &[bits]) => Capacity::unsigned(bits),
        ("year", _) => Capacity::Integer { min: 0.0, max: 2155.0 },
        ("decimal", &[precision, scale]) => Capacity::decimal(precision, scale, is_signed, false),
        ("float", []) if is_signed => Capacity::Float { digits: f32::DIGITS },
        ("double", []) if is_signed => Capacity::Float { digits: f64::DIGITS },
        ("char" | "varchar", _) => Capacity::text(digits.into(), name == "char"),
        ("binary" | "varbinary", _) => {
            Capacity::Binary { length: digits.into(), is_padded: name == "binary" }
        }
        ("tinytext" | "text" | "mediumtext" | "longtext", _) => Capacity::Text {
            length: long_length,
            is_in_bytes: true,
            is_padded: false,
            is_unicode: true,
        },
        ("tinyblob" | "blob" | "mediumblob" | "longblob", _) => {
            Capacity::Binary { length: long_length, is_padded: false }
        }
        ("date", _) => Capacity::Date,
        ("time", _) => Capacity::Time { digits, is_zoned: false },
        ("datetime", _) => Capacity::Timestamp { digits, is_zoned: false, first_year: 1000 },
        ("timestamp", _) => Capacity::Timestamp { digits, is_zoned: true, first_year: 1970 },
        ("uuid", _) => Capacity::Uuid,
        ("json", _) => Capacity::Json,
        _ => Capacity::Other,
    }
}

/// MySQL 8 no longer shows an integer's display width, but for `tinyint(1)`, which drivers take for a boolean.
fn plain_type(spelling: &str, base: Option<&str>) -> String {
    let spelling = base.unwrap_or(spelling);
    let (words, _) = split_type(spelling);
    match words.split(' ').next().unwrap_or_default() {
        "enum" | "set" => spelling.into(),
        _ if spelling == "tinyint(1)" || words.ends_with("zerofill") => spelling.into(),
        "tinyint" | "smallint" | "mediumint" | "int" | "bigint" | "year" => words,
        "geomcollection" => "geometrycollection".into(),
        _ => spelling.split(" /*").next().unwrap_or(spelling).into(),
    }
}

/// A collation that starts to ignore case makes a unique index refuse more.
fn widens_collation(old: &str, new: &str) -> bool {
    let is_full = |name: &str| name.starts_with("utf8mb4_");
    is_full(new) && !is_full(old) && (old.ends_with("_ci") || !new.ends_with("_ci"))
}

fn is_made_up(name: &str, columns: &[&str]) -> bool {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_numbered = stem != name
        && (["_ibfk_", "_chk_"].iter().any(|end| stem.ends_with(end))
            // From version 12, MariaDB names a foreign key by its number alone.
            || ["", "CONSTRAINT_"].contains(&stem));
    // An index gets the name of its first column, and a number if that is taken.
    let is_of_column = |name| name == "functional_index" || columns.iter().contains(&name);
    is_numbered || is_of_column(name) || stem.strip_suffix('_').is_some_and(is_of_column)
}
