//! How SQL Server spells types, expressions and the names that it makes up.

use discovery_core::Capacity;
use discovery_core::backend::Grammar;
use discovery_core::sql::{Quoting, split_type};

pub(crate) const QUOTING: Quoting = Quoting { name: ['[', ']'], has_backslash_escapes: false };

pub(crate) const GRAMMAR: Grammar = Grammar {
    quoting: QUOTING,
    shared_schema: Some("dbo"),
    has_distinct_nulls: false,
    capacity,
    plain_type: |spelling, _| match spelling.strip_prefix("numeric(") {
        Some(rest) => format!("decimal({rest}"),
        None => spelling.into(),
    },
    plain_expression: |tokens| tokens.to_vec(),
    is_made_up,
    widens_collation: |old, new| new.strip_suffix("_UTF8") == Some(old),
};

fn capacity(spelling: &str) -> Capacity {
    let (name, numbers) = split_type(spelling);
    let first = numbers.first().map(|number| number.unsigned_abs());
    let (length, digits) = (first.map_or(Capacity::UNLIMITED, u64::from), first.unwrap_or(0));
    let money = |max: f64| Capacity::Decimal { min: -max, max, scale: 4, non_finite: false };
    let timestamp =
        |digits, first_year| Capacity::Timestamp { digits, is_zoned: false, first_year };
    match (&*name, &*numbers) {
        ("bit", _) => Capacity::Boolean,
        ("tinyint", _) => Capacity::unsigned(8),
        ("smallint", _) => Capacity::signed(16),
        ("int", _) => Capacity::signed(32),
        ("bigint", _) => Capacity::signed(64),
        ("decimal" | "numeric", &[precision, scale]) => {
            Capacity::decimal(precision, scale, true, false)
        }
        ("smallmoney", _) => money(214_748.364_7),
        ("money", _) => money(922_337_203_685_477.0),
        ("real", _) => Capacity::Float { digits: f32::DIGITS },
        ("float", _) => Capacity::Float { digits: f64::DIGITS },
        ("char" | "varchar" | "text" | "nchar" | "nvarchar" | "ntext", _) => Capacity::Text {
            length,
            is_in_bytes: false,
            is_padded: matches!(&*name, "char" | "nchar"),
            is_unicode: name.starts_with('n'),
        },
        ("binary" | "varbinary" | "image", _) => {
            Capacity::Binary { length, is_padded: name == "binary" }
        }
        ("date", _) => Capacity::Date,
        ("time", _) => Capacity::Time { digits, is_zoned: false },
        ("smalldatetime", _) => timestamp(0, 1900),
        ("datetime", _) => timestamp(3, 1753),
        ("datetime2", _) => timestamp(digits, 1),
        ("datetimeoffset", _) => Capacity::Timestamp { digits, is_zoned: true, first_year: 1 },
        ("uniqueidentifier", _) => Capacity::Uuid,
        ("json", _) => Capacity::Json,
        _ => Capacity::Other,
    }
}

/// Such as `PK__orders__3213E83F6A4C2B10`.
fn is_made_up(name: &str, _: &[&str]) -> bool {
    let has_prefix = ["PK__", "UQ__", "FK__", "CK__"].iter().any(|it| name.starts_with(it));
    let suffix = name.rsplit('_').next().unwrap_or_default();
    has_prefix && suffix.len() >= 8 && suffix.chars().all(|c| c.is_ascii_hexdigit())
}
