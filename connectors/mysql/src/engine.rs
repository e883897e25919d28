//! All that the rest of the program knows about MySQL.

use std::io::Write;

use connector_common::{DatabaseUrl, Effect};
use discovery_core::Engine;
use discovery_core::binding::{Connector, RowStamp};
use discovery_core::settings::RawSettings;
use serde_json::json;

use crate::config;

pub static MYSQL: Connector = Connector {
    engine: Engine {
        name: "mysql",
        aliases: &["mariadb"],
        title: "MySQL",
        config_schema: config::schema,
        read_config: config::read,
        read_url,
        password_variable: "MYSQL_PWD",
        stored_password: |_| None,
    },
    estuary_images: &["mysql", "mariadb"],
    row_stamp,
};

fn read_url(text: &str) -> anyhow::Result<RawSettings> {
    Ok(DatabaseUrl::parse(text, &[("timezone", Effect::Setting("timezone"))])?.into_config())
}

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
