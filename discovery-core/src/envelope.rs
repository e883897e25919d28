//! The `_meta` property, which change documents carry beside their columns.

use std::io;

use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value, json};

pub const META: &str = "_meta";

/// Writes the required properties for a snapshot's row of some number, without braces.
type WritePosition = fn(u64, &mut Vec<u8>) -> io::Result<()>;

/// How an engine's documents say where in the source they came from.
pub struct Position {
    /// Engine-specific properties of `_meta.source`, with their schemas.
    pub properties: Vec<(&'static str, Value)>,
    pub required: &'static [&'static str],
    /// The key of a table that has none of its own.
    pub key: &'static [&'static str],
    pub write: WritePosition,
}

/// The parts of documents and their schemas that all tables of a source share.
pub struct Envelope {
    pub(crate) meta: Box<RawValue>,
    /// The root's `if`, `then` and `else`, which make Flow drop a document when its row is deleted.
    pub(crate) reduction: [(&'static str, Box<RawValue>); 3],
    pub(crate) position_key: &'static [&'static str],
    pub(crate) write_position: WritePosition,
    pub(crate) tag: Option<String>,
}

impl Envelope {
    /// In history mode, Flow keeps every change to a row rather than only the last.
    pub fn new(position: Position, history_mode: bool, tag: Option<String>) -> Self {
        let common = [
            ("schema", json!({"type": "string"})),
            ("table", json!({"type": "string"})),
            ("snapshot", json!({"type": "boolean"})),
            ("ts_ms", json!({"type": "integer"})),
            ("tag", json!({"type": "string"})),
        ];
        let properties: Map<_, _> = common
            .into_iter()
            .chain(position.properties)
            .map(|(name, schema)| (name.to_owned(), schema))
            .collect();
        let required = [&["schema", "table"], position.required].concat();
        let mut source = json!({
            "type": "object",
            "properties": properties,
            "required": required,
            "additionalProperties": false,
        });
        if history_mode {
            source["reduce"] = json!({"strategy": "lastWriteWins", "associative": false});
        }

        let meta = json!({
            "type": "object",
            "properties": {
                "op": {"enum": ["c", "u", "d"]},
                // Flow adds a placeholder here before it validates, so no format can be declared.
                "uuid": {"type": "string"},
                "before": {"type": "object", "reduce": {"strategy": "firstWriteWins"}},
                "source": source,
            },
            "required": ["op", "source"],
            "additionalProperties": false,
            "reduce": {"strategy": "merge"},
        });
        let reduction = [
            ("if", json!({"properties": {META: {"properties": {"op": {"const": "d"}}}}})),
            ("then", json!({"reduce": {"strategy": "merge", "delete": true}})),
            ("else", json!({"reduce": {"strategy": "merge"}})),
        ];
        Self {
            meta: render(&meta),
            reduction: reduction.map(|(keyword, schema)| (keyword, render(&schema))),
            position_key: position.key,
            write_position: position.write,
            tag,
        }
    }
}

fn render(schema: &Value) -> Box<RawValue> {
    to_raw_value(schema).expect("a JSON value can always be serialized")
}

/// Whether a pointer is to the name of the table that a document came from, or of its schema.
pub(crate) fn is_origin(pointer: &str) -> bool {
    matches!(pointer, "/_meta/source/schema" | "/_meta/source/table")
}

/// Whether a key is only a row's number, which rows of different tables share.
pub fn is_position_key(key: &[String]) -> bool {
    !key.is_empty()
        && key.iter().all(|pointer| pointer.starts_with("/_meta/source/") && !is_origin(pointer))
}
