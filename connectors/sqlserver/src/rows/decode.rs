//! From the driver's values to ours. A `sql_variant` arrives as the type that it holds.

use anyhow::Context;
use connector_common::advice;
use discovery_core::backend::{Value, ValueSink};
use discovery_core::{ColumnType, Length, SqlType};
use jiff::tz::{Offset, TimeZone};
use tiberius::ColumnData as Data;
use tiberius::numeric::Numeric;

use super::temporal::Temporal;
use crate::type_map::family;

const UNREADABLE: &str = "the server sent a value that is out of its type's range";

pub(super) fn value(
    ty: &ColumnType,
    data: &Data<'_>,
    zone: &TimeZone,
    sink: &mut dyn ValueSink,
) -> anyhow::Result<()> {
    let mut text = None;
    let value = match data {
        _ if is_null(data) => Value::Null,
        _ if !fits(data, &ty.sql) => return Err(advice::retyped_meanwhile()),
        Data::U8(_) | Data::I16(_) | Data::I32(_) | Data::I64(_) => {
            Value::Integer(text.insert(exact(data)?))
        }
        Data::F32(value) => Value::Float(text.insert(serde_json::to_string(value)?)),
        Data::F64(value) => Value::Float(text.insert(serde_json::to_string(value)?)),
        Data::Numeric(Some(number)) if matches!(ty.sql, SqlType::Decimal(_)) => {
            Value::Decimal(text.insert(decimal(*number)))
        }
        Data::Bit(Some(value)) => Value::Boolean(*value),
        Data::Binary(Some(bytes)) => Value::Bytes(bytes),
        Data::String(Some(json)) if matches!(family(ty), "json" | "vector") => Value::Json(json),
        Data::String(Some(text)) => Value::Text(text),
        _ => match Temporal::of(data) {
            Some(Temporal::Date(day)) => Value::Date(Ok(day)),
            Some(Temporal::Local(local)) => {
                Value::WallClock { local, zone: Some(zone), is_utc_wanted: false }
            }
            Some(Temporal::Instant(utc, offset)) => {
                Value::Timestamp(Ok(utc.checked_add(offset.duration_since(Offset::UTC))?), offset)
            }
            _ => Value::Text(text.insert(exact(data)?)),
        },
    };
    sink.push(value).ok().context(UNREADABLE)?;
    // The clocks may have skipped it.
    if let Value::WallClock { local, .. } = value
        && sink.is_lossless()
    {
        sink.offer_text(&local.strftime("%F %T%.f").to_string());
    }
    Ok(())
}

/// Nothing keeps a table from being altered between the look at its columns and the query.
fn fits(data: &Data<'_>, ty: &SqlType) -> bool {
    match (data, ty) {
        (Data::String(Some(text)), &SqlType::Text { length: Length::Declared(max), .. }) => {
            text.len() <= max as usize || text.chars().count() <= max as usize
        }
        (Data::Binary(Some(bytes)), &SqlType::Binary { length: Length::Declared(max), .. }) => {
            bytes.len() <= max as usize
        }
        (Data::String(_) | Data::Time(_), ty) if ty.is_text() => true,
        _ => matches!(
            (data, ty),
            (_, SqlType::Json(_) | SqlType::Unknown { .. })
                | (
                    Data::U8(_) | Data::I16(_) | Data::I32(_) | Data::I64(_),
                    SqlType::Integer { .. }
                )
                | (Data::Bit(_), SqlType::Boolean)
                | (Data::Numeric(_), SqlType::Decimal(_))
                | (Data::F32(_) | Data::F64(_), SqlType::Float { .. })
                | (Data::Binary(_), SqlType::Binary { .. })
                | (Data::Guid(_), SqlType::Uuid)
                | (Data::Date(_), SqlType::Date)
                | (
                    Data::SmallDateTime(_)
                        | Data::DateTime(_)
                        | Data::DateTime2(_)
                        | Data::DateTimeOffset(_),
                    SqlType::Timestamp { .. }
                )
        ),
    }
}

