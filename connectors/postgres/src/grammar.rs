//! How PostgreSQL spells types, expressions and the names that it makes up.

use discovery_core::Capacity;
use discovery_core::backend::Grammar;
use discovery_core::sql::{Quoting, Token, rewrite, split_type};

pub(crate) const QUOTING: Quoting = Quoting { name: ['"', '"'], has_backslash_escapes: false };

pub(crate) const GRAMMAR: Grammar = Grammar {
    quoting: QUOTING,
    capacity,
    plain_type: |spelling, _| spelling.into(),
    plain_expression,
    is_made_up,
    widens_collation: |_, _| false,
};

const MICROSECONDS: u32 = 6;

fn capacity(spelling: &str) -> Capacity {
    if let Some(element) = spelling.strip_suffix("[]") {
        return Capacity::Array(capacity(element).into());
    }
    let (name, numbers) = split_type(spelling);
    let first = numbers.first().map(|number| number.unsigned_abs());
    let length = first.map_or(Capacity::UNLIMITED, u64::from);
    let digits = first.unwrap_or(MICROSECONDS);
    let is_zoned = name.ends_with(" with time zone");
    match (&*name, &*numbers) {
        ("boolean", _) => Capacity::Boolean,
        ("smallint", _) => Capacity::signed(16),
        ("integer", _) => Capacity::signed(32),
        ("bigint", _) => Capacity::signed(64),
        ("numeric", &[precision, scale]) => Capacity::decimal(precision, scale, true, true),
        ("numeric", _) => Capacity::Decimal {
            min: f64::NEG_INFINITY,
            max: f64::INFINITY,
            scale: u32::MAX,
            non_finite: true,
        },
        ("real", _) => Capacity::Float { digits: f32::DIGITS },
        ("double precision", _) => Capacity::Float { digits: f64::DIGITS },
        ("text" | "character varying", _) => Capacity::text(length, false),
        ("character" | "bpchar", _) => Capacity::text(length, true),
        ("bytea", _) => Capacity::Binary { length, is_padded: false },
        ("bit varying", _) => Capacity::Bits { length },
        ("date", _) => Capacity::Date,
        ("time with time zone" | "time without time zone", _) => {
            Capacity::Time { digits, is_zoned }
        }
        ("timestamp with time zone" | "timestamp without time zone", _) => {
            Capacity::Timestamp { digits, is_zoned, first_year: -4712 }
        }
        ("uuid", _) => Capacity::Uuid,
        ("json" | "jsonb", _) => Capacity::Json,
        _ => Capacity::Other,
    }
}

/// The casts between `varchar` and `text` move when a dump is restored, and come and go when a
/// column changes from one to the other.
fn plain_expression<'s>(tokens: &[Token<'s>]) -> Vec<Token<'s>> {
    let rules = [
        // A cast with a length cuts the value, so it stays.
        (":: character varying (", ":: varchar ("),
        (":: character varying", ""),
        (":: text [ ]", ""),
        (":: text", ""),
    ];
    rewrite(tokens, &rules)
}

fn is_made_up(name: &str, _: &[&str]) -> bool {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    ["_pkey", "_key", "_idx", "_excl", "_fkey", "_check"].iter().any(|end| stem.ends_with(end))
}
