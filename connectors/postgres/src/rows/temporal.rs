//! Dates, times and intervals, as the server writes them in the ISO and `postgres` styles.

use connector_common::iso_text;
use discovery_core::backend::{Limit, Moment, RangePart, Value};
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::Offset;

pub(super) fn date(text: &str) -> Option<Value<'_>> {
    moment(text).map(|(local, _)| Value::Date(local.map(DateTime::date)))
}

pub(super) fn timestamp(text: &str) -> Option<Value<'_>> {
    moment(text).map(|(local, offset)| Value::Timestamp(local, offset))
}

pub(super) fn time(text: &str) -> Option<Value<'_>> {
    let (clock, rest) = match text.strip_prefix("24:00:00") {
        None => iso_text::time(text)?,
        Some(rest) => (Time::constant(23, 59, 59, 999_999_000), rest),
    };
    Some(Value::Time(clock, offset(rest)?))
}

/// Takes a range or a multirange.
pub(super) fn range(text: &str) -> Option<Vec<RangePart<'_>>> {
    const PUNCTUATION: [char; 8] = ['{', '}', '[', ']', '(', ')', ',', '"'];
    let mut parts = Vec::new();
    for piece in text.split_inclusive(PUNCTUATION) {
        let bound = piece.trim_end_matches(PUNCTUATION);
        parts.push(match bound {
            "" | "empty" => RangePart::Notation(bound),
            "infinity" => RangePart::Infinity(Limit::Latest),
            "-infinity" => RangePart::Infinity(Limit::Earliest),
            _ => moment(bound).map(|(local, offset)| RangePart::Bound(local, offset))?,
        });
        parts.push(RangePart::Notation(piece[bound.len()..].trim_matches('"')));
    }
    Some(parts)
}

pub(super) fn interval(text: &str) -> Option<Value<'_>> {
    if text.ends_with("infinity") {
        return Some(Value::Text(text));
    }
    let (mut months, mut days, mut microseconds) = (0_i64, 0_i64, 0_i64);
    let mut words = text.split(' ');
    while let Some(amount) = words.next() {
        match words.next().map(|unit| unit.trim_end_matches('s')) {
            Some("year") => months += i64::from(amount.parse::<i32>().ok()?) * 12,
            Some("mon") => months += i64::from(amount.parse::<i32>().ok()?),
            Some("day") => days = amount.parse().ok()?,
            Some(_) => return None,
            None => microseconds = clock(amount)?,
        }
    }
    Some(Value::Interval { months, days, microseconds })
}

/// Reads `-100:30:00.5` as microseconds.
fn clock(text: &str) -> Option<i64> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let mut parts = whole.trim_start_matches(['+', '-']).splitn(3, ':');
    let seconds = parts
        .try_fold(0_i128, |sum, part| Some(sum * 60 + i128::from(part.parse::<u64>().ok()?)))?;
    let total = seconds * 1_000_000 + i128::from(format!("{fraction:0<6}").parse::<u32>().ok()?);
    (if text.starts_with('-') { -total } else { total }).try_into().ok()
}

/// Reads a date, with or without a time and an offset.
fn moment(text: &str) -> Option<(Moment, Offset)> {
    let beyond = |limit| Some((Err(limit), Offset::UTC));
    match text {
        "infinity" => return beyond(Limit::Latest),
        "-infinity" => return beyond(Limit::Earliest),
        _ => {}
    }
    let (text, is_bc) = text.strip_suffix(" BC").map_or((text, false), |text| (text, true));
    let ((year, month, day), rest) = iso_text::date(text)?;
    let (clock, rest) = iso_text::time_after_date(rest)?;
    let (year, offset) = (if is_bc { 1 - year } else { year }, offset(rest)?);
    match (year, month, day) {
        (..0, ..) => beyond(Limit::Earliest),
        // East of Greenwich, the last hours of 9999 fall in a year that cannot be written.
        (10_000, 1, 1) => {
            let shift = jiff::SignedDuration::from_hours(24) - offset.duration_since(Offset::UTC);
            Some((
                Date::MAX.to_datetime(clock).checked_add(shift).or(Err(Limit::Latest)),
                Offset::UTC,
            ))
        }
        (10_000.., ..) => beyond(Limit::Latest),
        _ => {
            let date = Date::new(year.try_into().ok()?, month, day).ok()?;
            Some((Ok(date.to_datetime(clock)), offset))
        }
    }
}

/// Reads `+05`, `-03:30` or `+05:53:28`. A time without an offset is in UTC.
fn offset(text: &str) -> Option<Offset> {
    let (mut seconds, mut rest) = (0_i32, text);
    for unit in [3600, 60, 1] {
        let Some(digits) = rest.strip_prefix(['+', '-', ':']) else { break };
        let count;
        (count, rest) = iso_text::number(digits)?;
        seconds = seconds.saturating_add(count.saturating_mul(unit));
    }
    let offset = Offset::from_seconds(seconds).ok().filter(|_| rest.is_empty())?;
    Some(if text.starts_with('-') { -offset } else { offset })
}
