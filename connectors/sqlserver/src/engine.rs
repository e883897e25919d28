//! All that the rest of the program knows about SQL Server.

use discovery_core::Engine;

use crate::client::CLIENT;
use crate::config;
use crate::sql_dialect::SQL_DIALECT;

pub static SQL_SERVER: Engine = Engine {
    name: "sqlserver",
    aliases: &["mssql"],
    title: "SQL Server",
    config_schema: config::schema,
    read_config: config::read,
    client: CLIENT,
    dialect: SQL_DIALECT,
};
