//! The `timezone` setting.

use anyhow::Context;
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;

/// Reads a name such as `Europe/Paris`, or an offset such as `+05:30`.
pub fn parse_zone(text: &str) -> anyhow::Result<TimeZone> {
    let text = text.trim();
    let zone = match text {
        "Z" => Ok(TimeZone::UTC),
        _ if text.starts_with(['+', '-']) => DateTimeParser::new().parse_time_zone(text),
        _ => TimeZone::get(text),
    };
    zone.ok().context("timezone: give a name such as Europe/Paris, or an offset such as +05:30")
}
