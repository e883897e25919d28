//! From the server's text for a value to that value.

use discovery_core::backend::{Value, ValueSink};
use discovery_core::{ColumnType, SqlType};
use serde_json::value::RawValue;

use super::array::{self, Piece};
use super::temporal;
use crate::type_map::COMPOSITE;

/// `None` if the text is not of the expected type.
type Decode = fn(&str, &mut dyn ValueSink) -> Option<()>;

/// How to read the values of one column. It is chosen once, rather than for each value.
pub(super) struct Decoder {
    element: Decode,
    /// How many arrays an element lies within.
    arrays: usize,
    is_composite: bool,
}

impl Decoder {
    pub fn of(ty: &ColumnType) -> Self {
        let layers = std::iter::successors(Some(&ty.sql), |ty| match ty {
            SqlType::Array(element) => Some(element),
            _ => None,
        });
        Self {
            element: choose(ty.sql.element(), &ty.base),
            arrays: layers.count() - 1,
            is_composite: ty.base == COMPOSITE,
        }
    }

    #[inline]
    pub fn push(&self, text: Option<&str>, sink: &mut dyn ValueSink) -> Option<()> {
        match text {
            None => sink.push(Value::Null).ok(),
            Some(text) if self.arrays == 0 => (self.element)(text, sink),
            Some(text) if !self.is_composite && !text.ends_with('}') => None,
            Some(text) => self.push_nested(self.arrays, text, sink),
        }
    }

    fn push_nested(&self, arrays: usize, text: &str, sink: &mut dyn ValueSink) -> Option<()> {
        // These were selected as JSON, where only an array starts with a bracket.
        if self.is_composite && text.starts_with('[') {
            let elements: Vec<&RawValue> = serde_json::from_str(text).ok()?;
            sink.push(Value::ListStart).ok()?;
            elements.iter().try_for_each(|it| self.push_nested(0, it.get(), sink))?;
            return sink.push(Value::ListEnd).ok();
        }
        if arrays == 0 {
            return (self.element)(text, sink);
        }
        array::pieces(text).try_for_each(|piece| match piece {
            Piece::Open => sink.push(Value::ListStart).ok(),
            Piece::Element(None) => sink.push(Value::Null).ok(),
            Piece::Element(Some(text)) => self.push_nested(arrays - 1, &text, sink),
            Piece::Close => sink.push(Value::ListEnd).ok(),
        })
    }
}

fn choose(ty: &SqlType, base: &str) -> Decode {
    match (ty, base) {
        (SqlType::Integer { .. }, _) => |text, sink| sink.push(Value::Integer(text)).ok(),
        (SqlType::Float { .. }, _) => |text, sink| sink.push(Value::Float(text)).ok(),
        (SqlType::Decimal(_), _) => |text, sink| sink.push(Value::Decimal(text)).ok(),
        (SqlType::Boolean, _) => |text, sink| sink.push(Value::Boolean(text == "t")).ok(),
        (SqlType::Binary { .. }, _) => |text, sink| sink.push(Value::Bytes(&bytes(text)?)).ok(),
        (SqlType::Date, _) => |text, sink| sink.push(temporal::date(text)?).ok(),
        (SqlType::Timestamp { .. }, _) => |text, sink| sink.push(temporal::timestamp(text)?).ok(),
        (SqlType::Time { .. }, _) => temporal::time,
        (SqlType::Interval, _) => |text, sink| sink.push(temporal::interval(text)?).ok(),
        (SqlType::Json(_), _) | (_, COMPOSITE) => |text, sink| sink.push(Value::Json(text)).ok(),
        (
            _,
            "daterange" | "tsrange" | "tstzrange" | "datemultirange" | "tsmultirange"
            | "tstzmultirange",
        ) => |text, sink| sink.push(Value::Range(&temporal::range(text)?)).ok(),
        _ => |text, sink| sink.push(Value::Text(text)).ok(),
    }
}

pub(super) fn bytes(text: &str) -> Option<Vec<u8>> {
    hex::decode(text.strip_prefix("\\x")?).ok()
}
