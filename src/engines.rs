//! The engines that this binary knows. Everything else about an engine is in its own crate.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use discovery_core::binding::Connector;

pub static CONNECTORS: [&Connector; 3] =
    [&connector_postgres::POSTGRES, &connector_mysql::MYSQL, &connector_sqlserver::SQL_SERVER];

/// By any of its spellings, which are also its URL schemes.
pub fn named(name: &str) -> Option<&'static Connector> {
    CONNECTORS.into_iter().find(|connector| connector.engine.is_called(name))
}

/// For an argument that names an engine.
pub fn parser() -> impl TypedValueParser<Value = &'static Connector> {
    let names = CONNECTORS.map(|it| PossibleValue::new(it.engine.name).aliases(it.engine.aliases));
    PossibleValuesParser::new(names).try_map(|name| named(&name).ok_or("there is no such engine"))
}
