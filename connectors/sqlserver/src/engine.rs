//! All that the rest of the program knows about SQL Server.

use std::io::Write;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use discovery_core::Engine;
use discovery_core::binding::{Connector, RowStamp};
use serde_json::json;

use crate::client::CLIENT;
use crate::config;
use crate::grammar::GRAMMAR;

pub static SQL_SERVER: Connector = Connector {
    engine: Engine {
        name: "sqlserver",
        aliases: &["mssql"],
        title: "SQL Server",
        config_schema: config::schema,
        read_config: config::read,
        client: CLIENT,
        grammar: GRAMMAR,
    },
    estuary_images: &["sqlserver"],
    row_stamp,
};

fn row_stamp() -> RowStamp {
    RowStamp {
        properties: vec![
            ("lsn", json!({"type": "string"})),
            ("seqval", json!({"type": "string"})),
            ("updateMask", json!({})),
        ],
        required: &["lsn", "seqval"],
        key: &["/_meta/source/lsn", "/_meta/source/seqval"],
        write: |row, json| {
            let seqval = BASE64_STANDARD.encode([&[0, 0][..], &row.to_be_bytes()].concat());
            write!(json, r#""lsn":"","seqval":"{seqval}""#)
        },
    }
}
