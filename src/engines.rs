//! The engines that this binary knows. Everything else about an engine is in its own crate.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use flow_binding::Connector;

pub static CONNECTORS: [&Connector; 3] = [
    &Connector::postgres(&connector_postgres::POSTGRES),
    &Connector::mysql(&connector_mysql::MYSQL),
    &Connector::sql_server(&connector_sqlserver::SQL_SERVER),
];

/// By any of its spellings.
pub fn named(name: &str) -> Option<&'static Connector> {
    CONNECTORS.into_iter().find(|connector| connector.engine.is_called(name))
}

/// By the start of a URL, such as `postgresql+psycopg2` or `jdbc:mysql:replication`.
pub fn with_scheme(scheme: &str) -> Option<&'static Connector> {
    let name = scheme
        .trim_start_matches("jdbc:")
        .trim_start_matches("r2dbc:")
        .trim_start_matches("pool:")
        .split(['+', ':'])
        .next()?;
    let is_meant = |it: &&Connector| it.engine.client.framework_schemes.contains(&name);
    named(name).or_else(|| CONNECTORS.into_iter().find(is_meant))
}

/// For an argument that names an engine.
pub fn parser() -> impl TypedValueParser<Value = &'static Connector> {
    let names = CONNECTORS.map(|it| PossibleValue::new(it.engine.name).aliases(it.engine.aliases));
    PossibleValuesParser::new(names).try_map(|name| named(&name).ok_or("there is no such engine"))
}
