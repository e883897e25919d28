//! The engines that this binary knows. Everything else about an engine is in its own crate.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use discovery_core::binding::Connector;

pub static CONNECTORS: [&Connector; 3] =
    [&connector_postgres::POSTGRES, &connector_mysql::MYSQL, &connector_sqlserver::SQL_SERVER];

/// By any of its spellings.
pub fn named(name: &str) -> Option<&'static Connector> {
    CONNECTORS.into_iter().find(|connector| connector.engine.is_called(name))
}

/// By the start of a URL, such as `postgresql+psycopg2` or `jdbc:mysql:replication`.
pub fn with_scheme(scheme: &str) -> Option<&'static Connector> {
    let name = scheme.trim_start_matches("jdbc:").split(['+', ':']).next()?;
    let is_meant = |it: &&Connector| it.engine.client.framework_schemes.contains(&name);
    named(name).or_else(|| CONNECTORS.into_iter().find(is_meant))
}

/// For an argument that names an engine.
pub fn parser() -> impl TypedValueParser<Value = &'static Connector> {
    let names = CONNECTORS.map(|it| PossibleValue::new(it.engine.name).aliases(it.engine.aliases));
    PossibleValuesParser::new(names).try_map(|name| named(&name).ok_or("there is no such engine"))
}