/// Text from which the server gets the same value back, under any language and date format.
pub(super) fn exact(data: &Data<'_>) -> anyhow::Result<String> {
    Ok(match data {
        Data::U8(Some(value)) => value.to_string(),
        Data::I16(Some(value)) => value.to_string(),
        Data::I32(Some(value)) => value.to_string(),
        Data::I64(Some(value)) => value.to_string(),
        Data::F32(Some(value)) => format!("{:e}", f64::from(*value)),
        Data::F64(Some(value)) => format!("{value:e}"),
        Data::Bit(Some(value)) => u8::from(*value).to_string(),
        Data::String(Some(text)) => text.to_string(),
        Data::Guid(Some(uuid)) => uuid.to_string(),
        Data::Binary(Some(bytes)) => hex::encode(bytes),
        Data::Numeric(Some(number)) => decimal(*number),
        Data::Xml(Some(xml)) => xml.to_string(),
        _ => match Temporal::of(data).context(UNREADABLE)? {
            Temporal::Date(day) => day.to_string(),
            Temporal::Time(time) => time.to_string(),
            Temporal::Local(local) => local.to_string(),
            Temporal::Instant(utc, _) => format!("{utc}+00:00"),
        },
    })
}

fn decimal(number: Numeric) -> String {
    let scale = usize::from(number.scale());
    let digits = format!("{:0>1$}", number.value().unsigned_abs(), scale + 1);
    let (whole, fraction) = digits.split_at(digits.len() - scale);
    let (sign, point) =
        (if number.value() < 0 { "-" } else { "" }, if scale > 0 { "." } else { "" });
    [sign, whole, point, fraction].concat()
}

pub(super) fn is_null(data: &Data<'_>) -> bool {
    matches!(
        data,
        Data::U8(None)
            | Data::I16(None)
            | Data::I32(None)
            | Data::I64(None)
            | Data::F32(None)
            | Data::F64(None)
            | Data::Bit(None)
            | Data::String(None)
            | Data::Guid(None)
            | Data::Binary(None)
            | Data::Numeric(None)
            | Data::Xml(None)
            | Data::DateTime(None)
            | Data::SmallDateTime(None)
            | Data::Time(None)
            | Data::Date(None)
            | Data::DateTime2(None)
            | Data::DateTimeOffset(None)
    )
}

#[cfg(test)]
mod tests {
    use row_reader::json::{JsonWriter, Style};
    use tiberius::time::{Date, DateTime, DateTime2, DateTimeOffset, SmallDateTime, Time};

    use super::*;

    #[test]
    fn ticks_become_documents_and_exact_keys() {
        let last = DateTime2::new(Date::new(3_652_058), Time::new(863_999_999_999, 7));
        let ty = ColumnType::new("", "", SqlType::Unknown { is_string: false });
        let zone = TimeZone::fixed(Offset::constant(2));
        for (data, document, key) in [
            (Data::Date(Some(Date::new(0))), "0001-01-01", "0001-01-01"),
            (Data::Time(Some(Time::new(45_294_125, 3))), "12:34:54.125", "12:34:54.125"),
            (
                Data::SmallDateTime(Some(SmallDateTime::new(1, 61))),
                "1900-01-02T01:01:00+02:00",
                "1900-01-02T01:01:00",
            ),
            (
                Data::DateTime(Some(DateTime::new(-1, 2))),
                "1899-12-31T00:00:00.007+02:00",
                "1899-12-31T00:00:00.007",
            ),
            (
                Data::DateTime2(Some(last)),
                "9999-12-31T23:59:59.9999999+02:00",
                "9999-12-31T23:59:59.9999999",
            ),
            (
                Data::DateTimeOffset(Some(DateTimeOffset::new(last, -90))),
                "9999-12-31T22:29:59.9999999-01:30",
                "9999-12-31T23:59:59.9999999+00:00",
            ),
            (Data::Numeric(Some(Numeric::new_with_scale(-5, 3))), "-0.005", "-0.005"),
        ] {
            let mut json = Vec::new();
            value(&ty, &data, &zone, &mut JsonWriter::new(&mut json, false, Style::default()))
                .unwrap();
            assert_eq!(serde_json::from_slice::<&str>(&json).unwrap(), document);
            assert_eq!(exact(&data).unwrap(), key);
        }
    }
}
