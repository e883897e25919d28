//! Writes values as JSON, by the rules that all engines share.

use std::borrow::Cow;
use std::io::Write;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use discovery_core::backend::{Limit, Moment, RangePart, Unfit, Value, ValueSink};
use jiff::civil::{DateTime, Time};
use jiff::fmt::temporal::DateTimePrinter;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use serde::de::IgnoredAny;

use super::{Offsets, Style, mend};

const PRINTER: DateTimePrinter = DateTimePrinter::new();
const INFALLIBLE: &str = "writing to memory cannot fail";
/// Parsers refuse a whole line for one number that is longer than this, or beyond the largest double.
const MAX_NUMBER_CHARS: usize = 1000;
const MAX_WHOLE_DIGITS: usize = 308;
const SHORT_TEXT_BYTES: usize = 64;

/// Takes one column's value. The lists within a list are flattened.
pub struct JsonWriter<'a> {
    json: &'a mut Vec<u8>,
    is_key: bool,
    style: Style,
    is_exact: bool,
    open_lists: usize,
}

impl ValueSink for JsonWriter<'_> {
    fn push(&mut self, value: Value<'_>) -> Result<(), Unfit> {
        let is_element = self.open_lists > 0 && !matches!(value, Value::ListStart | Value::ListEnd);
        // An element that is JSON can end with any bracket but this one.
        if is_element && self.json.last() != Some(&b'[') {
            self.raw(",");
        }
        match value {
            Value::Null => self.raw("null"),
            Value::Boolean(value) => self.raw(if value { "true" } else { "false" }),
            Value::Integer(digits) => self.integer(digits).ok_or(Unfit::Malformed)?,
            Value::Decimal(digits) => self.decimal(digits).ok_or(Unfit::Malformed)?,
            Value::Float(digits) => self.float(digits).ok_or(Unfit::Malformed)?,
            Value::Text(text) => self.text(text),
            Value::Bytes(bytes) => self.bytes(bytes),
            Value::Json(json) => self.json_or_text(json),
            Value::Date(date) => self.date(date.map(DateTime::from)),
            Value::Time(time, offset) => self.time(time, offset),
            Value::Timestamp(local, offset) => self.timestamp(local, offset),
            Value::WallClock { local, zone, is_utc_wanted } => match self.offset_in(zone, local)? {
                offset if is_utc_wanted => self.timestamp_in_utc(Ok(local), offset),
                offset => self.timestamp(Ok(local), offset),
            },
            Value::Interval { months, days, microseconds } => {
                self.text(&self.style.intervals.spell(months, days, microseconds))
            }
            Value::Range(parts) => self.range(parts),
            Value::ListStart => {
                self.raw(if self.open_lists == 0 { "[" } else { "" });
                self.open_lists += 1;
            }
            Value::ListEnd => {
                self.open_lists = self.open_lists.checked_sub(1).ok_or(Unfit::Malformed)?;
                self.raw(if self.open_lists == 0 { "]" } else { "" });
            }
        }
        Ok(())
    }

    fn is_key(&self) -> bool {
        self.is_key
    }

    fn mark_inexact(&mut self) {
        self.is_exact = false;
    }
}

impl<'a> JsonWriter<'a> {
    pub fn new(json: &'a mut Vec<u8>, is_key: bool, style: Style) -> Self {
        Self { json, is_key, style, is_exact: true, open_lists: 0 }
    }

    pub(crate) fn is_exact(&self) -> bool {
        self.is_exact
    }

    fn omits_offset(&self) -> bool {
        self.style.offsets == Offsets::Omitted
    }

    fn raw(&mut self, json: &str) {
        self.json.extend_from_slice(json.as_bytes());
    }

    fn integer(&mut self, text: &str) -> Option<()> {
        let is_whole = match text.strip_prefix('-').unwrap_or(text).as_bytes() {
            [] | [b'0', _, ..] => false,
            digits => digits.iter().all(u8::is_ascii_digit),
        };
        is_whole.then(|| self.raw(text))
    }

    fn float(&mut self, text: &str) -> Option<()> {
        match text {
            "NaN" | "Infinity" | "-Infinity" if self.style.prefers_numbers => self.withhold(),
            "NaN" | "Infinity" | "-Infinity" => self.text(text),
            _ if !(text.ends_with(|last: char| last.is_ascii_digit()) && is_json(text)) => {
                return None;
            }
            _ if self.is_key && !self.style.prefers_numbers => self.text(text),
            _ => self.raw(text),
        }
        Some(())
    }

    fn decimal(&mut self, text: &str) -> Option<()> {
        if !self.style.prefers_numbers {
            self.text(text);
        } else if self.style.limits_numbers && is_too_long(text) {
            self.withhold();
        } else {
            self.float(text)?;
        }
        Some(())
    }

    fn text(&mut self, text: &str) {
        // Without an early exit, the compiler checks many bytes at a time. That pays only for long text.
        let is_special = |byte| matches!(byte, ..b' ' | b'"' | b'\\');
        if text.len() < SHORT_TEXT_BYTES
            || text.bytes().fold(false, |has_any, byte| has_any | is_special(byte))
        {
            serde_json::to_writer(&mut *self.json, text).expect(INFALLIBLE);
        } else {
            self.quoted(|this| this.raw(text));
        }
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.quoted(|Self { json, .. }| {
            let start = json.len();
            json.resize(start + bytes.len().div_ceil(3) * 4, 0);
            BASE64_STANDARD.encode_slice(bytes, &mut json[start..]).expect(INFALLIBLE);
        });
    }

