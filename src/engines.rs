//! The engines that this binary knows. Everything else about an engine is in its own crate.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use discovery_core::Engine;

pub static ENGINES: [&Engine; 3] =
    [&connector_postgres::POSTGRES, &connector_mysql::MYSQL, &connector_sqlserver::SQL_SERVER];

/// By any of its spellings.
pub fn named(name: &str) -> Option<&'static Engine> {
    ENGINES.into_iter().find(|engine| engine.is_called(name))
}

/// By the start of a URL, such as `postgresql+psycopg2` or `jdbc:mysql:replication`.
pub fn with_scheme(scheme: &str) -> Option<&'static Engine> {
    let name = scheme
        .trim_start_matches("jdbc:")
        .trim_start_matches("r2dbc:")
        .trim_start_matches("pool:")
        .split(['+', ':'])
        .next()?;
    let is_meant = |it: &&Engine| it.client.framework_schemes.contains(&name);
    named(name).or_else(|| ENGINES.into_iter().find(is_meant))
}

/// For an argument that names an engine.
pub fn parser() -> impl TypedValueParser<Value = &'static Engine> {
    let names = ENGINES.map(|it| PossibleValue::new(it.name).aliases(it.aliases));
    PossibleValuesParser::new(names).try_map(|name| named(&name).ok_or("there is no such engine"))
}
