//! The values that a column can hold, in terms that all engines share.

use itertools::Itertools;

/// A character takes at most this many bytes.
const CHARACTER_BYTES: u64 = 4;

/// Each engine reads it from a type's spelling, so a live table and a saved one get the same.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SqlType {
    Boolean,
    Integer {
        min: i64,
        max: u64,
    },
    Decimal(Decimal),
    /// A restricted one has no sign, or rounds to a number of digits.
    Float {
        is_double: bool,
        non_finite: bool,
        is_restricted: bool,
    },
    Text {
        length: Length,
        is_padded: bool,
        is_unicode: bool,
    },
    Binary {
        length: Length,
        is_padded: bool,
    },
    /// A string of ones and zeros, of varying length.
    Bits(Length),
    Date,
    /// `digits` are those of the fraction of a second, here and below.
    Time {
        digits: u32,
        is_zoned: bool,
    },
    /// A time of day to which no time zone applies, not even the configured one.
    NaiveTime {
        digits: u32,
    },
    /// A time that can be negative, or longer than a day.
    Duration {
        digits: u32,
    },
    /// Months, days and microseconds.
    Interval,
    Timestamp {
        digits: u32,
        is_zoned: bool,
        first_year: i32,
    },
    Uuid,
    /// What a hashed column's values become. No server has it.
    Hash,
    /// One of these strings.
    Enum(Vec<String>),
    /// The format is known only where an engine has two.
    Json(Option<JsonFormat>),
    /// Elements can be null, and a value can have any number of dimensions.
    Array(Box<Self>),
    /// A known type whose text stands for its value, such as an address or a range.
    Other,
    /// Of these, only the data can tell the shape, or whether two values are equal.
    Unknown {
        is_string: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    Unlimited,
    /// The number in the type's spelling: characters of text, or bytes of a binary string.
    Declared(u32),
    /// The size of a type such as `mediumtext`.
    Bytes(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JsonFormat {
    Text,
    Binary,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decimal {
    /// The digits before the point. It is `i32::MAX` if there is no limit, as is the scale.
    pub whole_digits: i32,
    /// Below zero, values are rounded to tens, hundreds and so on.
    pub scale: i32,
    /// False if the first digit cannot go up to nine, as in `money`.
    pub is_full: bool,
    pub is_signed: bool,
    /// Whether it holds NaN.
    pub non_finite: bool,
}

impl Decimal {
    pub const UNLIMITED: Self = Self::new(i32::MAX, 0).with_scale(i32::MAX);

    pub const fn new(precision: i32, scale: i32) -> Self {
        let whole_digits = precision.saturating_sub(scale);
        Self { whole_digits, scale, is_full: true, is_signed: true, non_finite: false }
    }

    const fn with_scale(self, scale: i32) -> Self {
        Self { scale, ..self }
    }

    fn holds(self, old: Self) -> bool {
        self == old
            || old.whole_digits <= self.whole_digits - i32::from(!self.is_full)
                && old.scale <= self.scale
                && (self.is_signed || !old.is_signed)
    }
}

impl Length {
    /// Takes the numbers in a type's spelling.
    pub fn of(numbers: &[i32]) -> Self {
        numbers.first().map_or(Self::Unlimited, |length| Self::Declared(length.unsigned_abs()))
    }

    pub fn declared(self) -> Option<u32> {
        if let Self::Declared(length) = self { Some(length) } else { None }
    }

    fn limit(self) -> u64 {
        match self {
            Self::Unlimited => u64::MAX,
            Self::Declared(length) | Self::Bytes(length) => length.into(),
        }
    }

    fn union(self, other: Self) -> Self {
        match (self, other) {
            (Self::Declared(a), Self::Declared(b)) => Self::Declared(a.max(b)),
            (Self::Bytes(a), Self::Bytes(b)) => Self::Bytes(a.max(b)),
            _ => Self::Unlimited,
        }
    }
}

impl SqlType {
    /// The length of a [`Self::Hash`], and a regular expression for it.
    pub const HASH_DIGITS: u64 = 64;
    pub const HASH_PATTERN: &str = "^[0-9a-f]{64}$";
    pub const TEXT: Self = Self::text(Length::Unlimited, false);
    pub const BYTES: Self = Self::Binary { length: Length::Unlimited, is_padded: false };

    pub const fn signed(bits: u32) -> Self {
        Self::Integer { min: i64::MIN >> (64 - bits), max: u64::MAX >> (65 - bits) }
    }

    pub fn unsigned(bits: u32) -> Self {
        Self::Integer { min: 0, max: u64::MAX >> (64 - bits.clamp(1, 64)) }
    }

    pub const fn text(length: Length, is_padded: bool) -> Self {
        Self::Text { length, is_padded, is_unicode: true }
    }

    /// What is left once all arrays are peeled off.
    pub fn element(&self) -> &Self {
        if let Self::Array(element) = self { element.element() } else { self }
    }

    /// Whether every value is one number, string or boolean.
    pub fn is_scalar(&self) -> bool {
        !(matches!(self, Self::Array(_)) || self.is_untyped())
    }

    /// Whether only the data can tell the shape of its values, or of its elements.
    pub fn is_untyped(&self) -> bool {
        matches!(self.element(), Self::Json(_) | Self::Unknown { .. })
    }

    /// Whether its values are strings in no standard format.
    pub fn is_text(&self) -> bool {
        use SqlType::{Bits, Duration, Hash, Interval, NaiveTime, Other, Text};
        matches!(
            self,
            Text { .. } | Bits(_) | NaiveTime { .. } | Duration { .. } | Interval | Hash | Other
        )
    }

    /// Whether every value is a day, with or without a time.
    pub fn is_moment(&self) -> bool {
        matches!(self, Self::Date | Self::Timestamp { .. })
    }

    /// Whether it or its elements are times of which the server knows no zone or offset.
    pub fn is_zoneless(&self) -> bool {
        use SqlType::{NaiveTime, Time, Timestamp};
        matches!(
            self.element(),
            NaiveTime { .. } | Time { is_zoned: false, .. } | Timestamp { is_zoned: false, .. }
        )
    }

    /// Whether it takes every value of `old`, and gives each back as the same kind of thing.
    /// Text can spell any number, but an application that expects a number would fail on it.
    pub fn holds(&self, old: &Self) -> bool {
        use SqlType::{
            Array, Binary, Bits, Duration, Float, Integer, NaiveTime, Text, Time, Timestamp,
        };
        match (old, self) {
            (Integer { min: a, max: b }, Integer { min, max }) => min <= a && b <= max,
            (Integer { min, max }, Self::Decimal(new)) => {
                let digits = max.checked_ilog10().unwrap_or(0).cast_signed() + 1;
                new.holds(Decimal { is_signed: *min < 0, ..Decimal::new(digits, 0) })
            }
            (Self::Decimal(old), Self::Decimal(new)) => new.holds(*old),
            (Float { is_double: old, .. }, Float { is_double, is_restricted, .. }) => {
                old <= is_double && !is_restricted
            }
            (
                &Text { length: old, is_padded: was_padded, is_unicode: was_unicode },
                &Text { length, is_padded, is_unicode },
            ) => {
                let is_now_in_bytes =
                    matches!((old, length), (Length::Declared(_), Length::Bytes(_)));
                old.limit().saturating_mul(if is_now_in_bytes { CHARACTER_BYTES } else { 1 })
                    <= length.limit()
                    && (was_padded || !is_padded)
                    && (is_unicode || !was_unicode)
            }
            (Binary { length: old, is_padded: was_padded }, Binary { length, is_padded }) => {
                old.limit() <= length.limit() && (*was_padded || !is_padded)
            }
            (Bits(old), Bits(length)) => old.limit() <= length.limit(),
            (Time { digits: old, is_zoned: was_zoned }, Time { digits, is_zoned }) => {
                old <= digits && was_zoned == is_zoned
            }
            (
                Time { digits: old, is_zoned: false } | NaiveTime { digits: old },
                Time { digits, is_zoned: false } | NaiveTime { digits } | Duration { digits },
            )
            | (Duration { digits: old }, Duration { digits }) => old <= digits,
            (
                Timestamp { digits: old, is_zoned: was_zoned, first_year: old_year },
                Timestamp { digits, is_zoned, first_year },
            ) => old <= digits && was_zoned == is_zoned && first_year <= old_year,
            (Array(old), Array(element)) => element.holds(old),
            (Self::Boolean | Self::Date | Self::Uuid, _) => old == self,
            _ => false,
        }
    }

    /// A type for the values of both, which must be of one kind.
    #[must_use]
    pub fn union(self, other: &Self) -> Self {
        use SqlType::{Array, Binary, Enum, Float, Integer, Json, Text, Timestamp, Unknown};
        match (self, other) {
            (same, other) if same == *other => same,
            (Integer { min: a, max: b }, &Integer { min, max }) => {
                Integer { min: min.min(a), max: max.max(b) }
            }
            (Self::Decimal(a), Self::Decimal(b)) => Self::Decimal(Decimal {
                whole_digits: a.whole_digits.max(b.whole_digits),
                scale: a.scale.max(b.scale),
                non_finite: a.non_finite || b.non_finite,
                ..Decimal::UNLIMITED
            }),
            (Float { non_finite: a, .. }, Float { non_finite: b, .. }) => {
                Float { is_double: true, non_finite: a || *b, is_restricted: false }
            }
            (Text { length: a, .. }, Text { length: b, .. }) => Self::text(a.union(*b), false),
            (Binary { length: a, .. }, Binary { length: b, .. }) => {
                Binary { length: a.union(*b), is_padded: false }
            }
            (
                Timestamp { digits: a, first_year: b, .. },
                &Timestamp { digits, is_zoned, first_year },
            ) => Timestamp { digits: digits.max(a), is_zoned, first_year: first_year.min(b) },
            (Enum(a), Enum(b)) => Enum(a.iter().chain(b).unique().cloned().collect()),
            (Json(_), Json(_)) => Json(None),
            (Json(_) | Unknown { .. }, _) => Unknown { is_string: false },
            (first @ Array(_), _) => Array(first.element().clone().union(other.element()).into()),
            (first, _) if first.holds(other) => first,
            (first, _) if other.holds(&first) => other.clone(),
            _ => Self::TEXT,
        }
    }
}
