//! A binding's JSON Schema. Every row that the table can hold validates against it, and a
//! document with any other column does not.
//!
//! Schemas are serialized straight from the model: on a large catalog, building a value tree
//! for each would cost more than the queries do.

use std::borrow::Cow;

use discovery_core::{Column, Decimal, JsonFormat, SqlType};
use itertools::Itertools;
use row_reader::{Content, Property};
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::json;

use crate::Binding;
use crate::rules::META;

impl Binding {
    pub fn document_schema(&self) -> impl Serialize {
        DocumentSchema(self)
    }
}

/// The schema that documents give a column of this type.
pub fn value_schema(ty: &SqlType) -> impl Serialize {
    ValueSchema::new(ty, false)
}

struct DocumentSchema<'a>(&'a Binding);

impl Serialize for DocumentSchema<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let binding = self.0;
        if let Some(shared) = &binding.shared {
            return shared.schema.serialize(serializer);
        }
        let layout = binding.properties(binding.table.columns());
        let properties = Properties { binding, layout: &layout, is_root: true };

        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("type", "object")?;
        if let Some(comment) = &binding.table.details.comment {
            map.serialize_entry("description", comment)?;
        }
        map.serialize_entry("properties", &properties)?;
        map.serialize_entry("required", &properties.required())?;
        map.serialize_entry("additionalProperties", &false)?;
        for (keyword, schema) in &binding.envelope.reduction {
            map.serialize_entry(keyword, schema)?;
        }
        // Flow then reads with a schema that only widens, so old documents outlive any change here.
        map.serialize_entry("x-infer-schema", &true)?;
        map.end()
    }
}

struct Properties<'a> {
    binding: &'a Binding,
    layout: &'a [Property<'a>],
    is_root: bool,
}

impl Properties<'_> {
    /// Only the key is required, because the document for a deleted row has no other column.
    fn required(&self) -> Vec<&str> {
        let holder = |&column: &usize| self.layout.iter().find(|property| property.holds(column));
        let names =
            self.binding.key_columns.iter().filter_map(holder).map(|property| property.name);
        names.unique().chain(self.is_root.then_some(META)).collect()
    }

    fn column(&self, index: usize) -> ValueSchema<'_> {
        let column = &self.binding.table.details.columns[index];
        let ty = match &column.ty.sql {
            // Flow refuses a fractional number as a key.
            SqlType::Float { .. } if self.binding.key_columns.contains(&index) => {
                &SqlType::Decimal(Decimal::UNLIMITED)
            }
            ty => ty,
        };
        ValueSchema {
            description: self.description(column),
            source_type: Some(&column.ty.spelling),
            ..ValueSchema::new(ty, column.nullable)
        }
    }

    fn description<'c>(&self, column: &'c Column) -> Option<Cow<'c, str>> {
        let (name, comment) = (&column.name, column.comment.as_deref());
        if self.binding.property_name(column) == name {
            return comment.map(Cow::Borrowed);
        }
        let renamed = format!("The source column is named {name}, which is reserved in documents.");
        Some(comment.map(|comment| format!("{comment} ({renamed})")).unwrap_or(renamed).into())
    }

    fn object(&self, layout: &[Property<'_>]) -> serde_json::Value {
        let properties = Properties { binding: self.binding, layout, is_root: false };
        json!({
            "type": "object",
            "properties": properties,
            "required": properties.required(),
            "additionalProperties": false,
            "reduce": {"strategy": "merge"},
        })
    }
}

impl Serialize for Properties<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        for Property { name, content } in self.layout {
            match content {
                Content::Column(index) => map.serialize_entry(name, &self.column(*index))?,
                Content::Object(layout) => map.serialize_entry(name, &self.object(layout))?,
                Content::Constant(value) => map.serialize_entry(name, &json!({"const": value}))?,
            }
        }
        if self.is_root {
            map.serialize_entry(META, &self.binding.envelope.meta)?;
        }
        map.end()
    }
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct ValueSchema<'a> {
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    types: Option<Types>,
    #[serde(skip_serializing_if = "Option::is_none")]
    format: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    content_encoding: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    content_media_type: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_length: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pattern: Option<&'static str>,
    #[serde(rename = "enum", skip_serializing_if = "Option::is_none")]
    choices: Option<Vec<Option<&'a str>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    items: Option<Box<Self>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<Cow<'a, str>>,
    #[serde(rename = "x-source-type", skip_serializing_if = "Option::is_none")]
    source_type: Option<&'a str>,
}

impl<'a> ValueSchema<'a> {
    fn new(ty: &'a SqlType, nullable: bool) -> Self {
        let of = |names| Self { types: Some(Types { names, nullable }), ..Self::default() };
        let string = || of(&["string"]);
        let formatted = |format| Self { format: Some(format), ..string() };
        let untyped = |content_media_type| Self { content_media_type, ..Self::default() };
        match ty {
            SqlType::Integer { .. } => of(&["integer"]),
            SqlType::Boolean => of(&["boolean"]),
            SqlType::Decimal(_) => formatted("number"),
            SqlType::Float { non_finite: false, .. } => of(&["number"]),
            SqlType::Float { .. } => Self { format: Some("number"), ..of(&["number", "string"]) },
            SqlType::Text { length, .. } => {
                Self { max_length: length.declared().map(u64::from), ..string() }
            }
            SqlType::Binary { length, .. } => Self {
                content_encoding: Some("base64"),
                max_length: length.declared().map(|bytes| u64::from(bytes).div_ceil(3) * 4),
                ..string()
            },
            SqlType::Date => formatted("date"),
            SqlType::Timestamp { .. } => formatted("date-time"),
            SqlType::Time { .. } => formatted("time"),
            SqlType::Uuid => formatted("uuid"),
            SqlType::Hash => Self {
                max_length: Some(SqlType::HASH_DIGITS),
                pattern: Some(SqlType::HASH_PATTERN),
                ..string()
            },
            SqlType::Enum(labels) => {
                let labels = labels.iter().map(|label| Some(label.as_str()));
                Self { choices: Some(labels.chain(nullable.then_some(None)).collect()), ..string() }
            }
            SqlType::Array(_) => {
                Self { items: Some(Box::new(Self::new(ty.element(), true))), ..of(&["array"]) }
            }
            SqlType::Json(Some(JsonFormat::Text)) => untyped(Some("application/json")),
            SqlType::Json(Some(JsonFormat::Binary)) => {
                untyped(Some("application/vnd.estuary.postgresql.jsonb+json"))
            }
            SqlType::Json(None) | SqlType::Unknown { .. } => untyped(None),
            SqlType::Bits(_)
            | SqlType::NaiveTime { .. }
            | SqlType::Duration { .. }
            | SqlType::Interval
            | SqlType::Other => string(),
        }
    }
}

struct Types {
    names: &'static [&'static str],
    nullable: bool,
}

impl Serialize for Types {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match (self.names, self.nullable) {
            ([name], false) => serializer.serialize_str(name),
            (names, nullable) => {
                serializer.collect_seq(names.iter().chain(nullable.then_some(&"null")))
            }
        }
    }
}
