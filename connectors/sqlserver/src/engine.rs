//! All that the rest of the program knows about SQL Server.

use std::io::Write;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use connector_common::{DatabaseUrl, Effect};
use discovery_core::Engine;
use discovery_core::binding::{Connector, RowStamp};
use discovery_core::settings::RawSettings;
use serde_json::json;

use crate::config;

pub static SQL_SERVER: Connector = Connector {
    engine: Engine {
        name: "sqlserver",
        aliases: &["mssql"],
        title: "SQL Server",
        config_schema: config::schema,
        read_config: config::read,
        read_url,
        password_variable: "SQLCMDPASSWORD",
        stored_password: |_| None,
    },
    estuary_images: &["sqlserver"],
    row_stamp,
};

fn read_url(text: &str) -> anyhow::Result<RawSettings> {
    let mut url = DatabaseUrl::parse(text, &[("timezone", Effect::Setting("timezone"))])?;
    // Go's driver, which Estuary's connector uses, reads sqlserver://host/instance?database=shop.
    if let Some(instance) = &url.unused_path {
        url.host = format!("{}\\{instance}", url.host);
    }
    Ok(url.into_config())
}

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_instance_can_follow_the_host_or_be_the_path() {
        for url in [r"mssql://sa@db\dev/shop", "sqlserver://sa@db/dev?database=shop"] {
            let config = read_url(url).unwrap();
            assert_eq!([&config["address"], &config["database"]], [r"db\dev", "shop"]);
        }
    }
}
