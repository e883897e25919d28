//! From the server's text for a value to that value.

use discovery_core::backend::{Value, ValueSink};
use discovery_core::{ColumnType, SqlType};
use serde_json::value::RawValue;

use super::array::{self, Brackets, Piece};
use super::selection::Slicing;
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
    is_json: bool,
    /// Whether an element is its text, unchanged.
    is_verbatim: bool,
}

impl Decoder {
    pub fn of(ty: &ColumnType) -> Self {
        let layers = std::iter::successors(Some(&ty.sql), |ty| match ty {
            SqlType::Array(element) => Some(element),
            _ => None,
        });
        let (is_composite, is_json) =
            (ty.base == COMPOSITE, matches!(ty.sql.element(), SqlType::Json(_)));
        let verbatim: Decode = if is_composite || is_json {
            |text, sink| sink.push(Value::Json(text)).ok()
        } else {
            |text, sink| sink.push(Value::Text(text)).ok()
        };
        let parser = parser(ty.sql.element(), &ty.base);
        Self {
            element: parser.unwrap_or(verbatim),
            arrays: layers.count() - 1,
            is_composite,
            is_json,
            is_verbatim: parser.is_none(),
        }
    }

    #[inline]
    pub fn push(&self, text: &str, sink: &mut dyn ValueSink) -> Option<()> {
        match self.arrays {
            0 => (self.element)(text, sink),
            _ if !self.is_composite && !text.ends_with('}') => None,
            arrays => self.push_nested(arrays, text, sink),
        }
    }

    /// For a lossless sink. It takes the first bytes of the value.
    pub fn slicing(&self, opening: [u8; 2]) -> Slicing<'_> {
        match self.arrays {
            0 if self.is_verbatim => Slicing::Text { skip: 0 },
            0 => Slicing::None,
            _ if self.is_composite => Slicing::Elements(self, Brackets::Json),
            arrays if self.needs_text(arrays, &opening) => Slicing::Text { skip: 0 },
            _ => Slicing::Elements(self, Brackets::Braces),
        }
    }

    /// Lists keep no bounds. Nor can they tell a dimension from an element that is a list itself.
    fn needs_text(&self, arrays: usize, text: &[u8]) -> bool {
        text.starts_with(b"[") || text.starts_with(b"{{") && (arrays > 1 || self.is_json)
    }

    fn push_nested(&self, arrays: usize, text: &str, sink: &mut dyn ValueSink) -> Option<()> {
        // These were selected as JSON, where only an array starts with a bracket.
        if self.is_composite && text.starts_with('[') {
            let elements: Vec<&RawValue> = serde_json::from_str(text).ok()?;
            sink.push(Value::ListStart).ok()?;
            elements.iter().try_for_each(|it| self.push_nested(0, it.get(), sink))?;
            return sink.push(Value::ListEnd).ok();
        }
        if self.is_composite && text == "null" {
            return sink.push(Value::Null).ok();
        }
        if arrays == 0 {
            return (self.element)(text, sink);
        }
        if sink.is_lossless() && self.needs_text(arrays, text.as_bytes()) {
            return sink.push(Value::Text(text)).ok();
        }
        array::pieces(text).try_for_each(|piece| match piece {
            Piece::Open => sink.push(Value::ListStart).ok(),
            Piece::Element(None) => sink.push(Value::Null).ok(),
            Piece::Element(Some(text)) => self.push_nested(arrays - 1, &text, sink),
            Piece::Close => sink.push(Value::ListEnd).ok(),
        })?;
        let (has_bounds, has_dimensions) = (text.starts_with('['), text.starts_with("{{"));
        let is_flattened =
            has_bounds || has_dimensions || arrays == self.arrays && arrays > 1 && text != "{}";
        if is_flattened && !sink.is_lossless() {
            sink.mark_inexact();
        }
        Some(())
    }
}

/// `None` for a type whose text is its value.
fn parser(ty: &SqlType, base: &str) -> Option<Decode> {
    Some(match (ty, base) {
        (SqlType::Integer { .. }, _) => |text, sink| sink.push(Value::Integer(text)).ok(),
        (SqlType::Float { .. }, _) => |text, sink| sink.push(Value::Float(text)).ok(),
        (SqlType::Decimal(_), _) => |text, sink| sink.push(Value::Decimal(text)).ok(),
        (SqlType::Boolean, _) => |text, sink| sink.push(Value::Boolean(text == "t")).ok(),
        (SqlType::Binary { .. }, _) => |text, sink| sink.push(Value::Bytes(&bytes(text)?)).ok(),
        (SqlType::Date, _) => |text, sink| push_or_text(temporal::date(text)?, text, sink),
        (SqlType::Timestamp { .. }, _) => {
            |text, sink| push_or_text(temporal::timestamp(text)?, text, sink)
        }
        (SqlType::Time { .. }, _) => |text, sink| {
            // The end of the day is taken as its last microsecond.
            if text.starts_with("24") {
                sink.mark_inexact();
            }
            push_or_text(temporal::time(text)?, text, sink)
        },
        (SqlType::Interval, _) => |text, sink| sink.push(temporal::interval(text)?).ok(),
        (
            _,
            "daterange" | "tsrange" | "tstzrange" | "datemultirange" | "tsmultirange"
            | "tstzmultirange",
        ) => |text, sink| push_or_text(Value::Range(&temporal::range(text)?), text, sink),
        _ => return None,
    })
}

pub(super) fn push_or_text(value: Value<'_>, text: &str, sink: &mut dyn ValueSink) -> Option<()> {
    sink.push(value).ok().map(|()| sink.offer_text(text))
}

fn bytes(text: &str) -> Option<Vec<u8>> {
    hex::decode(text.strip_prefix("\\x")?).ok()
}
