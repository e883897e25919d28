//! A stream's JSON Schema, from which a destination makes its columns.

use std::collections::BTreeMap;

use discovery_core::{ColumnType, SqlType};
use row_reader::json::Style;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize, Serializer};

use crate::stream::Stream;

/// How one host wants values. The two functions have to agree.
#[derive(Clone, Copy)]
pub struct Dialect {
    pub style: fn(&ColumnType) -> Style,
    /// Adjusts the usual schema of a value, or of an array's element.
    pub refine: fn(&ColumnType, &mut ValueSchema<'_>),
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "object")]
pub struct Schema<'s> {
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<&'s str>,
    #[serde(serialize_with = "as_map")]
    properties: Vec<(&'s str, ValueSchema<'s>)>,
    #[serde(rename = "additionalProperties")]
    is_open: bool,
}

#[derive(Default, Serialize)]
pub struct ValueSchema<'s> {
    /// Empty for any type.
    #[serde(
        rename = "type",
        skip_serializing_if = "Vec::is_empty",
        serialize_with = "one_or_list"
    )]
    pub types: Vec<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub airbyte_type: Option<&'static str>,
    #[serde(rename = "contentEncoding", skip_serializing_if = "Option::is_none")]
    pub encoding: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pattern: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub items: Option<Box<Self>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<&'s str>,
}

impl<'s> Schema<'s> {
    pub fn new(stream: &'s Stream, dialect: Dialect, is_open: bool) -> Self {
        let properties = stream.columns().map(|(index, column)| {
            // Null stands in for NaN. In a key, that is refused instead.
            let may_be_withheld = !stream.key.contains(&index)
                && matches!(
                    column.ty.sql,
                    SqlType::Decimal(_) | SqlType::Float { non_finite: true, .. }
                );
            let schema = ValueSchema::of_column(&column.ty, dialect);
            let schema = if column.nullable || may_be_withheld { schema.or_null() } else { schema };
            (&*column.name, ValueSchema { description: column.comment.as_deref(), ..schema })
        });
        let description = stream.table.details.comment.as_deref();
        Self { description, properties: properties.collect(), is_open }
    }
}

impl ValueSchema<'_> {
    pub fn of_column(ty: &ColumnType, dialect: Dialect) -> Self {
        let mut element = Self::of_element(ty);
        (dialect.refine)(ty, &mut element);
        if !matches!(ty.sql, SqlType::Array(_)) {
            return element;
        }
        Self { types: vec!["array"], items: Some(element.or_null().into()), ..Self::default() }
    }

    /// Lengths and an enum's labels are left out, because they change and a catalog is kept for long.
    fn of_element(ty: &ColumnType) -> Self {
        let of = |name, format| Self { types: vec![name], format, ..Self::default() };
        match ty.sql.element() {
            // Destinations give an integer 64 bits and a sign.
            SqlType::Integer { max, .. } if i64::try_from(*max).is_ok() => of("integer", None),
            SqlType::Integer { .. } | SqlType::Decimal(_) | SqlType::Float { .. } => {
                of("number", None)
            }
            SqlType::Boolean => of("boolean", None),
            SqlType::Date => of("string", Some("date")),
            SqlType::Timestamp { .. } => of("string", Some("date-time")),
            SqlType::Time { .. } | SqlType::NaiveTime { .. } => of("string", Some("time")),
            SqlType::Uuid => of("string", Some("uuid")),
            SqlType::Hash => Self { pattern: Some(SqlType::HASH_PATTERN), ..of("string", None) },
            SqlType::Binary { .. } => Self { encoding: Some("base64"), ..of("string", None) },
            SqlType::Json(_) | SqlType::Unknown { is_string: false } => Self::default(),
            _ => of("string", None),
        }
    }

    fn or_null(mut self) -> Self {
        if !self.types.is_empty() && !self.types.contains(&"null") {
            self.types.push("null");
        }
        self
    }
}

fn one_or_list<S: Serializer>(types: &[&str], serializer: S) -> Result<S::Ok, S::Error> {
    if let [only] = types { only.serialize(serializer) } else { types.serialize(serializer) }
}

fn as_map<S: Serializer>(
    properties: &[(&str, ValueSchema<'_>)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(properties.iter().map(|(name, schema)| (name, schema)))
}

/// The `properties` of a schema that a host has handed back. A catalog can be large, so only the names are kept.
#[derive(Default, Deserialize)]
#[serde(from = "BTreeMap<String, IgnoredAny>")]
pub struct PropertyNames(pub Vec<String>);

#[expect(clippy::zero_sized_map_values, reason = "the JSON is an object")]
impl From<BTreeMap<String, IgnoredAny>> for PropertyNames {
    fn from(properties: BTreeMap<String, IgnoredAny>) -> Self {
        Self(properties.into_keys().collect())
    }
}
