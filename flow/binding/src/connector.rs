//! Each engine, with what Flow needs to know of it.

use std::io::{self, Write};

use anyhow::bail;
use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use discovery_core::{Engine, TableName};
use serde_json::json;

use crate::RowStamp;
use crate::login_form::Clouds;

pub struct Connector {
    pub engine: &'static Engine,
    /// The last words of the names of Estuary's images for this engine, such as the `mariadb` of
    /// `source-amazon-rds-mariadb`. `sync --adopt` recognises captures by them.
    pub estuary_images: &'static [&'static str],
    /// Whether Flow keeps its own records in a table.
    pub is_bookkeeping: fn(&TableName) -> bool,
    pub(crate) clouds: Clouds,
    pub(crate) row_stamp: fn() -> RowStamp,
}

impl Connector {
    pub fn of(engine: &'static Engine) -> anyhow::Result<Self> {
        match engine.name {
            "postgres" => Ok(Self::postgres(engine)),
            "mysql" => Ok(Self::mysql(engine)),
            "sqlserver" => Ok(Self::sql_server(engine)),
            name => bail!("there is no connector for {name}"),
        }
    }

    pub const fn postgres(engine: &'static Engine) -> Self {
        let row_stamp = || RowStamp {
            properties: vec![
                ("txid", json!({"type": "integer"})),
                (
                    "loc",
                    json!({"type": "array", "items": {"type": "integer"}, "minItems": 3, "maxItems": 3}),
                ),
            ],
            required: &["loc"],
            key: &["/_meta/source/loc/0", "/_meta/source/loc/1", "/_meta/source/loc/2"],
            write: |row, json| write_between(r#""loc":[-1,"#, row, ",0]", json),
        };
        let estuary_images = &["postgres", "alloydb"];
        Self { engine, estuary_images, is_bookkeeping, clouds: Clouds::OPEN_SOURCE, row_stamp }
    }

    pub const fn mysql(engine: &'static Engine) -> Self {
        Self {
            engine,
            estuary_images: &["mysql", "mariadb"],
            is_bookkeeping: |name| {
                is_bookkeeping(name) || (&*name.schema, &*name.table) == ("flow", "watermarks")
            },
            clouds: Clouds::OPEN_SOURCE,
            row_stamp: || RowStamp {
                properties: vec![
                    ("cursor", json!({"type": "string"})),
                    ("txid", json!({"type": "string"})),
                ],
                required: &["cursor"],
                key: &["/_meta/source/cursor"],
                write: |row, json| write_between(r#""cursor":"backfill:"#, row, "\"", json),
            },
        }
    }

    const fn sql_server(engine: &'static Engine) -> Self {
        let row_stamp = || RowStamp {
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
        };
        let estuary_images = &["sqlserver"];
        Self { engine, estuary_images, is_bookkeeping, clouds: Clouds::SQL_SERVER, row_stamp }
    }
}

/// This runs for every row, and `write!` takes several times as long.
fn write_between(before: &str, row: u64, after: &str, json: &mut Vec<u8>) -> io::Result<()> {
    json.extend_from_slice(before.as_bytes());
    serde_json::to_writer(&mut *json, &row)?;
    json.write_all(after.as_bytes())
}

fn is_bookkeeping(name: &TableName) -> bool {
    ["flow_watermarks", "flow_checkpoints_v1", "flow_materializations_v2"].contains(&&*name.table)
}
