//! All that the rest of the program knows about MySQL.

use discovery_core::Engine;

use crate::client::CLIENT;
use crate::config;
use crate::sql_dialect::SQL_DIALECT;

pub static MYSQL: Engine = Engine {
    name: "mysql",
    aliases: &["mariadb"],
    title: "MySQL",
    config_schema: config::schema,
    read_config: config::read,
    client: CLIENT,
    dialect: SQL_DIALECT,
};
