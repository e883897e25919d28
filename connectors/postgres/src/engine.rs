//! All that the rest of the program knows about PostgreSQL.

use std::io::Write;

use discovery_core::Engine;
use discovery_core::binding::{Connector, RowStamp};
use serde_json::json;

use crate::client::CLIENT;
use crate::config;
use crate::grammar::GRAMMAR;

pub static POSTGRES: Connector = Connector {
    engine: Engine {
        name: "postgres",
        aliases: &["postgresql"],
        title: "PostgreSQL",
        config_schema: config::schema,
        read_config: config::read,
        client: CLIENT,
        grammar: GRAMMAR,
    },
    estuary_images: &["postgres", "alloydb"],
    row_stamp,
};

fn row_stamp() -> RowStamp {
    RowStamp {
        properties: vec![
            ("txid", json!({"type": "integer"})),
            (
                "loc",
                json!({"type": "array", "items": {"type": "integer"}, "minItems": 3, "maxItems": 3}),
            ),
        ],
        required: &["loc"],
        key: &["/_meta/source/loc/0", "/_meta/source/loc/1", "/_meta/source/loc/2"],
        write: |row, json| write!(json, r#""loc":[-1,{row},0]"#),
    }
}
