//! The values of one column, parsed from their spelling in a document and kept until they are written.

use std::borrow::Cow;
use std::iter;
use std::mem::take;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use itertools::Itertools;
use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Time};
use parquet::basic::Type as Physical;
use parquet::column::writer::ColumnWriter;
use parquet::data_type::ByteArray;
use parquet::errors::{ParquetError, Result};

use super::field::Scalar;

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

/// A column uses only the lists that fit its type.
#[derive(Default)]
pub struct Values {
    integers: Vec<i64>,
    floats: Vec<f64>,
    bytes: Vec<u8>,
    /// Where each value ends in the bytes.
    ends: Vec<usize>,
}

impl Values {
    /// `None` if the type cannot hold the value exactly.
    pub fn push(&mut self, scalar: Scalar, json: &str) -> Option<()> {
        let text = &*unquoted(json)?;
        match scalar {
            Scalar::Boolean => self.integers.push(text.parse::<bool>().ok()?.into()),
            Scalar::Integer { bits } => {
                let fits = |number: &i64| matches!(number >> (bits - 1), -1 | 0);
                self.integers.push(text.parse().ok().filter(fits)?);
            }
            Scalar::Decimal { precision, scale } => match unscaled(text, precision, scale)? {
                number if scalar.physical() == Physical::FIXED_LEN_BYTE_ARRAY => {
                    self.push_bytes(&number.to_be_bytes())
                }
                number => self.integers.push(number.try_into().ok()?),
            },
            Scalar::Float => self.floats.push(text.parse::<f32>().ok()?.into()),
            Scalar::Double => self.floats.push(text.parse().ok()?),
            Scalar::Date => {
                let date = text
                    .parse::<Date>()
                    .ok()
                    .filter(|it| it.year() > 0 && text.len() == "0001-01-01".len())?;
                self.integers.push(date.duration_since(EPOCH.date()).as_hours() / 24);
            }
            Scalar::Time => {
                let time = text.parse::<Time>().ok().filter(|_| text.find(':') == Some(2))?;
                self.integers.push(microseconds(time.duration_since(Time::MIN))?);
            }
            Scalar::Timestamp { is_zoned } => {
                let local = if is_zoned { text.strip_suffix('Z')? } else { text };
                // The server's own text, which stands for a value out of range, has a space there.
                let local =
                    local.parse::<DateTime>().ok().filter(|_| text.find('T') == Some(10))?;
                self.integers.push(microseconds(local.duration_since(EPOCH))?);
            }
            Scalar::Binary => {
                BASE64_STANDARD.decode_vec(text, &mut self.bytes).ok()?;
                self.ends.push(self.bytes.len());
            }
            Scalar::Text => self.push_bytes(text.as_bytes()),
        }
        Some(())
    }

    fn push_bytes(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
        self.ends.push(self.bytes.len());
    }

    #[expect(clippy::cast_possible_truncation, reason = "each was parsed as the narrower type")]
    pub fn write(
        mut self,
        writer: &mut ColumnWriter<'_>,
        definitions: Option<&[i16]>,
        repetitions: Option<&[i16]>,
    ) -> Result<usize> {
        let (bytes, integers) = (Bytes::from(take(&mut self.bytes)), self.integers.iter());
        let arrays = iter::once(0).chain(self.ends).tuple_windows();
        let arrays = arrays.map(|(start, end)| ByteArray::from(bytes.slice(start..end)));
        macro_rules! write_all {
            ($writer:ident, $values:expr) => {
                $writer.write_batch(&$values.collect_vec(), definitions, repetitions)
            };
        }
        match writer {
            ColumnWriter::BoolColumnWriter(it) => write_all!(it, integers.map(|&n| n != 0)),
            ColumnWriter::Int32ColumnWriter(it) => write_all!(it, integers.map(|&n| n as i32)),
            ColumnWriter::Int64ColumnWriter(it) => write_all!(it, integers.copied()),
            ColumnWriter::FloatColumnWriter(it) => {
                write_all!(it, self.floats.iter().map(|&n| n as f32))
            }
            ColumnWriter::DoubleColumnWriter(it) => write_all!(it, self.floats.into_iter()),
            ColumnWriter::ByteArrayColumnWriter(it) => write_all!(it, arrays),
            ColumnWriter::FixedLenByteArrayColumnWriter(it) => {
                write_all!(it, arrays.map(Into::into))
            }
            ColumnWriter::Int96ColumnWriter(_) => {
                Err(ParquetError::General("no field has that type".into()))
            }
        }
    }
}

fn unquoted(json: &str) -> Option<Cow<'_, str>> {
    match json.strip_prefix('"').and_then(|it| it.strip_suffix('"')) {
        Some(text) if text.contains('\\') => {
            serde_json::from_str::<String>(json).ok().map(Cow::Owned)
        }
        text => Some(text.unwrap_or(json).into()),
    }
}

/// The decimal times ten to the power of the scale.
fn unscaled(text: &str, precision: u8, scale: u8) -> Option<i128> {
    let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let fraction = fraction.trim_end_matches('0');
    let zeros = iter::repeat_n('0', usize::from(scale).checked_sub(fraction.len())?);
    let number = (whole.chars().chain(fraction.chars()).chain(zeros))
        .try_fold(0_i128, |number, digit| {
            number.checked_mul(10)?.checked_add(digit.to_digit(10)?.into())
        })?;
    (number < 10_i128.pow(precision.into())).then_some(sign * number)
}

fn microseconds(duration: SignedDuration) -> Option<i64> {
    duration.as_micros().try_into().ok().filter(|_| duration.subsec_nanos() % 1000 == 0)
}
