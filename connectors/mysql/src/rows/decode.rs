//! From the server's text for a value to that value.

use std::borrow::Cow;

use anyhow::anyhow;
use connector_common::{advice, iso_text, stray_bytes};
use discovery_core::backend::{Unfit, Value, ValueSink};
use discovery_core::{ColumnType, SqlType};
use itertools::Itertools;
use jiff::civil::{Date, DateTime};
use jiff::tz::{Offset, TimeZone};

/// `zone` is that of `datetime` values. A `timestamp` arrives in UTC.
pub(super) fn value(
    ty: &ColumnType,
    bytes: Option<&[u8]>,
    zone: Option<&TimeZone>,
    sink: &mut dyn ValueSink,
) -> anyhow::Result<()> {
    let pushed = match bytes {
        Some(bytes) => push(ty, bytes, zone, sink).unwrap_or(Err(Unfit::Malformed)),
        None => sink.push(Value::Null),
    };
    pushed.map_err(|unfit| match unfit {
        Unfit::Malformed => advice::retyped_meanwhile(),
        Unfit::NoZone => anyhow!(
            "a datetime has no time zone of its own, and the server's is unknown; set timezone in the \
             configuration, or ?timezone= in the URL, to the one that the values are in, such as UTC"
        ),
    })
}

/// `None` if the bytes are not of the column's type.
fn push(
    ty: &ColumnType,
    bytes: &[u8],
    zone: Option<&TimeZone>,
    sink: &mut dyn ValueSink,
) -> Option<Result<(), Unfit>> {
    let text = || str::from_utf8(bytes).ok();
    let rewritten: Cow<'_, str>;
    let value = match &ty.sql {
        SqlType::Integer { .. } => Value::Integer(without_padding(text()?)),
        SqlType::Decimal(_) => Value::Decimal(without_padding(text()?)),
        // It was selected as a double, which has more digits than the column holds.
        SqlType::Float { is_double: false, .. } => {
            rewritten = serde_json::to_string(&text()?.parse::<f32>().ok()?).ok()?.into();
            Value::Float(&rewritten)
        }
        SqlType::Float { .. } => Value::Float(text()?),
        SqlType::Date => Value::Date(Ok(moment(text()?, sink)?.date())),
        // Zero means "none" rather than a time, so no zone applies to it.
        SqlType::Timestamp { is_zoned: false, .. } if !bytes.starts_with(b"0000-") => {
            Value::WallClock { local: moment(text()?, sink)?, zone, is_utc_wanted: true }
        }
        SqlType::Timestamp { .. } => Value::Timestamp(Ok(moment(text()?, sink)?), Offset::UTC),
        SqlType::Json(_) => {
            rewritten = decoded(bytes, sink);
            Value::Json(&rewritten)
        }
        SqlType::Binary { .. } | SqlType::Unknown { .. } => Value::Bytes(bytes),
        _ => {
            rewritten = decoded(bytes, sink);
            Value::Text(&rewritten)
        }
    };
    let pushed = sink.push(value);
    if ty.sql.is_moment() && sink.is_lossless() {
        sink.offer_text(text()?);
    }
    Some(pushed)
}

/// One U+FFFD replaces each run of invalid bytes, so that the text stays within its column's length.
fn decoded<'b>(bytes: &'b [u8], sink: &mut dyn ValueSink) -> Cow<'b, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return text.into();
    }
    if sink.is_lossless() {
        return stray_bytes::decode_utf8(bytes).into();
    }
    sink.mark_inexact();
    String::from_utf8_lossy(bytes)
        .chars()
        .dedup_by(|a, b| *a == char::REPLACEMENT_CHARACTER && a == b)
        .collect()
}

/// Undoes `zerofill`.
fn without_padding(number: &str) -> &str {
    let is_padding = |pair: &&[u8]| pair[0] == b'0' && pair[1] != b'.';
    &number[number.as_bytes().windows(2).take_while(is_padding).count()..]
}

/// A lax `sql_mode` admits zero parts, which become 1, and days past the end of their month.
fn moment(text: &str, sink: &mut dyn ValueSink) -> Option<DateTime> {
    let ((year, month, day), rest) = iso_text::date(text)?;
    let (year, (clock, _)) = (i16::try_from(year).ok()?, iso_text::time_after_date(rest)?);
    let first = Date::new(year.max(1), month.max(1), 1).ok()?;
    let date = Date::new(first.year(), first.month(), day.clamp(1, first.days_in_month())).ok()?;
    if (date.year(), date.month(), date.day()) != (year, month, day) {
        sink.mark_inexact();
    }
    Some(date.to_datetime(clock))
}
