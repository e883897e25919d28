//! Dates and times, which arrive as counts of days and ticks.

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::Offset;
use tiberius::ColumnData;
use tiberius::time::DateTime2;

const YEAR_1: Date = Date::constant(1, 1, 1);
const YEAR_1900: Date = Date::constant(1900, 1, 1);

pub(super) enum Temporal {
    Date(Date),
    Time(Time),
    Local(DateTime),
    /// In UTC, with the offset that it was given.
    Instant(DateTime, Offset),
}

impl Temporal {
    /// `None` for null and for other types.
    pub fn of(data: &ColumnData<'_>) -> Option<Self> {
        Some(match *data {
            ColumnData::Date(value) => {
                Self::Date(since(YEAR_1, value?.days().into(), SignedDuration::ZERO)?.date())
            }
            ColumnData::Time(time) => {
                Self::Time(Time::MIN.checked_add(since_midnight(time?)?).ok()?)
            }
            ColumnData::SmallDateTime(value) => {
                let minutes = SignedDuration::from_mins(value?.seconds_fragments().into());
                Self::Local(since(YEAR_1900, value?.days().into(), minutes)?)
            }
            ColumnData::DateTime(value) => {
                // The server counts 300 ticks a second, and shows them to the nearest millisecond.
                let milliseconds = (i64::from(value?.seconds_fragments()) * 10 + 1) / 3;
                Self::Local(since(
                    YEAR_1900,
                    value?.days().into(),
                    SignedDuration::from_millis(milliseconds),
                )?)
            }
            ColumnData::DateTime2(value) => Self::Local(datetime2(value?)?),
            ColumnData::DateTimeOffset(value) => Self::Instant(
                datetime2(value?.datetime2())?,
                Offset::from_seconds(i32::from(value?.offset()) * 60).ok()?,
            ),
            _ => return None,
        })
    }
}

fn datetime2(value: DateTime2) -> Option<DateTime> {
    since(YEAR_1, value.date().days().into(), since_midnight(value.time())?)
}

fn since(epoch: Date, days: i64, time: SignedDuration) -> Option<DateTime> {
    DateTime::from(epoch).checked_add(SignedDuration::from_hours(days * 24) + time).ok()
}

fn since_midnight(time: tiberius::time::Time) -> Option<SignedDuration> {
    let tick = 10_u64.pow(9_u32.checked_sub(time.scale().into())?);
    Some(SignedDuration::from_nanos(time.increments().checked_mul(tick)?.try_into().ok()?))
}
