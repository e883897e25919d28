//! Writes values as JSON, by the rules that all engines share.

use std::borrow::Cow;
use std::io::Write;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::temporal::DateTimePrinter;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use serde::de::IgnoredAny;

use super::{Offsets, Style, mend};

const PRINTER: DateTimePrinter = DateTimePrinter::new();
const INFALLIBLE: &str = "writing to memory cannot fail";
/// Parsers refuse a whole line for one number that is longer than this, or beyond the largest double.
const MAX_NUMBER_CHARS: usize = 1000;
const MAX_WHOLE_DIGITS: usize = 308;

/// RFC 3339 can write the years 1 to 9999. This says on which side of them a value lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Earliest,
    Latest,
}

/// Takes one column's value.
pub struct Encoder<'a> {
    json: &'a mut Vec<u8>,
    is_key: bool,
    style: Style,
    is_exact: bool,
}

impl<'a> Encoder<'a> {
    pub fn new(json: &'a mut Vec<u8>, is_key: bool, style: Style) -> Self {
        Self { json, is_key, style, is_exact: true }
    }

    /// Notes that another source value could be written the same way.
    pub fn mark_inexact(&mut self) {
        self.is_exact = false;
    }

    pub fn is_key(&self) -> bool {
        self.is_key
    }

    /// Whether the value's time zone is of no concern.
    pub fn omits_offset(&self) -> bool {
        self.style.offsets == Offsets::Omitted
    }

    pub fn is_exact(&self) -> bool {
        self.is_exact
    }

    /// Appends text that is known to be JSON, or a part of it.
    pub fn raw(&mut self, json: &str) {
        self.json.extend_from_slice(json.as_bytes());
    }

    pub fn null(&mut self) {
        self.raw("null");
    }

    pub fn boolean(&mut self, value: bool) {
        self.raw(if value { "true" } else { "false" });
    }

    /// Like [`Self::float`], it refuses other text, which a column that was just retyped could send.
    pub fn integer(&mut self, text: &str) -> Option<()> {
        let is_whole = match text.strip_prefix('-').unwrap_or(text).as_bytes() {
            [] | [b'0', _, ..] => false,
            digits => digits.iter().all(u8::is_ascii_digit),
        };
        is_whole.then(|| self.raw(text))
    }

    /// Takes decimal text, or `NaN`, `Infinity` or `-Infinity`.
    pub fn float(&mut self, text: &str) -> Option<()> {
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

    /// Takes digits with an optional sign and point, or `NaN`, `Infinity` or `-Infinity`.
    pub fn decimal(&mut self, text: &str) -> Option<()> {
        if !self.style.prefers_numbers {
            self.text(text);
        } else if self.style.limits_numbers && is_too_long(text) {
            self.withhold();
        } else {
            self.float(text)?;
        }
        Some(())
    }

    pub fn text(&mut self, text: &str) {
        // Without an early exit, the compiler checks many bytes at a time.
        let is_special = |byte| matches!(byte, ..b' ' | b'"' | b'\\');
        if text.bytes().fold(false, |has_any, byte| has_any | is_special(byte)) {
            serde_json::to_writer(&mut *self.json, text).expect(INFALLIBLE);
        } else {
            self.quoted(|this| this.raw(text));
        }
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.quoted(|Self { json, .. }| {
            let start = json.len();
            json.resize(start + bytes.len().div_ceil(3) * 4, 0);
            BASE64_STANDARD.encode_slice(bytes, &mut json[start..]).expect(INFALLIBLE);
        });
    }

    /// Copies JSON digit for digit, but onto one line. Text that is not JSON becomes a string.
    pub fn json_or_text(&mut self, json: &str) {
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

    pub fn date(&mut self, date: Result<Date, Limit>) {
        let date = self.clamped(date.map(DateTime::from)).date();
        self.quoted(|this| PRINTER.print_date(&date, &mut *this.json).expect(INFALLIBLE));
    }

    pub fn timestamp(&mut self, local: Result<DateTime, Limit>, offset: Offset) {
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

    pub fn timestamp_in_utc(&mut self, local: Result<DateTime, Limit>, offset: Offset) {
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
    pub fn offset_in(&mut self, zone: &TimeZone, local: DateTime) -> Offset {
        if self.omits_offset() {
            return Offset::UTC;
        }
        match zone.to_ambiguous_timestamp(local).offset() {
            AmbiguousOffset::Unambiguous { offset }
            | AmbiguousOffset::Fold { before: offset, .. } => offset,
            AmbiguousOffset::Gap { before, .. } => {
                self.mark_inexact();
                before
            }
        }
    }

    pub fn time(&mut self, time: Time, offset: Offset) {
        if offset.seconds() % 60 != 0 {
            self.mark_inexact();
            return self.time(time.wrapping_sub(offset.duration_since(Offset::UTC)), Offset::UTC);
        }
        self.quoted(|this| {
            PRINTER.print_time(&time, &mut *this.json).expect(INFALLIBLE);
            this.offset(offset);
        });
    }

    /// Writes one string, of which `write` may give parts with any method here.
    pub fn joined(&mut self, write: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        let start = self.json.len();
        write(self)?;
        let parts = self.json.split_off(start);
        self.quoted(|this| this.json.extend(parts.iter().filter(|&&byte| byte != b'"')));
        Some(())
    }

    fn withhold(&mut self) {
        self.mark_inexact();
        self.null();
    }

    fn clamped(&mut self, value: Result<DateTime, Limit>) -> DateTime {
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
