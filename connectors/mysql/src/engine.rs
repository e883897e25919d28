//! All that the rest of the program knows about MySQL.

use std::io::Write;

use discovery_core::Engine;
use discovery_core::binding::{Connector, RowStamp};
use serde_json::json;

use crate::client::CLIENT;
use crate::config;
use crate::grammar::GRAMMAR;

pub static MYSQL: Connector = Connector {
    engine: Engine {
        name: "mysql",
        aliases: &["mariadb"],
        title: "MySQL",
        config_schema: config::schema,
        read_config: config::read,
        client: CLIENT,
        grammar: GRAMMAR,
    },
    estuary_images: &["mysql", "mariadb"],
    row_stamp,
};

fn row_stamp() -> RowStamp {
    RowStamp {
        properties: vec![
            ("cursor", json!({"type": "string"})),
            ("txid", json!({"type": "string"})),
        ],
        required: &["cursor"],
        key: &["/_meta/source/cursor"],
        write: |row, json| write!(json, r#""cursor":"backfill:{row}""#),
    }
}
