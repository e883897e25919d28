//! What becomes of an insert that leaves some columns out, as an application does that was written
//! before them. Whatever cannot be shown to pass counts as refused.

use discovery_core::backend::SqlDialect;
use discovery_core::sql::Token;
use discovery_core::structure::{Index, mentions};
use discovery_core::{Decimal, SqlType};

use super::evaluation::Value;
use super::failing::{may_fail, may_give_null};
use super::fitting::{Formula, default_fits};
use crate::description::{Column, Description};
use crate::diff::Tables;

#[derive(Clone, Copy)]
pub(super) struct OldWriters<'a> {
    pub old: &'a Description,
    pub new: &'a Description,
    pub dialect: &'a SqlDialect,
}

impl<'a> OldWriters<'a> {
    pub fn of(Tables { old, new, equivalence }: Tables<'a>) -> Self {
        Self { old, new, dialect: equivalence.new }
    }

    /// What the server stores in a column that an insert does not name.
    fn filling(self, column: &Column) -> Value {
        let traits = &column.traits;
        if traits.makes_unique_values() {
            return Value::Present;
        }
        let Some(default) = &traits.default else {
            return if traits.generated.is_some() { Value::Unknown } else { Value::Null };
        };
        match (Value::of(default, self.dialect, &|_| None), column.sql_type(self.dialect)) {
            (Value::Number(number), SqlType::Integer { .. }) => Value::Number(number.round()),
            (Value::Number(number), SqlType::Decimal(Decimal { scale: scale @ ..=15, .. })) => {
                let unit = 10_f64.powi(scale);
                Value::Number((number * unit).round() / unit)
            }
            // A check compares the stored value with a more exact constant.
            (Value::Number(number), SqlType::Float { is_double: false, .. }) => {
                Value::Number(to_single_precision(number))
            }
            (value, _) => value,
        }
    }

    /// The value of an expression in a row whose `left_out` columns are the server's to fill. If it
    /// uses any other, it bears on what the application writes, and is unknown.
    fn evaluate(self, expression: &str, left_out: impl Fn(&Column) -> bool) -> Value {
        let value = |token: &Token<'_>| {
            let column = self.new.column_at(token).filter(|it| left_out(it))?;
            Some(self.filling(column))
        };
        Value::of(expression, self.dialect, &value)
    }

    fn is_new(self, name: &str) -> bool {
        self.old.column(name).is_none()
    }

    pub fn pass_check(self, expression: &str) -> bool {
        self.evaluate(expression, |it| self.is_new(&it.name)).passes_a_check()
    }

    /// Whether a partial index has none of their rows.
    pub fn stay_outside(self, predicate: &str) -> bool {
        matches!(
            self.evaluate(predicate, |it| self.is_new(&it.name)),
            Value::Null | Value::Boolean(false)
        )
    }

    /// Whether the checks of a column's domain take what the server fills it with.
    pub fn pass_domain(self, column: &Column) -> bool {
        let filling = self.filling(column);
        let value = |token: &Token<'_>| token.is("value").then(|| filling.clone());
        let mut checks = column.traits.domain_checks.iter();
        checks.all(|check| Value::of(check, self.dialect, &value).passes_a_check())
    }

    /// Whether an insert may omit a column, given its domain and the table's checks and keys.
    pub fn can_leave_out(self, column: &Column) -> bool {
        let uses_it = |expression: &&String| {
            let tokens = self.dialect.quoting.read(expression);
            tokens
                .iter()
                .any(|token| self.new.column_at(token).is_some_and(|it| it.name == column.name))
        };
        let checks = self.new.constraints.checks.iter().map(|check| &check.expression);
        let mut checks = checks.filter(|it| it.contains(&column.name)).filter(uses_it);
        // One value for all rows would clash in a unique index, and may refer to nothing.
        let may_clash = match self.filling(column) {
            _ if column.traits.makes_unique_values() => false,
            Value::Null => {
                self.unique_indexes(column).any(|it| !self.keeps_nulls_apart(it))
                    || self.computed_from(column).any(Column::refuses_null)
            }
            _ => self.is_in_a_key(column) || self.feeds_what_may_fail(column),
        };
        !may_clash
            && self.can_fill(column)
            && self.pass_domain(column)
            && checks.all(|it| self.evaluate(it, |used| used.name == column.name).passes_a_check())
    }

    /// Whether the server can always work out a column's default or formula, and store the result.
    pub fn can_fill(self, column: &Column) -> bool {
        let Some(formula) = &column.traits.generated else {
            let is_doubtful = |default: &String| {
                self.filling(column) == Value::Null
                    || may_fail(default, self.dialect)
                    || may_give_null(&self.dialect.quoting.read(default))
            };
            return default_fits(&column.sql_type(self.dialect), &self.filling(column))
                && (!column.refuses_null()
                    || column.traits.makes_unique_values()
                    || !column.traits.default.as_ref().is_some_and(is_doubtful));
        };
        !(may_fail(formula, self.dialect)
            || column.refuses_null() && may_give_null(&self.dialect.quoting.read(formula)))
            && Formula::new(formula, self.new, self.dialect).fits(&column.sql_type(self.dialect))
    }

    fn computed_from(self, column: &Column) -> impl Iterator<Item = &'a Column> {
        let names = std::slice::from_ref(&column.name);
        let is_computed = |it: &&Column| it.traits.generated.iter().any(|it| mentions(it, names));
        self.new.columns.iter().filter(is_computed)
    }

    fn feeds_what_may_fail(self, column: &Column) -> bool {
        let formulas = self.new.columns.iter().map(|it| &it.traits.generated);
        let indexed = self.new.constraints.indexes.iter().flat_map(|it| &it.expressions);
        let names = std::slice::from_ref(&column.name);
        formulas
            .chain(indexed)
            .flatten()
            .any(|it| mentions(it, names) && may_fail(it, self.dialect))
    }

    pub fn keeps_nulls_apart(self, index: &Index) -> bool {
        self.dialect.has_distinct_nulls && !index.nulls_not_distinct
    }

    /// Whether a check, a unique index or a foreign key judges the column's values.
    pub fn is_constrained(self, column: &Column) -> bool {
        let names = std::slice::from_ref(&column.name);
        self.is_in_a_key(column)
            || self.new.constraints.checks.iter().any(|it| mentions(&it.expression, names))
    }

    pub fn is_unique(self, column: &Column) -> bool {
        self.unique_indexes(column).next().is_some()
    }

    fn unique_indexes(self, column: &Column) -> impl Iterator<Item = &'a Index> {
        let unique = self.new.constraints.indexes.iter().filter(|it| it.unique);
        unique.filter(|index| index.columns.iter().flatten().any(|name| *name == column.name))
    }

    fn is_in_a_key(self, column: &Column) -> bool {
        let mut references = self.new.constraints.foreign_keys.iter().flat_map(|it| &it.columns);
        self.is_unique(column) || references.any(|name| name.as_ref() == Some(&column.name))
    }

    /// Whether it is a new column, which stays null in their rows.
    pub fn leave_null(self, name: &str) -> bool {
        let is_null = |it: &Column| self.filling(it) == Value::Null;
        self.is_new(name) && self.new.column(name).is_some_and(is_null)
    }

    /// Whether it is a new column, which gets another value in each of their rows.
    pub fn leave_unique(self, name: &str) -> bool {
        self.is_new(name) && self.new.column(name).is_some_and(|it| it.traits.makes_unique_values())
    }
}

#[expect(clippy::cast_possible_truncation, reason = "the server rounds in the same way")]
fn to_single_precision(number: f64) -> f64 {
    (number as f32).into()
}
