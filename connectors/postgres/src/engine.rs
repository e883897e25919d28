//! All that the rest of the program knows about PostgreSQL.

use discovery_core::Engine;

use crate::client::CLIENT;
use crate::config;
use crate::grammar::GRAMMAR;

pub static POSTGRES: Engine = Engine {
    name: "postgres",
    aliases: &["postgresql"],
    title: "PostgreSQL",
    config_schema: config::schema,
    read_config: config::read,
    client: CLIENT,
    grammar: GRAMMAR,
};
