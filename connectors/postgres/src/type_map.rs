//! Reads a type as PostgreSQL spells it.

use discovery_core::sql::split_type;
use discovery_core::{Decimal, JsonFormat, Length, SqlType};

/// The base of every composite type.
pub(crate) const COMPOSITE: &str = "record";
const MICROSECONDS: u32 = 6;

/// The name of any type but the server's own has its schema in front, so none passes for one of those.
pub(crate) fn sql_type(spelling: &str) -> SqlType {
    if let Some(element) = spelling.strip_suffix("[]") {
        return SqlType::Array(sql_type(element).into());
    }
    let (name, numbers) = split_type(spelling);
    let length = Length::of(&numbers);
    let digits = length.declared().unwrap_or(MICROSECONDS);
    let is_zoned = name.ends_with(" with time zone");
    let float = |is_double| SqlType::Float { is_double, non_finite: true, is_restricted: false };
    let decimal = |decimal| SqlType::Decimal(Decimal { non_finite: true, ..decimal });
    match (&*name, &*numbers) {
        ("boolean", _) => SqlType::Boolean,
        ("smallint", _) => SqlType::signed(16),
        ("integer", _) => SqlType::signed(32),
        ("bigint", _) => SqlType::signed(64),
        ("oid", _) => SqlType::unsigned(32),
        ("numeric", &[precision, scale]) => decimal(Decimal::new(precision, scale)),
        ("numeric", _) => decimal(Decimal::UNLIMITED),
        ("real", _) => float(false),
        ("double precision", _) => float(true),
        ("text" | "character varying", _) => SqlType::text(length, false),
        ("character" | "bpchar", _) => SqlType::text(length, true),
        ("bytea", _) => SqlType::BYTES,
        ("bit varying", _) => SqlType::Bits(length),
        ("date", _) => SqlType::Date,
        ("time with time zone" | "time without time zone", _) => SqlType::Time { digits, is_zoned },
        ("timestamp with time zone" | "timestamp without time zone", _) => {
            SqlType::Timestamp { digits, is_zoned, first_year: -4712 }
        }
        ("uuid", _) => SqlType::Uuid,
        ("json", _) => SqlType::Json(Some(JsonFormat::Text)),
        ("jsonb", _) => SqlType::Json(Some(JsonFormat::Binary)),
        (
            "name" | "\"char\"" | "xml" | "bit" | "\"bit\"" | "money" | "inet" | "cidr" | "macaddr"
            | "macaddr8" | "point" | "line" | "lseg" | "box" | "path" | "polygon" | "circle"
            | "tsvector" | "tsquery" | "jsonpath" | "pg_lsn",
            _,
        ) => SqlType::Other,
        _ if name.ends_with(".citext") => SqlType::Other,
        _ if name.contains('.') => SqlType::Unknown { is_string: true },
        _ if name.starts_with("interval") => SqlType::Interval,
        _ if name.ends_with("range") => SqlType::Other,
        _ => SqlType::Unknown { is_string: true },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_servers_own_names_decide() {
        assert_eq!(sql_type("character varying(5)"), SqlType::text(Length::Declared(5), false));
        assert_eq!(sql_type("interval day to second(3)"), SqlType::Interval);
        for users in ["public.\"integer\"", "intervals.orange"] {
            assert_eq!(sql_type(users), SqlType::Unknown { is_string: true });
        }
    }
}
