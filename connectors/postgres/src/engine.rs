//! All that the rest of the program knows about PostgreSQL.

use std::io::Write;

use connector_common::{DatabaseUrl, Effect};
use discovery_core::Engine;
use discovery_core::binding::{Connector, RowStamp};
use discovery_core::settings::RawSettings;
use serde_json::json;

use crate::{config, pgpass};

pub static POSTGRES: Connector = Connector {
    engine: Engine {
        name: "postgres",
        aliases: &["postgresql"],
        title: "PostgreSQL",
        config_schema: config::schema,
        read_config: config::read,
        read_url,
        password_variable: "PGPASSWORD",
        stored_password: pgpass::find,
    },
    estuary_images: &["postgres", "alloydb"],
    row_stamp,
};

fn read_url(text: &str) -> anyhow::Result<RawSettings> {
    let mut url = DatabaseUrl::parse(text, &[("timezone", Effect::Ignored)])?;
    // As in libpq, the port is part of a socket's file name.
    if let Some(port) = url.port.take_if(|_| url.host.starts_with('/')) {
        url.host = format!("{}/.s.PGSQL.{port}", url.host);
    }
    Ok(url.into_config())
}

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sockets_are_named_as_in_libpq() {
        assert_eq!(
            read_url("postgres://me@/db?host=/run/pg&port=6").unwrap()["address"],
            "/run/pg/.s.PGSQL.6"
        );
        assert_eq!(read_url("postgres://me@%2Frun%2Fpg/db").unwrap()["address"], "/run/pg");
    }
}
