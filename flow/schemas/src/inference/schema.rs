//! A shape as JSON Schema, and back. Equal shapes give equal text, which the hash relies on.

use anyhow::{Context, bail, ensure};
use serde_json::{Map, Value, json};

use super::bounds::{Lengths, Range, Step};
use super::shape::{Arrays, MAX_DEPTH, Numbers, Objects, Property, Shape, Strings};
use crate::formats::Format;

const TYPES: [&str; 7] = ["array", "boolean", "integer", "null", "number", "object", "string"];
const BOUNDS: [&str; 6] = ["minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"];
/// To ignore one of these would lose most of what a schema says, or make it narrower.
const UNSUPPORTED: [&str; 6] =
    ["$ref", "allOf", "anyOf", "oneOf", "patternProperties", "prefixItems"];

impl Shape {
    pub(super) fn to_schema(&self) -> Map<String, Value> {
        let has_fractions = self.number.map(|numbers| numbers.has_fractions);
        let present = [
            self.array.is_some(),
            self.boolean,
            has_fractions == Some(false),
            self.null,
            has_fractions == Some(true),
            self.object.is_some(),
            self.string.is_some(),
        ];
        let types: Vec<_> =
            TYPES.iter().zip(present).filter_map(|(name, is)| is.then_some(*name)).collect();
        let mut keywords = vec![match types[..] {
            _ if self.is_anything => return Map::new(),
            [] => ("not", json!({})),
            [only] => ("type", only.into()),
            _ => ("type", types.into()),
        }];
        let maximum =
            |lengths: Lengths| Value::from((lengths.max < u64::MAX).then_some(lengths.max));
        let unless_nothing =
            |shape: &Self| (!shape.is_nothing()).then(|| Value::from(shape.to_schema()));

        if let Some(Numbers { range, .. }) = self.number {
            keywords.extend([
                ("minimum", range.min.to_number().into()),
                ("maximum", range.max.to_number().into()),
            ]);
        }
        if let Some(Strings { format, lengths }) = self.string {
            keywords.push(("format", format.map(Format::name).into()));
            keywords.extend([("minLength", lengths.min.into()), ("maxLength", maximum(lengths))]);
        }
        if let Some(Arrays { items, lengths }) = self.array.as_deref() {
            keywords.push(("items", unless_nothing(items).into()));
            keywords.extend([("minItems", lengths.min.into()), ("maxItems", maximum(*lengths))]);
        }
        if let Some(Objects { properties, additional }) = self.object.as_deref() {
            let required =
                properties.iter().filter(|(_, it)| it.is_required).map(|(name, _)| name.as_str());
            keywords.extend([
                (
                    "properties",
                    properties.iter().map(|(name, it)| (name, it.shape.to_schema())).collect(),
                ),
                ("required", required.collect()),
                ("additionalProperties", unless_nothing(additional).unwrap_or(false.into())),
            ]);
        }
        let says_something = |value: &Value| !value.is_null() && *value != json!([]);
        keywords
            .into_iter()
            .filter(|(_, value)| says_something(value))
            .map(|(name, value)| (name.into(), value))
            .collect()
    }

    /// Keywords that inference never writes are dropped, which only widens.
    pub(super) fn from_schema(schema: &Value, depth: usize) -> anyhow::Result<Self> {
        if let Some(keyword) = UNSUPPORTED.iter().find(|keyword| schema.get(keyword).is_some()) {
            bail!("it uses {keyword}, which inference cannot widen");
        }
        let types = match &schema["type"] {
            _ if schema == false || schema["not"] == json!({}) => return Ok(Self::default()),
            types if types.is_null() || depth > MAX_DEPTH => return Ok(Self::anything()),
            Value::Array(types) => &types[..],
            only => std::slice::from_ref(only),
        };
        ensure!(
            types.iter().all(|name| TYPES.iter().any(|known| name == known)),
            "its type must be among {TYPES:?}"
        );
        for bound in BOUNDS {
            ensure!(schema.get(bound).is_none_or(Value::is_number), "its {bound} must be a number");
        }
        let count = |keyword: &str| schema[keyword].as_f64()?.to_string().parse().ok();
        let has = |name: &str| types.iter().any(|given| given == name);
        let lengths = |min: &str, max: &str| Lengths {
            min: count(min).unwrap_or(0),
            max: count(max).unwrap_or(u64::MAX),
        };
        let steps = |keyword: &str| schema[keyword].as_number().map(Step::either_side_of);

        let numbers = || Numbers {
            has_fractions: has("number"),
            range: Range {
                min: steps("minimum").map_or(Step::LOWEST, |(below, _)| below),
                max: steps("maximum").map_or(Step::HIGHEST, |(_, above)| above),
            },
        };
        let strings = || Strings {
            format: schema["format"].as_str().and_then(Format::named),
            lengths: lengths("minLength", "maxLength"),
        };
        let arrays = || {
            let items =
                if count("maxItems") == Some(0) { &Value::Bool(false) } else { &schema["items"] };
            let items = Self::from_schema(items, depth + 1)?;
            anyhow::Ok(Box::new(Arrays { items, lengths: lengths("minItems", "maxItems") }))
        };
        Ok(Self {
            is_anything: false,
            null: has("null"),
            boolean: has("boolean"),
            number: (has("integer") || has("number")).then(numbers),
            string: has("string").then(strings),
            array: has("array").then(arrays).transpose()?,
            object: has("object").then(|| objects(schema, depth).map(Box::new)).transpose()?,
        })
    }
}

fn objects(schema: &Value, depth: usize) -> anyhow::Result<Objects> {
    let mut objects = Objects {
        additional: Shape::from_schema(&schema["additionalProperties"], depth + 1)?,
        ..Objects::default()
    };
    for (name, subschema) in schema["properties"].as_object().into_iter().flatten() {
        let shape = Shape::from_schema(subschema, depth + 1)
            .with_context(|| format!("property {name:?}"))?;
        objects.properties.insert(name.clone(), Property { shape, is_required: false });
    }
    for name in schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str) {
        objects.properties.entry(name.into()).and_modify(|property| property.is_required = true);
    }
    Ok(objects)
}
