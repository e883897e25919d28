//! Tells whether a default, or the result of an expression, could be too large for its type.

#![expect(clippy::cast_precision_loss, reason = "numbers are evaluated as doubles")]

use std::mem::discriminant;

use discovery_core::backend::SqlDialect;
use discovery_core::sql::{Token, TokenKind};
use discovery_core::{Decimal, Length, SqlType};
use itertools::Itertools;

use super::evaluation::Value;
use crate::description::Description;

/// PostgreSQL measures a default only when a row gets it.
pub(super) fn default_fits(ty: &SqlType, default: &Value) -> bool {
    /// Enough for the usual computed defaults: a UUID, a timestamp or an MD5 sum.
    const COMPUTED_CHARS: u32 = 36;
    match (ty, default) {
        (&SqlType::Text { length: Length::Declared(room), .. }, _) => match default {
            Value::Text(text) => text.trim_end().chars().count() <= room as usize,
            Value::Present | Value::Unknown => COMPUTED_CHARS <= room,
            _ => true,
        },
        (&SqlType::Integer { min, max }, Value::Number(number)) => {
            (min as f64..=max as f64).contains(number)
        }
        (SqlType::Decimal(decimal), Value::Number(number)) => {
            number.abs() < 10_f64.powi(decimal.whole_digits)
        }
        _ => true,
    }
}

const ROUNDING: f64 = 1.0;
const LENGTHS: [&str; 3] = ["char_length", "len", "length"];
/// Besides `+` and `-`, these can give a number larger than their operands.
const ENLARGING: [&str; 7] = ["*", "abs", "ceil", "ceiling", "div", "floor", "round"];

/// An expression on a table's columns.
pub(super) struct Formula<'a> {
    /// Each with the type of the column that it names, if it names one.
    tokens: Vec<(Token<'a>, Option<SqlType>)>,
    dialect: &'a SqlDialect,
}

impl<'a> Formula<'a> {
    pub fn new(text: &'a str, table: &Description, dialect: &'a SqlDialect) -> Self {
        let tokens = dialect.quoting.read(text);
        let is_measured = tokens.iter().any(|token| LENGTHS.iter().any(|name| token.is(name)));
        let typed =
            |token: Token<'a>| match table.column_at(&token).map(|column| column.sql_type(dialect))
            {
                // Its length is the operand.
                Some(SqlType::Text { length, .. }) if is_measured => {
                    let max = length.declared().unwrap_or(i32::MAX.unsigned_abs());
                    (token, Some(SqlType::Integer { min: -i64::from(max), max: max.into() }))
                }
                ty => (token, ty),
            };
        Self { tokens: tokens.into_iter().map(typed).collect(), dialect }
    }

    /// Whether it can always be worked out, and stored as this type.
    pub fn fits(&self, own: &SqlType) -> bool {
        let is_copy = self.tokens.iter().filter(|it| !it.0.is("(") && !it.0.is(")")).count() == 1;
        let is_wider = |used: &SqlType| {
            (is_copy || discriminant(used) == discriminant(own)) && used != own && !own.holds(used)
        };
        let is_too_large =
            |room| self.bound(|_| true) + ROUNDING > room || self.subtracts() && !is_signed(own);
        !(self.types().any(is_wider)
            || self.joins_too_much_for(own)
            || self.may_overflow()
            || self.has_arithmetic() && magnitude(own).is_some_and(is_too_large))
    }

    /// Whether a step of its arithmetic could, whatever becomes of the result. Only decimals grow as they need.
    pub fn may_overflow(&self) -> bool {
        let is_integer = |ty: &SqlType| matches!(ty, SqlType::Integer { .. });
        let may_overflow = |ty: &SqlType| match ty {
            SqlType::Integer { .. } => {
                !self.dialect.widens_integers
                    || self.bound(is_integer) >= i64::MAX as f64
                    || self.subtracts() && !is_signed(ty)
            }
            other => is_operand(other) && !matches!(other, SqlType::Decimal(_)),
        };
        self.has_arithmetic() && self.types().any(may_overflow)
    }

    fn types(&self) -> impl Iterator<Item = &SqlType> {
        self.tokens.iter().filter_map(|it| it.1.as_ref())
    }

    fn has(&self, word: &str) -> bool {
        self.tokens.iter().any(|it| it.0.is(word))
    }

    fn subtracts(&self) -> bool {
        self.has("-")
    }

    fn has_arithmetic(&self) -> bool {
        // A sign that only makes a constant negative is none.
        let is_operator = |at: usize| {
            let before = at.checked_sub(1).map(|at| &self.tokens[at]);
            let after = self.tokens[at + 1..].iter().find(|it| !it.0.is("("));
            before
                .is_some_and(|(token, ty)| ty.is_some() || token.is(")") || number(token).is_some())
                || after.is_some_and(|it| number(&it.0).is_none())
        };
        let mut signs = self.tokens.iter().positions(|it| it.0.is("+") || it.0.is("-"));
        self.types().any(is_operand)
            && (signs.any(is_operator) || ENLARGING.iter().any(|it| self.has(it)))
    }

    /// No sums or products of its constants and of these columns exceed this.
    fn bound(&self, counts: impl Fn(&SqlType) -> bool) -> f64 {
        let operands = self.tokens.iter().filter_map(|(token, ty)| match ty {
            &Some(ref ty @ SqlType::Integer { min, max }) => {
                counts(ty).then(|| (max as f64).max(-(min as f64)))
            }
            Some(ty) => magnitude(ty).filter(|_| counts(ty)),
            None => number(token),
        });
        if self.has("*") { operands.map(|it| it + 1.0).product() } else { operands.sum() }
    }

    fn joins_too_much_for(&self, own: &SqlType) -> bool {
        let limit = |ty: &SqlType| match ty {
            SqlType::Text { length, .. } => length.declared().map(|it| it as usize),
            _ => None,
        };
        let lengths = self.tokens.iter().filter_map(|(token, ty)| match ty {
            Some(ty) => limit(ty),
            None => (token.kind == TokenKind::Text).then(|| token.text.chars().count()),
        });
        ["concat", "concat_ws", "||", "+"].iter().any(|word| self.has(word))
            && limit(own).is_some_and(|room| lengths.sum::<usize>() > room)
    }
}

fn number(token: &Token<'_>) -> Option<f64> {
    token.text.parse().ok().filter(|it: &f64| token.kind == TokenKind::Word && it.is_finite())
}

/// The largest number of a type, if it holds numbers.
fn magnitude(ty: &SqlType) -> Option<f64> {
    match *ty {
        SqlType::Integer { max, .. } => Some(max as f64),
        SqlType::Decimal(decimal) => Some(10_f64.powi(decimal.whole_digits)),
        SqlType::Float { is_double, .. } => {
            Some(if is_double { f64::MAX } else { f32::MAX.into() })
        }
        _ => None,
    }
}

/// On text and JSON, a sign means something else.
fn is_operand(ty: &SqlType) -> bool {
    !matches!(ty, SqlType::Text { .. } | SqlType::Json(_) | SqlType::Enum(_) | SqlType::Boolean)
}

fn is_signed(ty: &SqlType) -> bool {
    !matches!(
        ty,
        SqlType::Integer { min: 0, .. } | SqlType::Decimal(Decimal { is_signed: false, .. })
    )
}
