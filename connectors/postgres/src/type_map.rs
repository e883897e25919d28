//! What each PostgreSQL type becomes in a document.

use discovery_core::ValueType;

/// The identity of every composite type.
pub(crate) const COMPOSITE: &str = "record";
/// The modifier of `varchar(n)` and `char(n)` is `n` plus the size of a value's header.
const LENGTH_HEADER: i32 = 4;

/// The type that remains once all domains and arrays are peeled off.
pub(crate) struct BaseType<'a> {
    pub name: &'a str,
    pub qualified_name: &'a str,
    /// `pg_type.typtype`.
    pub class: u8,
    /// Users may give their own types any name, `int4` included.
    pub built_in: bool,
    pub modifier: i32,
    /// How many arrays it lies within. Only by way of domains can there be several.
    pub arrays: i32,
}

impl BaseType<'_> {
    /// For a user's type this is its qualified name, which has a dot and can be put in a query.
    pub fn identity(&self) -> &str {
        match self.class {
            b'c' => COMPOSITE,
            _ if self.built_in => self.name,
            _ => self.qualified_name,
        }
    }
}

pub(crate) fn value_type(base: &BaseType<'_>) -> ValueType {
    let value = match base.class {
        // Enums, ranges and multiranges. Labels are not listed, because any day can add one.
        b'e' | b'r' | b'm' => ValueType::TEXT,
        b'b' if base.built_in => built_in(base.name, base.modifier),
        b'b' if base.name == "citext" => ValueType::TEXT,
        _ => ValueType::UNTYPED,
    };
    (0..base.arrays).fold(value, |element, _| ValueType::Array(Box::new(element)))
}

fn built_in(name: &str, modifier: i32) -> ValueType {
    let json = |media_type| ValueType::Untyped { media_type: Some(media_type) };
    match name {
        "bool" => ValueType::Boolean,
        "int2" | "int4" | "int8" | "oid" => ValueType::Integer,
        "numeric" => ValueType::Decimal,
        "float4" | "float8" => ValueType::Float { non_finite: true },
        "varchar" | "bpchar" => {
            ValueType::Text { max_chars: modifier.saturating_sub(LENGTH_HEADER).try_into().ok() }
        }
        "bytea" => ValueType::Binary { max_bytes: None },
        "date" => ValueType::Date,
        "timestamp" | "timestamptz" => ValueType::Timestamp,
        "time" | "timetz" => ValueType::Time,
        "uuid" => ValueType::Uuid,
        "json" => json("application/json"),
        "jsonb" => json("application/vnd.estuary.postgresql.jsonb+json"),
        "text" | "name" | "char" | "xml" | "bit" | "varbit" | "money" | "interval" | "inet"
        | "cidr" | "macaddr" | "macaddr8" | "point" | "line" | "lseg" | "box" | "path"
        | "polygon" | "circle" | "tsvector" | "tsquery" | "jsonpath" | "pg_lsn" => ValueType::TEXT,
        _ => ValueType::UNTYPED,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const VARCHAR: BaseType = BaseType {
        name: "varchar",
        class: b'b',
        built_in: true,
        modifier: -1,
        arrays: 0,
        qualified_name: "",
    };

    #[test]
    fn lengths_come_from_the_modifier() {
        assert_eq!(value_type(&VARCHAR), ValueType::TEXT);
        assert_eq!(
            value_type(&BaseType { modifier: 9, ..VARCHAR }),
            ValueType::Text { max_chars: Some(5) }
        );
    }

    #[test]
    fn a_name_alone_decides_nothing() {
        assert_eq!(value_type(&BaseType { built_in: false, ..VARCHAR }), ValueType::UNTYPED);
        let composite = BaseType { name: "citext", class: b'c', built_in: false, ..VARCHAR };
        assert_eq!(value_type(&composite), ValueType::UNTYPED);
    }
}
