//! Dates, times and intervals, as the server writes them in the ISO and `postgres` styles.

use std::str::FromStr;

use discovery_core::backend::{Encoder, Limit};
use itertools::Itertools;
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::Offset;

pub(super) fn date(text: &str, json: &mut Encoder<'_>) -> Option<()> {
    json.date(moment(text)?.0.map(DateTime::date));
    Some(())
}

pub(super) fn timestamp(text: &str, json: &mut Encoder<'_>) -> Option<()> {
    let (local, offset) = moment(text)?;
    json.timestamp(local, offset);
    Some(())
}

pub(super) fn time(text: &str, json: &mut Encoder<'_>) -> Option<()> {
    let (clock, offset) = split_offset(text)?;
    if clock == "24:00:00" {
        json.mark_inexact();
        json.time(Time::constant(23, 59, 59, 999_999_000), offset);
    } else {
        json.time(clock.parse().ok()?, offset);
    }
    Some(())
}

/// Rewrites each bound of a range or multirange as a timestamp.
pub(super) fn range(text: &str, json: &mut Encoder<'_>) -> Option<()> {
    const PUNCTUATION: [char; 8] = ['{', '}', '[', ']', '(', ')', ',', '"'];
    json.joined(|json| {
        for piece in text.split_inclusive(PUNCTUATION) {
            let bound = piece.trim_end_matches(PUNCTUATION);
            match bound {
                "" | "empty" => json.raw(bound),
                // A key must be exact, and a range is a plain string that needs no clamping.
                "infinity" | "-infinity" if json.is_key() => json.raw(bound),
                _ => timestamp(bound, json)?,
            }
            json.raw(&piece[bound.len()..]);
        }
        Some(())
    })
}

/// Spells an interval as Estuary's connector does, stray spaces included.
pub(super) fn interval(text: &str) -> Option<String> {
    if text.ends_with("infinity") {
        return Some(text.into());
    }
    let (mut months, mut days, mut clock) = (0_i64, 0_i64, String::new());
    let mut words = text.split(' ');
    while let Some(amount) = words.next() {
        match words.next().map(|unit| unit.trim_end_matches('s')) {
            Some("year") => months += amount.parse::<i64>().ok()? * 12,
            Some("mon") => months += amount.parse::<i64>().ok()?,
            Some("day") => days = amount.parse().ok()?,
            Some(_) => return None,
            None => match amount.trim_start_matches('+').split_once('.') {
                Some((whole, fraction)) => clock = format!(" {whole}.{fraction:0<6}"),
                None if amount == "00:00:00" => {}
                None => clock = format!(" {}", amount.trim_start_matches('+')),
            },
        }
    }
    let part = |amount, unit| if amount == 0 { String::new() } else { format!("{amount} {unit}") };
    Some([part(months, "mon "), part(days, "day"), clock].concat())
}

/// Reads a date, with or without a time and an offset.
fn moment(text: &str) -> Option<(Result<DateTime, Limit>, Offset)> {
    let beyond = |limit| Some((Err(limit), Offset::UTC));
    match text {
        "infinity" => return beyond(Limit::Latest),
        "-infinity" => return beyond(Limit::Earliest),
        _ => {}
    }
    let (text, is_bc) = text.strip_suffix(" BC").map_or((text, false), |text| (text, true));
    let (day, clock) = text.split_once(' ').unwrap_or((text, "00:00:00"));
    let (year, month, day): (i32, i32, i32) = numbers(day, '-').collect_tuple()?;
    let (clock, offset) = split_offset(clock)?;
    let (clock, year) = (Time::from_str(clock).ok()?, if is_bc { 1 - year } else { year });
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
            let date =
                Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?);
            Some((Ok(date.ok()?.to_datetime(clock)), offset))
        }
    }
}

/// Takes `+05`, `-03:30` or `+05:53:28` off a time. Without one, it is in UTC.
fn split_offset(text: &str) -> Option<(&str, Offset)> {
    let Some(sign) = text.find(['+', '-']) else { return Some((text, Offset::UTC)) };
    let parts = numbers(&text[sign + 1..], ':').zip([3600, 60, 1]);
    let offset =
        Offset::from_seconds(parts.map(|(count, unit)| count.saturating_mul(unit)).sum()).ok()?;
    Some((&text[..sign], if text[sign..].starts_with('-') { -offset } else { offset }))
}

fn numbers(text: &str, separator: char) -> impl Iterator<Item = i32> {
    text.split(separator).map_while(|part| part.parse().ok())
}
