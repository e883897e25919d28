//! The values that an engine hands over, one at a time and without copying them.

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::{Offset, TimeZone};

/// Numbers stay in the form in which the server sent them, so no digit is lost.
#[derive(Clone, Copy)]
pub enum Value<'v> {
    Null,
    Boolean(bool),
    Integer(&'v str),
    /// It may also be `NaN`, `Infinity` or `-Infinity`, as a float may.
    Decimal(&'v str),
    Float(&'v str),
    BinaryInteger(i64),
    /// It is finite. `spell` appends the digits that its server would have printed.
    BinaryFloat {
        number: f64,
        is_double: bool,
        spell: fn(f64, &mut Vec<u8>),
    },
    Text(&'v str),
    Bytes(&'v [u8]),
    /// The text of a document. Some servers let it be invalid.
    Json(&'v str),
    Date(Result<Date, Limit>),
    Time(Time, Offset),
    /// A local time, with its offset.
    Timestamp(Moment, Offset),
    /// A local time without one. The zone is the one that the user says it is in, if any.
    /// `is_utc_wanted` is for an engine that shows its other timestamps in UTC.
    WallClock {
        local: DateTime,
        zone: Option<&'v TimeZone>,
        is_utc_wanted: bool,
    },
    Interval {
        months: i64,
        days: i64,
        microseconds: i64,
    },
    /// A range of dates or timestamps, or several.
    Range(&'v [RangePart<'v>]),
    /// The values up to its `ListEnd` are its elements. Each further dimension is a list within it.
    ListStart,
    ListEnd,
}

pub type Moment = Result<DateTime, Limit>;

/// The side on which a date lies outside the years 1 to 9999.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Earliest,
    Latest,
}

#[derive(Clone, Copy)]
pub enum RangePart<'v> {
    /// Brackets, a comma or the word `empty`.
    Notation(&'v str),
    Bound(Moment, Offset),
    Infinity(Limit),
}

/// Hands one value to a sink.
pub type Cell<'c> = dyn Fn(&mut dyn ValueSink) -> anyhow::Result<()> + 'c;

/// Hands on one value in one or more slices, for a [lossless](ValueSink::is_lossless) sink. A slice is a
/// stretch of its text or its bytes, or a list of some of its elements. JSON may come as text.
pub type Slices<'s> = dyn Fn(&mut TakeSlice<'_>) -> anyhow::Result<()> + 's;

pub type TakeSlice<'t> = dyn FnMut(&Cell<'_>) -> anyhow::Result<()> + 't;

/// Takes one column's value.
pub trait ValueSink {
    fn push(&mut self, value: Value<'_>) -> Result<(), Unfit>;

    /// Whether the value is part of a key, and so is worth a costly check that it is exact.
    fn is_key(&self) -> bool;

    /// Notes that another value on the server could arrive as the same one.
    fn mark_inexact(&mut self);

    /// Follows a date, a time or a range with the server's own text for it, which the sink may take
    /// if it has no exact form of its own.
    fn offer_text(&mut self, text: &str);

    /// Whether it refuses an inexact value, and takes any text that is exact in its place.
    fn is_lossless(&self) -> bool;

    /// Whether it wants money as the server's locale shows it, and not as a decimal.
    fn localizes_money(&self) -> bool;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unfit {
    /// The text is not of its type, as from a column that was just retyped.
    Malformed,
    /// The sink needs an offset for a wall-clock time, and no zone is known.
    NoZone,
}
