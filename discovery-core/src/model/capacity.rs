//! Which values a type can hold, so that a change of type can be called a widening or not.

/// A character takes at most this many bytes.
const CHARACTER_BYTES: u64 = 4;

#[derive(Clone, Debug, PartialEq)]
pub enum Capacity {
    Boolean,
    Integer {
        min: f64,
        max: f64,
    },
    Decimal {
        min: f64,
        max: f64,
        /// Below zero, values are rounded to tens, hundreds and so on.
        scale: i32,
        non_finite: bool,
    },
    Float {
        digits: u32,
    },
    Text {
        length: u64,
        is_in_bytes: bool,
        is_padded: bool,
        is_unicode: bool,
    },
    Binary {
        length: u64,
        is_padded: bool,
    },
    Bits {
        length: u64,
    },
    Date,
    /// `digits` are those of the fraction of a second, here and below.
    Time {
        digits: u32,
        is_zoned: bool,
    },
    Timestamp {
        digits: u32,
        is_zoned: bool,
        first_year: i32,
    },
    Uuid,
    Json,
    Array(Box<Self>),
    Other,
}

impl Capacity {
    pub const UNLIMITED: u64 = u64::MAX;

    pub fn signed(bits: i32) -> Self {
        let limit = 2_f64.powi(bits - 1);
        Self::Integer { min: -limit, max: limit - 1.0 }
    }

    pub fn unsigned(bits: i32) -> Self {
        Self::Integer { min: 0.0, max: 2_f64.powi(bits) - 1.0 }
    }

    pub fn decimal(precision: i32, scale: i32, is_signed: bool, non_finite: bool) -> Self {
        let max = 10_f64.powi(precision.saturating_sub(scale));
        let min = if is_signed { -max } else { 0.0 };
        Self::Decimal { min, max, scale, non_finite }
    }

    /// Unicode text of up to this many characters.
    pub fn text(length: u64, is_padded: bool) -> Self {
        Self::Text { length, is_in_bytes: false, is_padded, is_unicode: true }
    }

    /// Whether it takes every value of `old`, and gives each back as the same kind of thing.
    /// Text can spell any number, but an application that expects a number would fail on it.
    pub fn holds(&self, old: &Self) -> bool {
        use Capacity::{Array, Binary, Bits, Decimal, Float, Integer, Text, Time, Timestamp};
        match (old, self) {
            (Integer { min: a, max: b }, Integer { min, max }) => min <= a && b <= max,
            (Integer { min: a, max: b }, Decimal { min, max, scale, .. }) => {
                min <= a && b <= max && *scale >= 0
            }
            (Decimal { min: a, max: b, scale: old, .. }, Decimal { min, max, scale, .. }) => {
                min <= a && b <= max && old <= scale
            }
            (Float { digits: old }, Float { digits }) => old <= digits,
            (
                &Text {
                    length: old,
                    is_in_bytes: was_in_bytes,
                    is_padded: was_padded,
                    is_unicode: was_unicode,
                },
                &Text { length, is_in_bytes, is_padded, is_unicode },
            ) => {
                let growth = if is_in_bytes && !was_in_bytes { CHARACTER_BYTES } else { 1 };
                old.saturating_mul(growth) <= length
                    && (was_padded || !is_padded)
                    && (is_unicode || !was_unicode)
            }
            (Binary { length: old, is_padded: was_padded }, Binary { length, is_padded }) => {
                old <= length && (*was_padded || !is_padded)
            }
            (Bits { length: old }, Bits { length }) => old <= length,
            (Time { digits: old, is_zoned: was_zoned }, Time { digits, is_zoned }) => {
                old <= digits && was_zoned == is_zoned
            }
            (
                Timestamp { digits: old, is_zoned: was_zoned, first_year: old_year },
                Timestamp { digits, is_zoned, first_year },
            ) => old <= digits && was_zoned == is_zoned && first_year <= old_year,
            (Array(old), Array(element)) => element.holds(old),
            (Self::Boolean | Self::Date | Self::Uuid, _) => old == self,
            _ => false,
        }
    }
}
