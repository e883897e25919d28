//! All that the rest of the program knows about PostgreSQL.

use discovery_core::Engine;

use crate::client::CLIENT;
use crate::config;
use crate::sql_dialect::SQL_DIALECT;

pub static POSTGRES: Engine = Engine {
    name: "postgres",
    aliases: &["postgresql"],
    title: "PostgreSQL",
    config_schema: config::schema,
    read_config: config::read,
    client: CLIENT,
    dialect: SQL_DIALECT,
};
