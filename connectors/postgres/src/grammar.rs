//! How PostgreSQL spells types, expressions and the names that it makes up.

use discovery_core::Capacity;
use discovery_core::backend::Grammar;
use discovery_core::sql::{Quoting, Token, TokenKind, rewrite, split_type};

pub(crate) const QUOTING: Quoting = Quoting { name: ['"', '"'], has_backslash_escapes: false };

pub(crate) const GRAMMAR: Grammar = Grammar {
    quoting: QUOTING,
    shared_schema: Some("public"),
    has_distinct_nulls: true,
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
            scale: i32::MAX,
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
        // From version 14, these are printed as they were written, and not as calls of functions.
        ("trim ( both from", "btrim ("),
        ("trim ( leading from", "ltrim ("),
        ("trim ( trailing from", "rtrim ("),
        ("from", ","),
        ("for", ","),
    ];
    let mut tokens = rewrite(tokens, &rules);
    for token in tokens.iter_mut().filter(|it| it.kind == TokenKind::Name && it.text == "substring")
    {
        token.kind = TokenKind::Word;
    }
    while call_timezone(&mut tokens).is_some() {}
    tokens
}

/// Turns the first `(a at time zone b)` into `timezone(b, a)`.
fn call_timezone(tokens: &mut Vec<Token<'_>>) -> Option<()> {
    let at =
        tokens.windows(3).position(|it| it[0].is("at") && it[1].is("time") && it[2].is("zone"))?;
    let depths = |depth: &mut i32, token: &Token<'_>| {
        *depth += token.nesting();
        Some(*depth)
    };
    let open = at - 1 - tokens[..at].iter().rev().scan(0, depths).position(|depth| depth > 0)?;
    let close = at + tokens[at..].iter().scan(0, depths).position(|depth| depth < 0)?;
    let [name, comma] =
        [Token::new(TokenKind::Word, "timezone"), Token::new(TokenKind::Symbol, ",")];
    let call =
        [&[name], &tokens[open..=open], &tokens[at + 3..close], &[comma], &tokens[open + 1..at]]
            .concat();
    tokens.splice(open..close, call);
    Some(())
}

fn is_made_up(name: &str, _: &[&str]) -> bool {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    ["_pkey", "_key", "_idx", "_excl", "_fkey", "_check", "_not_null"]
        .iter()
        .any(|end| stem.ends_with(end))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_13_and_14_are_alike() {
        for (old, new) in [
            ("btrim(k) <> ''::text", "TRIM(BOTH FROM k) <> ''::text"),
            (r#""substring"(k, 1, 2)"#, "SUBSTRING(k FROM 1 FOR 2)"),
            ("timezone('utc'::text, now())", "(now() AT TIME ZONE 'utc'::text)"),
        ] {
            assert_eq!(plain_expression(&QUOTING.read(old)), plain_expression(&QUOTING.read(new)));
        }
    }
}
