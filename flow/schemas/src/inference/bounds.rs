//! Bounds move in coarse steps, so that a schema settles soon and then rarely changes.

use std::sync::LazyLock;

use serde_json::{Number, Value};

/// Bounds on the length of a string or an array, in powers of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Lengths {
    pub min: u64,
    /// `u64::MAX` for no bound.
    pub max: u64,
}

impl Lengths {
    pub fn around(length: usize) -> Self {
        let max = if length == 0 { 0 } else { (length as u64).next_power_of_two() };
        Self { min: max / 2, max }
    }

    /// Only a bound that is exceeded moves.
    pub fn widen(&mut self, length: usize) {
        if (length as u64) < self.min {
            self.min = Self::around(length).min;
        } else if length as u64 > self.max {
            self.max = Self::around(length).max;
        }
    }

    pub fn merge(&mut self, other: Self) {
        *self = Self { min: self.min.min(other.min), max: self.max.max(other.max) };
    }
}

/// Every power of ten from 1 that a float can hold.
static POWERS: LazyLock<Vec<f64>> = LazyLock::new(|| {
    (0..=f64::MAX_10_EXP).filter_map(|exponent| format!("1e{exponent}").parse().ok()).collect()
});

/// A step on the scale …, -10, -1, 0, 1, 10, …, counted from zero. Past the floats, it is no bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Step(i32);

impl Step {
    pub const LOWEST: Self = Self(-Self::HIGHEST.0);
    pub const HIGHEST: Self = Self(f64::MAX_10_EXP + 2);

    /// The nearest steps at or below and at or above a number.
    pub fn either_side_of(number: &Number) -> (Self, Self) {
        let (toward_zero, away) = match number.as_i128().map(i128::unsigned_abs) {
            Some(0) => (0, 0),
            Some(size) => {
                let step = size.ilog10().cast_signed() + 1;
                (step, step + i32::from(size != 10_u128.pow(size.ilog10())))
            }
            None => {
                let size = number.as_f64().unwrap_or_default().abs();
                let count = |passed: &dyn Fn(&f64) -> bool| {
                    i32::try_from(POWERS.partition_point(passed)).unwrap_or_default()
                };
                (
                    count(&|&power| power <= size),
                    count(&|&power| power < size) + i32::from(size > 0.0),
                )
            }
        };
        if is_negative(number) {
            (Self(-away), Self(-toward_zero))
        } else {
            (Self(toward_zero), Self(away))
        }
    }

    /// A number too long for 64 bits has been rounded, so one that seems to be on a step may be either side of it.
    fn enclosing(number: &Number) -> (Self, Self) {
        let (below, above) = Self::either_side_of(number);
        let is_rounded =
            number.is_f64() && number.as_f64().is_some_and(|number| number.abs() >= 1e19);
        if is_rounded && below == above {
            (Self(below.0 - 1), Self(above.0 + 1))
        } else {
            (below, above)
        }
    }

    pub fn to_number(self) -> Option<Value> {
        let Some(exponent) = self.0.unsigned_abs().checked_sub(1) else { return Some(0.into()) };
        Some(match 10_i64.checked_pow(exponent) {
            Some(power) => (power * i64::from(self.0.signum())).into(),
            None => POWERS.get(exponent as usize)?.copysign(self.0.into()).into(),
        })
    }
}

/// Bounds on numbers, in powers of ten.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Range {
    pub min: Step,
    pub max: Step,
}

impl Range {
    /// A power of ten opens its bracket: 10 is in 10 to 100.
    pub fn around(number: &Number) -> Self {
        let (mut min, mut max) = Step::enclosing(number);
        if min == max {
            min.0 -= i32::from(min.0 < 0);
            max.0 += i32::from(max.0 > 0);
        }
        Self { min, max }
    }

    /// Only a bound that is exceeded moves.
    pub fn widen(&mut self, number: &Number) {
        let (below, above) = Step::enclosing(number);
        if below < self.min {
            self.min = Self::around(number).min;
        }
        if above > self.max {
            self.max = Self::around(number).max;
        }
    }

    pub fn merge(&mut self, other: Self) {
        *self = Self { min: self.min.min(other.min), max: self.max.max(other.max) };
    }
}

fn is_negative(number: &Number) -> bool {
    number.as_f64().is_some_and(|number| number < 0.0)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn lengths_are_bracketed_by_powers_of_two() {
        for (length, min, max) in [(0, 0, 0), (1, 0, 1), (4, 2, 4), (5, 4, 8)] {
            assert_eq!(Lengths::around(length), Lengths { min, max });
        }
    }

    #[test]
    fn numbers_are_bracketed_by_powers_of_ten() {
        for (number, bounds) in [
            ("0", json!([0, 0])),
            ("-0.0", json!([0, 0])),
            ("0.5", json!([0, 1])),
            ("10", json!([10, 100])),
            ("10.0", json!([10, 100])),
            ("42", json!([10, 100])),
            ("-10", json!([-100, -10])),
            ("-0.5", json!([-1, 0])),
            (
                "999999999999999999",
                json!([100_000_000_000_000_000_u64, 1_000_000_000_000_000_000_u64]),
            ),
            ("18446744073709551615", json!([1e19, 1e20])),
            ("99999999999999999999", json!([1e19, 1e21])),
            ("1.5e308", json!([1e308, null])),
        ] {
            let Range { min, max } = Range::around(&number.parse().unwrap());
            assert_eq!(json!([min.to_number(), max.to_number()]), bounds, "{number}");
        }
    }
}