    /// Copies JSON digit for digit, but onto one line. Text that is not JSON becomes a string.
    fn json_or_text(&mut self, json: &str) {
        if !is_json(json) {
            return self.text(json);
        }
        let json =
            if self.style.mends_json { mend(json.as_bytes()) } else { json.as_bytes().into() };
        self.is_exact &= matches!(json, Cow::Borrowed(_));
        let (mut in_string, mut is_escaped) = (false, false);
        self.json.extend(json.iter().copied().filter(|&byte| {
            if std::mem::take(&mut is_escaped) {
                return true;
            }
            in_string ^= byte == b'"';
            is_escaped = byte == b'\\';
            in_string || !byte.is_ascii_whitespace()
        }));
    }

    fn date(&mut self, date: Moment) {
        let date = self.clamped(date).date();
        self.quoted(|this| PRINTER.print_date(&date, &mut *this.json).expect(INFALLIBLE));
    }

    fn timestamp(&mut self, local: Moment, offset: Offset) {
        // RFC 3339 has no seconds in an offset, as local mean times do.
        let is_writable = offset.seconds() % 60 == 0 && local.is_ok_and(|local| local.year() >= 1);
        if offset != Offset::UTC && (!is_writable || self.style.offsets == Offsets::Zero) {
            return self.timestamp_in_utc(local, offset);
        }
        let local = self.clamped(local);
        self.quoted(|this| {
            PRINTER.print_datetime(&local, &mut *this.json).expect(INFALLIBLE);
            this.offset(offset);
        });
    }

    fn timestamp_in_utc(&mut self, local: Moment, offset: Offset) {
        if offset == Offset::UTC {
            return self.timestamp(local, offset);
        }
        let to_utc = |local: DateTime| {
            let limit = if local.year() < 1 { Limit::Earliest } else { Limit::Latest };
            local.checked_sub(offset.duration_since(Offset::UTC)).or(Err(limit))
        };
        self.timestamp(local.and_then(to_utc), Offset::UTC);
    }

    /// The offset of a wall-clock time. A time that occurs twice is taken as the first. A time that
    /// the clocks skipped is inexact, because it names the same instant as a later time.
    fn offset_in(&mut self, zone: Option<&TimeZone>, local: DateTime) -> Result<Offset, Unfit> {
        if self.omits_offset() {
            return Ok(Offset::UTC);
        }
        Ok(match zone.ok_or(Unfit::NoZone)?.to_ambiguous_timestamp(local).offset() {
            AmbiguousOffset::Unambiguous { offset }
            | AmbiguousOffset::Fold { before: offset, .. } => offset,
            AmbiguousOffset::Gap { before, .. } => {
                self.mark_inexact();
                before
            }
        })
    }

    fn time(&mut self, time: Time, offset: Offset) {
        if offset.seconds() % 60 != 0 {
            self.mark_inexact();
            return self.time(time.wrapping_sub(offset.duration_since(Offset::UTC)), Offset::UTC);
        }
        self.quoted(|this| {
            PRINTER.print_time(&time, &mut *this.json).expect(INFALLIBLE);
            this.offset(offset);
        });
    }

    /// One string, with each bound as a timestamp.
    fn range(&mut self, parts: &[RangePart<'_>]) {
        let start = self.json.len();
        for &part in parts {
            match part {
                RangePart::Notation(text) => self.raw(text),
                RangePart::Bound(local, offset) => self.timestamp(local, offset),
                // A key must be exact, and a range is a plain string that needs no clamping.
                RangePart::Infinity(Limit::Earliest) if self.is_key => self.raw("-infinity"),
                RangePart::Infinity(Limit::Latest) if self.is_key => self.raw("infinity"),
                RangePart::Infinity(limit) => self.timestamp(Err(limit), Offset::UTC),
            }
        }
        let written = self.json.split_off(start);
        self.quoted(|this| this.json.extend(written.iter().filter(|&&byte| byte != b'"')));
    }

    fn withhold(&mut self) {
        self.mark_inexact();
        self.raw("null");
    }

    fn clamped(&mut self, value: Moment) -> DateTime {
        let limit = match value {
            Ok(value) if value.year() >= 1 => return value,
            Ok(_) => Limit::Earliest,
            Err(limit) => limit,
        };
        self.mark_inexact();
        match limit {
            Limit::Earliest => DateTime::constant(1, 1, 1, 0, 0, 0, 0),
            Limit::Latest => DateTime::constant(9999, 12, 31, 23, 59, 59, 0),
        }
    }

    fn offset(&mut self, offset: Offset) {
        let minutes = offset.seconds().abs() / 60;
        let sign = if offset.is_negative() { '-' } else { '+' };
        match minutes {
            _ if self.omits_offset() => {}
            0 => self.raw("Z"),
            _ => write!(self.json, "{sign}{:02}:{:02}", minutes / 60, minutes % 60)
                .expect(INFALLIBLE),
        }
    }

    fn quoted(&mut self, write: impl FnOnce(&mut Self)) {
        self.json.push(b'"');
        write(self);
        self.json.push(b'"');
    }
}

fn is_too_long(decimal: &str) -> bool {
    let whole = decimal.trim_start_matches('-').bytes().take_while(u8::is_ascii_digit);
    decimal.len() > MAX_NUMBER_CHARS || whole.count() > MAX_WHOLE_DIGITS
}

fn is_json(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_ok()
}
