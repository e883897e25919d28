//! Gathers documents into columns, until they are written as one row group.

use std::fmt;
use std::mem::take;

use parquet::column::writer::ColumnWriter;
use serde::Deserializer as _;
use serde::de::{self, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::field::{Field, Scalar};
use super::values::Values;

/// Of documents. In memory they take about as much, except for the elements of lists.
const MOST_BYTES: usize = 16 << 20;
const ELEMENT_BYTES: usize = 40;

/// Parquet's definition levels say how much of a list is there.
const NO_LIST: i16 = 0;
const EMPTY_LIST: i16 = 1;
const NULL_ELEMENT: i16 = 2;
const ELEMENT: i16 = 3;

pub struct RowGroup {
    pub(super) columns: Vec<Column>,
    bytes: usize,
}

pub(super) struct Column {
    scalar: Scalar,
    is_list: bool,
    /// Whether its type has failed to hold a value.
    is_unfit: bool,
    values: Values,
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
}

impl RowGroup {
    pub fn new(fields: &[Field]) -> Self {
        let column = |&Field { scalar, is_list, .. }| {
            let (values, definitions, repetitions) = Default::default();
            Column { scalar, is_list, is_unfit: false, values, definitions, repetitions }
        };
        Self { columns: fields.iter().map(column).collect(), bytes: 0 }
    }

    /// The document must have a property for each field, in their order.
    pub fn push(&mut self, document: &[u8]) -> anyhow::Result<()> {
        self.bytes += document.len();
        let mut json = serde_json::Deserializer::from_str(str::from_utf8(document)?);
        Ok(json.deserialize_map(self)?)
    }

    pub fn is_empty(&self) -> bool {
        self.bytes == 0
    }

    pub fn is_full(&self) -> bool {
        self.bytes >= MOST_BYTES
    }

    /// The indexes of the fields that could not hold a value. If there is any, it cannot be written.
    pub fn unfit(&self) -> impl Iterator<Item = usize> {
        (0..self.columns.len()).filter(|&index| self.columns[index].is_unfit)
    }

    /// Drops its rows, and remembers which fields were unfit.
    pub fn clear(&mut self) {
        self.bytes = 0;
        for column in &mut self.columns {
            (column.values, column.definitions, column.repetitions) = Default::default();
        }
    }
}

impl<'de> Visitor<'de> for &mut RowGroup {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a row")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut row: A) -> Result<(), A::Error> {
        for column in &mut self.columns {
            let property = row.next_entry::<IgnoredAny, &RawValue>()?;
            let (_, value) = property.ok_or_else(|| de::Error::custom("a column is missing"))?;
            let elements = column.repetitions.len();
            column.is_unfit |= column.push(value.get()).is_none();
            self.bytes += (column.repetitions.len() - elements) * ELEMENT_BYTES;
        }
        Ok(())
    }
}

impl Column {
    fn push(&mut self, json: &str) -> Option<()> {
        let is_null = json == "null";
        if !self.is_list {
            self.definitions.push((!is_null).into());
            return if is_null { Some(()) } else { self.values.push(self.scalar, json) };
        }
        let elements: Vec<&RawValue> =
            if is_null { Vec::new() } else { serde_json::from_str(json).ok()? };
        if elements.is_empty() {
            self.definitions.push(if is_null { NO_LIST } else { EMPTY_LIST });
            self.repetitions.push(0);
        }
        for (index, element) in elements.into_iter().map(RawValue::get).enumerate() {
            self.repetitions.push((index > 0).into());
            self.definitions.push(if element == "null" { NULL_ELEMENT } else { ELEMENT });
            match element {
                "null" => {}
                _ if element.starts_with('[') => return None,
                _ => self.values.push(self.scalar, element)?,
            }
        }
        Some(())
    }

    pub fn write(&mut self, writer: &mut ColumnWriter<'_>) -> parquet::errors::Result<usize> {
        let repetitions = self.is_list.then_some(&self.repetitions[..]);
        take(&mut self.values).write(writer, Some(&self.definitions), repetitions)
    }
}
